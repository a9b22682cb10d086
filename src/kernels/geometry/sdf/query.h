/* Holds the state and helpers that all colliders against an SDF share. They work in its frame. */
#pragma once

#include "kernels/geometry/sdf/local_search.h"

#include "kernels/geometry/shared_search.h"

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

STX_INLINE bool repeats_candidate(const ContactCandidates *candidates, const ManifoldPoint *contact,
                                  int k) {
    const ManifoldPoint *recent = &candidates->slot[k].contact;
    return recent->separation < mad(K(SEPARATION_SLOP), candidates->scale, contact->separation) &&
           candidate_distance(candidates, recent, contact) < candidates->spacing / 2;
}

/* Returns whether a recent candidate is near and at least as deep. Candidates come in thousands,
 * each beside the last, so most add nothing. */
STX_INLINE bool is_redundant(const ContactCandidates *candidates, const ManifoldPoint *contact) {
    bool found = false;
    int oldest = candidates->slots > RECENT_CANDIDATES ? candidates->slots - RECENT_CANDIDATES : 0;
    for (int k = candidates->slots - 1 - sharing_rank(candidates); !found && k >= oldest;
         k -= sharing_threads(candidates))
        found = repeats_candidate(candidates, contact, k);
#ifdef STX_PACK_IS_BLOCK
    if (has_sharing(candidates, CANDIDATES_SHARED))
        return subgroup_ballot(found);
#endif
    return found;
}

/* Adds the contact of a sphere of the other shape, or of a point of it if the radius is zero. */
STX_NOINLINE void add_sdf_candidate(const SdfQuery *query, vec3 center, real radius, SdfSample at,
                                    unsigned feature_id) {
    ManifoldPoint contact = sphere_contact(center, radius, at.normal, at.distance);
    contact.point = add_product(query->frame.position, query->frame.rotation, contact.point);
    contact.normal = mul(rotate(query->frame.rotation, contact.normal), query->sign);
    if (has_sharing(query->candidates, CANDIDATES_RECORDED) ||
        !is_redundant(query->candidates, &contact))
        add_candidate(query->candidates, all_lanes(), contact, 2 * feature_id + (query->sign < 0));
}

#ifdef STX_PACK_IS_BLOCK
/* Does the work of FOR_WANTED_FACETS with shared candidates. A round tests a run of nodes at once.
 * A node that fails hides those up to its `after`, and the leaves that remain are the round's
 * items. */
template <typename Wanted, typename Add>
STX_INLINE void deal_facets(const SdfQuery *query, const SdfView *surface, Wanted wanted,
                            Add add_facet) {
    ContactCandidates *candidates = query->candidates;
    SdfQuery own = *query;
    for (int first = 0, end = surface->branches->after; first < end;) {
        int node = first + subgroup_rank();
        int next = subgroup_running_max(node >= end    ? end
                                        : wanted(node) ? 0
                                                       : surface->branches[node].after);
        search_round(
            candidates, node < end && next <= node && surface->branches[node].item != NONE,
            [&](int rank, ContactCandidates *found) {
                own.candidates = found;
                add_facet(&own, surface->branches[first + rank].item);
            },
            [&](const Candidate &found) {
                if (!is_redundant(candidates, &found.contact))
                    store_candidate(candidates, true, found.contact, to_integer(found.feature_id));
            });
        first = max(first + subgroup_size(), subgroup_read(next, subgroup_size() - 1));
    }
}
#endif
