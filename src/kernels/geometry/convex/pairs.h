/* The contacts of a convex shape with another, with a plane or with a height field. */
#pragma once

#include "kernels/geometry/convex/ray.h"
#include "kernels/model/constants.h"

/* A hollow shape becomes its hull. */
STX_INLINE ConvexShape read_convex_shape(const Plan *plan, const scalar *words, int geom) {
    const Geom *source = &plan->geoms[geom];
    ConvexShape solid = {
        {load3(words), m3(load3(words + 3), load3(words + 6), load3(words + 9)), load3(words + 12)},
        source->type == GEOM_SDF ? GEOM_MESH : source->type,
        plan,
        has_mesh(source->type) ? &plan->hulls[source->asset] : NULL};
    if (solid.type == GEOM_CAPSULE) /* of which only the axis is kept */
        solid.shape.axes = basis_around(solid.shape.axes.z);
    if (source->flex != NONE) /* a radius is what tells a round solid */
        solid.shape.size.x = rmax(solid.shape.size.x, K(1e-12));
    return solid;
}

/* Tolerances go by the smaller solid's size, and a node may have none. */
STX_INLINE real pair_scale(const Plan *plan, int geom_a, int geom_b, real size) {
    bool has_node = plan->geoms[geom_a].flex != NONE || plan->geoms[geom_b].flex != NONE;
    return has_node ? rmax(size, K(SPECULATIVE_DISTANCE)) : size;
}

/* Cuts a box down to its part near the other solid, so that a huge one costs no digits. */
STX_INLINE void trim_box(ConvexShape *box, const ConvexShape *other, real max_distance) {
    real radius = 2 * (bounding_radius(other) + max_distance);
    if (box->type != GEOM_BOX || largest_part(box->shape.size) < 2 * radius)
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

/* Beside the field and below its rim, a solid meets a wall: a box as high as the rim is there. */
STX_INLINE bool collide_terrain_wall(const Terrain *terrain, const ConvexShape *s, vec3 size,
                                     ContactCandidates *t) {
    vec3 middle = add(terrain->corner, flattened(size)), place = sub(s->shape.center, middle);
    if (rabs(place.x) <= size.x && rabs(place.y) <= size.y)
        return false;
    vec3 on_rim = v3(clamp(place.x, -size.x, size.x), clamp(place.y, -size.y, size.y), place.z);
    real rim = place.z - clearance(terrain, add(middle, on_rim));
    if (place.z >= rim)
        return false;
    ConvexShape wall = {{add(middle, v3(0, 0, (rim - terrain->base) / 2)), identity3(),
                         v3(size.x, size.y, (rim + terrain->base) / 2)},
                        GEOM_BOX,
                        s->plan,
                        NULL};
    trim_box(&wall, s, t->max_distance);
    collide_convex(s, &wall, t);
    return true;
}

STX_INLINE void collide_terrain(const ConvexShape *s, const ConvexShape *field, int geom,
                                ContactCandidates *t) {
    mat3 axes = field->shape.axes;
    Terrain terrain =
        make_terrain(s->plan, geom, field->shape.size, unrotate(axes, field->shape.center));
    ConvexShape turned = *s;
    turned.shape.center = unrotate(axes, s->shape.center);
    turned.shape.axes = compose(transpose(axes), s->shape.axes);
    if (!collide_terrain_wall(&terrain, &turned, field->shape.size, t))
        collide_terrain_triangles(&terrain, &turned, t);
    reduce_manifold(t, core_radius(s) > 0 ? MAX_CONVEX_CONTACTS / 2 : MAX_CONVEX_CONTACTS);
    for (int k = 0; k < t->count; k++) {
        t->contact[k].point = rotate(axes, t->contact[k].point);
        t->contact[k].normal = rotate(axes, t->contact[k].normal);
    }
    make_feature_ids_unique(t);
}

STX_NOINLINE void find_convex_contacts(const ConvexShape *a, const ConvexShape *b, int geom_b,
                                       ContactCandidates *t) {
    if (b->type == GEOM_HFIELD) {
        collide_terrain(a, b, geom_b, t);
        return;
    }
    if (b->type == GEOM_PLANE)
        collide_plane(a, &b->shape, t);
    else
        collide_convex(a, b, t);
    if (t->count > 1)
        reduce_manifold(t, MAX_CONVEX_CONTACTS);
}

/* It takes the last place in the manifold. A plane is too thick to need one, and so is a height
 * field to a capsule, whose ends are such balls. */
STX_INLINE void add_inner_sphere(ConvexShape *a, ConvexShape *b, int geom_b, ConvexShape *small,
                                 ContactCandidates *t) {
    vec3 size = small->shape.size;
    bool is_capsule = small->type == GEOM_CAPSULE;
    real radius =
        K(INNER_SPHERE_FRACTION) *
        (is_capsule ? size.x
                    : rmin(rmin(size.x, size.y), small->type == GEOM_CYLINDER ? size.y : size.z));
    if (small->type == GEOM_SPHERE || b->type == GEOM_PLANE ||
        (is_capsule && b->type == GEOM_HFIELD) ||
        !(min_separation_of(t) + 2 * radius < t->max_distance - K(SPECULATIVE_DISTANCE)))
        return;
    small->type = GEOM_SPHERE;
    small->shape.size = v3(radius, 0, 0);
    DECLARE_CANDIDATES(inner, MAX_CANDIDATES, t->max_distance - K(SPECULATIVE_DISTANCE), t->scale);
    find_convex_contacts(a, b, geom_b, &inner);
    if (inner.count) {
        t->count -= t->count == MAX_CONVEX_CONTACTS;
        add_candidate(t, inner.contact[0], 3U << 21);
    }
}
