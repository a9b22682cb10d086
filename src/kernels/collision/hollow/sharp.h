/* Boxes, cylinders, ellipsoids and hulls against a hollow shape. As on a height field, such a solid
 * touches a facet with its points that lie over it, and an edge only where the surface bends away.
 */
#pragma once

#include "kernels/collision/convex/patch.h"
#include "kernels/collision/hollow/probe.h"

/* The solid, in the field's frame, and what is kept of it from facet to facet. */
typedef struct Sharp {
    Solid solid;
    vec3 half; /* of a box around it, along its own axes and with the reach added */
    vec3 ring_normal;
    Ring ring;
} Sharp;

FN bool branch_meets(const Sharp *sharp, const BranchParams *box) {
    const Shape *shape = &sharp->solid.shape;
    Shape branch = {mul(add(box->low, box->high), K(0.5)), identity3(),
                    mul(sub(box->high, box->low), K(0.5))};
    Shape around = {shape->center, shape->axes, sharp->half};
    return boxes_meet(&branch, GEOM_BOX, &around, GEOM_BOX, 0);
}

/* Whether a facet lies between a solid's centre and one of its points, which is that far below. */
FN bool is_pierced(const Hollow *field, int facet, vec3 center, vec3 point, real depth) {
    real height = height_over_facet(field, facet, center);
    return depth > 0 && height > 0 &&
           is_over_facet(field, facet,
                         add_scaled(center, sub(point, center), height / (height + depth)), 0, 0);
}

/* A point that has gone through a thin wall is drawn back. */
FN void add_point_on_facet(const Probing *s, const Sharp *sharp, int facet, vec3 point,
                           unsigned name) {
    const Hollow *field = &s->field;
    SdfSample at = sample_facet(field, facet, point);
    real slack = facet_slack(s);
    bool pierces = is_pierced(field, facet, sharp->solid.shape.center, point, -at.distance);
    if (!(at.distance < s->touches->reach) ||
        !(pierces || may_land_on(s, facet, point, at.distance)))
        return;
    bool is_analytic = field->sdf->kind != SDF_BAKED;
    SdfSample exact = at.distance < 0 || is_analytic ? sample_field(field, point) : at;
    if (!pierces && !agrees_with_field(at, exact, slack))
        return;
    bool refines = is_analytic && dot(exact.normal, at.normal) > K(0.98);
    /* The name stays as the point slides from one facet to the next. */
    unsigned axis = (unsigned)largest_axis(abs3(at.normal));
    report_touch(s, point, 0, refines ? exact : at, 2 * (3 * name + axis));
}

FN void add_sharp_edge(const Probing *s, const Sharp *sharp, int facet, int k) {
    const Hollow *field = &s->field;
    vec3 from = facet_corner(field, facet, k), to = facet_corner(field, facet, next_corner(k));
    Interval near = box_interval(to_local(&sharp->solid, from),
                                 unrotate(sharp->solid.shape.axes, sub(to, from)), sharp->half);
    if (rmax(near.low, 0) > rmin(near.high, 1))
        return;
    TOUCHES(found, TOUCH_ROOM, s->touches->reach, s->touches->scale);
    line_touches(&sharp->solid, from, to, &found);
    ROLLED
    for (int i = 0; i < found.count; i++) {
        const Touch *touch = &found.touch[i];
        vec3 on_solid = add_scaled(touch->point, touch->normal, touch->gap / 2);
        real share = nearest_share(sub(add_scaled(on_solid, touch->normal, -touch->gap), from),
                                   sub(to, from));
        int end = field->facets[facet].corner[share < K(0.5) ? k : next_corner(k)];
        if (rabs(share - K(0.5)) > K(0.4995) ? vertex_faces(field, end, touch->normal)
                                             : edge_faces(field, facet, k, touch->normal))
            report_touch(s, on_solid, 0, make_sample(touch->gap, touch->normal),
                         2 * (4 * (3 * (unsigned)facet + (unsigned)k) + (unsigned)i) + 1);
    }
}

OUTLINED void add_sharp_facet(const Probing *s, Sharp *sharp, int facet) {
    const Hollow *field = &s->field;
    vec3 up = field->normals[facet].face, lowest = surface_support(&sharp->solid, neg(up));
    if (height_over_facet(field, facet, lowest) >= s->touches->reach)
        return;
    /* A hull's ring costs much to find, and holds for nearby normals. */
    if (sharp->solid.type != GEOM_MESH || dot(up, sharp->ring_normal) < K(0.995)) {
        find_ring(&sharp->solid, neg(up), &sharp->ring);
        sharp->ring_normal = up;
    }
    ROLLED
    for (int k = 0; k < sharp->ring.count; k++)
        add_point_on_facet(s, sharp, facet, sharp->ring.point[k], 1 + sharp->ring.name[k]);
    if (dot(lowest, up) < ring_floor(&sharp->ring, up, s->touches->scale))
        add_point_on_facet(s, sharp, facet, lowest, 0);
    ROLLED
    for (int k = 0; k < 3; k++)
        if (field->facets[facet].roles >> (OWNS_RIDGE + k) & 1)
            add_sharp_edge(s, sharp, facet, k);
}

OUTLINED void sharp_on_field(const Probing *s, const Solid *solid) {
    vec3 size = solid->shape.size, center = solid->shape.center;
    real reach = s->touches->reach;
    if (!may_reach(&s->field, center, solid_radius(solid) + reach))
        return;
    Sharp sharp;
    sharp.solid = *solid;
    sharp.half = add(solid->type == GEOM_CYLINDER ? v3(size.x, size.x, size.y) : size,
                     v3(reach, reach, reach));
    sharp.ring_normal = zero3();
    FOR_WANTED_FACETS(facet, &s->field, node, branch_meets(&sharp, &s->field.boxes[node])) {
        add_sharp_facet(s, &sharp, facet);
    }
    /* One that is buried may be near no facet. */
    if (!s->touches->count && may_reach(&s->field, center, 0)) {
        SdfSample at = sample_field(&s->field, center);
        if (at.distance < 0)
            report_touch(s, center, 0, at, 0);
    }
}
