/* Finds the contacts of a convex shape with another, with a plane or with a height field. */
#pragma once

#include "kernels/geometry/convex/height_field.h"
#include "kernels/model/constants.h"

/* Returns the convex shape of a geom that has its own asset in each lane. An SDF geom is read as
 * its convex hull. */
STX_INLINE ConvexShape make_convex_shape(const Plan *plan, const Shape *shape, int geom,
                                         const int32_t *assets, mask lanes) {
    const Geom *source = &plan->geoms[geom];
    ConvexShape convex =
        make_primitive(plan, *shape, source->type == GEOM_SDF ? GEOM_MESH : source->type);
    convex.assets = assets;
    FOR_LANES(lane, convex.type == GEOM_MESH ? lanes_of(lanes) : 0) {
        LANE(convex.resolution, lane) = (scalar)hull_of(&convex, lane)->resolution;
        LANE(convex.first_cell, lane) = (uint32_t)hull_of(&convex, lane)->first_cell;
    }
    if (convex.type == GEOM_CAPSULE) /* Only a capsule's z axis is stored. */
        convex.shape.axes = basis_around(convex.shape.axes.z);
    if (source->node != NONE) /* A node needs a positive radius to count as a sphere. */
        convex.shape.size.x = rmax(convex.shape.size.x, splat(K(1e-12)));
    return convex;
}

/* Returns the length that scales a pair's tolerances. It is the smaller shape's size, with a lower
 * bound if either is a soft body's node, whose size may be zero. */
STX_INLINE real pair_scale(const Plan *plan, int geom_a, int geom_b, real size) {
    bool has_node = plan->geoms[geom_a].node != NONE || plan->geoms[geom_b].node != NONE;
    return has_node ? rmax(size, splat(K(SPECULATIVE_DISTANCE))) : size;
}

/* Trims a box to its part near the other shape, so that a huge box loses no precision. Returns the
 * lanes in which it did. */
STX_INLINE mask trim_box(ConvexShape *box, const ConvexShape *other, real max_distance,
                         mask lanes) {
    if (box->type != GEOM_BOX)
        return no_lanes();
    real radius = 2 * (bounding_radius(other) + max_distance);
    lanes &= at_most(2 * radius, max_abs3(box->shape.size));
    if (!any_lane(lanes))
        return lanes;
    vec3 near = to_local(box, other->shape.center), size = box->shape.size;
    real low[3], high[3];
    UNROLLED
    for (int k = 0; k < 3; k++) {
        real middle = clamp(component(near, k), -component(size, k), component(size, k));
        low[k] = rmax(middle - radius, -component(size, k)) - component(near, k);
        high[k] = rmin(middle + radius, component(size, k)) - component(near, k);
    }
    vec3 middle = mul(add(load3(low), load3(high)), splat(K(0.5)));
    box->shape.center =
        sel3(lanes, add_product(other->shape.center, box->shape.axes, middle), box->shape.center);
    box->shape.size = sel3(lanes, mul(sub(load3(high), load3(low)), splat(K(0.5))), size);
    return lanes;
}

/* Collides a shape that is beside the height field and below its border with a box of the border's
 * height there. Returns the lanes in which it is so. */
STX_NOINLINE mask collide_hfield_wall(const HfieldView *hfield, const ConvexShape *s, vec3 size,
                                      ContactCandidates *candidates, mask lanes) {
    vec3 middle = add(hfield->corner, flattened(size)), offset = sub(s->shape.center, middle);
    vec3 on_border =
        v3(clamp(offset.x, -size.x, size.x), clamp(offset.y, -size.y, size.y), offset.z);
    Triangle border = triangle_at(hfield, add(middle, on_border), lanes);
    real border_height = offset.z - height_above(&border, add(middle, on_border));
    lanes &= less(offset.z, border_height);
    if (!any_lane(lanes))
        return lanes;
    Shape box = {add(middle, v3(ZERO, ZERO, (border_height - hfield->base) / 2)), identity3(),
                 v3(size.x, size.y, (border_height + hfield->base) / 2)};
    ConvexShape wall = make_primitive(s->plan, box, GEOM_BOX);
    trim_box(&wall, s, candidates->max_distance, lanes);
    collide_convex(s, &wall, candidates, lanes);
    return lanes;
}

STX_NOINLINE void collide_hfield(const ConvexShape *s, const ConvexShape *ground,
                                 ContactCandidates *candidates, mask lanes) {
    mat3 axes = ground->shape.axes;
    vec3 size = ground->shape.size, center = unrotate(axes, ground->shape.center);
    HfieldView hfield;
    open_hfields(&hfield, s->plan, ground->assets, lanes);
    place_hfield(&hfield, size, center);
    ConvexShape local = *s;
    local.shape.center = unrotate(axes, s->shape.center);
    local.shape.axes = compose(transpose(axes), s->shape.axes);
    vec3 offset = abs3(sub(local.shape.center, center));
    mask is_beside = lanes & (less(size.x, offset.x) | less(size.y, offset.y));
    if (any_lane(is_beside))
        is_beside = collide_hfield_wall(&hfield, &local, size, candidates, is_beside);
    collide_hfield_triangles(&hfield, &local, candidates, and_not(lanes, is_beside));
    if (candidates->slots > 1)
        reduce_manifold(candidates, MAX_CONVEX_CONTACTS / (is_sphere_swept(s) ? 2 : 1), lanes);
    FOR_CANDIDATES(k, candidates) {
        ManifoldPoint *contact = &candidates->slot[k].contact;
        contact->point = rotate(axes, contact->point);
        contact->normal = rotate(axes, contact->normal);
    }
    make_feature_ids_unique(candidates);
}

