/* SubADMM's estimate of its error: how far each side is from its copy z_s, as the speed that the
 * penalty's impulse would cause. */
#pragma once

#include "kernels/constraints/islands.h"
#include "kernels/solvers/admm/penalty_update.h"
#include "kernels/solvers/admm/tolerance.h"
#include "kernels/solvers/constants.h"

/* Once most lanes have converged, most slots concern none of the others. */
STX_INLINE bool is_constraint_live(const Pack *p, int index, mask live) {
    return LANES > 1 ? (constraint_at(p, index)->lanes & lanes_of(live)) != 0
                     : !has_constraint_converged(p, index);
}

/* beta (J_s dv - z_s), given c_s lambda. */
STX_INLINE vec3 side_residual(const Pack *p, const BodyConstraint *c, BodyConstraintKind kind,
                              int side, vec3 pushed) {
    vec3 velocity = side_rows(c, kind, side, p->link_dv[c->link[side]]);
    return add_scaled(sub(pushed, c->rhs_impulse[side]), velocity, c->penalty);
}

STX_INLINE real entry_residual(const Pack *p, int side, int dof, real pushed) {
    const RowEntryWork *work = &p->entry_work[side];
    return mad(work->penalty, p->dv[dof], pushed - work->rhs_impulse);
}

/* The speed that a contact's mismatch would cause. */
STX_INLINE real squared_constraint_error(const Pack *p, const BodyConstraint *c) {
    vec3 error = side_residual(p, c, c->kind, 0, c->impulse);
    real squared = dot(error, error);
    if (c->link[1] != NONE) {
        error = side_residual(p, c, c->kind, 1, neg(c->impulse));
        squared = rmax(squared, dot(error, error));
    }
    return squared * square(constraint_invweight(p, c));
}

STX_INLINE real entry_error(const Pack *p, int side) {
    real pushed = p->coefficient[side] * p->row_impulse[p->plan->row_entries[side].row];
    return entry_residual(p, side, p->plan->row_entries[side].dof, pushed) *
           entry_invweight(p, side);
}

/* Of the islands that have not settled. It notes those that pass the tolerance. A vector may stop
 * short once all lanes that ask only `whether` they miss it are known to. */
STX_STAGE real primal_residual(const Pack *p, scalar tolerance, mask whether) {
    real worst = ZERO, allowed = splat(tolerance * tolerance);
    TEAM_FOR(side, p->plan->count.row_entries) {
        int link = row_link(p, p->plan->row_entries[side].row);
        real error = has_converged(p, link) ? ZERO : square(entry_error(p, side));
        note_miss(p, link, less(allowed, error));
        worst = rmax(worst, error);
        if (LANES > 1 && any_lane(whether) && !any_lane(whether & at_most(worst, 2 * allowed)))
            return square_root(worst);
    }
    TEAM_FOR(index, *p->constraint_count) {
        if (has_constraint_converged(p, index))
            continue;
        const BodyConstraint *c = constraint_at(p, index);
        real error = squared_constraint_error(p, c);
        note_miss(p, c->link[0], less(allowed, error));
        worst = rmax(worst, error);
    }
    return square_root(team_max(p->reduce_buffer, worst));
}

typedef struct Estimate {
    real whole, excess;
} Estimate;

/* A constraint that holds is off by its mismatch, however high a revision has put its penalty. */
STX_INLINE real sticking_fraction(mask holds, real factor) {
    return sel(holds, rmin(K(AUTO_STICKING_FACTOR) / factor, ONE), ONE);
}

STX_INLINE void note_estimate(Estimate *worst, real error, real relative_tolerance) {
    worst->whole = rmax(worst->whole, error);
    worst->excess = rmax(worst->excess, error - relative_tolerance);
}

STX_STAGE Estimate estimate_error(const Pack *p, const VelocityScale *scale, mask live) {
    Estimate worst = {ZERO, ZERO};
    TEAM_FOR(index, *p->constraint_count) {
        if (!is_constraint_live(p, index, live))
            continue;
        const BodyConstraint *c = constraint_at(p, index);
        real error = square_root(squared_constraint_error(p, c));
        if (has_contact_update(c) && c->link[1] == NONE)
            error *= sticking_fraction(is_sticking(c), c->penalty * constraint_invweight(p, c));
        note_estimate(&worst, error, constraint_relative_tolerance(p, scale, c));
    }
    TEAM_FOR(side, p->plan->count.row_entries) {
        int row = p->plan->row_entries[side].row;
        real error = rabs(entry_error(p, side));
        if (has_row_update(p, row))
            error *= sticking_fraction(is_within_bounds(&p->row[row], p->row_impulse[row]),
                                       p->entry_work[side].penalty * entry_invweight(p, side));
        note_estimate(&worst, error, row_relative_tolerance(p, scale, row));
    }
    worst.whole = team_max(p->reduce_buffer, worst.whole);
    worst.excess = team_max(p->reduce_buffer, worst.excess);
    return worst;
}
