/* Rows in joint space: limits, dry friction, equalities, and servos that span several dofs. */
#pragma once

#include "kernels/constraints/contacts.h"
#include "kernels/dynamics/joint_forces.h"

#define FOR_SIDES(side, p, row)                                                                    \
    for (int side = (p)->plan->rows[row].first_side; side != NONE;                                 \
         side = (p)->plan->sides[side].next)

#define ROW_VALUE(p, row, k) word_at(ENTRY_WORDS(p, RowParams, row), k)

FN mask row_is_active(const Pack *p, int row) {
    return less(p->row[row].low, p->row[row].high) | less(ZERO, p->row[row].compliance);
}

FN int row_dof(const Pack *p, int row) {
    return p->plan->rows[row].dof;
}

FN int row_link(const Pack *p, int row) {
    return p->plan->dofs[row_dof(p, row)].link;
}

FN const Joint *row_joint(const Pack *p, int row) {
    return &p->plan->joints[p->plan->dofs[row_dof(p, row)].joint];
}

/* J v */
FN real row_velocity(const Pack *p, int row, const real *v) {
    real sum = ZERO;
    FOR_SIDES(side, p, row) {
        sum = mad(p->coefficient[side], v[p->plan->sides[side].dof], sum);
    }
    return sum;
}

/* The end of a limit that matters. Its impulse has the given sign. */
typedef struct Stop {
    real gap, parting, sign;
} Stop;

FN Stop nearest_stop(const Pack *p, int row, Coordinate c) {
    RowKind kind = p->plan->rows[row].kind;
    real below = c.length - ROW_VALUE(p, row, 0), above = ROW_VALUE(p, row, 1) - c.length;
    mask lower = kind == ROW_LOWER_LIMIT ? all_lanes() : no_lanes();
    if (kind == ROW_NEARER_LIMIT)
        lower = less(mad(splat(2 * p->timestep), c.speed, below), above);
    real sign = sel(lower, ONE, -ONE);
    Stop stop = {sel(lower, below, above), sign * c.speed, sign};
    return stop;
}

FN RowData limit_row(const Pack *p, bool in_metres, Stop stop) {
    real slack =
        stop.parting + gap_term(p, stop.gap, splat(K(RECOVERY_SHARE) / p->timestep),
                                splat(K(in_metres ? RECOVERY_SPEED : HINGE_RECOVERY_SPEED)));
    real bound = stop.sign * UNBOUNDED;
    RowData data = {stop.sign * slack, ZERO, rmin(bound, ZERO), rmax(bound, ZERO)};
    return data;
}

/* What a joint's own row limits. For a ball that is its angle, whose axis is then set. */
FN Coordinate joint_coordinate(const Pack *p, int row, vec3 *axis) {
    const Joint *joint = row_joint(p, row);
    Coordinate c = {p->qpos[joint->qpos], p->qvel[joint->dof]};
    *axis = unit3(0);
    if (joint->type == JOINT_BALL) {
        vec3 rotation = quat_log(load_quat(p->qpos + joint->qpos));
        c.length = norm(rotation);
        *axis = sel3(less(splat(K(1e-9)), c.length), mul(rotation, ONE / c.length), unit3(0));
        c.speed = dot(*axis, load3(p->qvel + joint->dof));
    }
    return c;
}

FN RowData friction_row(const Pack *p, real speed, real force) {
    RowData data = {speed, ZERO, -p->timestep * force, p->timestep * force};
    return data;
}

FN RowData own_row(const Pack *p, int row) {
    int dof = row_dof(p, row);
    vec3 axis = unit3(0);
    RowData data = p->plan->rows[row].kind == ROW_FRICTION
                       ? friction_row(p, p->qvel[dof], PARAM(p, DofParams, dof, friction))
                       : limit_row(p, row_joint(p, row)->type == JOINT_SLIDE,
                                   nearest_stop(p, row, joint_coordinate(p, row, &axis)));
    FOR_SIDES(side, p, row) {
        p->coefficient[side] = component(axis, p->plan->sides[side].dof - dof);
    }
    return data;
}

