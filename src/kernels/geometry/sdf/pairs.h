/* Finds the contacts of an SDF geom with any other shape but a height field. */
#pragma once

#include "kernels/geometry/convex/pairs.h"
#include "kernels/geometry/sdf/convex.h"
#include "kernels/geometry/sdf/dishes.h"
#include "kernels/geometry/sdf/facets.h"
#include "kernels/geometry/sdf/sphere_swept.h"
#include "kernels/geometry/sdf/threads.h"

STX_INLINE real lowest_in_box(const BranchParams *box, vec3 up) {
    return (dot(add(box->low, box->high), up) - dot(sub(box->high, box->low), abs3(up))) / 2;
}

/* Collides the vertices of an SDF geom, which is the pair's first, with a plane. */
STX_NOINLINE void vertices_on_plane(const SdfQuery *query, const Shape *plane) {
    const SdfView *field = &query->field;
    vec3 up = plane->axes.z;
    real plane_height = dot(plane->center, up),
         limit = plane_height + query->candidates->max_distance;
    FOR_WANTED_FACETS(facet, field, node, lowest_in_box(&field->boxes[node], up) < limit) {
        for (int k = 0; k < 3; k++) {
            int vertex = field->facets[facet].corner[k];
            vec3 point = field->points[vertex].position;
            if ((field->facets[facet].roles >> (OWNS_CORNER + k) & 1) && dot(point, up) < limit &&
                vertex_faces(field, vertex, neg(up)))
                add_sdf_candidate(query, point, 0, make_sample(dot(point, up) - plane_height, up),
                                  (unsigned)vertex);
        }
    }
}

STX_INLINE Shape in_frame_of(const ConvexShape *frame, const Shape *shape) {
    Shape placed = {to_local(frame, shape->center),
                    compose(transpose(frame->shape.axes), shape->axes), shape->size};
    return placed;
}

/* Collides a shape with a field. `sign` is -1 if the field is the pair's first shape, and `travel`
 * is the motion of the first shape relative to the second in one step. */
STX_NOINLINE void collide_with_field(const ConvexShape *field, int field_geom,
                                     const ConvexShape *given, int other_geom, real sign,
                                     vec3 travel, ContactCandidates *candidates) {
    mat3 axes = field->shape.axes;
    SdfQuery query = {make_sdf_view(field->plan, field_geom),
                      {field->shape.center, axes},
                      mul(unrotate(axes, travel), sign),
                      sign,
                      candidates};
    ConvexShape other = *given;
    other.shape = in_frame_of(field, &given->shape);
    if (field->plan->geoms[other_geom].type == GEOM_SDF) {
        SdfView shape = make_sdf_view(field->plan, other_geom);
        /* The facets of an engaged bolt would only repeat the contacts of the nut's. */
        if (shape.sdf->kind == SDF_DISH && query.field.sdf->kind == SDF_DISH)
            dish_on_dish(&query, shape.params, &other.shape);
        else if (!is_bolt_in_nut(&shape, &other.shape, &query.field))
            facets_on_field(&query, shape, &other.shape);
    } else if (other.type == GEOM_PLANE) {
        query.sign = 1;
        vertices_on_plane(&query, &other.shape);
    } else if (core_radius(&other) > 0) {
        sphere_swept_on_field(&query, &other);
    } else {
        convex_on_field(&query, &other);
    }
}
