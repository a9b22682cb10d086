/* Collides the facets of one SDF geom with the field of another. A vertex, or the deepest point of
 * an edge or a face, touches only along a normal that it faces. So the internal edges of a mesh
 * make no ghost contacts. */
#pragma once

#include "kernels/geometry/sdf/query.h"

/* A facet has a feature id for each corner, for its face, and for each piece of each edge. The
 * second half of its ids are for contacts with walls other than the nearest. */
enum { FEATURES_PER_FACET = 2 * (4 + 3 * MAX_SEGMENT_PIECES) };

/* The number of cached vertex samples, which must be a power of two. */
enum { VERTEX_CACHE_SIZE = 64 };

/* A subtree of the BVH with at most this many nodes is not culled against an analytic field. */
enum { SMALL_BRANCH_NODES = 7 };

typedef struct CachedSample {
    int vertex;
    SdfSample sample;
} CachedSample;

typedef struct FacetQuery {
    SdfView shape;
    Pose pose; /* the shape's frame, in the field's frame */
    /* About six facets share a vertex and are visited close together, so samples are cached. */
    CachedSample *cache;
} FacetQuery;

STX_INLINE SampledPoint sampled_vertex(const SdfQuery *query, const FacetQuery *mesh, int vertex) {
    unsigned slot = (unsigned)vertex * 2654435761U >> 16 & (VERTEX_CACHE_SIZE - 1);
    vec3 point =
        add_product(mesh->pose.position, mesh->pose.rotation, mesh->shape.points[vertex].position);
    CachedSample *cached = &mesh->cache[slot];
    if (cached->vertex != vertex) {
        cached->vertex = vertex;
        cached->sample = sample_field(&query->field, point);
    }
    SampledPoint sampled = {point, cached->sample};
    return sampled;
}

STX_INLINE vec3 outward_against(const FacetQuery *mesh, const SampledPoint *at) {
    return neg(unrotate(mesh->pose.rotation, at->sample.normal));
}

/* Adds a point inside an edge or a face. The facets of an analytic shape only approximate it, so
 * the point is first moved onto its true surface. */
STX_INLINE void add_interior_point(const SdfQuery *query, const FacetQuery *mesh, SampledPoint at,
                                   unsigned feature_id) {
    if (mesh->shape.sdf->kind != SDF_BAKED) {
        SdfSample own = sample_field(
            &mesh->shape, unrotate(mesh->pose.rotation, sub(at.point, mesh->pose.position)));
        vec3 move = mul(rotate(mesh->pose.rotation, own.normal), -own.distance);
        at.point = add(at.point, move);
        at.sample.distance += dot(move, at.sample.normal);
    }
    add_sdf_candidate(query, at.point, 0, at.sample, feature_id);
}

STX_INLINE void add_edge(const SdfQuery *query, const FacetQuery *mesh, int facet, int k,
                         const SampledPoint corners[3]) {
    DECLARE_ARRAY(Minima, found, 1, minima);
    find_minima(&query->field, corners[k], corners[next_corner(k)], query->candidates->max_distance,
                query->field.params->feature_size, 4 * mesh->shape.params->chord_error, found);
    ROLLED
    for (int i = 0; i < found->count; i++)
        if (edge_faces(&mesh->shape, facet, k, outward_against(mesh, &found->at[i])))
            add_interior_point(query, mesh, found->at[i],
                               FEATURES_PER_FACET * (unsigned)facet +
                                   (unsigned)(4 + MAX_SEGMENT_PIECES * k + found->piece[i]));
}

/* Adds a vertex's contacts with all facets in range. The field gives only the nearest wall, but a
 * vertex may be sliding into a crease. Also, a fast shape pivots about the vertex that hits first,
 * so a fast vertex counts even before it faces its wall. */