/* From its length at qpos0. */
FN Coordinate displacement(const Pack *p, int index) {
    const Linkage *linkage = &p->plan->linkages[index];
    Coordinate c = linkage_coordinate(p, index);
    c.length -= PARAM(p, LinkageParams, index, home_length);
    FOR_RANGE(term, linkage->terms) {
        int qpos = p->plan->joints[p->plan->dofs[p->plan->terms[term].dof].joint].qpos;
        if (linkage->moments == NONE)
            c.length = mad(-term_moment(p, term), PARAM(p, HomeParams, qpos, position), c.length);
    }
    return c;
}

/* An equality holds its first displacement at a quartic in the second. */
typedef struct EqualityState {
    real error, speed, half_acceleration; /* the last at constant speeds */
    real closing;                         /* the part of e that mends the error */
    real slope;                           /* of the quartic */
} EqualityState;

OUTLINED EqualityState equality_state(const Pack *p, int row) {
    const int *linkage = p->plan->rows[row].linkage;
    Coordinate led = displacement(p, linkage[0]), leader = {ZERO, ZERO};
    if (linkage[1] != NONE)
        leader = displacement(p, linkage[1]);
    real value = ZERO, slope = ZERO, half_bend = ZERO;
    UNROLLED
    for (int power = 4; power >= 0; power--) {
        half_bend = mad(half_bend, leader.length, slope);
        slope = mad(slope, leader.length, value);
        value = mad(value, leader.length, ROW_VALUE(p, row, power));
    }
    real error = led.length - value;
    EqualityState state = {error, mad(-slope, leader.speed, led.speed),
                           -half_bend * square(leader.speed),
                           clamp(error * (K(BOND_CORRECTION) / p->timestep), splat(K(-BOND_SPEED)),
                                 splat(K(BOND_SPEED))),
                           slope};
    return state;
}

FN void set_coefficients(const Pack *p, int row, real slope) {
    FOR_SIDES(side, p, row) {
        int term = p->plan->sides[side].term;
        real moment = term_moment(p, term);
        p->coefficient[side] = p->plan->terms[term].linkage == p->plan->rows[row].linkage[0]
                                   ? moment
                                   : -slope * moment;
    }
}

OUTLINED void linkage_row(Pack pack, int index) {
    const Pack *p = &pack;
    const Row *row = &p->plan->rows[index];
    real slope = ZERO;
    if (row->kind == ROW_EQUALITY) {
        EqualityState state = equality_state(p, index);
        RowData data = {state.speed + p->timestep * state.half_acceleration + state.closing, ZERO,
                        splat(-UNBOUNDED), splat(UNBOUNDED)};
        p->row[index] = data;
        slope = state.slope;
    } else if (row->kind == ROW_SERVO) {
        Effort effort = linkage_effort(p, row->linkage[0]);
        p->row[index] = servo_row(p, &effort, row_dof(p, index));
        if (is_rigid_linkage(p->plan, row->linkage[0]))
            p->row[index].compliance = ZERO;
    } else {
        Coordinate c = linkage_coordinate(p, row->linkage[0]);
        bool in_metres = p->plan->linkages[row->linkage[0]].kind == LINKAGE_PATH;
        p->row[index] = row->kind == ROW_FRICTION
                            ? friction_row(p, c.speed, ROW_VALUE(p, index, 0))
                            : limit_row(p, in_metres, nearest_stop(p, index, c));
    }
    set_coefficients(p, index, slope);
}

STAGE void joint_rows(const Pack *p) {
    TEAM_FOR(index, p->plan->count.rows) {
        const Row *row = &p->plan->rows[index];
        if (row->linkage[0] != NONE)
            linkage_row(*p, index);
        else if (row->kind != ROW_SERVO) /* which its drive fills */
            p->row[index] = own_row(p, index);
    }
}

FN real side_invweight(const Pack *p, int side) {
    return PARAM(p, DofWeight, p->plan->sides[side].dof, invweight);
}

/* The sum of c^2 w over its sides. A path's moments can all vanish, so it has a floor. */
FN real row_invweight(const Pack *p, int row) {
    real sum = ZERO;
    FOR_SIDES(side, p, row) {
        sum = mad(square(p->coefficient[side]), side_invweight(p, side), sum);
    }
    return rmax(sum, K(1e-10) * side_invweight(p, p->plan->rows[row].first_side));
}
