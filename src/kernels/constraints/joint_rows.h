/* Rows for joint limits and dry joint friction. Those of servos come from joint_forces.h. */
#pragma once

#include "kernels/constraints/contacts.h"

#define FOR_SIDES(side, p, row)                                                                    \
    for (int side = (p)->plan->rows[row].first_side; side != NONE;                                 \
         side = (p)->plan->sides[side].next)

/* A limit `gap` away that the joint leaves at the speed `parting`. Its impulse has the given sign.
 */
FN RowData limit_row(const Pack *p, JointType type, real gap, real parting, real sign) {
    bool slide = type == JOINT_SLIDE;
    real slack = parting + gap_term(p, gap, splat(K(RECOVERY_SHARE) / p->timestep),
                                    splat(K(slide ? RECOVERY_SPEED : HINGE_RECOVERY_SPEED)));
    mask near = less(slack, splat(K(slide ? SLIDE_LIMIT_SPEED : HINGE_LIMIT_SPEED)));
    real bound = sel(near, sign * UNBOUNDED, ZERO);
    RowData data = {sel(near, sign * slack, ZERO), ZERO, rmin(bound, ZERO), rmax(bound, ZERO)};
    return data;
}

FN RowData scalar_limit(const Pack *p, RowKind kind, int index) {
    const Joint *joint = &p->plan->joints[index];
    real speed = p->qvel[joint->dof];
    real below = p->qpos[joint->qpos] - PARAM(p, JointParams, index, lower);
    real above = PARAM(p, JointParams, index, upper) - p->qpos[joint->qpos];
    mask lower = kind == ROW_LOWER_LIMIT ? all_lanes() : no_lanes();
    if (kind == ROW_NEARER_LIMIT)
        lower = less(mad(splat(2 * p->timestep), speed, below), above);
    real sign = sel(lower, ONE, -ONE);
    return limit_row(p, joint->type, sel(lower, below, above), sign * speed, sign);
}

/* The angle of rotation is limited, whatever its axis. */
FN RowData ball_limit(const Pack *p, int row, int index) {
    const Joint *joint = &p->plan->joints[index];
    vec3 rotation = quat_log(load_quat(p->qpos + joint->qpos));
    real angle = norm(rotation);
    vec3 back = sel3(less(splat(K(1e-9)), angle), mul(rotation, -ONE / angle), unit3(0));
    FOR_SIDES(side, p, row) {
        p->coefficient[side] = component(back, p->plan->sides[side].dof - joint->dof);
    }
    real gap = PARAM(p, JointParams, index, upper) - angle;
    return limit_row(p, JOINT_BALL, gap, dot(back, load3(p->qvel + joint->dof)), ONE);
}

FN RowData friction_row(const Pack *p, int dof) {
    real bound = p->timestep * PARAM(p, DofParams, dof, friction);
    RowData data = {p->qvel[dof], ZERO, -bound, bound};
    return data;
}

STAGE void joint_rows(const Pack *p) {
    TEAM_FOR(index, p->plan->count.rows) {
        const Row *row = &p->plan->rows[index];
        if (row->kind == ROW_SERVO)
            continue;
        int dof = p->plan->sides[row->first_side].dof, joint = p->plan->dofs[dof].joint;
        p->coefficient[row->first_side] = ONE;
        if (row->kind == ROW_FRICTION)
            p->row[index] = friction_row(p, dof);
        else if (row->kind == ROW_BALL_LIMIT)
            p->row[index] = ball_limit(p, index, joint);
        else
            p->row[index] = scalar_limit(p, row->kind, joint);
    }
}

/* J dv */
FN real row_velocity(const Pack *p, int row, const real *dv) {
    real sum = ZERO;
    FOR_SIDES(side, p, row) {
        sum = mad(p->coefficient[side], dv[p->plan->sides[side].dof], sum);
    }
    return sum;
}

FN real row_invweight(const Pack *p, int row) {
    return PARAM(p, DofParams, p->plan->sides[p->plan->rows[row].first_side].dof, invweight);
}
