/* Recovers impulses from velocities, by the invertible contact model of COND's paper (see cond.h).
 * With a softness Omega on all three rows, a contact's impulse follows from its own velocity:
 * lambda = T(-(J dv + e) / Omega). */
#pragma once

#include "kernels/constraints/projection.h"
#include "kernels/linear/aba.h"
#include "kernels/soft/surface_points.h"

/* Applies T, which is the nearest point of the cone if the options ask for the convex
 * relaxation. */
STX_INLINE vec3 project_by_options(const Pack *p, const BodyConstraint *c, vec3 x,
                                   real normal_scale, real load) {
    if (!p->job->options.convex || c->kind != CONTACT_FRICTIONAL)
        return project(p, c, c->kind, x, normal_scale, load);
    mat3 axes = constraint_axes(p, c);
    return rotate(axes,
                  nearest_in_cone(unrotate(axes, x), c->data.friction, ONE / normal_scale).value);
}

/* Converts a velocity from the world's axes to the constraint's rows. */
STX_INLINE vec3 to_rows(const BodyConstraint *c, vec3 velocity) {
    return c->kind == CONTACT_FRICTIONLESS ? v3(dot(velocity, c->data.normal), ZERO, ZERO)
                                           : velocity;
}

/* Replaces the solver: takes dv from the job's `next_qvel`, and computes the impulses from it. */
STX_NOINLINE void invert_contacts(const Pack *p) {
    const scalar *next =
        (const scalar *)p->job->next_qvel + (ptrdiff_t)p->first_world * p->plan->count.dofs;
    real softness = (scalar)p->job->options.softness;
    TEAM_FOR(dof, p->plan->count.dofs) {
        p->dv[dof] = end_weight(p->job) * (next[dof] - p->qvel[dof]);
    }
    team_sync();
    tree_propagate(p, p->dv);
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index);
        vec3 u = c->data.offset;
        for (int side = 0; side < 2; side++) {
            if (is_on_triangle(p, c, side)) {
                SurfacePoint point = point_of_side(p, c, side);
                u = add(u, on_side(to_rows(c, value_at(p, &point, p->dv)), side));
            } else if (c->link[side] != NONE) {
                u = add(u, on_side(side_rows(c, c->kind, side, p->link_dv[c->link[side]]), side));
            }
        }
        real normal_scale = softness / (softness + c->data.compliance);
        c->impulse = !is_contact(c->kind)
                         ? zero3()
                         : project_by_options(p, c, mul(u, -ONE / softness), normal_scale, ZERO);
    }
    team_sync();
}
