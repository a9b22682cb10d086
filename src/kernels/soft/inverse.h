/* The invertible contact model of Lee, Lee and Lee. With a softness Omega on all three rows, a
 * contact's impulse follows from its own velocity: lambda = T(-(J dv + e) / Omega). */
#pragma once

#include "kernels/constraints/projection.h"
#include "kernels/dynamics/tree.h"
#include "kernels/soft/skins.h"
#include "kernels/system/cones.h"

/* T, with the nearest point for the convex cone. */
FN vec3 project_for(const Pack *p, const Contact *c, vec3 x, real gain, real load) {
    if (!p->job->method.convex || c->kind != CONTACT_ROUGH)
        return project(p, c, c->kind, x, gain, load);
    mat3 axes = contact_axes(p, c);
    return rotate(axes, nearest_in_cone(unrotate(axes, x), c->data.friction, ONE / gain).value);
}

FN vec3 in_rows(const Contact *c, vec3 velocity) {
    return c->kind == CONTACT_SMOOTH ? v3(dot(velocity, c->data.normal), ZERO, ZERO) : velocity;
}

/* Stands in for the solver, and takes dv from the job's `next_qvel`. */
OUTLINED void invert_contacts(const Pack *p) {
    const scalar *next =
        (const scalar *)p->job->next_qvel + (ptrdiff_t)p->first_world * p->plan->count.dofs;
    real softness = (scalar)p->job->method.softness;
    TEAM_FOR(dof, p->plan->count.dofs) {
        p->dv[dof] = end_share(p->job) * (next[dof] - p->qvel[dof]);
    }
    team_sync();
    tree_propagate(p, p->dv);
    TEAM_FOR(index, *p->contact_count) {
        Contact *c = contact_at(p, index);
        vec3 u = add(contact_velocity(p, c), c->data.offset);
        if (is_on_skin(p, c))
            u = sub(u, in_rows(c, skin_part(p, skin_of(p, c), c->data.point[1], p->dv)));
        real gain = softness / (softness + c->data.compliance);
        c->impulse = c->kind > CONTACT_ROUGH
                         ? zero3()
                         : project_for(p, c, mul(u, -ONE / softness), gain, ZERO);
    }
    team_sync();
}
