/* Differentiates the solution of a step's problem, by the implicit function theorem. With its
 * active set held, the problem is linear. Each row has its Jacobian J, and acts along F, which is J
 * plus the sliding friction that follows a normal impulse. The cotangents x of dv and y of the
 * impulses then give
 *
 *     A z + J^T m = x,    F z + y = R m
 *
 * Contacts are often redundant, so the proximal method of multipliers solves this. With the gains k
 * of adjoint/active_set.h, and m' the multipliers of the round before,
 *
 *     m = k (F z + y + rho m'),    (A + J^T k F) z = x - J^T k (y + rho m')
 *
 * That matrix has full rank however many rows repeat. Each round solves for a residual. The second
 * finds that afresh, which removes the round-off of the factors.
 *
 * Where redundant contacts slide and spin, the normal impulses that a solver happens to choose
 * affect dv. Then m grows by the same amount in each round, along a direction that J^T does not
 * see. That growth is taken off, which gives the derivative for the least change of the impulses.
 */
#pragma once

#include "kernels/adjoint/system_matrix.h"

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
    const vec3 *y; /* the connects' and welds', in the first round; or NULL */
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

STX_INLINE void add_row_wrenches(const Adjoint *a, int index, vec3 impulse) {
    const BodyConstraint *c = constraint_at(a->p, index);
    for (int side = 0; side < 2 && c->link[side] != NONE; side++)
        add_to6(&a->links[c->link[side]].of_z,
                row_wrench(is_angular(c->kind), c->data.point[side],
                           on_side(rotate(a->constraints[index].axes, impulse), side)));
}

/* Updates the body constraints' m, and leaves the wrenches of the next residual in the links'
 * `of_z`. */
STX_NOINLINE void update_body_multipliers(const Adjoint *a, SystemKind system, const Round *round) {
    const Pack *p = a->p;
    move_by(a, a->step);
    for (int link = NONE; !round->is_last && link < p->plan->count.links; link++)
        a->links[link].of_z = zero6();
    for (int index = 0; index < system_constraints(p, system); index++) {
        const LinearConstraint *own = &a->constraints[index];
        const BodyConstraint *c = constraint_at(p, index);
        vec3 *m = a->multipliers + 2 * (ptrdiff_t)index, gain = own->gain[system],
             motion = force_rows(a, index, c, relative_z(a, c));
        if (round->y && index < p->plan->count.body_equalities)
            motion = add(motion, round->y[index]);
        vec3 impulse =
            v3(update_multiplier(round, gain.x, own->proximal, motion.x, &m[0].x, &m[1].x),
               update_multiplier(round, gain.y, own->proximal, motion.y, &m[0].y, &m[1].y),
               update_multiplier(round, gain.z, own->proximal, motion.z, &m[0].z, &m[1].z));
        if (!round->is_last)
            add_row_wrenches(a, index, impulse);
    }
}

/* Subtracts the generalised forces of those wrenches from a residual. */
STX_NOINLINE void subtract_wrenches(const Adjoint *a, real *residual) {
    const Pack *p = a->p;
    for (int index = p->plan->count.links - 1; index >= 0; index--) {
        const Link *link = &p->plan->links[index];
        FOR_RANGE(dof, link->dofs) {
            residual[dof] -= dot6(p->axis[dof], a->links[index].of_z);
        }
        add_to6(&a->links[link->parent].of_z, a->links[index].of_z);
    }
}

/* Subtracts J^T k y from the right side of the first round. */
STX_NOINLINE void subtract_impulse_cotangents(const Adjoint *a, SystemKind system, const vec3 *y) {
    const Counts *n = &a->p->plan->count;
    for (int link = NONE; link < n->links; link++)
        a->links[link].of_z = zero6();
    for (int index = 0; index < n->body_equalities; index++)
        add_row_wrenches(a, index, times(a->constraints[index].gain[system], y[index]));
    subtract_wrenches(a, a->step);
}

/* Solves for the residual, updates z and m, and finds the next residual. */
STX_NOINLINE void run_round(const Adjoint *a, SystemKind system, const Round *round) {
    const Pack *p = a->p;
    const Counts *n = &p->plan->count;
    for (int dof = 0; dof < n->dofs; dof++) {
        a->step[dof] = sel(round->live, a->residual[dof], ZERO);
        a->residual[dof] = round->is_first ? a->residual[dof] : ZERO;
    }
    if (round->y)
        subtract_impulse_cotangents(a, system, round->y);
    solve_sparse(a->pattern, factors(a, system), a->step);
    add_words(a->z, a->step, n->dofs);
    if (round->is_first && !round->is_last)
        subtract_product(a->pattern, bare_matrix(a, system), a->z, a->residual);
    if (system_constraints(p, system))
        update_body_multipliers(a, system, round);
    if (system_constraints(p, system) && !round->is_last)
        subtract_wrenches(a, a->residual);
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
STX_NOINLINE void solve_system(const Adjoint *a, SystemKind system, const real *x, const vec3 *y) {
    start_rounds(a, system, x);
    for (int done = 0; any_lane(includes(a->rounds[system], done)); done++) {
        Round round = {includes(a->rounds[system], done), done == 0,
                       !any_lane(includes(a->rounds[system], done + 1)), done ? NULL : y};
        run_round(a, system, &round);
    }
    end_rounds(a, system);
    move_by(a, a->z);
}

/* Returns a body constraint's m in the world's axes. */
STX_INLINE vec3 multiplier_of(const Adjoint *a, int index) {
    return rotate(a->constraints[index].axes, a->multipliers[2 * (ptrdiff_t)index]);
}
