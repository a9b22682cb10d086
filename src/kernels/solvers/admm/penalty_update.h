/* Auto's revision of SubADMM's penalties in a small world. After a few iterations the impulses tell
 * which constraints hold far better than the warm start did. One that holds on a single side is
 * met exactly by a high penalty, at no cost in drag; one that is idle needs hardly any. */
#pragma once

#include "kernels/solvers/admm/penalties.h"
#include "kernels/solvers/constants.h"

/* Factors, as in penalties.h, for a constraint with no impulse, one at its bound, and one within.
 */
typedef struct PenaltyFactors {
    scalar idle, yielding, holding;
} PenaltyFactors;

STX_INLINE bool has_contact_update(const BodyConstraint *c) {
    return is_contact(c->kind);
}

STX_INLINE PenaltyFactors contact_penalty_factors(const BodyConstraint *c) {
    PenaltyFactors grounded = {UPDATED_GROUND_CONTACT}, paired = {UPDATED_PAIRED_CONTACT};
    return c->link[1] == NONE ? grounded : paired;
}

STX_INLINE bool has_row_update(const Pack *p, int row) {
    return is_limit(p->plan->rows[row].kind) || p->plan->rows[row].kind == ROW_FRICTION;
}

STX_INLINE PenaltyFactors row_penalty_factors(const Pack *p, int row) {
    const JointRow *own = &p->plan->rows[row];
    PenaltyFactors limit = {UPDATED_JOINT_LIMIT}, other = {UPDATED_OTHER_ROW};
    return own->second_entry == NONE && own->kind != ROW_FRICTION ? limit : other;
}

STX_INLINE real updated_factor(PenaltyFactors revision, mask is_loaded, mask holds) {
    return sel(holds, splat(revision.holding),
               sel(is_loaded, splat(revision.yielding), splat(revision.idle)));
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
