/* Differentiates the solution of a step's problem, by the implicit function theorem. With its
 * active set held, the problem is linear. Each row has its Jacobian J, and acts along F, which is J
 * plus the sliding friction that follows a normal impulse. The cotangent x of dv then gives
 *
 *     A z + J^T m = x,    F z = R m
 *
 * Contacts are often redundant, so the proximal method of multipliers solves this. With the gains k
 * of adjoint/active_set.h, and m' the multipliers of the round before,
 *
 *     m = k (F z + rho m'),    (A + J^T k F) z = x - J^T k rho m'
 *
 * That matrix has full rank however many rows repeat. Each round solves for a residual. The second
 * finds that afresh, which removes the round-off of the factors.
 *
 * Where redundant contacts slide and spin, the normal impulses that a solver happens to choose
 * affect dv. Then m grows by the same amount in each round, along a direction that J^T does not
 * see. That growth is taken off, which gives the derivative for the least change of the impulses.
 */
#pragma once

#include "kernels/adjoint/active_set.h"
#include "kernels/adjoint/mass_matrix.h"

/* A system has its matrix without the rows, and the factors of that with them. */
STX_INLINE MatrixEntry *bare_matrix(const Adjoint *a, SystemKind system) {
    return a->matrices + (size_t)(2 * system) * matrix_entries(&a->p->plan->count);
}

STX_INLINE MatrixEntry *factors(const Adjoint *a, SystemKind system) {
    return bare_matrix(a, system) + matrix_entries(&a->p->plan->count);
}

/* Returns the deepest dof that moves a link, or NONE. */
STX_INLINE int dof_of_link(const Plan *plan, int link) {
    return link == NONE ? NONE : plan->links[link].dofs.end - 1;
}

STX_INLINE bool has_gain(const LinearConstraint *own, SystemKind system) {
    return any_lane(less(ZERO, max_abs3(own->gain[system])));
}

/* Returns the number of entries in each matrix. */
STX_NOINLINE int find_pattern(const Adjoint *a) {
    const Pack *p = a->p;
    start_pattern(p->plan, a->pattern.rows);
    for (int index = 0; index < *p->constraint_count; index++) {
        const BodyConstraint *c = constraint_at(p, index);
        join_paths(a->pattern.rows, dof_of_link(p->plan, c->link[0]),
                   dof_of_link(p->plan, c->link[1]));
    }
    for (int row = 0; row < p->plan->count.rows; row++) {
        int deepest = NONE;
        FOR_ROW_ENTRIES(entry, p, row) {
            int dof = p->plan->row_entries[entry].dof;
            join_paths(a->pattern.rows, deepest, dof);
            deepest = dof > deepest ? dof : deepest;
        }
    }
    return finish_pattern(a->pattern);
}

/* Returns the motion of one side at a constraint's point. */
STX_INLINE vec6 motion_at(const BodyConstraint *c, int side, vec6 motion) {
    return v6(motion.w, velocity_at(motion, c->data.point[side]));
}

/* These return J and F times a relative motion at the point. */
STX_INLINE vec3 velocity_rows(const Adjoint *a, int index, const BodyConstraint *c, vec6 motion) {
    return unrotate(a->constraints[index].axes, is_angular(c->kind) ? motion.w : motion.v);
}

STX_INLINE vec3 force_rows(const Adjoint *a, int index, const BodyConstraint *c, vec6 motion) {
    vec3 rows = velocity_rows(a, index, c, motion);
    if (c->kind != CONTACT_FRICTIONAL)
        return rows;
    rows.x = add_dot(rows.x, a->constraints[index].carried, motion.v);
    if (torsion_of(a->p, index))
        rows.x = add_dot(rows.x, a->constraints[index + 1].carried, motion.w);
    return rows;
}

