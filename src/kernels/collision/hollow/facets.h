/* The facets of one hollow shape against another's field. A vertex, or the deepest point of an edge
 * or a face, touches only along a normal that it faces. So the seams of a mesh make no contacts. */
#pragma once

#include "kernels/collision/hollow/probe.h"

/* Of a facet: one for each corner and for its face, and one for each piece of each edge. The second
 * half are for further walls. */
enum { FACET_NAMES = 2 * (4 + 3 * MOST_PIECES) };

enum { KEPT_VERTICES = 64, SMALL_BRANCH = 7 };

typedef struct Visitor {
    Hollow shape;
    Pose pose; /* of the shape's frame in the field's */
    /* Six facets share a vertex, and come up at about the same time. */
    int kept[KEPT_VERTICES];
    SdfSample samples[KEPT_VERTICES];
} Visitor;

FN Station vertex_station(const Probing *s, Visitor *v, int vertex) {
    unsigned slot = (unsigned)vertex * 2654435761U >> 16 & (KEPT_VERTICES - 1);
    vec3 point = add_product(v->pose.position, v->pose.rotation, v->shape.points[vertex].position);
    if (v->kept[slot] != vertex) {
        v->kept[slot] = vertex;
        v->samples[slot] = sample_field(&s->field, point);
    }
    Station station = {point, v->samples[slot]};
    return station;
}

FN vec3 outward_against(const Visitor *v, const Station *s) {
    return neg(unrotate(v->pose.rotation, s->sample.normal));
}

/* The facets of an analytic shape are only chords, so their inner points move to its surface. */
FN void report_inner_point(const Probing *s, const Visitor *v, Station at, unsigned name) {
    if (v->shape.sdf->kind != SDF_BAKED) {
        SdfSample own =
            sample_field(&v->shape, unrotate(v->pose.rotation, sub(at.point, v->pose.position)));
        vec3 move = mul(rotate(v->pose.rotation, own.normal), -own.distance);
        at.point = add(at.point, move);
        at.sample.distance += dot(move, at.sample.normal);
    }
    report_touch(s, at.point, 0, at.sample, name);
}

FN void add_edge(const Probing *s, const Visitor *v, int facet, int k, const Station corners[3]) {
    Minima found;
    find_minima(&s->field, corners[k], corners[next_corner(k)], s->touches->reach,
                s->field.params->grain, 4 * v->shape.params->chord_error, &found);
    ROLLED
    for (int i = 0; i < found.count; i++)
        if (edge_faces(&v->shape, facet, k, outward_against(v, &found.at[i])))
            report_inner_point(s, v, found.at[i],
                               FACET_NAMES * (unsigned)facet +
                                   (unsigned)(4 + MOST_PIECES * k + found.piece[i]));
}

/* A field tells of the nearest wall alone, but a vertex may be sliding into a crease. And a fast
 * shape pivots about the vertex that hits first, so the next counts before it faces its wall. */
FN void add_vertex_on_walls(const Probing *s, const Visitor *v, int vertex, const Station *at,
                            bool faces_nearest, unsigned name) {
    const Hollow *field = &s->field;
    real limit = square(s->touches->reach), slack = facet_slack(s);
    FOR_WANTED_FACETS(facet, field, node,
                      squared_from_box(&field->boxes[node], at->point) < limit) {
        Station wall = {at->point, sample_facet(field, facet, at->point)};
        bool is_nearest = dot(wall.sample.normal, at->sample.normal) > K(0.98);
        if ((is_nearest && faces_nearest) || !agrees_with_field(wall.sample, at->sample, slack) ||
            !may_land_on(s, facet, at->point, wall.sample.distance))
            continue;
        bool is_fast =
            dot(wall.sample.normal, s->travel) < K(-SWEEP_SLACK) && wall.sample.distance > slack;
        if (is_fast || vertex_faces(&v->shape, vertex, outward_against(v, &wall)))
            report_touch(s, at->point, 0, is_nearest ? at->sample : wall.sample, name);
    }
}

OUTLINED void add_vertex(const Probing *s, const Visitor *v, int vertex, const Station *at,
                         unsigned name) {
    bool faces = vertex_faces(&v->shape, vertex, outward_against(v, at));
    if (faces)
        report_touch(s, at->point, 0, at->sample, name);
    /* Nothing slides into the root of a thread but another's crest, which its flanks hold. */
    if (s->field.sdf->kind <= SDF_DISH)
        add_vertex_on_walls(s, v, vertex, at, faces, name + FACET_NAMES / 2);
}

OUTLINED void add_facet(const Probing *s, Visitor *v, int facet) {
    const Facet *own = &v->shape.facets[facet];
    unsigned name = FACET_NAMES * (unsigned)facet;
    Station corners[3], least;
    ROLLED
    for (int k = 0; k < 3; k++) {
        corners[k] = vertex_station(s, v, own->corner[k]);
        if ((own->roles >> (OWNS_CORNER + k) & 1) && corners[k].sample.distance < s->touches->reach)
            add_vertex(s, v, own->corner[k], &corners[k], name + (unsigned)k);
    }
    ROLLED
    for (int k = 0; k < 3; k++)
        if (own->roles >> (OWNS_EDGE + k) & 1)
            add_edge(s, v, facet, k, corners);
    if (descend_triangle(&s->field, corners, 4 * v->shape.params->chord_error, &least) &&
        dot(outward_against(v, &least), v->shape.normals[facet].face) > K(0.999))
        report_inner_point(s, v, least, name + 3);
}

/* Against an analytic field, a few facets cost no more than to rule them out. */
FN bool branch_may_reach(const Probing *s, const Visitor *v, int node) {
    if (s->field.sdf->kind != SDF_BAKED && v->shape.branches[node].after - node <= SMALL_BRANCH)
        return true;
    const BranchParams *box = &v->shape.boxes[node];
    return may_reach(
        &s->field,
        add_product(v->pose.position, v->pose.rotation, mul(add(box->low, box->high), K(0.5))),
        mad(norm(sub(box->high, box->low)), K(0.5), s->touches->reach));
}

OUTLINED void facets_on_field(const Probing *s, Hollow shape, const Shape *placed) {
    Visitor v;
    v.shape = shape;
    v.pose.position = placed->center;
    v.pose.rotation = placed->axes;
    for (int slot = 0; slot < KEPT_VERTICES; slot++)
        v.kept[slot] = NONE;
    FOR_WANTED_FACETS(facet, &shape, node, branch_may_reach(s, &v, node)) {
        add_facet(s, &v, facet);
    }
}
