/* Boxes, cylinders, ellipsoids and hulls against a hollow shape. As on a height field, such a solid
 * touches a facet with its points that lie over it, and an edge only where the surface bends away.
 */
#pragma once

#include "kernels/geometry/convex/clip.h"
#include "kernels/geometry/sdf/query.h"

/* The solid, in the field's frame, and what is kept of it from facet to facet. */
typedef struct ConvexQuery {
    ConvexShape solid;
    vec3 half; /* of a box around it, along its own axes and with the reach added */
    vec3 polygon_normal;
    SupportFace polygon;
} ConvexQuery;

STX_INLINE bool branch_overlaps(const ConvexQuery *convex, const BranchParams *box) {
    const Shape *shape = &convex->solid.shape;
    Shape branch = {mul(add(box->low, box->high), K(0.5)), identity3(),
                    mul(sub(box->high, box->low), K(0.5))};
    Shape around = {shape->center, shape->axes, convex->half};
    return boxes_overlap(&branch, GEOM_BOX, &around, GEOM_BOX, 0);
}

/* Whether a facet lies between a solid's centre and one of its points, which is that far below. */
STX_INLINE bool is_pierced(const SdfView *field, int facet, vec3 center, vec3 point, real depth) {
    real height = height_over_facet(field, facet, center);
    return depth > 0 && height > 0 &&
           is_over_facet(field, facet,
                         add_scaled(center, sub(point, center), height / (height + depth)), 0, 0);
}

/* A point that has gone through a thin wall is drawn back. */
STX_INLINE void add_point_on_facet(const SdfQuery *s, const ConvexQuery *convex, int facet,
                                   vec3 point, unsigned feature_id) {
    const SdfView *field = &s->field;
    SdfSample at = sample_facet(field, facet, point);
    real slop = facet_slop(s);
    bool pierces = is_pierced(field, facet, convex->solid.shape.center, point, -at.distance);
    if (!(at.distance < s->candidates->max_distance) ||
        !(pierces || may_land_on(s, facet, point, at.distance)))
        return;
    bool is_analytic = field->sdf->kind != SDF_BAKED;
    SdfSample exact = at.distance < 0 || is_analytic ? sample_field(field, point) : at;
    if (!pierces && !agrees_with_field(at, exact, slop))
        return;
    bool refines = is_analytic && dot(exact.normal, at.normal) > K(0.98);
    /* The name stays as the point slides from one facet to the next. */
    unsigned axis = (unsigned)largest_axis(abs3(at.normal));
    add_sdf_candidate(s, point, 0, refines ? exact : at, 2 * (3 * feature_id + axis));
}

STX_INLINE void add_convex_edge(const SdfQuery *s, const ConvexQuery *convex, int facet, int k) {
    const SdfView *field = &s->field;
    vec3 from = facet_corner(field, facet, k), to = facet_corner(field, facet, next_corner(k));
    Interval near = box_interval(to_local(&convex->solid, from),
                                 unrotate(convex->solid.shape.axes, sub(to, from)), convex->half);
    if (rmax(near.low, 0) > rmin(near.high, 1))
        return;
    DECLARE_CANDIDATES(found, MAX_CANDIDATES, s->candidates->max_distance, s->candidates->scale);
    collide_segment(&convex->solid, from, to, &found);
    ROLLED
    for (int i = 0; i < found.count; i++) {
        const ManifoldPoint *contact = &found.contact[i];
        vec3 on_solid = add_scaled(contact->point, contact->normal, contact->separation / 2);
        real fraction = nearest_fraction(
            sub(add_scaled(on_solid, contact->normal, -contact->separation), from), sub(to, from));
        int end = field->facets[facet].corner[fraction < K(0.5) ? k : next_corner(k)];
        if (rabs(fraction - K(0.5)) > K(0.4995) ? vertex_faces(field, end, contact->normal)
                                                : edge_faces(field, facet, k, contact->normal))
            add_sdf_candidate(s, on_solid, 0, make_sample(contact->separation, contact->normal),
                              2 * (4 * (3 * (unsigned)facet + (unsigned)k) + (unsigned)i) + 1);
    }
}

STX_NOINLINE void add_convex_facet(const SdfQuery *s, ConvexQuery *convex, int facet) {
    const SdfView *field = &s->field;
    vec3 up = field->normals[facet].face, lowest = surface_support(&convex->solid, neg(up));
    if (height_over_facet(field, facet, lowest) >= s->candidates->max_distance)
        return;
    /* A hull's ring costs much to find, and holds for nearby normals. */
    if (convex->solid.type != GEOM_MESH || dot(up, convex->polygon_normal) < K(0.995)) {
        find_support_face(&convex->solid, neg(up), &convex->polygon);
        convex->polygon_normal = up;
    }
    ROLLED
    for (int k = 0; k < convex->polygon.count; k++)
        add_point_on_facet(s, convex, facet, convex->polygon.point[k],
                           1 + convex->polygon.feature_id[k]);
    if (dot(lowest, up) < support_face_floor(&convex->polygon, up, s->candidates->scale))
        add_point_on_facet(s, convex, facet, lowest, 0);
    ROLLED
    for (int k = 0; k < 3; k++)
        if (field->facets[facet].roles >> (OWNS_RIDGE + k) & 1)
            add_convex_edge(s, convex, facet, k);
}

STX_NOINLINE void convex_on_field(const SdfQuery *s, const ConvexShape *solid) {
    vec3 size = solid->shape.size, center = solid->shape.center;
    real max_distance = s->candidates->max_distance;
    if (!may_reach(&s->field, center, bounding_radius(solid) + max_distance))
        return;
    ConvexQuery convex;
    convex.solid = *solid;
    convex.half = add(solid->type == GEOM_CYLINDER ? v3(size.x, size.x, size.y) : size,
                      v3(max_distance, max_distance, max_distance));
    convex.polygon_normal = zero3();
    FOR_WANTED_FACETS(facet, &s->field, node, branch_overlaps(&convex, &s->field.boxes[node])) {
        add_convex_facet(s, &convex, facet);
    }
    /* One that is buried may be near no facet. */
    if (!s->candidates->count && may_reach(&s->field, center, 0)) {
        SdfSample at = sample_field(&s->field, center);
        if (at.distance < 0)
            add_sdf_candidate(s, center, 0, at, 0);
    }
}
