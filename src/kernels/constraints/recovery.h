/* Post-stabilisation: Tasora and Anitescu, "A matrix-free cone complementarity approach for solving
 * large-scale, nonsmooth, rigid body dynamics".
 *
 * The step's own problem only keeps overlaps from growing. A second one, without forces or
 * friction,
 *
 *     A shift = J^T lambda,    u = J shift + (the gap at the end of the step) / h
 *
 * finds the least motion that removes them. It goes into the positions alone, so it adds no speed.
 * Compliant contacts take no part: their overlap is their spring. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/dynamics/integrate.h"
#include "kernels/dynamics/tree.h"
#include "kernels/stash.h"

/* The step's solver, out of line. */
OUTLINED Outcome solve_apart(const Pack *p, mask healthy);

FN bool is_limit(const Pack *p, int row) {
    return p->plan->rows[row].kind <= ROW_UPPER_LIMIT;
}

FN real limit_sign(const RowData *data) {
    return sign_of(data->low + data->high);
}

/* Takes the retreat from overlap out of each limit's e, as recall_contacts() does for contacts. */
OUTLINED void withhold_recovery(Pack pack) {
    const Pack *p = &pack;
    real *withheld = open_stash(p, false).row_impulse;
    TEAM_FOR(row, p->plan->count.rows) {
        RowData *data = &p->row[row];
        real sign = limit_sign(data), term = sign * (data->offset - row_velocity(p, row, p->qvel));
        withheld[row] = is_limit(p, row) ? rmin(term, ZERO) : ZERO;
        data->offset = mad(-sign, withheld[row], data->offset);
    }
    team_sync();
}

/* A gap term holds only a share of an overlap. */
FN real final_gap(real parting, real withheld) {
    return mad(withheld, splat(K(1 / RECOVERY_SHARE)), rmax(parting, ZERO));
}

FN void pose_contact_recovery(const Pack *p, Contact *c) {
    ContactData *data = &c->data;
    vec3 normal = row_normal(c), u = add(contact_velocity(p, c), data->offset);
    real withheld = sel(less(ZERO, data->compliance), ZERO, rmin(data->gap_term, ZERO));
    data->offset =
        c->kind > CONTACT_ROUGH ? zero3() : mul(normal, final_gap(dot(u, normal), withheld));
    data->friction = data->rolling = ZERO;
}

FN void pose_row_recovery(const Pack *p, int row, real withheld) {
    RowData *data = &p->row[row];
    real sign = limit_sign(data), u = row_velocity(p, row, p->dv) + data->offset;
    data->offset = is_limit(p, row) ? sign * final_gap(sign * u, withheld) : ZERO;
    if (p->plan->rows[row].kind == ROW_FRICTION)
        data->low = data->high = ZERO;
}

/* Puts the step's answer aside. */
FN void pose_recovery(const Pack *p, const Stash *stash) {
    tree_propagate(p, p->dv);
    TEAM_FOR(index, *p->contact_count) {
        pose_contact_recovery(p, contact_at(p, index));
        stash->impulse[index] = zero3();
    }
    TEAM_FOR(row, p->plan->count.rows) {
        pose_row_recovery(p, row, stash->row_impulse[row]);
        stash->row_impulse[row] = ZERO;
    }
    TEAM_FOR(dof, p->plan->count.dofs) {
        stash->dv[dof] = p->impulse[dof] = ZERO;
    }
    TEAM_FOR(link, p->plan->count.links) {
        p->bias[link] = zero6();
    }
    swap_answer(p, stash, all_lanes());
}

/* Leaves the shift in the stash, and the step's answer as it was. */
OUTLINED void find_recovery(Pack pack, mask healthy) {
    Stash stash = open_stash(&pack, false);
    pack.recovers = true;
    pose_recovery(&pack, &stash);
    solve_apart(&pack, healthy);
    swap_answer(&pack, &stash, all_lanes());
}

/* Returns the lanes that are still healthy. */
OUTLINED mask apply_recovery(Pack pack, mask healthy) {
    const Pack *p = &pack;
    const real *shift = open_stash(p, false).dv;
    team_sync();
    healthy = keep_sound(p, healthy, all_within(shift, p->plan->count.dofs, K(ABSURD_VELOCITY)),
                         STX_WORLD_DIVERGED);
    TEAM_FOR(joint, p->plan->count.joints) {
        advance_joint(p, &p->plan->joints[joint], shift, healthy);
    }
    return healthy;
}
