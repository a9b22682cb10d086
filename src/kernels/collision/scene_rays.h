/* Traces rays through a scene that has been placed. The rays of a packet are in one world, and
 * enter each node that any of them meets. */
#pragma once

#include "kernels/collision/bvh_rays.h"
#include "kernels/collision/ray_normals.h"

STX_INLINE uint64_t *scene_keys(const Scene *scene, int world) {
    return (uint64_t *)(scene->worlds + scene->world_bytes * (size_t)world);
}

/* Returns the start of a SceneLayout. */
STX_INLINE scalar *scene_words(const Scene *scene, int world) {
    return (scalar *)(scene_keys(scene, world) + ((size_t)1 << scene->levels));
}

/* Reads one world's row of a table. The kernels that wrote it may have had other lanes. */
STX_INLINE void read_row(const Job *job, int world, Table table, const void *shared, int row,
                         void *values, int count) {
    const PerWorldTables *own = &job->per_world;
    int lanes = job->scene.table_lanes;
    if (own->first[table] == NONE) {
        row = row < job->plan.last_row[table] ? row : job->plan.last_row[table];
        splat_words(values, count, (const scalar *)shared + (ptrdiff_t)row * count, 1);
        return;
    }
    ptrdiff_t lane = world % lanes, word = own->first[table] + (ptrdiff_t)row * count;
    splat_words(values, count,
                (const scalar *)own->words + (world - lane) * own->words_per_world + word * lanes +
                    lane,
                lanes);
}

#define READ_ROW(job, world, type, row, values)                                                    \
    read_row(job, world, TABLE_##type, (job)->plan.table_of_##type, row, values, WORDS(type))

STX_INLINE void read_static_target(const Job *job, int world, int geom, RayTarget *target) {
    target->origin = zero3();
    READ_ROW(job, world, GeomPose, geom, &target->pose);
    SizeParams size;
    READ_ROW(job, world, SizeParams, geom, &size);
    target->size = size.size;
    target->radius = size.radius;
    READ_ROW(job, world, MeshChoice, geom, &target->mesh);
    READ_ROW(job, world, GeomOpacity, geom, &target->opacity);
}

STX_INLINE void read_placed_target(const Scene *scene, int world, int shape, RayTarget *target) {
    splat_words(target, TARGET_WORDS, scene_words(scene, world) + (ptrdiff_t)PLACED_WORDS * shape,
                1);
}

STX_INLINE void trace_shape(const Job *job, int world, RayPacket *rays, int shape, mask lanes) {
    RayTarget target;
    read_placed_target(&job->scene, world, shape, &target);
    hit_shape(job, rays, job->scene.shapes[shape], shape, &target, lanes);
}

/* A bit of the `trail` says that the sibling of the node at that height is still to be visited. */
STX_INLINE void trace_tree(const Job *job, int world, RayPacket *rays) {
    const Scene *scene = &job->scene;
    const scalar *boxes = scene_words(scene, world) + scene_layout(scene, &job->plan.count).boxes;
    BoxRays prepared = prepare_box_rays(rays->start, rays->direction, ZERO);
    scalar direction[3];
    extract_lane(direction, &rays->direction, WORDS(vec3), first_lane(rays->wanted));
    for (uint32_t node = 1, trail = 0, leaves = 1U << scene->levels;;) {
        const scalar *box = boxes + (size_t)BOX_WORDS * node;
        mask lanes = box[0] <= box[3] ? rays->wanted & meets_box(&prepared, box, rays->distance)
                                      : no_lanes();
        if (any_lane(lanes) && node < leaves) {
            const scalar *children = boxes + (size_t)(2 * BOX_WORDS) * node;
            node = 2 * node + is_second_nearer(children, children + BOX_WORDS, direction);
            trail = 2 * trail + 1;
            continue;
        }
        if (any_lane(lanes))
            trace_shape(job, world, rays,
                        scene->plane_count +
                            (int)(scene_keys(scene, world)[node - leaves] & (leaves - 1)),
                        lanes);
        if (!trail)
            return;
        int height = __builtin_ffs((int)trail) - 1;
        node = node >> height ^ 1;
        trail = trail >> height ^ 1;
    }
}

STX_INLINE void trace_static_bvhs(const Job *job, int world, RayPacket *rays) {
    const Plan *plan = &job->plan;
    WorldParams own;
    READ_ROW(job, world, WorldParams, 0, &own);
    BoxRays prepared = prepare_box_rays(rays->start, rays->direction, own.bvh_padding);
    ROLLED
    for (int index = 0; index < job->scene.bvh_count; index++) {
        LeafWalk walk;
        start_leaf_walk(&walk, job->scene.static_bvhs[index].first, rays, rays->wanted);
        mask lanes = no_lanes();
        for (int geom = 0; (geom = next_met_geom(plan, &walk, rays, &prepared, &lanes)) != NONE;) {
            RayTarget target;
            read_static_target(job, world, geom, &target);
            hit_shape(job, rays, shape_of_geom(plan, geom), NONE, &target, lanes);
        }
    }
}

/* Finds the nearest hits of rays in one world. */
STX_NOINLINE void trace_rays(const Job *job, int world, RayPacket *rays) {
    if (!any_lane(rays->wanted))
        return;
    ROLLED
    for (int plane = 0; plane < job->scene.plane_count; plane++)
        trace_shape(job, world, rays, plane, rays->wanted);
    trace_tree(job, world, rays);
    if (job->scene.bvh_count)
        trace_static_bvhs(job, world, rays);
}

/* Traces rays of one world that may point anywhere. */
STX_INLINE void trace_scattered_rays(const Job *job, int world, RayPacket *rays) {
    for (mask left = rays->wanted; any_lane(left);) {
        rays->wanted = take_bundle(rays, &left);
        trace_rays(job, world, rays);
    }
}

/* Traces a packet whose lanes are worlds. */
STX_INLINE void trace_each_world(const Job *job, int first_world, RayPacket *rays) {
    FOR_LANES(lane, lanes_of(rays->wanted)) {
        rays->wanted = lanes_mask(1U << lane);
        trace_rays(job, first_world + lane, rays);
        if (LANES == 1)
            break;
    }
}

/* A TracedHit is the shape that some lanes have hit. */
typedef struct TracedHit {
    RayTarget target;
    SceneShape shape;
    mask lanes;
} TracedHit;

/* Finds the hit of the first lane that is `left`, and removes the lanes that share it. */
STX_INLINE void take_hit(const Job *job, int world, const RayPacket *rays, mask *left,
                         TracedHit *hit) {
    int index =
        take_index(sel(less(rays->shape, ZERO), -ONE - rays->geom, rays->shape), left, &hit->lanes);
    hit->shape = index < 0 ? shape_of_geom(&job->plan, -1 - index) : job->scene.shapes[index];
    if (index < 0)
        read_static_target(job, world, -1 - index, &hit->target);
    else
        read_placed_target(&job->scene, world, index, &hit->target);
}
