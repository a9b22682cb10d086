/* Auto's revision of SubADMM's penalties in a small world. After a few iterations the impulses tell
 * which constraints hold far better than the warm start did. One that holds on a single side is
 * met exactly by a high penalty, at no cost in drag; one that is idle needs hardly any. */
#pragma once

#include "kernels/solvers/penalties.h"

/* Factors, as in penalties.h, for a constraint with no impulse, one at its bound, and one within.
 */
typedef struct Revision {
    scalar idle, yielding, holding;
} Revision;

FN bool is_contact_revised(const Contact *c) {
    return c->kind <= CONTACT_ROUGH;
}

FN Revision contact_revision(const Contact *c) {
    Revision grounded = {REVISED_GROUND_CONTACT}, paired = {REVISED_PAIRED_CONTACT};
    return c->link[1] == NONE ? grounded : paired;
}

FN bool is_row_revised(const Pack *p, int row) {
    return p->plan->rows[row].kind <= ROW_FRICTION;
}

FN Revision row_revision(const Pack *p, int row) {
    const Row *own = &p->plan->rows[row];
    Revision limit = {REVISED_JOINT_LIMIT}, other = {REVISED_OTHER_ROW};
    return own->second_side == NONE && own->kind != ROW_FRICTION ? limit : other;
}

FN real revised_factor(Revision revision, mask is_loaded, mask holds) {
    return sel(holds, splat(revision.holding),
               sel(is_loaded, splat(revision.yielding), splat(revision.idle)));
}

FN real revised_contact_penalty(const Pack *p, const Contact *c) {
    return revised_factor(contact_revision(c), less(ZERO, contact_load(c)), is_stuck(c)) /
           contact_invweight(p, c);
}

FN real revised_row_factor(const Pack *p, int row) {
    real impulse = p->row_impulse[row];
    return revised_factor(row_revision(p, row), less(ZERO, rabs(impulse)),
                          is_within_bounds(&p->row[row], impulse));
}
