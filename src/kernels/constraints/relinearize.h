/* Evaluates constraints again at the positions that a trial dv would lead to.
 *
 * With c a constraint's error, its velocity there is u = (c(q + h (v + dv)) - c(q)) / h plus its
 * position bias. The functions below give the J at those positions, and the e for which J dv + e is
 * that u. A contact keeps its normal, and each surface's point moves with its link. */
#pragma once

#include "kernels/constraints/equalities.h"
#include "kernels/constraints/joint_rows.h"
#include "kernels/data/scratch.h"
#include "kernels/dynamics/integrate.h"
#include "kernels/dynamics/kinematics.h"

/* A Trial holds the world at both ends of the step. `after` has dv as its velocity, so its
 * constraint velocities are J dv. */
typedef struct Trial {
    Pack before, after;
} Trial;

STX_INLINE bool has_rows_to_relinearize(const Pack *p) {
    Relinearized rows = p->solves_positions ? RELINEARIZE_NONE : p->job->options.relinearized;
    bool found = p->plan->count.body_equalities || rows == RELINEARIZE_CONTACTS;
    for (int row = 0; row < p->plan->count.rows; row++)
        found |= p->plan->rows[row].kind == ROW_EQUALITY;
    return found && rows != RELINEARIZE_NONE;
}

STX_INLINE bool relinearizes_body_constraint(const Pack *p, const BodyConstraint *c) {
    Relinearized rows = p->solves_positions ? RELINEARIZE_NONE : p->job->options.relinearized;
    return is_equality(c->kind) ? rows != RELINEARIZE_NONE
                                : rows == RELINEARIZE_CONTACTS && c->kind != CONTACT_TORSIONAL;
}

STX_INLINE bool relinearizes_row(const Pack *p, int row) {
    return p->plan->rows[row].kind == ROW_EQUALITY && !p->solves_positions &&
           p->job->options.relinearized != RELINEARIZE_NONE;
}

STX_INLINE void copy_positions(const Pack *from, const Pack *to) {
    TEAM_FOR(i, from->plan->count.qpos) {
        to->qpos[i] = from->qpos[i];
        to->qpos_compensation[i] = from->qpos_compensation[i];
    }
}

STX_INLINE void place_trial(const Pack *p) {
    team_sync();
    noinline_kinematics(in_memory(p));
    measure_transmissions(p);
}

STX_NOINLINE void init_trial(const Pack *p, Trial *trial) {
    Layout layout = pack_layout(&p->plan->count, 1);
    char *memory = (char *)make_scratch(p).trials;
    trial->before = make_pack(p->job, &layout, memory, p->first_world);
    trial->after = make_pack(p->job, &layout, memory + layout.contacts, p->first_world);
    keep_in_memory(&trial->before);
    keep_in_memory(&trial->after);
    copy_positions(p, &trial->before);
    TEAM_FOR(dof, p->plan->count.dofs) {
        trial->before.qvel[dof] = p->qvel[dof];
    }
    place_trial(&trial->before);
}

STX_NOINLINE void move_trial(const Trial *trial, const real *dv) {
    const Pack *p = &trial->after;
    copy_positions(&trial->before, p);
    TEAM_FOR(dof, p->plan->count.dofs) {
        p->qvel[dof] = dv[dof];
        p->dv[dof] = trial->before.qvel[dof] + dv[dof];
    }
    team_sync();
    TEAM_FOR(joint, p->plan->count.joints) {
        advance_joint(p, &p->plan->joints[joint], p->dv, all_lanes());
    }
    place_trial(p);
}

/* Moves a point along with its link, and returns its displacement. */
STX_INLINE vec3 carry_point(const Trial *trial, int link, vec3 *point) {
    const Pose *from = &trial->before.frame[link].pose, *to = &trial->after.frame[link].pose;
    int tree = trial->before.plan->links[link].tree;
    vec3 start = *point;
    *point = add_product(to->position, to->rotation,
                         unrotate(from->rotation, sub(start, from->position)));
    return add(sub(trial->after.origin[tree], trial->before.origin[tree]), sub(*point, start));
}

/* Writes a body constraint's new points to `point`, and returns e in the world's axes. */
STX_NOINLINE vec3 relinearize_body_constraint(const Trial *trial, const BodyConstraint *c,
                                              vec3 point[2]) {
    real rate = splat(1 / trial->before.timestep);
    if (is_equality(c->kind)) {
        BodyEqualityState from = body_equality_state(&trial->before, c->group);
        BodyEqualityState to = body_equality_state(&trial->after, c->group);
        point[0] = to.point[0];
        point[1] = to.point[1];
        return add_scaled(sub(from.position_bias, to.velocity), sub(to.error, from.error), rate);
    }
    point[0] = c->data.point[0];
    point[1] = c->data.point[1];
    vec3 offset =
        sub(from_rows(c, c->data.offset), relative_velocity(&trial->before, c->link, point));
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        real sign = splat(side ? -1 : 1);
        point[side] = add_scaled(point[side], c->data.normal, sign * c->data.separation * K(0.5));
        offset = add_scaled(offset, carry_point(trial, c->link[side], &point[side]), sign * rate);
    }
    return sub(offset, relative_velocity(&trial->after, c->link, point));
}

/* Writes an equality row's new coefficients to `trial->after`, and returns e. */
STX_NOINLINE real relinearize_row(const Trial *trial, int row) {
    EqualityState from = equality_state(&trial->before, row);
    EqualityState to = equality_state(&trial->after, row);
    set_coefficients(&trial->after, row, to.activity, -to.slope);
    return mad(to.error - from.error, splat(1 / trial->before.timestep),
               from.position_bias - to.speed);
}
