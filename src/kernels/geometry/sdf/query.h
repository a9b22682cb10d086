/* Holds the state and helpers that all colliders against an SDF share. They work in its frame. */
#pragma once

#include "kernels/geometry/manifold_reduction.h"
#include "kernels/geometry/sdf/local_search.h"

/* Two normals belong to the same wall if they agree better than this. */
#define SAME_WALL_COSINE 0.98 /* cosine of about 11 degrees */

typedef struct SdfQuery {
    SdfView field;
    Pose frame;  /* the field's pose, in the frame of the candidates */
    vec3 travel; /* motion of the other shape relative to the field in one step */
    real sign;   /* -1 if the field is the first of the pair */
    ContactCandidates *candidates;
} SdfQuery;

/* A facet is widened by this much, plus the field's chord error. */
#define FACET_SLOP 3e-4 /* of the smaller shape's size */

/* Returns how far beside a facet a point still counts as over it. */
STX_INLINE real facet_slop(const SdfQuery *query) {
    return mad(K(FACET_SLOP), query->candidates->scale, query->field.params->chord_error);
}

/* Returns whether a point may come to touch a facet. It may start further beyond a crease, since
 * the wall there guides it onto the facet. */
STX_INLINE bool may_land_on(const SdfQuery *query, int facet, vec3 point, real height) {
    return is_over_facet(&query->field, facet, point, facet_slop(query) + rmax(-height, 0),
                         2 * rmax(height, 0));
}

STX_INLINE SdfSample sample_facet(const SdfView *field, int facet, vec3 point) {
    return make_sample(height_over_facet(field, facet, point), field->normals[facet].face);
}

/* A point may be at most this deep behind a facet. */
#define MAX_FACET_DEPTH_RATIO 1.5 /* of the field's depth */

/* Returns whether the field confirms a facet's depth. A point that rests on a thin wall is also
 * behind the wall's far face, and this rejects that face. */
STX_INLINE bool agrees_with_field(SdfSample of_facet, SdfSample of_field, real slop) {
    return of_facet.distance >= rmin(K(MAX_FACET_DEPTH_RATIO) * of_field.distance, 0) - slop;
}

/* A new candidate is compared with this many of the latest ones. */
enum { RECENT_CANDIDATES = 8 };

/* Returns whether a recent candidate is near and at least as deep. Candidates come in thousands,
 * each beside the last, so most add nothing. */
STX_INLINE bool is_redundant(const ContactCandidates *candidates, const ManifoldPoint *contact) {
    for (int k = candidates->slots - 1; k >= 0 && k >= candidates->slots - RECENT_CANDIDATES; k--) {
        const ManifoldPoint *recent = &candidates->slot[k].contact;
        if (recent->separation < mad(K(SEPARATION_SLOP), candidates->scale, contact->separation) &&
            candidate_distance(candidates, recent, contact) < candidates->spacing / 2)
            return true;
    }
    return false;
}

/* Adds the contact of a sphere of the other shape, or of a point of it if the radius is zero. */
STX_NOINLINE void add_sdf_candidate(const SdfQuery *query, vec3 center, real radius, SdfSample at,
                                    unsigned feature_id) {
    ManifoldPoint contact = sphere_contact(center, radius, at.normal, at.distance);
    contact.point = add_product(query->frame.position, query->frame.rotation, contact.point);
    contact.normal = mul(rotate(query->frame.rotation, contact.normal), query->sign);
    if (!is_redundant(query->candidates, &contact))
        add_candidate(query->candidates, all_lanes(), contact, 2 * feature_id + (query->sign < 0));
}
