/* The facets of one hollow shape against another's field. A vertex, or the deepest point of an edge
 * or a face, touches only along a normal that it faces. So the seams of a mesh make no contacts. */
#pragma once

#include "kernels/geometry/sdf/query.h"

/* Of a facet: one for each corner and for its face, and one for each piece of each edge. The second
 * half are for further walls. */
enum { FEATURES_PER_FACET = 2 * (4 + 3 * MAX_PIECES) };

enum { KEPT_VERTICES = 64, SMALL_BRANCH = 7 };

typedef struct FacetQuery {
    SdfView shape;
    Pose pose; /* of the shape's frame in the field's */
    /* Six facets share a vertex, and come up at about the same time. */
    int kept[KEPT_VERTICES];
    SdfSample samples[KEPT_VERTICES];
} FacetQuery;

STX_INLINE SampledPoint sampled_vertex(const SdfQuery *s, FacetQuery *v, int vertex) {
    unsigned slot = (unsigned)vertex * 2654435761U >> 16 & (KEPT_VERTICES - 1);
    vec3 point = add_product(v->pose.position, v->pose.rotation, v->shape.points[vertex].position);
    if (v->kept[slot] != vertex) {
        v->kept[slot] = vertex;
        v->samples[slot] = sample_field(&s->field, point);
    }
    SampledPoint station = {point, v->samples[slot]};
    return station;
}

STX_INLINE vec3 outward_against(const FacetQuery *v, const SampledPoint *s) {
    return neg(unrotate(v->pose.rotation, s->sample.normal));
}

/* The facets of an analytic shape are only chords, so their inner points move to its surface. */
STX_INLINE void report_inner_point(const SdfQuery *s, const FacetQuery *v, SampledPoint at,
                                   unsigned feature_id) {
    if (v->shape.sdf->kind != SDF_BAKED) {
        SdfSample own =
            sample_field(&v->shape, unrotate(v->pose.rotation, sub(at.point, v->pose.position)));
        vec3 move = mul(rotate(v->pose.rotation, own.normal), -own.distance);
        at.point = add(at.point, move);
        at.sample.distance += dot(move, at.sample.normal);
    }
    add_sdf_candidate(s, at.point, 0, at.sample, feature_id);
}

STX_INLINE void add_edge(const SdfQuery *s, const FacetQuery *v, int facet, int k,
                         const SampledPoint corners[3]) {
    Minima found;
    find_minima(&s->field, corners[k], corners[next_corner(k)], s->candidates->max_distance,
                s->field.params->feature_size, 4 * v->shape.params->chord_error, &found);
    ROLLED
    for (int i = 0; i < found.count; i++)
        if (edge_faces(&v->shape, facet, k, outward_against(v, &found.at[i])))
            report_inner_point(s, v, found.at[i],
                               FEATURES_PER_FACET * (unsigned)facet +
                                   (unsigned)(4 + MAX_PIECES * k + found.piece[i]));
}

/* A field tells of the nearest wall alone, but a vertex may be sliding into a crease. And a fast
 * shape pivots about the vertex that hits first, so the next counts before it faces its wall. */
STX_INLINE void add_vertex_on_walls(const SdfQuery *s, const FacetQuery *v, int vertex,
                                    const SampledPoint *at, bool faces_nearest,
                                    unsigned feature_id) {
    const SdfView *field = &s->field;
    real limit = square(s->candidates->max_distance), slop = facet_slop(s);
    FOR_WANTED_FACETS(facet, field, node,
                      squared_from_box(&field->boxes[node], at->point) < limit) {
        SampledPoint wall = {at->point, sample_facet(field, facet, at->point)};
        bool is_nearest = dot(wall.sample.normal, at->sample.normal) > K(0.98);
        if ((is_nearest && faces_nearest) || !agrees_with_field(wall.sample, at->sample, slop) ||
            !may_land_on(s, facet, at->point, wall.sample.distance))
            continue;
        bool is_fast =
            dot(wall.sample.normal, s->travel) < K(-CCD_SLOP) && wall.sample.distance > slop;
        if (is_fast || vertex_faces(&v->shape, vertex, outward_against(v, &wall)))
            add_sdf_candidate(s, at->point, 0, is_nearest ? at->sample : wall.sample, feature_id);
    }
}

STX_NOINLINE void add_vertex(const SdfQuery *s, const FacetQuery *v, int vertex,
                             const SampledPoint *at, unsigned feature_id) {
    bool faces = vertex_faces(&v->shape, vertex, outward_against(v, at));
    if (faces)
        add_sdf_candidate(s, at->point, 0, at->sample, feature_id);
    /* Nothing slides into the root of a thread but another's crest, which its flanks hold. */
    if (!is_threaded(s->field.sdf->kind))
        add_vertex_on_walls(s, v, vertex, at, faces, feature_id + FEATURES_PER_FACET / 2);
}

STX_NOINLINE void add_facet(const SdfQuery *s, FacetQuery *v, int facet) {
    const Facet *own = &v->shape.facets[facet];
    unsigned feature_id = FEATURES_PER_FACET * (unsigned)facet;
    SampledPoint corners[3], least;
    ROLLED
    for (int k = 0; k < 3; k++) {
        corners[k] = sampled_vertex(s, v, own->corner[k]);
        if ((own->roles >> (OWNS_CORNER + k) & 1) &&
            corners[k].sample.distance < s->candidates->max_distance)
            add_vertex(s, v, own->corner[k], &corners[k], feature_id + (unsigned)k);
    }
    ROLLED
    for (int k = 0; k < 3; k++)
        if (own->roles >> (OWNS_EDGE + k) & 1)
            add_edge(s, v, facet, k, corners);
    if (descend_triangle(&s->field, corners, 4 * v->shape.params->chord_error, &least) &&
        dot(outward_against(v, &least), v->shape.normals[facet].face) > K(0.999))
        report_inner_point(s, v, least, feature_id + 3);
}

/* Against an analytic field, a few facets cost no more than to rule them out. */
STX_INLINE bool branch_may_reach(const SdfQuery *s, const FacetQuery *v, int node) {
    if (s->field.sdf->kind != SDF_BAKED && v->shape.branches[node].after - node <= SMALL_BRANCH)
        return true;
    const BranchParams *box = &v->shape.boxes[node];
    return may_reach(
        &s->field,
        add_product(v->pose.position, v->pose.rotation, mul(add(box->low, box->high), K(0.5))),
        mad(norm(sub(box->high, box->low)), K(0.5), s->candidates->max_distance));
}

STX_NOINLINE void facets_on_field(const SdfQuery *s, SdfView shape, const Shape *placed) {
    FacetQuery v;
    v.shape = shape;
    v.pose.position = placed->center;
    v.pose.rotation = placed->axes;
    for (int slot = 0; slot < KEPT_VERTICES; slot++)
        v.kept[slot] = NONE;
    FOR_WANTED_FACETS(facet, &shape, node, branch_may_reach(s, &v, node)) {
        add_facet(s, &v, facet);
    }
}
