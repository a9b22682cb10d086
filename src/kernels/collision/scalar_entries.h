/* Defines the functions of scalar_narrowphase.h. It is compiled only in builds with one lane. */
#pragma once

#include "kernels/collision/scalar_narrowphase.h"
#include "kernels/geometry/sdf/pairs.h"

STX_INLINE void write_contact(const ManifoldPoint *contact, real feature_id, scalar *found,
                              int index) {
    found += (ptrdiff_t)index * SCALAR_CONTACT_WORDS;
    store3(found, contact->point);
    store3(found + 3, contact->normal);
    found[6] = contact->separation;
    found[7] = feature_id;
}

STX_INLINE int write_contacts(const ContactCandidates *candidates, scalar *found) {
    for (int k = 0; k < candidates->slots; k++)
        write_contact(&candidates->slot[k].contact, candidates->slot[k].feature_id, found, k);
    return candidates->slots;
}

/* Returns the number of contacts of two SDFs, or NONE unless they are a nut and a bolt that share a
 * whole turn. */
STX_NOINLINE int write_thread_contacts(const ConvexShape *shapes, int geom_a, int geom_b,
                                       real max_distance, scalar *found) {
    const Plan *plan = shapes->plan;
    bool is_nut_first = plan->sdfs[plan->geoms[geom_a].asset].kind == SDF_NUT;
    SdfView nut = make_sdf_view(plan, is_nut_first ? geom_a : geom_b),
            bolt = make_sdf_view(plan, is_nut_first ? geom_b : geom_a);
    const ConvexShape *frame = &shapes[!is_nut_first];
    Shape placed = in_frame_of(frame, &shapes[is_nut_first].shape);
    Interval turns = engaged_turns(&bolt, &placed, &nut);
    if (!(turns.high - turns.low > 1))
        return NONE;
    vec3 radial = unit3(0);
    int count = 0;
    ROLLED
    for (int index = 0; index < MAX_SDF_CONTACTS; index++) {
        ManifoldPoint at;
        if (thread_contact(bolt.params, &placed, nut.params, turns, index, radial, &at) &&
            at.separation < max_distance) {
            at.point = from_local(frame, at.point);
            at.normal = mul(rotate(frame->shape.axes, at.normal), is_nut_first ? ONE : -ONE);
            write_contact(&at, (scalar)index, found, count++);
        }
        radial = index % 4 == 3 ? turned_by(radial, THREAD_SAMPLE_TURN) : radial;
    }
    return count;
}

STX_INLINE ConvexShape read_convex_shape(const Plan *plan, const scalar *words, int geom,
                                         const int32_t *asset) {
    Shape shape = {load3(words), m3(load3(words + 3), load3(words + 6), load3(words + 9)),
                   load3(words + 12)};
    return make_convex_shape(plan, &shape, geom, asset, all_lanes());
}

/* NOLINTBEGIN(misc-definitions-in-headers): one file of each build includes this. */
STX_EXTERN int SCALAR_NAME(sdf_contacts)(const Plan *plan, const scalar *words, int geom_a,
                                         int geom_b, const int32_t assets[2], scalar max_distance,
                                         bool is_shared, scalar *found) {
    DECLARE_ARRAY(ConvexShape, shapes, 2, sdf_shapes);
    ConvexShape *a = &shapes[0], *b = &shapes[1];
    *a = read_convex_shape(plan, words, geom_a, &assets[0]);
    *b = read_convex_shape(plan, words + WORDS(Shape), geom_b, &assets[1]);
    vec3 travel = load3(words + 2 * (ptrdiff_t)WORDS(Shape));
    bool is_sdf_a = plan->geoms[geom_a].type == GEOM_SDF,
         is_sdf_b = plan->geoms[geom_b].type == GEOM_SDF;
    int on_thread = is_sdf_a && is_sdf_b
                        ? write_thread_contacts(shapes, geom_a, geom_b, max_distance, found)
                        : NONE;
    if (on_thread != NONE)
        return is_follower(is_shared) ? 0 : on_thread;
    DECLARE_CANDIDATES(candidates, 2 * SDF_PAIR_CONTACTS, sdf_candidates, max_distance,
                       pair_scale(plan, geom_a, geom_b,
                                  b->type == GEOM_PLANE
                                      ? bounding_radius(a)
                                      : rmin(bounding_radius(a), bounding_radius(b))));
    candidates.is_sdf = true;
    if (is_shared)
        begin_sharing(&candidates);
    if (is_sdf_b)
        collide_with_field(b, geom_b, a, geom_a, 1, travel, &candidates);
    if (is_sdf_a)
        collide_with_field(a, geom_a, b, geom_b, -1, travel, &candidates);
    reduce_manifold(&candidates, is_sdf_a && is_sdf_b ? SDF_PAIR_CONTACTS : 2 * MAX_CONVEX_CONTACTS,
                    all_lanes());
    if (is_shared)
        end_sharing(&candidates, candidates_slots);
    make_feature_ids_unique(&candidates);
    return write_contacts(&candidates, found);
}

STX_EXTERN scalar SCALAR_NAME(ray_to_sdf_geom)(const Plan *plan, int geom, const scalar *words) {
    SdfView field = make_sdf_view(plan, geom);
    return ray_to_sdf(&field, load3(words), load3(words + 3));
}

STX_EXTERN void SCALAR_NAME(sdf_normal)(const Plan *plan, int geom, scalar *words) {
    SdfView field = make_sdf_view(plan, geom);
    store3(words, sample_field(&field, load3(words)).normal);
}

/* NOLINTEND(misc-definitions-in-headers) */