/* Adds J^T k F of a body constraint. Its dofs lie on one path, so each has its own depth. */
STX_NOINLINE void add_constraint_rows(const Adjoint *a, SystemKind system, int index) {
    const Pack *p = a->p;
    const BodyConstraint *c = constraint_at(p, index);
    int next[2] = {dof_of_link(p->plan, c->link[0]), dof_of_link(p->plan, c->link[1])};
    int deepest = next[0] > next[1] ? next[0] : next[1];
    vec6 *rows = a->dof_vectors; /* J as w, and k F as v */
    for (int dof = deepest; dof != NONE; dof = a->pattern.rows[dof].parent) {
        vec6 motion = zero6();
        for (int side = 0; side < 2; side++) {
            if (next[side] != dof)
                continue;
            motion = (side ? sub6(motion, motion_at(c, 1, p->axis[dof]))
                           : motion_at(c, 0, p->axis[dof]));
            next[side] = p->plan->dofs[dof].parent;
        }
        rows[a->pattern.rows[dof].depth] =
            v6(velocity_rows(a, index, c, motion),
               times(force_rows(a, index, c, motion), a->constraints[index].gain[system]));
    }
    for (int dof = deepest; dof != NONE; dof = a->pattern.rows[dof].parent) {
        MatrixEntry *entries = factors(a, system) + a->pattern.rows[dof].start;
        vec6 own = rows[a->pattern.rows[dof].depth];
        for (int k = 0; k <= a->pattern.rows[dof].depth; k++) {
            entries[k].lower = add_dot(entries[k].lower, own.w, rows[k].v);
            entries[k].upper = add_dot(entries[k].upper, own.v, rows[k].w);
        }
    }
}

STX_INLINE void add_joint_row(const Adjoint *a, SystemKind system, int row) {
    const Pack *p = a->p;
    FOR_ROW_ENTRIES(first, p, row) {
        FOR_ROW_ENTRIES(second, p, row) {
            int dof = p->plan->row_entries[first].dof, other = p->plan->row_entries[second].dof;
            real entry = a->rows[row].gain[system] * p->coefficient[first] * p->coefficient[second];
            if (other <= dof)
                add_to_entry(a->pattern, factors(a, system), dof, other, entry, entry);
        }
    }
}

STX_INLINE bool row_has_gain(const Adjoint *a, SystemKind system, int row) {
    return any_lane(less(ZERO, a->rows[row].gain[system]));
}

STX_INLINE void copy_matrix(MatrixEntry *to, const MatrixEntry *from, int entries) {
    for (int k = 0; k < entries; k++)
        to[k] = from[k];
}

STX_NOINLINE void factor_system(const Adjoint *a, SystemKind system, int entries) {
    const Pack *p = a->p;
    copy_matrix(factors(a, system), bare_matrix(a, system), entries);
    for (int index = 0; index < *p->constraint_count; index++)
        if (has_gain(&a->constraints[index], system))
            add_constraint_rows(a, system, index);
    for (int row = 0; row < p->plan->count.rows; row++)
        if (row_has_gain(a, system, row))
            add_joint_row(a, system, row);
    factor_sparse(a->pattern, factors(a, system));
}

/* Returns the relative motion at a constraint's point under the links' `z`. */
STX_INLINE vec6 relative_z(const Adjoint *a, const BodyConstraint *c) {
    return sub6(motion_at(c, 0, a->links[c->link[0]].z), motion_at(c, 1, a->links[c->link[1]].z));
}

/* Returns the number of body constraints, from the first on, that a system has. */
STX_INLINE int system_constraints(const Pack *p, SystemKind system) {
    return system == CONTACT_SYSTEM ? *p->constraint_count : p->plan->count.body_equalities;
}

/* A Round says what one round does after its solve. */
typedef struct Round {
    mask live;
    bool is_first, is_last;
} Round;

/* Updates one row's m and m', given F times the step of z. Returns the impulse that the next
 * residual lacks: all of k (F z + rho m) after the first round, and later only what that adds to m.
 */
STX_INLINE real update_multiplier(const Round *round, real gain, real proximal, real motion,
                                  real *m, real *last) {
    real memory = gain * proximal, old = *m,
         next = mad(gain, motion, mad(memory, old - *last, old));
    store_if(last, round->live, old);
    store_if(m, round->live, next);
    return mad(memory, next - old, round->is_first ? next : ZERO);
}

/* Updates the body constraints' m, and leaves the wrenches of the next residual in the links'
 * `of_z`. */
STX_NOINLINE void update_constraints_m(const Adjoint *a, SystemKind system, const Round *round) {
    const Pack *p = a->p;
    move_by(a, a->step);
    for (int link = NONE; !round->is_last && link < p->plan->count.links; link++)
        a->links[link].of_z = zero6();
    for (int index = 0; index < system_constraints(p, system); index++) {
        const LinearConstraint *own = &a->constraints[index];
        const BodyConstraint *c = constraint_at(p, index);
        vec3 *m = a->multipliers + 2 * (ptrdiff_t)index, gain = own->gain[system],
             motion = force_rows(a, index, c, relative_z(a, c));
        vec3 impulse =
            v3(update_multiplier(round, gain.x, own->proximal, motion.x, &m[0].x, &m[1].x),
               update_multiplier(round, gain.y, own->proximal, motion.y, &m[0].y, &m[1].y),
               update_multiplier(round, gain.z, own->proximal, motion.z, &m[0].z, &m[1].z));
        for (int side = 0; !round->is_last && side < 2 && c->link[side] != NONE; side++)
            add_to6(&a->links[c->link[side]].of_z,
                    row_wrench(is_angular(c->kind), c->data.point[side],
                               on_side(rotate(own->axes, impulse), side)));
    }
}

