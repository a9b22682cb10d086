/* Computes forward dynamics with some frames held, by the proximal KKT method:
 *
 *     M qacc = tau - bias + J^T f,    J qacc + Jdot qvel = targets
 *
 * The model's own equalities are rows too, and come first. Let L be the frames' trailing block of
 * the Cholesky factor of the Schur complement S = G + rho. Then L L^T - rho is the inverse of the
 * frames' operational-space inertia with the loops closed. Internally, every force is an impulse
 * over one time step. */
#pragma once

#include "kernels/constraints/equalities.h"
#include "kernels/data/state.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/linear/build_rows.h"
#include "kernels/linear/gram_schmidt.h"
#include "kernels/linear/schur.h"

/* Computes the forces at this instant, with no implicit terms. */
STX_INLINE void instantaneous_forces(const Pack *p) {
    measure_transmissions(p);
    link_forces(p);
    if (has_external_wrenches(p))
        add_external_wrenches(in_memory(p), false);
    TEAM_FOR(dof, p->plan->count.dofs) {
        real force = passive_force(p, dof) + transmission_force(p, dof, true) +
                     transmission_force(p, dof, false);
        if (HAS_FIELD(p, qfrc_applied))
            force += field_word(p, FIELD_qfrc_applied, dof);
        p->impulse[dof] = p->timestep * force;
        p->diagonal[dof] =
            PARAM(p, DofParams, dof, armature) + PARAM(p, SpringParams, dof, min_inertia);
    }
}

/* Appends a block. Every thread counts it, but only its owner gets a pointer; the rest get NULL. */
STX_INLINE RowBlock *next_block(RowSystem *s, int row) {
    RowBlock *b = owns_index(s->count) ? &s->scratch.blocks[s->count] : NULL;
    s->count++;
    if (b) {
        b->contact = NONE;
        b->row = row;
    }
    return b;
}

STX_INLINE void build_equality_block(const Pack *p, RowBlock *b, bool angular, vec3 acceleration) {
    init_block(b, BLOCK_EQUALITY, lanes_of(all_lanes()));
    b->axes = identity3();
    b->angular = angular;
    b->offset = mul(acceleration, splat(p->timestep));
}

STX_INLINE void build_loop_blocks(RowSystem *s) {
    const Pack *p = &s->pack;
    for (int equality = 0; equality < p->plan->count.body_equalities; equality++) {
        RowBlock *b = next_block(s, NONE);
        if (!b)
            continue;
        const PairGroup *group = &p->plan->groups[equality];
        BodyEqualityState state = body_equality_state(p, equality);
        real activity = sel(is_off_compliance(state.compliance), ZERO, ONE);
        build_equality_block(p, b, group->kind == EQ_ORIENTATION,
                             mul(state.acceleration, activity));
        b->axes = sym3_full(sym3_diagonal(v3(activity, activity, activity)));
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
        set_coefficients(p, row, state.activity, -state.slope);
        init_block(b, BLOCK_SCALAR, lanes_of(all_lanes()));
        b->offset.x = 2 * p->timestep * state.half_acceleration;
    }
}

STX_INLINE scalar *query_row(const Pack *p, const void *rows, int width, int lane) {
    return (scalar *)rows + (ptrdiff_t)(p->first_world + lane) * width;
}

STX_INLINE void build_frame_blocks(RowSystem *s, LaneSet lanes) {
    const Pack *p = &s->pack;
    const DynamicsQuery *query = &p->job->dynamics;
    for (int index = 0, first = 0; index < query->frames; index++) {
        const HeldFrame *held = &query->frame[index];
        for (int angular = 0; angular <= held->holds_orientation; angular++, first += 3) {
            RowBlock *b = next_block(s, NONE);
            if (!b)
                continue;
            FrameState frame = object_frame(p, held->object);
            vec3 drift =
                angular ? frame.acceleration.w
                        : add(frame_acceleration(&frame), PARAM_VEC3(p, WorldParams, 0, gravity));
            vec3 target = zero3();
            FOR_LANES(lane, query->targets ? lanes : 0) {
                Words given = {query_row(p, query->targets, query->rows, lane) + first, false};
                load_lane(&target, WORDS(vec3), given, lane);
            }
            build_equality_block(p, b, angular, sub(drift, target));
            b->point[0] = frame.pose.position;
            b->link[0] = object_link(p, held->object);
        }
    }
}

STX_INLINE void put_result(const Pack *p, void *rows, int width, int index, real value,
                           LaneSet lanes) {
    FOR_LANES(lane, rows ? lanes : 0) {
        query_row(p, rows, width, lane)[index] = LANE(value, lane) + 0;
    }
}

STX_INLINE real factor_entry(const RowSystem *s, int i, int k) {
    return k == i ? ONE / s->scratch.pivots[i] : matrix_row(s, i)[k];
}

