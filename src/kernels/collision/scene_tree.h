/* Places the shapes of a scene in each of a pack's worlds, and builds their tree anew.
 *
 * The leaves are sorted along a Hilbert curve, so that every run of them is compact however the
 * shapes have mixed (Kamel and Faloutsos, "On packing R-trees", 1993). */
#pragma once

#include "kernels/collision/ray_targets.h"
#include "kernels/collision/scene_rays.h"
#include "kernels/math/hilbert.h"
#include "kernels/soft/surface_points.h"

STX_INLINE void put_in_scene(const Pack *p, size_t word, const void *values, int count,
                             LaneSet lanes) {
    FOR_LANES(lane, lanes) {
        extract_lane(scene_words(&p->job->scene, p->first_world + lane) + word, values, count,
                     lane);
    }
}

STX_INLINE RayTarget place_visual(const Pack *p, SceneShape shape) {
    const SceneVisual *visual = &p->job->scene.visuals[shape.id - p->plan->count.geoms];
    FrameState body = body_frame(p, shape.body);
    Pose local =
        make_pose(splat_floats(visual->position),
                  make_quat(splat(visual->rotation[0]), splat_floats(visual->rotation + 1)));
    RayTarget target = {body.origin, pose_compose(body.pose, local), splat_floats(visual->size),
                        ZERO,        splat((scalar)shape.asset),     splat(visual->color[3])};
    return target;
}

STX_INLINE RayTarget place_shape(const Pack *p, SceneShape shape) {
    if (shape.id >= p->plan->count.geoms)
        return place_visual(p, shape);
    RayTarget target;
    place_target(p, shape.id, &target);
#ifdef MAY_HAVE_SOFT_BODIES
    if (shape.triangle != NONE) {
        const int *node = p->plan->surface_triangles[shape.triangle].node;
        target.origin = target.pose.position = zero3();
        target.pose.rotation =
            m3(node_position(p, node[0]), node_position(p, node[1]), node_position(p, node[2]));
    }
#endif
    return target;
}

/* Returns the box that holds a target in its own frame. */
STX_INLINE BvhNodeParams local_bounds(const Job *job, SceneShape shape, const RayTarget *target) {
    BvhNodeParams box = {neg(target->size), target->size};
    if (shape.type == GEOM_HFIELD)
        box.low.z = splat(-heights_of(&job->plan, &job->plan.height_fields[shape.asset])[-1]);
    for (mask left = shape.type == GEOM_MESH ? at_most(ZERO, target->mesh) : no_lanes();
         any_lane(left);) {
        mask same;
        const TriangleMesh *mesh = &job->meshes[take_index(target->mesh, &left, &same)];
        if (!mesh->node_count)
            continue;
        box.low = sel3(same, splat_floats(mesh->nodes->low), box.low);
        box.high = sel3(same, splat_floats(mesh->nodes->high), box.high);
    }
    return box;
}

/* Returns a target's box in the world. That of a world with invalid numbers is empty. */
STX_INLINE BvhNodeParams world_bounds(const Job *job, SceneShape shape, const RayTarget *target) {
    mat3 axes = target->pose.rotation;
    vec3 center, half;
    if (shape.triangle != NONE) {
        vec3 low = min3(min3(axes.x, axes.y), axes.z), high = max3(max3(axes.x, axes.y), axes.z);
        center = mul(add(low, high), splat(K(0.5)));
        half = add(sub(high, center), v3(target->radius, target->radius, target->radius));
    } else {
        BvhNodeParams box = local_bounds(job, shape, target);
        vec3 middle = mul(add(box.low, box.high), splat(K(0.5)));
        Shape own = {add_product(target->pose.position, axes, middle), axes, sub(box.high, middle)};
        center = add(target->origin, own.center);
        half = padded_extents(shape.type, &own, ZERO);
    }
    real padding = K(RAY_BOUND_PADDING) * (max_abs3(center) + max_abs3(half));
    half = add(half, v3(padding, padding, padding));
    mask is_valid = within(add_dot(dot(center, center), half, half), UNBOUNDED);
    vec3 far = v3(splat(UNBOUNDED), splat(UNBOUNDED), splat(UNBOUNDED));
    BvhNodeParams box = {sel3(is_valid, sub(center, half), far),
                         sel3(is_valid, add(center, half), neg(far))};
    return box;
}

