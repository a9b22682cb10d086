/* The contacts of a shape that has a signed distance field with any other. */
#pragma once

#include "kernels/geometry/convex/pairs.h"
#include "kernels/geometry/sdf/convex.h"
#include "kernels/geometry/sdf/facets.h"
#include "kernels/geometry/sdf/sphere_swept.h"

STX_INLINE real lowest_in_box(const BranchParams *box, vec3 up) {
    return (dot(add(box->low, box->high), up) - dot(sub(box->high, box->low), abs3(up))) / 2;
}

/* The shape is the pair's first, and meets the plane with its vertices. */
STX_NOINLINE void vertices_on_plane(const SdfQuery *s, const Shape *plane) {
    const SdfView *h = &s->field;
    vec3 up = plane->axes.z;
    real level = dot(plane->center, up), limit = level + s->candidates->max_distance;
    FOR_WANTED_FACETS(facet, h, node, lowest_in_box(&h->boxes[node], up) < limit) {
        for (int k = 0; k < 3; k++) {
            int vertex = h->facets[facet].corner[k];
            vec3 point = h->points[vertex].position;
            if ((h->facets[facet].roles >> (OWNS_CORNER + k) & 1) && dot(point, up) < limit &&
                vertex_faces(h, vertex, neg(up)))
                add_sdf_candidate(s, point, 0, make_sample(dot(point, up) - level, up),
                                  (unsigned)vertex);
        }
    }
}

/* Where two threads mesh, the bolt's facets would only find the nut's contacts again. */
STX_INLINE bool is_bolt_in_nut(const SdfView *bolt, const Shape *placed, const SdfView *nut) {
    if (bolt->sdf->kind != SDF_BOLT || nut->sdf->kind != SDF_NUT)
        return false;
    real play = K(THREAD_DEPTH) * nut->params->pitch;
    return rabs(placed->axes.z.z) > K(0.99) && norm(cross(placed->center, placed->axes.z)) < play &&
           rabs(nut->params->inner_radius - bolt->params->radius) < play;
}

/* `sign` is -1 if the field is the pair's first shape, and `travel` is that of the first. */
STX_NOINLINE void collide_with_field(const ConvexShape *field, int field_geom, ConvexShape other,
                                     int other_geom, real sign, vec3 travel, ContactCandidates *t) {
    mat3 axes = field->shape.axes;
    SdfQuery s = {make_sdf_view(field->plan, field_geom),
                  {field->shape.center, axes},
                  mul(unrotate(axes, travel), sign),
                  sign,
                  t};
    other.shape.center = to_local(field, other.shape.center);
    other.shape.axes = compose(transpose(axes), other.shape.axes);
    if (field->plan->geoms[other_geom].type == GEOM_SDF) {
        SdfView shape = make_sdf_view(field->plan, other_geom);
        if (!is_bolt_in_nut(&shape, &other.shape, &s.field))
            facets_on_field(&s, shape, &other.shape);
    } else if (other.type == GEOM_PLANE) {
        s.sign = 1;
        vertices_on_plane(&s, &other.shape);
    } else if (core_radius(&other) > 0) {
        sphere_swept_on_field(&s, &other);
    } else {
        convex_on_field(&s, &other);
    }
}
