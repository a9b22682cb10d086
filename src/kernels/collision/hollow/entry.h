/* Defines hollow_touches() of one_world.h. */
#pragma once

#include "kernels/collision/convex/entry.h"
#include "kernels/collision/hollow/facets.h"
#include "kernels/collision/hollow/round.h"
#include "kernels/collision/hollow/sharp.h"

FN real lowest_in_box(const BranchParams *box, vec3 up) {
    return (dot(add(box->low, box->high), up) - dot(sub(box->high, box->low), abs3(up))) / 2;
}

/* The shape is the pair's first, and meets the plane with its vertices. */
OUTLINED void vertices_on_plane(const Probing *s, const Shape *plane) {
    const Hollow *h = &s->field;
    vec3 up = plane->axes.z;
    real level = dot(plane->center, up), limit = level + s->touches->reach;
    FOR_WANTED_FACETS(facet, h, node, lowest_in_box(&h->boxes[node], up) < limit) {
        for (int k = 0; k < 3; k++) {
            int vertex = h->facets[facet].corner[k];
            vec3 point = h->points[vertex].position;
            if ((h->facets[facet].roles >> (OWNS_CORNER + k) & 1) && dot(point, up) < limit &&
                vertex_faces(h, vertex, neg(up)))
                report_touch(s, point, 0, make_sample(dot(point, up) - level, up),
                             (unsigned)vertex);
        }
    }
}

/* Where two threads mesh, the bolt's facets would only find the nut's contacts again. */
FN bool is_bolt_in_nut(const Hollow *bolt, const Shape *placed, const Hollow *nut) {
    if (bolt->sdf->kind != SDF_BOLT || nut->sdf->kind != SDF_NUT)
        return false;
    real play = K(THREAD_DEPTH) * nut->params->pitch;
    return rabs(placed->axes.z.z) > K(0.99) && norm(cross(placed->center, placed->axes.z)) < play &&
           rabs(nut->params->inner_radius - bolt->params->radius) < play;
}

/* `sign` is -1 if the field is the pair's first shape, and `travel` is that of the first. */
OUTLINED void probe_field(const Solid *field, int field_geom, Solid other, int other_geom,
                          real sign, vec3 travel, Touches *t) {
    mat3 axes = field->shape.axes;
    Probing s = {open_hollow(field->plan, field_geom),
                 {field->shape.center, axes},
                 mul(unrotate(axes, travel), sign),
                 sign,
                 t};
    other.shape.center = to_local(field, other.shape.center);
    other.shape.axes = compose(transpose(axes), other.shape.axes);
    if (field->plan->geoms[other_geom].type == GEOM_SDF) {
        Hollow shape = open_hollow(field->plan, other_geom);
        if (!is_bolt_in_nut(&shape, &other.shape, &s.field))
            facets_on_field(&s, shape, &other.shape);
    } else if (other.type == GEOM_PLANE) {
        s.sign = 1;
        vertices_on_plane(&s, &other.shape);
    } else if (core_radius(&other) > 0) {
        round_on_field(&s, &other);
    } else {
        sharp_on_field(&s, &other);
    }
}

/* NOLINTNEXTLINE(misc-definitions-in-headers): one file of each build includes this. */
ONE_WORLD_ENTRY int ONE_WORLD(hollow_touches)(const Plan *plan, const scalar *words, int geom_a,
                                              int geom_b, scalar reach, scalar *found) {
    Solid a = read_solid(plan, words, geom_a), b = read_solid(plan, words + WORDS(Shape), geom_b);
    vec3 travel = load3(words + 2 * (ptrdiff_t)WORDS(Shape));
    bool is_hollow_a = plan->geoms[geom_a].type == GEOM_SDF,
         is_hollow_b = plan->geoms[geom_b].type == GEOM_SDF;
    TOUCHES(t, 2 * HOLLOW_CONTACTS, reach,
            pair_scale(plan, geom_a, geom_b,
                       b.type == GEOM_PLANE ? solid_radius(&a)
                                            : rmin(solid_radius(&a), solid_radius(&b))));
    t.is_hollow = true;
    if (is_hollow_b)
        probe_field(&b, geom_b, a, geom_a, 1, travel, &t);
    if (is_hollow_a)
        probe_field(&a, geom_a, b, geom_b, -1, travel, &t);
    thin_touches(&t, is_hollow_a && is_hollow_b ? HOLLOW_CONTACTS : 2 * GENERAL_CONTACTS);
    tell_names_apart(&t);
    return write_touches(&t, zero3(), found);
}
