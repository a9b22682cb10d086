/* A side of a contact may be a point of a soft body's surface triangle, and then acts on three
 * nodes.
 *
 * Such a contact has a negative feature id. The side's `point` holds the weights of the triangle's
 * last two corners, and one more than its index. A node's own `point` is zero. The first side keeps
 * the link of the triangle's owner, which gives the contact its place in the order and in reports.
 * The second side has no link. */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/data/soft_arrays.h"
#include "kernels/soft/nodes.h"

/* Only a large world and the reference have soft bodies. */
#if LANES == 1 && (defined(STX_LARGE) || !defined(__CUDACC__))
#define MAY_HAVE_SOFT_BODIES

STX_INLINE vec3 encode_surface_point(int triangle, vec3 weights) {
    return v3(weights.y, weights.z, (scalar)(triangle + 1));
}

STX_INLINE bool is_on_triangle(const Pack *p, const BodyConstraint *c, int side) {
    return p->plan->count.surface_triangles && c->feature[0] < 0 && is_contact(c->kind) &&
           c->data.point[side].z > 0 && p->plan->geoms[contact_geom(p, c, side, 0)].node != NONE;
}

STX_INLINE SurfacePoint point_on(const Plan *plan, int triangle, vec3 weights) {
    const int *node = plan->surface_triangles[triangle].node;
    SurfacePoint point = {{node[0], node[1], node[2]}, weights};
    return point;
}

STX_INLINE SurfacePoint point_of_side(const Pack *p, const BodyConstraint *c, int side) {
    vec3 code = c->data.point[side];
    return point_on(p->plan, (int)code.z - 1, v3(ONE - code.x - code.y, code.x, code.y));
}

/* Interpolates a vector over the dofs. */
STX_INLINE vec3 value_at(const Pack *p, const SurfacePoint *point, const real *values) {
    return rotate(m3(node_vector(p, point->node[0], values), node_vector(p, point->node[1], values),
                     node_vector(p, point->node[2], values)),
                  point->weights);
}

/* Returns where a contact is, measured from the origin of its first link's tree. */
STX_INLINE vec3 contact_point(const Pack *p, const BodyConstraint *c) {
    if (!is_on_triangle(p, c, 0))
        return c->data.point[0];
    SurfacePoint point = point_of_side(p, c, 0);
    vec3 middle = rotate(m3(node_position(p, point.node[0]), node_position(p, point.node[1]),
                            node_position(p, point.node[2])),
                         point.weights);
    return add_scaled(sub(middle, p->origin[p->plan->links[c->link[0]].tree]), c->data.normal,
                      -mad(K(0.5), c->data.separation, PARAM(p, SizeParams, c->pair[0], radius)));
}
#else
STX_INLINE vec3 contact_point(const Pack *p, const BodyConstraint *c) {
    (void)p;
    return c->data.point[0];
}
#endif
