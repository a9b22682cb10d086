/* Forward dynamics with some frames held, by the proximal KKT method:
 *
 *     M qacc = tau - bias + J^T f,    J qacc + Jdot qvel = targets
 *
 * The model's own equalities are rows too, and come first. What the factorisation of S has left
 * after them, L L^T less rho, is then the inverse of the frames' operational-space inertia with the
 * loops closed. Inside, everything is an impulse over one time step. */
#pragma once

#include "kernels/constraints/bonds.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/solvers/kkt.h"
#include "kernels/state.h"
#include "kernels/system/describe.h"

/* Of this instant: nothing is implicit. */
FN void instant_forces(const Pack *p) {
    measure_linkages(p);
    link_forces(p);
    if (p->plan->has_gravcomp || HAS_FIELD(p, xfrc_applied))
        add_outer_wrenches(*p);
    TEAM_FOR(dof, p->plan->count.dofs) {
        real force =
            passive_force(p, dof) + linkage_force(p, dof, true) + linkage_force(p, dof, false);
        if (HAS_FIELD(p, qfrc_applied))
            force += field_word(p, FIELD_qfrc_applied, dof);
        p->impulse[dof] = p->timestep * force;
        p->diagonal[dof] =
            PARAM(p, DofParams, dof, armature) + PARAM(p, SpringParams, dof, mending);
    }
}

/* Every member counts the blocks, and one of them fills each. Returns NULL for the others. */
FN RowBlock *next_block(System *s, int row) {
    RowBlock *b = has_turn(s->count) ? &s->at.blocks[s->count] : NULL;
    s->count++;
    if (b) {
        b->contact = NONE;
        b->row = row;
    }
    return b;
}

FN void describe_bond(const Pack *p, RowBlock *b, bool angular, vec3 acceleration) {
    open_block(b, BLOCK_BOND, lanes_of(all_lanes()));
    b->axes = identity3();
    b->angular = angular;
    b->offset = mul(acceleration, splat(p->timestep));
}

FN void describe_loops(System *s) {
    const Pack *p = &s->pack;
    for (int bond = 0; bond < p->plan->count.bonds; bond++) {
        RowBlock *b = next_block(s, NONE);
        if (!b)
            continue;
        const PairGroup *group = &p->plan->groups[bond];
        BondState state = bond_state(p, bond);
        describe_bond(p, b, group->kind == CONTACT_CLAMP, state.acceleration);
        for (int side = 0; side < 2; side++) {
            b->point[side] = state.point[side];
            b->link[side] = moving_link(p->plan, group->link[side]);
        }
    }
    for (int row = 0; row < p->plan->count.rows; row++) {
        RowBlock *b = p->plan->rows[row].kind == ROW_EQUALITY ? next_block(s, row) : NULL;
        if (!b)
            continue;
        EqualityState state = equality_state(p, row);
        set_coefficients(p, row, state.slope);
        open_block(b, BLOCK_SCALAR, lanes_of(all_lanes()));
        b->offset.x = 2 * p->timestep * state.half_acceleration;
    }
}

FN scalar *query_row(const Pack *p, const void *rows, int width, int lane) {
    return (scalar *)rows + (ptrdiff_t)(p->first_world + lane) * width;
}

FN void describe_frames(System *s, LaneSet lanes) {
    const Pack *p = &s->pack;
    const DynamicsQuery *query = &p->job->dynamics;
    for (int index = 0, first = 0; index < query->frames; index++) {
        const HeldFrame *frame = &query->frame[index];
        for (int angular = 0; angular <= frame->holds_orientation; angular++, first += 3) {
            RowBlock *b = next_block(s, NONE);
            if (!b)
                continue;
            Spot spot = object_spot(p, frame->object);
            vec3 drift =
                angular ? spot.acceleration.w
                        : add(spot_acceleration(&spot), PARAM_VEC3(p, WorldParams, 0, gravity));
            vec3 target = zero3();
            FOR_LANES(lane, query->targets ? lanes : 0) {
                Words given = {query_row(p, query->targets, query->rows, lane) + first, false};
                load_lane(&target, WORDS(vec3), given, lane);
            }
            describe_bond(p, b, angular, sub(drift, target));
            b->point[0] = spot.pose.position;
            b->link[0] = object_link(p, frame->object);
        }
    }
}

