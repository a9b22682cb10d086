/* One shape on its way over another's field. The work is done in the field's frame. */
#pragma once

#include "kernels/geometry/manifold_reduction.h"
#include "kernels/geometry/sdf/local_search.h"

typedef struct SdfQuery {
    SdfView field;
    Pose frame;  /* of the field, in that of the touches */
    vec3 travel; /* of the shape against it, in a step */
    real sign;   /* -1 if the field is the first of the pair */
    ContactCandidates *candidates;
} SdfQuery;

/* How far beside a facet a point still counts as over it. */
STX_INLINE real facet_slop(const SdfQuery *s) {
    return mad(K(3e-4), s->candidates->scale, s->field.params->chord_error);
}

/* The wall beyond a crease leads a point onto the facet. */
STX_INLINE bool may_land_on(const SdfQuery *s, int facet, vec3 point, real height) {
    return is_over_facet(&s->field, facet, point, facet_slop(s) + rmax(-height, 0),
                         2 * rmax(height, 0));
}

STX_INLINE SdfSample sample_facet(const SdfView *h, int facet, vec3 point) {
    return make_sample(height_over_facet(h, facet, point), h->normals[facet].face);
}

/* A point that rests on a thin wall is also below the wall's far side, which the field shows up. */
STX_INLINE bool agrees_with_field(SdfSample of_facet, SdfSample of_field, real slop) {
    return of_facet.distance >= rmin(K(1.5) * of_field.distance, 0) - slop;
}

enum { RECENT_CANDIDATES = 8 };

/* Touches come in thousands, neighbour after neighbour. Most add nothing to the last few. */
STX_INLINE bool is_covered(const ContactCandidates *t, const ManifoldPoint *contact) {
    for (int k = t->count - 1; k >= 0 && k >= t->count - RECENT_CANDIDATES; k--)
        if (t->contact[k].separation < mad(K(SEPARATION_SLOP), t->scale, contact->separation) &&
            candidate_distance(t, &t->contact[k], contact) < t->spacing / 2)
            return true;
    return false;
}

/* A ball of the probing shape, or with no radius a point of it. */
STX_NOINLINE void add_sdf_candidate(const SdfQuery *s, vec3 center, real radius, SdfSample at,
                                    unsigned feature_id) {
    ManifoldPoint contact = sphere_contact(center, radius, at.normal, at.distance);
    contact.point = add_product(s->frame.position, s->frame.rotation, contact.point);
    contact.normal = mul(rotate(s->frame.rotation, contact.normal), s->sign);
    if (!is_covered(s->candidates, &contact))
        add_candidate(s->candidates, contact, 2 * feature_id + (s->sign < 0));
}