/* Subtracts the generalised forces of those wrenches from the residual. */
STX_NOINLINE void subtract_wrenches(const Adjoint *a) {
    const Pack *p = a->p;
    for (int index = p->plan->count.links - 1; index >= 0; index--) {
        const Link *link = &p->plan->links[index];
        FOR_RANGE(dof, link->dofs) {
            a->residual[dof] -= dot6(p->axis[dof], a->links[index].of_z);
        }
        add_to6(&a->links[link->parent].of_z, a->links[index].of_z);
    }
}

/* Solves for the residual, updates z and m, and finds the next residual. */
STX_NOINLINE void run_round(const Adjoint *a, SystemKind system, const Round *round) {
    const Pack *p = a->p;
    const Counts *n = &p->plan->count;
    for (int dof = 0; dof < n->dofs; dof++) {
        a->step[dof] = sel(round->live, a->residual[dof], ZERO);
        a->residual[dof] = round->is_first ? a->residual[dof] : ZERO;
    }
    solve_sparse(a->pattern, factors(a, system), a->step);
    add_words(a->z, a->step, n->dofs);
    if (round->is_first && !round->is_last)
        subtract_product(a->pattern, bare_matrix(a, system), a->z, a->residual);
    if (system_constraints(p, system))
        update_constraints_m(a, system, round);
    if (system_constraints(p, system) && !round->is_last)
        subtract_wrenches(a);
    for (int row = 0; row < n->rows; row++) {
        if (!row_has_gain(a, system, row))
            continue;
        real *m = a->row_multipliers + 2 * (ptrdiff_t)row;
        real impulse = update_multiplier(round, a->rows[row].gain[system], a->rows[row].proximal,
                                         row_velocity(p, row, a->step), &m[0], &m[1]);
        FOR_ROW_ENTRIES(entry, p, row) {
            a->residual[p->plan->row_entries[entry].dof] -= p->coefficient[entry] * impulse;
        }
    }
}

STX_INLINE void start_rounds(const Adjoint *a, SystemKind system, const real *x) {
    const Counts *n = &a->p->plan->count;
    clear_words(a->multipliers, 2 * WORDS(vec3) * system_constraints(a->p, system));
    clear_words(a->row_multipliers, 2 * n->rows);
    for (int dof = 0; dof < n->dofs; dof++) {
        a->z[dof] = ZERO;
        a->residual[dof] = x[dof];
    }
}

/* Takes off the part of m that grew by the same amount in each round. Only a rigid row, whose k rho
 * is 1, has one. */
STX_NOINLINE void end_rounds(const Adjoint *a, SystemKind system) {
    real rounds = a->rounds[system];
    for (int index = 0; index < system_constraints(a->p, system); index++) {
        const LinearConstraint *own = &a->constraints[index];
        vec3 *m = a->multipliers + 2 * (ptrdiff_t)index;
        *m = add_scaled(*m, times(own->gain[system], sub(m[1], m[0])), rounds * own->proximal);
    }
    for (int row = 0; row < a->p->plan->count.rows; row++) {
        real *m = a->row_multipliers + 2 * (ptrdiff_t)row;
        *m = mad(a->rows[row].gain[system] * (m[1] - m[0]), rounds * a->rows[row].proximal, *m);
    }
}

/* Finds z, the links' motion under it, and m. Each lane takes the same number of rounds for any x,
 * so the result is linear in x. */
STX_NOINLINE void solve_system(const Adjoint *a, SystemKind system, const real *x) {
    start_rounds(a, system, x);
    for (int done = 0; any_lane(includes(a->rounds[system], done)); done++) {
        Round round = {includes(a->rounds[system], done), done == 0,
                       !any_lane(includes(a->rounds[system], done + 1))};
        run_round(a, system, &round);
    }
    end_rounds(a, system);
    move_by(a, a->z);
}

/* Returns a body constraint's m in the world's axes. */
STX_INLINE vec3 multiplier_of(const Adjoint *a, int index) {
    return rotate(a->constraints[index].axes, a->multipliers[2 * (ptrdiff_t)index]);
}