/* The candidates must be empty in every lane. */
STX_INLINE void find_convex_contacts(const ConvexShape *a, const ConvexShape *b,
                                     ContactCandidates *candidates, mask lanes) {
    if (b->type == GEOM_HFIELD) {
        collide_hfield(a, b, candidates, lanes);
        return;
    }
    if (b->type == GEOM_PLANE)
        collide_plane(a, &b->shape, candidates, lanes);
    else
        collide_convex(a, b, candidates, lanes);
    if (candidates->slots > 1)
        reduce_manifold(candidates, MAX_CONVEX_CONTACTS, lanes);
}

/* Adds the contact of a sphere inside the smaller shape, which stops a fast shape from pivoting
 * through a thin wall. It replaces the last point of a full manifold. A plane is too thick to need
 * it, and so is a height field against a capsule, whose ends are such spheres already. */
STX_INLINE void add_inner_sphere(const ConvexShape *a, const ConvexShape *b, bool is_in_a,
                                 ContactCandidates *candidates, mask lanes) {
    const ConvexShape *small = is_in_a ? a : b;
    bool is_capsule = small->type == GEOM_CAPSULE;
    if (small->type == GEOM_SPHERE || b->type == GEOM_PLANE ||
        (is_capsule && b->type == GEOM_HFIELD))
        return;
    real radius = K(INNER_SPHERE_FRACTION) * half_thickness(small->type, small->shape.size);
    real travel = candidates->max_distance - K(SPECULATIVE_DISTANCE);
    lanes &= less(deepest_separation(candidates) + 2 * radius, travel);
    if (!any_lane(lanes))
        return;
    ConvexShape sphere = *small;
    sphere.type = GEOM_SPHERE;
    sphere.shape.size = v3(radius, ZERO, ZERO);
    DECLARE_CANDIDATES(inner, MAX_CONVEX_CONTACTS, inner_candidates, travel, candidates->scale);
    find_convex_contacts(is_in_a ? &sphere : a, is_in_a ? b : &sphere, &inner, lanes);
    if (!inner.slots)
        return;
    lanes = includes(inner.count, 0);
    candidates->count =
        sel(lanes, rmin(candidates->count, splat(MAX_CONVEX_CONTACTS - 1)), candidates->count);
    add_candidate(candidates, lanes, inner.slot[0].contact, splat_integer(3U << 21));
}

/* Collides two shapes in each lane. They are like the two geoms, of which only the second can
 * be a plane or a height field. The work is done about the smaller shape's centre. */
STX_NOINLINE void collide_convex_geoms(const Plan *plan, const Shape *own, int geom_a,
                                       const Shape *other, int geom_b,
                                       const int32_t (*assets)[LANES], Manifold *m) {
    mask lanes = m->wanted;
    ConvexShape a = make_convex_shape(plan, own, geom_a, assets[0], lanes),
                b = make_convex_shape(plan, other, geom_b, assets[1], lanes);
    real radius_a = bounding_radius(&a), radius_b = bounding_radius(&b);
    mask a_is_smaller = is_ground(b.type) ? all_lanes() : at_most(radius_a, radius_b);
    vec3 origin = sel3(a_is_smaller, a.shape.center, b.shape.center);
    a.shape.center = sub(a.shape.center, origin);
    b.shape.center = sub(b.shape.center, origin);
    DECLARE_CANDIDATES(candidates, MAX_CANDIDATES, convex_candidates, m->max_distance,
                       pair_scale(plan, geom_a, geom_b, sel(a_is_smaller, radius_a, radius_b)));
    candidates.may_share = IS_BLOCK && m->is_shared;
    mask is_trimmed = trim_box(&b, &a, m->max_distance, lanes & a_is_smaller);
    is_trimmed |= trim_box(&a, &b, m->max_distance, and_not(lanes, a_is_smaller));
    find_convex_contacts(&a, &b, &candidates, lanes);
    m->axis = candidates.axis;
    store_if(&m->axis.separation, is_trimmed, splat(-UNBOUNDED));
    /* An SDF geom gets no inner sphere, since its centre may be outside it. */
    int sides = candidates.slots && plan->geoms[geom_a].type != GEOM_SDF ? 2 : 0;
    ROLLED
    for (int k = 0; k < sides; k++)
        add_inner_sphere(&a, &b, !k, &candidates,
                         k ? and_not(lanes, a_is_smaller) : lanes & a_is_smaller);
    STX_ASSERT(candidates.slots <= MAX_CONVEX_CONTACTS);
    FOR_CANDIDATES(k, &candidates) {
        ManifoldPoint contact = candidates.slot[k].contact;
        contact.point = add(contact.point, origin);
        add_point_if(m, includes(candidates.count, k), contact, candidates.slot[k].feature_id);
    }
}