/* Returns the box of the centres of the shapes that go in the tree. */
STX_INLINE BvhNodeParams place_shapes(const Pack *p, LaneSet lanes) {
    const Scene *scene = &p->job->scene;
    vec3 high = v3(splat(-UNBOUNDED), splat(-UNBOUNDED), splat(-UNBOUNDED)), low = neg(high);
    TEAM_FOR(index, scene->shape_count) {
        RayTarget target = place_shape(p, scene->shapes[index]);
        BvhNodeParams box = world_bounds(p->job, scene->shapes[index], &target);
        put_in_scene(p, PLACED_WORDS * (size_t)index, &target, TARGET_WORDS, lanes);
        put_in_scene(p, PLACED_WORDS * (size_t)index + TARGET_WORDS, &box, BOX_WORDS, lanes);
        if (index < scene->plane_count)
            continue;
        vec3 center = mul(add(box.low, box.high), splat(K(0.5)));
        low = min3(low, center);
        high = max3(high, center);
    }
    BvhNodeParams all;
    ROLLED
    for (int k = 0; k < 3; k++) {
        set_component(&all.low, k, -team_max(p->reduce_buffer, -component(low, k)));
        set_component(&all.high, k, team_max(p->reduce_buffer, component(high, k)));
    }
    team_sync();
    return all;
}

STX_INLINE const scalar *leaf_box(const Scene *scene, int world, int leaf) {
    return scene_words(scene, world) + PLACED_WORDS * (ptrdiff_t)(scene->plane_count + leaf) +
           TARGET_WORDS;
}

/* A key has a shape's place on the curve, and its index in the low bits. */
STX_INLINE void write_keys(const Pack *p, BvhNodeParams centers, LaneSet lanes) {
    const Scene *scene = &p->job->scene;
    real last = splat((1 << HILBERT_BITS) - 1),
         scale = last / rmax(max_abs3(sub(centers.high, centers.low)), splat(K(1e-20)));
    TEAM_FOR(leaf, scene->shape_count - scene->plane_count) {
        BvhNodeParams box = centers;
        FOR_LANES(lane, lanes) {
            Words words = {(scalar *)leaf_box(scene, p->first_world + lane, leaf), false};
            load_lane(&box, BOX_WORDS, words, lane);
        }
        vec3 at = mul(sub(mul(add(box.low, box.high), splat(K(0.5))), centers.low), scale);
        HilbertIndex place =
            hilbert_index(to_integer(clamp(at.x, ZERO, last)), to_integer(clamp(at.y, ZERO, last)),
                          to_integer(clamp(at.z, ZERO, last)));
        FOR_LANES(lane, lanes) {
            uint64_t key = (uint64_t)LANE(place.high, lane) << 32 | LANE(place.low, lane);
            scene_keys(scene, p->first_world + lane)[leaf] =
                key >> scene->levels << scene->levels | (uint64_t)leaf;
        }
    }
    team_sync();
}

/* This is Batcher's bitonic sort, in the form whose comparisons all ascend. The keys that are
 * missing from a power of 2 then stay at the end. */
STX_INLINE void sort_keys(const Pack *p, LaneSet lanes) {
    const Scene *scene = &p->job->scene;
    int count = scene->shape_count - scene->plane_count;
    for (int run = 1; run < count; run *= 2) {
        for (int span = run; span > 0; span /= 2) {
            int flipped = span == run ? 2 * span - 1 : span;
            int pairs = (count + 2 * span - 1) / (2 * span) * span;
            FOR_LANES(lane, lanes) {
                uint64_t *keys = scene_keys(scene, p->first_world + lane);
                TEAM_FOR(pair, pairs) {
                    int first = pair + (pair & -span), second = first ^ flipped;
                    if (second >= count)
                        continue;
                    uint64_t a = keys[first], b = keys[second];
                    keys[first] = a < b ? a : b;
                    keys[second] = a < b ? b : a;
                }
            }
            team_sync();
        }
    }
}

STX_INLINE void bound_node(const Scene *scene, int world, scalar *boxes, int node) {
    int leaves = 1 << scene->levels, leaf = node - leaves;
    scalar *own = boxes + (ptrdiff_t)BOX_WORDS * node;
    if (leaf >= scene->shape_count - scene->plane_count) {
        UNROLLED
        for (int k = 0; k < BOX_WORDS; k++)
            own[k] = k < 3 ? UNBOUNDED : -UNBOUNDED;
        return;
    }
    const scalar *first =
        leaf < 0 ? boxes + (ptrdiff_t)(2 * BOX_WORDS) * node
                 : leaf_box(scene, world,
                            (int)(scene_keys(scene, world)[leaf] & (uint64_t)(leaves - 1)));
    const scalar *second = leaf < 0 ? first + BOX_WORDS : first;
    UNROLLED
    for (int k = 0; k < BOX_WORDS; k++)
        own[k] = (first[k] < second[k]) == (k < 3) ? first[k] : second[k];
}

/* kinematics() must have run. It is a barrier. */
STX_NOINLINE void place_scene(const Pack *p, LaneSet lanes) {
    const Scene *scene = &p->job->scene;
    write_keys(p, place_shapes(p, lanes), lanes);
    sort_keys(p, lanes);
    size_t boxes = scene_layout(scene, &p->plan->count).boxes;
    for (int level = scene->levels; level >= 0; level--) {
        FOR_LANES(lane, lanes) {
            int world = p->first_world + lane;
            TEAM_RANGE(node, 1 << level, 2 << level) {
                bound_node(scene, world, scene_words(scene, world) + boxes, node);
            }
        }
        team_sync();
    }
}
