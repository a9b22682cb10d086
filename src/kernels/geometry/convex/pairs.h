/* Finds the contacts of a convex shape with another, with a plane or with a height field. */
#pragma once

#include "kernels/geometry/convex/ray.h"
#include "kernels/model/constants.h"

/* Reads a Shape from plain words. An SDF geom is read as its convex hull. */
STX_INLINE ConvexShape read_convex_shape(const Plan *plan, const scalar *words, int geom) {
    const Geom *source = &plan->geoms[geom];
    ConvexShape convex = {
        {load3(words), m3(load3(words + 3), load3(words + 6), load3(words + 9)), load3(words + 12)},
        source->type == GEOM_SDF ? GEOM_MESH : source->type,
        plan,
        has_mesh(source->type) ? &plan->hulls[source->asset] : NULL};
    if (convex.type == GEOM_CAPSULE) /* Only a capsule's z axis is stored. */
        convex.shape.axes = basis_around(convex.shape.axes.z);
    if (source->flex != NONE) /* A node needs a positive radius to count as a sphere. */
        convex.shape.size.x = rmax(convex.shape.size.x, K(1e-12));
    return convex;
}

/* Returns the length that scales a pair's tolerances. It is the smaller shape's size, with a lower
 * bound if either is a soft body's node, whose size may be zero. */
STX_INLINE real pair_scale(const Plan *plan, int geom_a, int geom_b, real size) {
    bool has_node = plan->geoms[geom_a].flex != NONE || plan->geoms[geom_b].flex != NONE;
    return has_node ? rmax(size, K(SPECULATIVE_DISTANCE)) : size;
}

/* Trims a box to its part near the other shape, so that a huge box loses no precision. */
STX_INLINE void trim_box(ConvexShape *box, const ConvexShape *other, real max_distance) {
    real radius = 2 * (bounding_radius(other) + max_distance);
    if (box->type != GEOM_BOX || max_abs3(box->shape.size) < 2 * radius)
        return;
    vec3 near = to_local(box, other->shape.center), size = box->shape.size;
    real low[3], high[3];
    for (int k = 0; k < 3; k++) {
        real middle = clamp(component(near, k), -component(size, k), component(size, k));
        low[k] = rmax(middle - radius, -component(size, k)) - component(near, k);
        high[k] = rmin(middle + radius, component(size, k)) - component(near, k);
    }
    box->shape.center = add_product(other->shape.center, box->shape.axes,
                                    mul(add(load3(low), load3(high)), K(0.5)));
    box->shape.size = mul(sub(load3(high), load3(low)), K(0.5));
}

/* Collides a shape that is beside the height field and below its border with a box of the border's
 * height there. Returns false for a shape that is elsewhere. */
STX_INLINE bool collide_hfield_wall(const HfieldView *hfield, const ConvexShape *s, vec3 size,
                                    ContactCandidates *candidates) {
    vec3 middle = add(hfield->corner, flattened(size)), offset = sub(s->shape.center, middle);
    if (rabs(offset.x) <= size.x && rabs(offset.y) <= size.y)
        return false;
    vec3 on_border =
        v3(clamp(offset.x, -size.x, size.x), clamp(offset.y, -size.y, size.y), offset.z);
    real border_height = offset.z - height_above_hfield(hfield, add(middle, on_border));
    if (offset.z >= border_height)
        return false;
    ConvexShape wall = {{add(middle, v3(0, 0, (border_height - hfield->base) / 2)), identity3(),
                         v3(size.x, size.y, (border_height + hfield->base) / 2)},
                        GEOM_BOX,
                        s->plan,
                        NULL};
    trim_box(&wall, s, candidates->max_distance);
    collide_convex(s, &wall, candidates);
    return true;
}

STX_INLINE void collide_hfield(const ConvexShape *s, const ConvexShape *ground, int geom,
                               ContactCandidates *candidates) {
    mat3 axes = ground->shape.axes;
    HfieldView hfield =
        make_hfield_view(s->plan, geom, ground->shape.size, unrotate(axes, ground->shape.center));
    ConvexShape local = *s;
    local.shape.center = unrotate(axes, s->shape.center);
    local.shape.axes = compose(transpose(axes), s->shape.axes);
    if (!collide_hfield_wall(&hfield, &local, ground->shape.size, candidates))
        collide_hfield_triangles(&hfield, &local, candidates);
    reduce_manifold(candidates, core_radius(s) > 0 ? MAX_CONVEX_CONTACTS / 2 : MAX_CONVEX_CONTACTS);
    for (int k = 0; k < candidates->count; k++) {
        candidates->contact[k].point = rotate(axes, candidates->contact[k].point);
        candidates->contact[k].normal = rotate(axes, candidates->contact[k].normal);
    }
    make_feature_ids_unique(candidates);
}

STX_NOINLINE void find_convex_contacts(const ConvexShape *a, const ConvexShape *b, int geom_b,
                                       ContactCandidates *candidates) {
    if (b->type == GEOM_HFIELD) {
        collide_hfield(a, b, geom_b, candidates);
        return;
    }
    if (b->type == GEOM_PLANE)
        collide_plane(a, &b->shape, candidates);
    else
        collide_convex(a, b, candidates);
    if (candidates->count > 1)
        reduce_manifold(candidates, MAX_CONVEX_CONTACTS);
}

/* Adds the contact of a sphere inside the smaller shape, which stops a fast shape from pivoting
 * through a thin wall. It replaces the last point of a full manifold. A plane is too thick to need
 * it, and so is a height field against a capsule, whose ends are such spheres already. */
STX_INLINE void add_inner_sphere(ConvexShape *a, ConvexShape *b, int geom_b, ConvexShape *small,
                                 ContactCandidates *candidates) {
    vec3 size = small->shape.size;
    bool is_capsule = small->type == GEOM_CAPSULE;
    real radius =
        K(INNER_SPHERE_FRACTION) *
        (is_capsule ? size.x
                    : rmin(rmin(size.x, size.y), small->type == GEOM_CYLINDER ? size.y : size.z));
    if (small->type == GEOM_SPHERE || b->type == GEOM_PLANE ||
        (is_capsule && b->type == GEOM_HFIELD) ||
        !(deepest_separation(candidates) + 2 * radius <
          candidates->max_distance - K(SPECULATIVE_DISTANCE)))
        return;
    small->type = GEOM_SPHERE;
    small->shape.size = v3(radius, 0, 0);
    DECLARE_CANDIDATES(inner, MAX_CANDIDATES, candidates->max_distance - K(SPECULATIVE_DISTANCE),
                       candidates->scale);
    find_convex_contacts(a, b, geom_b, &inner);
    if (inner.count) {
        candidates->count -= candidates->count == MAX_CONVEX_CONTACTS;
        add_candidate(candidates, inner.contact[0], 3U << 21);
    }
}
