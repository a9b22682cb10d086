/* Defines the functions of scalar_narrowphase.h. It is compiled only in builds with one lane. */
#pragma once

#include "kernels/collision/scalar_narrowphase.h"
#include "kernels/geometry/sdf/pairs.h"

STX_INLINE int write_contacts(const ContactCandidates *candidates, scalar *found) {
    for (int k = 0; k < candidates->slots; k++, found += SCALAR_CONTACT_WORDS) {
        const Candidate *own = &candidates->slot[k];
        store3(found, own->contact.point);
        store3(found + 3, own->contact.normal);
        found[6] = own->contact.separation;
        found[7] = own->feature_id;
    }
    return candidates->slots;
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
    DECLARE_CANDIDATES(candidates, 2 * MAX_SDF_CONTACTS, sdf_candidates, max_distance,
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
    reduce_manifold(&candidates, is_sdf_a && is_sdf_b ? MAX_SDF_CONTACTS : 2 * MAX_CONVEX_CONTACTS,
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