STX_INLINE void add_vertex_on_walls(const SdfQuery *query, const FacetQuery *mesh, int vertex,
                                    const SampledPoint *at, bool faces_nearest,
                                    unsigned feature_id) {
    const SdfView *field = &query->field;
    real limit = square(query->candidates->max_distance), slop = facet_slop(query);
    FOR_WANTED_FACETS(facet, field, node,
                      squared_box_distance(&field->boxes[node], at->point) < limit) {
        SampledPoint wall = {at->point, sample_facet(field, facet, at->point)};
        bool is_nearest = dot(wall.sample.normal, at->sample.normal) > K(SAME_WALL_COSINE);
        if ((is_nearest && faces_nearest) || !agrees_with_field(wall.sample, at->sample, slop) ||
            !may_land_on(query, facet, at->point, wall.sample.distance))
            continue;
        bool is_fast =
            dot(wall.sample.normal, query->travel) < K(-CCD_SLOP) && wall.sample.distance > slop;
        if (is_fast || vertex_faces(&mesh->shape, vertex, outward_against(mesh, &wall)))
            add_sdf_candidate(query, at->point, 0, is_nearest ? at->sample : wall.sample,
                              feature_id);
    }
}

STX_NOINLINE void add_vertex(const SdfQuery *query, const FacetQuery *mesh, int vertex,
                             const SampledPoint *at, unsigned feature_id) {
    bool faces = vertex_faces(&mesh->shape, vertex, outward_against(mesh, at));
    if (faces)
        add_sdf_candidate(query, at->point, 0, at->sample, feature_id);
    /* Only another thread's crest enters the root of a thread, and its flanks hold that. */
    if (!is_threaded(query->field.sdf->kind))
        add_vertex_on_walls(query, mesh, vertex, at, faces, feature_id + FEATURES_PER_FACET / 2);
}

/* A minimum inside a facet is a contact only if the normals there oppose within this angle. */
#define INTERIOR_POINT_COSINE 0.999 /* cosine of about 3 degrees */

STX_NOINLINE void add_facet(const SdfQuery *query, const FacetQuery *mesh, int facet) {
    const Facet *own = &mesh->shape.facets[facet];
    unsigned feature_id = FEATURES_PER_FACET * (unsigned)facet;
    SampledPoint corners[3], minimum;
    ROLLED
    for (int k = 0; k < 3; k++) {
        corners[k] = sampled_vertex(query, mesh, own->corner[k]);
        if ((own->roles >> (OWNS_CORNER + k) & 1) &&
            corners[k].sample.distance < query->candidates->max_distance)
            add_vertex(query, mesh, own->corner[k], &corners[k], feature_id + (unsigned)k);
    }
    ROLLED
    for (int k = 0; k < 3; k++)
        if (own->roles >> (OWNS_EDGE + k) & 1)
            add_edge(query, mesh, facet, k, corners);
    if (minimize_on_triangle(&query->field, corners, 4 * mesh->shape.params->chord_error,
                             &minimum) &&
        dot(outward_against(mesh, &minimum), mesh->shape.normals[facet].face) >
            K(INTERIOR_POINT_COSINE))
        add_interior_point(query, mesh, minimum, feature_id + 3);
}

/* Returns whether a BVH node may be within range of the field. Against an analytic field, a few
 * facets cost no more to test than to cull. */
STX_INLINE bool branch_may_overlap(const SdfQuery *query, const FacetQuery *mesh, int node) {
    if (query->field.sdf->kind != SDF_BAKED &&
        mesh->shape.branches[node].after - node <= SMALL_BRANCH_NODES)
        return true;
    const BranchParams *box = &mesh->shape.boxes[node];
    return sphere_may_overlap(
        &query->field,
        add_product(mesh->pose.position, mesh->pose.rotation,
                    mul(add(box->low, box->high), K(0.5))),
        mad(norm(sub(box->high, box->low)), K(0.5), query->candidates->max_distance));
}

STX_NOINLINE void facets_on_field(const SdfQuery *query, SdfView shape, const Shape *placed) {
    DECLARE_ARRAY(CachedSample, cache, VERTEX_CACHE_SIZE, vertex_samples);
    FacetQuery mesh = {shape, {placed->center, placed->axes}, cache};
    for (int slot = 0; slot < VERTEX_CACHE_SIZE; slot++)
        cache[slot].vertex = NONE;

#ifdef STX_PACK_IS_BLOCK
    if (has_sharing(query->candidates, CANDIDATES_SHARED)) {
        deal_facets(
            query, &mesh.shape, [&](int node) { return branch_may_overlap(query, &mesh, node); },
            [&](const SdfQuery *own, int facet) { add_facet(own, &mesh, facet); });
        return;
    }
#endif
    FOR_WANTED_FACETS(facet, &shape, node, branch_may_overlap(query, &mesh, node)) {
        add_facet(query, &mesh, facet);
    }
}