FN void put_result(const Pack *p, void *rows, int width, int place, real value, LaneSet lanes) {
    FOR_LANES(lane, rows ? lanes : 0) {
        query_row(p, rows, width, lane)[place] = LANE(value, lane) + 0;
    }
}

FN real factor_entry(const System *s, int i, int k) {
    return k == i ? ONE / s->at.pivots[i] : matrix_row(s, i)[k];
}

FN void write_inverse_inertia(const System *s, int order, LaneSet lanes) {
    const DynamicsQuery *query = &s->pack.job->dynamics;
    int m = query->rows, first = order - m;
    TEAM_FOR(i, m) {
        const RowBlock *b = &s->at.blocks[s->count - m / 3 + i / 3];
        for (int j = 0; j <= i; j++) {
            real sum = i == j ? (scalar)-query->damping * b->g : ZERO;
            for (int k = first; k <= first + j; k++)
                sum = mad(factor_entry(s, first + i, k), factor_entry(s, first + j, k), sum);
            put_result(&s->pack, query->inverse_inertia, m * m, i * m + j, sum, lanes);
            put_result(&s->pack, query->inverse_inertia, m * m, j * m + i, sum, i == j ? 0 : lanes);
        }
    }
}

FN void write_inertia(const System *s, int order, LaneSet lanes) {
    const DynamicsQuery *query = &s->pack.job->dynamics;
    int m = query->rows, first = order - m;
    real *column = s->at.unknowns;
    for (int j = 0; j < m; j++) {
        TEAM_FOR(i, order) {
            column[i] = i == first + j ? ONE : ZERO;
        }
        solve_dense(s, order, column);
        TEAM_RANGE(i, j, m) {
            put_result(&s->pack, query->inertia, m * m, i * m + j, column[first + i], lanes);
            put_result(&s->pack, query->inertia, m * m, j * m + i, column[first + i],
                       i == j ? 0 : lanes);
        }
        team_sync();
    }
}

FN void write_residual(const System *s, LaneSet lanes) {
    const Pack *p = &s->pack;
    real worst = ZERO;
    TEAM_BLOCKS(b, s) {
        worst = rmax(worst, largest_part(row_speeds(s, b, dof_vector(s, SPEED), zero3())));
    }
    worst = system_max(s, worst) / p->timestep;
    put_result(p, p->job->dynamics.residual, 1, 0, worst, TEAM_LEADER ? lanes : 0);
}

FN void write_motion(const System *s, int order, LaneSet lanes) {
    const Pack *p = &s->pack;
    const DynamicsQuery *query = &p->job->dynamics;
    scalar rate = 1 / p->timestep;
    evaluate(s, IMPULSE);
    for (int iteration = 0; s->count && iteration < query->iterations; iteration++)
        proximal_step(s, order);
    unwhiten_velocity(s, dof_vector(s, SPEED), p->probe);
    TEAM_FOR(dof, s->dofs) {
        put_result(p, query->qacc, s->dofs, dof, p->probe[dof] * rate, lanes);
    }
    TEAM_FOR(row, query->rows) {
        const RowBlock *b = &s->at.blocks[s->count - query->rows / 3 + row / 3];
        put_result(p, query->forces, query->rows, row,
                   component(b->vector[IMPULSE], row % 3) * rate, lanes);
    }
    if (query->residual)
        write_residual(s, lanes);
}

/* After kinematics(). */
OUTLINED void constrained_dynamics(Pack pack, LaneSet lanes) {
    const DynamicsQuery *query = &pack.job->dynamics;
    System s;
    gather_warm_start(&pack);
    instant_forces(&pack);
    open_system(&s, &pack, all_lanes());
    describe_loops(&s);
    describe_frames(&s, lanes);
    whiten_problem(&s);
    int order = form_schur_matrix(&s, (scalar)query->damping);
    factor_dense(&s, order);
    if (query->qacc || query->forces || query->residual)
        write_motion(&s, order, lanes);
    if (query->inverse_inertia)
        write_inverse_inertia(&s, order, lanes);
    if (query->inertia)
        write_inertia(&s, order, lanes);
}
