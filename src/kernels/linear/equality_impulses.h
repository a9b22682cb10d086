/* Finds the impulses mu with which the equalities oppose a response w of the trees:
 *
 *     dv = w + A^-1 J^T mu,    J dv + e + R mu = 0
 *
 * It uses conjugate gradients on mu, with the inverse weights as the preconditioner. An iteration
 * is one tree solve. One thread takes each group of coupled trees, so its sums have one order on
 * every target. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/linear/aba.h"

enum { EQUALITY_ITERATIONS = 32 };

/* A solve shrinks its residual by this factor. */
#define EQUALITY_TOLERANCE 0.01

/* This share of its inverse weight is added to R, since equalities may be redundant. */
#define EQUALITY_REGULARIZATION 1e-5

#define TREE_RESIDUAL TREE_ERROR    /* its group's squared residual, or 0 once it has converged */
#define TREE_GOAL TREE_SCALED_ERROR /* the squared residual at which it has */

/* Returns the number of equalities. A world that is absent or has failed has stored none. */
STX_INLINE int equality_count(const Pack *p) {
    return *p->constraint_count < p->plan->count.body_equalities ? 0 : p->plan->count.equalities;
}

#define FOR_EQUALITIES(index, p, tree)                                                             \
    for (int index = equality_count(p) ? (p)->plan->couplings[tree].first_equality : NONE;         \
         index != NONE; index = (p)->plan->equalities[index].next)

/* Returns an equality's body constraint, or NULL if it is a joint row. */
STX_INLINE BodyConstraint *constraint_of(const Pack *p, int index) {
    int position = p->plan->equalities[index].body_equality;
    return position == NONE ? NULL : sorted_constraint(p, position);
}

/* Makes an equality between floating trees act at one point. Its impulses then keep their angular
 * momentum, even if it has an error. */
STX_INLINE void join_equality_points(const Pack *p, int index) {
    BodyConstraint *c = constraint_of(p, index);
    if (!c || c->link[1] == NONE)
        return;
    const Chain *a = &p->plan->chains[tree_of(p, c->link[0])],
                *b = &p->plan->chains[tree_of(p, c->link[1])];
    if (a->floating && b->floating)
        c->data.point[1] =
            add(c->data.point[0], sub(load3(p->qpos + a->position), load3(p->qpos + b->position)));
}

typedef struct EqualityWeights {
    real compliance, preconditioner;
} EqualityWeights;

STX_INLINE EqualityWeights equality_weights(const Pack *p, int index) {
    const BodyConstraint *c = constraint_of(p, index);
    int row = p->plan->equalities[index].row;
    real weight = c ? constraint_invweight(p, c) : row_invweight(p, row);
    real compliance = c ? c->data.compliance : p->row[row].compliance;
    EqualityWeights weights = {mad(weight, splat(K(EQUALITY_REGULARIZATION)), compliance),
                               ONE / rmax(weight + compliance, splat(K(1e-20)))};
    return weights;
}

/* Returns J dv + R mu. A joint row uses only x. */
STX_NOINLINE vec3 equality_velocity(const Pack *p, int index, vec3 impulse) {
    const BodyConstraint *c = constraint_of(p, index);
    vec3 velocity = c ? constraint_velocity(p, c)
                      : v3(row_velocity(p, p->plan->equalities[index].row, p->dv), ZERO, ZERO);
    return add_scaled(velocity, impulse, equality_weights(p, index).compliance);
}

/* Adds J^T mu to the next tree solve. */
STX_NOINLINE void apply_equality_impulse(const Pack *p, int index, vec3 impulse) {
    const BodyConstraint *c = constraint_of(p, index);
    if (!c) {
        FOR_ROW_ENTRIES(entry, p, p->plan->equalities[index].row) {
            p->entry_work[entry].rhs_impulse = p->coefficient[entry] * impulse.x;
        }
        return;
    }
    for (int side = 0; side < 2 && c->link[side] != NONE; side++, impulse = neg(impulse)) {
        vec6 *bias = &p->bias[c->link[side]];
        if (is_angular(c->kind))
            bias->w = add(bias->w, impulse);
        else
            *bias = add_force_at(*bias, c->data.point[side], impulse);
    }
}

/* Takes a group's next direction from its residuals, and returns the lanes that go on. */
STX_INLINE mask choose_equality_direction(const Pack *p, int tree, bool is_first) {
    real *value = p->tree[tree].value, residual = ZERO;
    FOR_EQUALITIES(index, p, tree) {
        vec3 own = p->equality_work[index].residual;
        residual = mad(equality_weights(p, index).preconditioner, dot(own, own), residual);
    }
    if (is_first)
        value[TREE_GOAL] =
            mad(splat(K(EQUALITY_TOLERANCE * EQUALITY_TOLERANCE)), residual, splat(K(1e-25)));
    mask live = less(ZERO, value[TREE_RESIDUAL]) & less(value[TREE_GOAL], residual);
    FOR_EQUALITIES(index, p, tree) {
        EqualityWork *work = &p->equality_work[index];
        vec3 direction = mul(work->residual, -equality_weights(p, index).preconditioner);
        if (!is_first)
            direction = add_scaled(direction, work->direction, residual / value[TREE_RESIDUAL]);
        work->direction = sel3(live, direction, zero3());
    }
    value[TREE_RESIDUAL] = sel(live, residual, ZERO);
    return live;
}

/* Moves a group's impulses along their direction, to which dv is the response. */
STX_INLINE void step_equality_impulses(const Pack *p, int tree) {
    real residual = p->tree[tree].value[TREE_RESIDUAL], curvature = ZERO;
    FOR_EQUALITIES(index, p, tree) {
        vec3 direction = p->equality_work[index].direction;
        curvature = add_dot(curvature, direction, equality_velocity(p, index, direction));
    }
    mask moves = less(ZERO, residual) & less(ZERO, curvature);
    real length = residual / curvature;
    FOR_EQUALITIES(index, p, tree) {
        EqualityWork *work = &p->equality_work[index];
        vec3 change = equality_velocity(p, index, work->direction);
        work->impulse =
            sel3(moves, add_scaled(work->impulse, work->direction, length), work->impulse);
        work->residual = sel3(moves, add_scaled(work->residual, change, length), work->residual);
    }
}

/* Improves the impulses of each group whose TREE_RESIDUAL is positive, from the residuals in its
 * work. The trees must be factored, and b must be zero but for `bias`. This uses up that and dv. */
STX_NOINLINE void solve_equality_impulses(const Pack *p) {
    Forest forest = make_forest(p->plan);
    for (int iteration = 0; iteration < EQUALITY_ITERATIONS; iteration++) {
        TEAM_FOR(link, p->plan->count.links) {
            p->bias[link] = zero6();
        }
        team_sync();
        real unsettled = ZERO;
        TEAM_FOR(tree, p->plan->count.trees) {
            unsettled = sel(choose_equality_direction(p, tree, iteration == 0), ONE, unsettled);
            FOR_EQUALITIES(index, p, tree) {
                apply_equality_impulse(p, index, p->equality_work[index].direction);
            }
        }
        team_sync();
        if (!pack_any(less(ZERO, team_max(p->reduce_buffer, unsettled))))
            return;
        tree_solve(p, &forest);
        TEAM_FOR(tree, p->plan->count.trees) {
            step_equality_impulses(p, tree);
        }
    }
    team_sync();
}