/* The damping shows in a pivot that is less than this many times as large. */
#define VISIBLE_DAMPING 2000

/* Takes the damping off the frames' rows where it would show, unless they are redundant. Returns
 * the damping that they are left with. */
STX_INLINE real remove_damping(const RowSystem *s, int order) {
    const DynamicsQuery *query = &s->pack.job->dynamics;
    real given = splat((scalar)query->damping);
    TrailingRows rows = {s->count - query->rows / 3, order - query->rows, order,
                         (scalar)query->damping, ZERO};
    mask shows = no_lanes();
    for (int i = 0; TEAM_LEADER && query->removes_damping && i < query->rows; i++)
        shows |= less(ONE, square(s->scratch.pivots[rows.first_row + i]) * K(VISIBLE_DAMPING) *
                               given * s->scratch.blocks[rows.first_block + i / 3].g);
    mask is_redundant = any_lane(shows) ? refactor_trailing_rows(s, &rows, shows) : no_lanes();
    rows.damping = given;
    if (any_lane(is_redundant))
        refactor_trailing_rows(s, &rows, is_redundant);
    team_sync();
    return given - system_max(s, sel(and_not(shows, is_redundant), given, ZERO));
}

STX_INLINE void write_inverse_inertia(const RowSystem *s, int order, real damping, LaneSet lanes) {
    const DynamicsQuery *query = &s->pack.job->dynamics;
    int m = query->rows, first = order - m;
    TEAM_FOR(i, m) {
        const RowBlock *b = &s->scratch.blocks[s->count - m / 3 + i / 3];
        for (int j = 0; j <= i; j++) {
            real sum = i == j ? -damping * b->g : ZERO;
            for (int k = first; k <= first + j; k++)
                sum = mad(factor_entry(s, first + i, k), factor_entry(s, first + j, k), sum);
            put_result(&s->pack, query->inverse_inertia, m * m, i * m + j, sum, lanes);
            put_result(&s->pack, query->inverse_inertia, m * m, j * m + i, sum, i == j ? 0 : lanes);
        }
    }
}

STX_INLINE void write_inertia(const RowSystem *s, int order, LaneSet lanes) {
    const DynamicsQuery *query = &s->pack.job->dynamics;
    int m = query->rows, first = order - m;
    real *column = s->scratch.unknowns;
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

STX_INLINE void write_residual(const RowSystem *s, LaneSet lanes) {
    const Pack *p = &s->pack;
    real max_residual = ZERO;
    TEAM_BLOCKS(b, s) {
        max_residual = rmax(
            max_residual, max_abs3(biased_block_velocity(s, b, dof_vector(s, SCALED_DV), zero3())));
    }
    max_residual = system_max(s, max_residual) / p->timestep;
    put_result(p, p->job->dynamics.residual, 1, 0, max_residual, TEAM_LEADER ? lanes : 0);
}

STX_INLINE void write_motion(const RowSystem *s, int order, LaneSet lanes) {
    const Pack *p = &s->pack;
    const DynamicsQuery *query = &p->job->dynamics;
    scalar inverse_timestep = 1 / p->timestep;
    evaluate(s, IMPULSE);
    for (int iteration = 0; s->count && iteration < query->iterations; iteration++)
        proximal_step(s, order);
    from_mass_scaled(s, dof_vector(s, SCALED_DV), p->probe);
    TEAM_FOR(dof, s->dofs) {
        put_result(p, query->qacc, s->dofs, dof, p->probe[dof] * inverse_timestep, lanes);
    }
    TEAM_FOR(row, query->rows) {
        const RowBlock *b = &s->scratch.blocks[s->count - query->rows / 3 + row / 3];
        put_result(p, query->forces, query->rows, row,
                   component(b->vector[IMPULSE], row % 3) * inverse_timestep, lanes);
    }
    if (query->residual)
        write_residual(s, lanes);
}

/* Runs the job's dynamics query. kinematics() must have run first. */
STX_NOINLINE void constrained_dynamics(const Pack *p, LaneSet lanes) {
    const DynamicsQuery *query = &p->job->dynamics;
    RowSystem s;
    gather_warm_start(p, true);
    instantaneous_forces(p);
    init_system(&s, p, all_lanes());
    build_loop_blocks(&s);
    build_frame_blocks(&s, lanes);
    mass_scale(&s);
    int order = form_schur_matrix(&s, (scalar)query->damping);
    factor_dense(&s, order);
    real damping = remove_damping(&s, order);
    if (query->qacc || query->forces || query->residual)
        write_motion(&s, order, lanes);
    if (query->inverse_inertia)
        write_inverse_inertia(&s, order, damping, lanes);
    if (query->inertia)
        write_inertia(&s, order, lanes);
}
