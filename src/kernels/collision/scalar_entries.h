/* Defines the functions of scalar_narrowphase.h. It is compiled only in builds with one lane. */
#pragma once

#include "kernels/collision/scalar_narrowphase.h"
#include "kernels/geometry/sdf/pairs.h"

STX_INLINE int write_contacts(const ContactCandidates *candidates, vec3 origin, scalar *found) {
    for (int k = 0; k < candidates->count; k++, found += SCALAR_CONTACT_WORDS) {
        store3(found, add(candidates->contact[k].point, origin));
        store3(found + 3, candidates->contact[k].normal);
        found[6] = candidates->contact[k].separation;
        found[7] = (scalar)candidates->feature_id[k];
    }
    return candidates->count;
}

/* NOLINTBEGIN(misc-definitions-in-headers): one file of each build includes this. */
STX_EXTERN int SCALAR_NAME(convex_contacts)(const Plan *plan, const scalar *shapes, int geom_a,
                                            int geom_b, scalar max_distance, scalar *found) {
    ConvexShape a = read_convex_shape(plan, shapes, geom_a),
                b = read_convex_shape(plan, shapes + WORDS(Shape), geom_b);
    bool a_is_smaller = is_ground(b.type) || bounding_radius(&a) <= bounding_radius(&b);
    vec3 origin = a_is_smaller ? a.shape.center : b.shape.center;
    a.shape.center = sub(a.shape.center, origin);
    b.shape.center = sub(b.shape.center, origin);
    DECLARE_CANDIDATES(candidates, MAX_CANDIDATES, max_distance,
                       pair_scale(plan, geom_a, geom_b, bounding_radius(a_is_smaller ? &a : &b)));
    trim_box(a_is_smaller ? &b : &a, a_is_smaller ? &a : &b, max_distance);
    find_convex_contacts(&a, &b, geom_b, &candidates);
    /* An SDF geom gets no inner sphere, since its centre may be outside it. */
    if (plan->geoms[geom_a].type != GEOM_SDF)
        add_inner_sphere(&a, &b, geom_b, a_is_smaller ? &a : &b, &candidates);
    return write_contacts(&candidates, origin, found);
}

STX_EXTERN int SCALAR_NAME(sdf_contacts)(const Plan *plan, const scalar *words, int geom_a,
                                         int geom_b, scalar max_distance, scalar *found) {
    ConvexShape a = read_convex_shape(plan, words, geom_a),
                b = read_convex_shape(plan, words + WORDS(Shape), geom_b);
    vec3 travel = load3(words + 2 * (ptrdiff_t)WORDS(Shape));
    bool is_sdf_a = plan->geoms[geom_a].type == GEOM_SDF,
         is_sdf_b = plan->geoms[geom_b].type == GEOM_SDF;
    DECLARE_CANDIDATES(candidates, 2 * MAX_SDF_CONTACTS, max_distance,
                       pair_scale(plan, geom_a, geom_b,
                                  b.type == GEOM_PLANE
                                      ? bounding_radius(&a)
                                      : rmin(bounding_radius(&a), bounding_radius(&b))));
    candidates.is_sdf = true;
    if (is_sdf_b)
        collide_with_field(&b, geom_b, a, geom_a, 1, travel, &candidates);
    if (is_sdf_a)
        collide_with_field(&a, geom_a, b, geom_b, -1, travel, &candidates);
    reduce_manifold(&candidates, is_sdf_a && is_sdf_b ? MAX_SDF_CONTACTS : 2 * MAX_CONVEX_CONTACTS);
    make_feature_ids_unique(&candidates);
    return write_contacts(&candidates, zero3(), found);
}

STX_EXTERN scalar SCALAR_NAME(ray_to_asset)(const Plan *plan, int geom, const scalar *words) {
    vec3 start = load3(words), direction = load3(words + 3), size = load3(words + 6);
    if (plan->geoms[geom].type == GEOM_MESH)
        return first_crossing(
            hull_interval(plan, &plan->hulls[plan->geoms[geom].asset], start, direction));
    if (plan->geoms[geom].type == GEOM_SDF) {
        SdfView field = make_sdf_view(plan, geom);
        return ray_to_sdf(&field, start, direction);
    }
    HfieldView hfield = make_hfield_view(plan, geom, size, zero3());
    vec3 base = v3(size.x, size.y, hfield.base / 2);
    return rmin(ray_to_hfield(&hfield, size, start, direction),
                first_crossing(box_interval(add(start, v3(0, 0, base.z)), direction, base)));
}

/* NOLINTEND(misc-definitions-in-headers) */
