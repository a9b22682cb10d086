/* The error that auto allows a constraint on top of its tolerance: a share of the speeds near it.
 * A millimetre a second is nothing to a running robot, and topples a stack. All of those speeds are
 * relative ones, so a stack is held as tightly on a moving cart as on the floor. */
#pragma once

#include "kernels/constraints/joint_rows.h"

/* The highest speed of each tree's joints, but for a free one's. */
FN void measure_pace(const Pack *p, real *pace) {
    const Plan *plan = p->plan;
    TEAM_FOR(tree, plan->count.trees) {
        int end =
            tree + 1 < plan->count.trees ? plan->chains[tree + 1].links.first : plan->count.links;
        Range dofs = {plan->links[plan->chains[tree].links.first].dofs.first,
                      plan->links[end - 1].dofs.end};
        real fastest = ZERO;
        FOR_RANGE(dof, dofs) {
            JointType type = plan->joints[plan->dofs[dof].joint].type;
            if (type != JOINT_FREE)
                fastest =
                    rmax(fastest, rabs(p->qvel[dof]) * K(type == JOINT_SLIDE ? 1 : AUTO_LEVER));
        }
        pace[tree] = fastest;
    }
    team_sync();
}

FN real link_pace(const Pack *p, const real *pace, int link) {
    return link == NONE ? ZERO : pace[p->plan->links[link].tree];
}

FN real contact_slack(const Pack *p, const real *pace, const Contact *c) {
    real speed = rmax(link_pace(p, pace, c->link[0]), link_pace(p, pace, c->link[1]));
    speed = rmax(speed * K(is_angular(c->kind) ? 1 / AUTO_LEVER : 1), norm(c->data.offset));
    /* Under a heavy load, the impulse's last digits are a speed that no solver gets below. */
    speed = mad(norm(c->impulse) * contact_invweight(p, c), splat(K(AUTO_ROUNDING)), speed);
    return speed * (scalar)p->job->method.relative_tolerance;
}

FN real row_slack(const Pack *p, const real *pace, int row) {
    real speed = link_pace(p, pace, p->plan->dofs[row_dof(p, row)].link);
    scalar unit = K(row_joint(p, row)->type == JOINT_SLIDE ? 1 : 1 / AUTO_LEVER);
    return speed * (unit * (scalar)p->job->method.relative_tolerance);
}
