/* Auto updates SubADMM's penalties by active set in a world of few dofs. After a few iterations,
 * the impulses show which constraints stick far better than the warm start did. A high penalty
 * enforces a sticking constraint on a single link or dof at no cost in drag, and an inactive
 * constraint needs hardly any. */
#pragma once

#include "kernels/model/solver_constants.h"
#include "kernels/solvers/admm/penalties.h"

/* PenaltyFactors holds a factor, as in penalties.h, for each state of a constraint. */
typedef struct PenaltyFactors {
    scalar inactive; /* no impulse */
    scalar sliding;  /* an impulse at its bound: the constraint slides or saturates */
    scalar sticking; /* an impulse within its bounds */
} PenaltyFactors;

STX_INLINE bool updates_constraint_penalty(const BodyConstraint *c) {
    return is_contact(c->kind);
}

STX_INLINE PenaltyFactors contact_penalty_factors(const BodyConstraint *c) {
    PenaltyFactors grounded = {K(UPDATED_GROUND_INACTIVE), K(UPDATED_GROUND_SLIDING),
                               K(UPDATED_GROUND_STICKING)};
    PenaltyFactors paired = {K(UPDATED_PAIRED_INACTIVE), K(UPDATED_PAIRED_SLIDING),
                             K(UPDATED_PAIRED_STICKING)};
    return c->link[1] == NONE ? grounded : paired;
}

STX_INLINE bool updates_row_penalty(const Pack *p, int row) {
    return is_limit(p->plan->rows[row].kind) || p->plan->rows[row].kind == ROW_FRICTION;
}

STX_INLINE PenaltyFactors row_penalty_factors(const Pack *p, int row) {
    const JointRow *own = &p->plan->rows[row];
    PenaltyFactors limit = {K(UPDATED_LIMIT_INACTIVE), K(UPDATED_LIMIT_INACTIVE),
                            K(UPDATED_LIMIT_ACTIVE)};
    PenaltyFactors other = {K(UPDATED_ROW_INACTIVE), K(UPDATED_ROW_INACTIVE),
                            K(UPDATED_ROW_STICKING)};
    return own->second_entry == NONE && own->kind != ROW_FRICTION ? limit : other;
}

STX_INLINE real updated_factor(PenaltyFactors factors, mask is_loaded, mask sticks) {
    return sel(sticks, splat(factors.sticking),
               sel(is_loaded, splat(factors.sliding), splat(factors.inactive)));
}

STX_INLINE real updated_contact_penalty(const Pack *p, const BodyConstraint *c) {
    return updated_factor(contact_penalty_factors(c), less(ZERO, contact_load(c)), is_sticking(c)) /
           constraint_invweight(p, c);
}

STX_INLINE real updated_row_factor(const Pack *p, int row) {
    real impulse = p->row_impulse[row];
    return updated_factor(row_penalty_factors(p, row), less(ZERO, rabs(impulse)),
                          is_within_bounds(&p->row[row], impulse));
}
