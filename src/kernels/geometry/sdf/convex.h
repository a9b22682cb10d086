/* Collides boxes, cylinders, ellipsoids and hulls with an SDF. As on a height field, the shape
 * touches a facet with its points that lie over it, and touches an edge only if that is convex. */
#pragma once

#include "kernels/geometry/convex/segments.h"
#include "kernels/geometry/sdf/query.h"

/* The convex shape in the field's frame, and the support face that is reused between facets. */
typedef struct ConvexQuery {
    ConvexShape convex;
    vec3 half; /* half-extents of its oriented bounding box, grown by max_distance */
    vec3 polygon_normal;
    SupportFace polygon;
} ConvexQuery;

STX_INLINE bool branch_overlaps(const ConvexQuery *probe, const BranchParams *box) {
    const Shape *shape = &probe->convex.shape;
    Shape branch = {mul(add(box->low, box->high), K(0.5)), identity3(),
                    mul(sub(box->high, box->low), K(0.5))};
    Shape around = {shape->center, shape->axes, probe->half};
    return boxes_overlap(&branch, GEOM_BOX, &around, GEOM_BOX, 0);
}

/* Returns whether a facet lies between a shape's centre and a point of it `depth` below the
 * facet. */
STX_INLINE bool is_pierced(const SdfView *field, int facet, vec3 center, vec3 point, real depth) {
    real height = height_over_facet(field, facet, center);
    return depth > 0 && height > 0 &&
           is_over_facet(field, facet,
                         add_scaled(center, sub(point, center), height / (height + depth)), 0, 0);
}

/* Adds a point of the shape against a facet. A point that has passed through a thin wall is pushed
 * back the way it came. */
STX_INLINE void add_point_on_facet(const SdfQuery *query, const ConvexQuery *probe, int facet,
                                   vec3 point, unsigned feature_id) {
    const SdfView *field = &query->field;
    SdfSample at = sample_facet(field, facet, point);
    real slop = facet_slop(query);
    bool pierces = is_pierced(field, facet, probe->convex.shape.center, point, -at.distance);
    if (!(at.distance < query->candidates->max_distance) ||
        !(pierces || may_land_on(query, facet, point, at.distance)))
        return;
    bool is_analytic = field->sdf->kind != SDF_BAKED;
    SdfSample exact = at.distance < 0 || is_analytic ? sample_field(field, point) : at;
    if (!pierces && !agrees_with_field(at, exact, slop))
        return;
    bool refines = is_analytic && dot(exact.normal, at.normal) > K(SAME_WALL_COSINE);
    /* The feature id stays the same as the point slides from one facet to the next. */
    unsigned axis = (unsigned)largest_axis(abs3(at.normal));
    add_sdf_candidate(query, point, 0, refines ? exact : at, 2 * (3 * feature_id + axis));
}

/* A contact further than this from an edge's middle belongs to the vertex at that end. */
#define FACET_EDGE_END 0.4995 /* of the edge's length */

STX_INLINE void add_convex_edge(const SdfQuery *query, const ConvexQuery *probe, int facet, int k) {
    const SdfView *field = &query->field;
    vec3 from = facet_corner(field, facet, k), to = facet_corner(field, facet, next_corner(k));
    DECLARE_CANDIDATES(found, MAX_SEGMENT_CONTACTS, edge_candidates,
                       query->candidates->max_distance, query->candidates->scale);
    collide_segment(&probe->convex, from, to, &found, all_lanes());
    FOR_CANDIDATES(i, &found) {
        const ManifoldPoint *contact = &found.slot[i].contact;
        vec3 on_convex = add_scaled(contact->point, contact->normal, contact->separation / 2);
        real fraction = nearest_fraction(
            sub(add_scaled(on_convex, contact->normal, -contact->separation), from), sub(to, from));
        int end = field->facets[facet].corner[fraction < K(0.5) ? k : next_corner(k)];
        if (rabs(fraction - K(0.5)) > K(FACET_EDGE_END)
                ? vertex_faces(field, end, contact->normal)
                : edge_faces(field, facet, k, contact->normal))
            add_sdf_candidate(query, on_convex, 0,
                              make_sample(contact->separation, contact->normal),
                              2 * (4 * (3 * (unsigned)facet + (unsigned)k) + (unsigned)i) + 1);
    }
}

/* A hull's support face serves all normals within this angle of the one that it was found for. */
#define FACE_REUSE_COSINE 0.995 /* cosine of about 6 degrees */

STX_NOINLINE void add_convex_facet(const SdfQuery *query, ConvexQuery *probe, int facet) {
    const SdfView *field = &query->field;
    vec3 up = field->normals[facet].face,
         lowest = surface_support(&probe->convex, neg(up), all_lanes());
    if (height_over_facet(field, facet, lowest) >= query->candidates->max_distance)
        return;
    /* A hull's support face is costly to find, so it is reused for nearby normals. */
    if (probe->convex.type != GEOM_MESH || dot(up, probe->polygon_normal) < K(FACE_REUSE_COSINE)) {
        find_support_face(&probe->polygon, &probe->convex, neg(up), all_lanes());
        probe->polygon_normal = up;
    }
    FOR_FACE_POINTS(k, &probe->polygon) {
        const FacePoint *point = &probe->polygon.point[k];
        add_point_on_facet(query, probe, facet, point->position, 1 + to_integer(point->feature_id));
    }
    if (is_below_face(&probe->polygon, lowest, up, query->candidates->scale))
        add_point_on_facet(query, probe, facet, lowest, 0);
    ROLLED
    for (int k = 0; k < 3; k++)
        if (field->facets[facet].roles >> (OWNS_RIDGE + k) & 1)
            add_convex_edge(query, probe, facet, k);
}

STX_INLINE void add_convex_facets(const SdfQuery *query, ConvexQuery *probe) {
#ifdef STX_PACK_IS_BLOCK
    /* A hull's support face depends on the facets before it. */
    if (has_sharing(query->candidates, CANDIDATES_SHARED) && probe->convex.type != GEOM_MESH) {
        deal_facets(
            query, &query->field,
            [&](int node) { return branch_overlaps(probe, &query->field.boxes[node]); },
            [&](const SdfQuery *own, int facet) { add_convex_facet(own, probe, facet); });
        return;
    }
#endif
    FOR_WANTED_FACETS(facet, &query->field, node,
                      branch_overlaps(probe, &query->field.boxes[node])) {
        add_convex_facet(query, probe, facet);
    }
}

STX_NOINLINE void convex_on_field(const SdfQuery *query, const ConvexShape *convex) {
    vec3 center = convex->shape.center;
    real max_distance = query->candidates->max_distance;
    if (!sphere_may_overlap(&query->field, center, bounding_radius(convex) + max_distance))
        return;
    DECLARE_ARRAY(ConvexQuery, probe, 1, convex_query);
    probe->convex = *convex;
    probe->half = padded_box(convex, max_distance);
    probe->polygon_normal = zero3();
    add_convex_facets(query, probe);
    /* A shape that is deep inside the field may be near no facet. */
    if (!query->candidates->slots && sphere_may_overlap(&query->field, center, 0)) {
        SdfSample at = sample_field(&query->field, center);
        if (at.distance < 0)
            add_sdf_candidate(query, center, 0, at, 0);
    }
}
