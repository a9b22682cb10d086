/* SubADMM estimates its error by the primal residual J_s dv - z_s of each side and row entry. The
 * residual is expressed as the speed that its penalty impulse would cause. */
#pragma once

#include "kernels/constraints/islands.h"
#include "kernels/model/solver_constants.h"
#include "kernels/solvers/admm/penalty_update.h"
#include "kernels/solvers/admm/tolerance.h"

/* Returns whether a slot still needs work. Once most lanes have converged, most slots belong to
 * none of the others. */
STX_INLINE bool is_constraint_live(const Pack *p, int index, mask live) {
    return LANES > 1 ? (constraint_at(p, index)->lanes & lanes_of(live)) != 0
                     : !has_constraint_converged(p, index);
}

/* Returns beta (J_s dv - z_s), given the `applied` impulse c_s lambda. */
STX_INLINE vec3 side_residual(const Pack *p, const BodyConstraint *c, BodyConstraintKind kind,
                              int side, vec3 applied) {
    vec3 velocity = side_rows(c, kind, side, p->link_dv[c->link[side]]);
    return add_scaled(sub(applied, c->rhs_impulse[side]), velocity, c->penalty);
}

STX_INLINE real entry_residual(const Pack *p, int entry, int dof, real applied) {
    const RowEntryWork *work = &p->entry_work[entry];
    return mad(work->penalty, p->dv[dof], applied - work->rhs_impulse);
}

/* Returns the squared speed that a body constraint's primal residual would cause, on its worse
 * side. */
STX_INLINE real squared_constraint_error(const Pack *p, const BodyConstraint *c) {
    vec3 error = side_residual(p, c, c->kind, 0, c->impulse);
    real squared = dot(error, error);
    if (c->link[1] != NONE) {
        error = side_residual(p, c, c->kind, 1, neg(c->impulse));
        squared = rmax(squared, dot(error, error));
    }
    return squared * square(constraint_invweight(p, c));
}

STX_INLINE real entry_error(const Pack *p, int entry) {
    real applied = p->coefficient[entry] * p->row_impulse[p->plan->row_entries[entry].row];
    return entry_residual(p, entry, p->plan->row_entries[entry].dof, applied) *
           entry_invweight(p, entry);
}

/* Returns the largest primal residual over the unconverged islands, and flags each island that
 * exceeds the tolerance. The lanes in `early_out` need only pass or fail, so a SIMD build returns
 * once they have all failed. */
STX_STAGE real primal_residual(const Pack *p, scalar tolerance, mask early_out) {
    real worst = ZERO, allowed = splat(tolerance * tolerance);
    TEAM_FOR(entry, p->plan->count.row_entries) {
        int link = row_link(p, p->plan->row_entries[entry].row);
        real error = has_converged(p, link) ? ZERO : square(entry_error(p, entry));
        flag_island_if(p, link, less(allowed, error));
        worst = rmax(worst, error);
        if (LANES > 1 && any_lane(early_out) && !any_lane(early_out & at_most(worst, 2 * allowed)))
            return square_root(worst);
    }
    TEAM_FOR(index, *p->constraint_count) {
        if (has_constraint_converged(p, index))
            continue;
        const BodyConstraint *c = constraint_at(p, index);
        real error = squared_constraint_error(p, c);
        flag_island_if(p, c->link[0], less(allowed, error));
        worst = rmax(worst, error);
    }
    return square_root(team_max(p->reduce_buffer, worst));
}

typedef struct ErrorEstimate {
    real error;  /* the largest error */
    real excess; /* the largest error less its relative tolerance */
} ErrorEstimate;

/* Returns the factor that discounts a sticking constraint's error estimate. Its true error is about
 * J_s dv - z_s, however high a penalty update has set the penalty. */
STX_INLINE real sticking_discount(mask sticks, real factor) {
    return sel(sticks, rmin(K(AUTO_STICKING_FACTOR) / factor, ONE), ONE);
}

STX_INLINE void accumulate_error(ErrorEstimate *worst, real error, real relative_tolerance) {
    worst->error = rmax(worst->error, error);
    worst->excess = rmax(worst->excess, error - relative_tolerance);
}

STX_STAGE ErrorEstimate estimate_error(const Pack *p, const VelocityScale *scale, mask live) {
    ErrorEstimate worst = {ZERO, ZERO};
    TEAM_FOR(index, *p->constraint_count) {
        if (!is_constraint_live(p, index, live))
            continue;
        const BodyConstraint *c = constraint_at(p, index);
        real error = square_root(squared_constraint_error(p, c));
        if (updates_constraint_penalty(c) && c->link[1] == NONE)
            error *= sticking_discount(is_sticking(c), c->penalty * constraint_invweight(p, c));
        accumulate_error(&worst, error, constraint_relative_tolerance(p, scale, c));
    }
    TEAM_FOR(entry, p->plan->count.row_entries) {
        int row = p->plan->row_entries[entry].row;
        real error = rabs(entry_error(p, entry));
        if (updates_row_penalty(p, row))
            error *= sticking_discount(is_within_bounds(&p->row[row], p->row_impulse[row]),
                                       p->entry_work[entry].penalty * entry_invweight(p, entry));
        accumulate_error(&worst, error, row_relative_tolerance(p, scale, row));
    }
    worst.error = team_max(p->reduce_buffer, worst.error);
    worst.excess = team_max(p->reduce_buffer, worst.excess);
    return worst;
}
