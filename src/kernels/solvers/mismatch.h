/* SubADMM's estimate of its error: how far each side is from its copy z_s, as the speed that the
 * penalty's impulse would cause. */
#pragma once

#include "kernels/solvers/islands.h"
#include "kernels/solvers/revision.h"
#include "kernels/solvers/slack.h"

/* Once most lanes have converged, most slots concern none of the others. */
FN bool is_contact_live(const Pack *p, int index, mask live) {
    return LANES > 1 ? (contact_at(p, index)->lanes & lanes_of(live)) != 0
                     : !is_contact_settled(p, index);
}

/* beta (J_s dv - z_s), given c_s lambda. */
FN vec3 side_mismatch(const Pack *p, const Contact *c, ContactKind kind, int side, vec3 pushed) {
    vec3 velocity = side_rows(c, kind, side, p->velocity[c->link[side]]);
    return add_scaled(sub(pushed, c->push[side]), velocity, c->penalty);
}

FN real row_side_mismatch(const Pack *p, int side, int dof, real pushed) {
    const SideWork *work = &p->side[side];
    return mad(work->penalty, p->dv[dof], pushed - work->push);
}

/* The speed that a contact's mismatch would cause. */
FN real squared_contact_error(const Pack *p, const Contact *c) {
    vec3 error = side_mismatch(p, c, c->kind, 0, c->impulse);
    real squared = dot(error, error);
    if (c->link[1] != NONE) {
        error = side_mismatch(p, c, c->kind, 1, neg(c->impulse));
        squared = rmax(squared, dot(error, error));
    }
    return squared * square(contact_invweight(p, c));
}

FN real side_error(const Pack *p, int side) {
    real pushed = p->coefficient[side] * p->row_impulse[p->plan->sides[side].row];
    return row_side_mismatch(p, side, p->plan->sides[side].dof, pushed) * side_invweight(p, side);
}

/* Of the islands that have not settled. It notes those that pass the tolerance. A vector may stop
 * short once all lanes that ask only `whether` they miss it are known to. */
STAGE real largest_mismatch(const Pack *p, scalar tolerance, mask whether) {
    real worst = ZERO, allowed = splat(tolerance * tolerance);
    TEAM_FOR(side, p->plan->count.sides) {
        int link = row_link(p, p->plan->sides[side].row);
        real error = is_settled(p, link) ? ZERO : square(side_error(p, side));
        note_miss(p, link, less(allowed, error));
        worst = rmax(worst, error);
        if (LANES > 1 && any_lane(whether) && !any_lane(whether & at_most(worst, 2 * allowed)))
            return root(worst);
    }
    TEAM_FOR(index, *p->contact_count) {
        if (is_contact_settled(p, index))
            continue;
        const Contact *c = contact_at(p, index);
        real error = squared_contact_error(p, c);
        note_miss(p, c->link[0], less(allowed, error));
        worst = rmax(worst, error);
    }
    return root(team_max(p->votes, worst));
}

typedef struct Estimate {
    real whole, beyond_slack;
} Estimate;

/* A constraint that holds is off by its mismatch, however high a revision has put its penalty. */
FN real held_share(mask holds, real factor) {
    return sel(holds, rmin(K(AUTO_HELD_FACTOR) / factor, ONE), ONE);
}

FN void note_estimate(Estimate *worst, real error, real slack) {
    worst->whole = rmax(worst->whole, error);
    worst->beyond_slack = rmax(worst->beyond_slack, error - slack);
}

STAGE Estimate estimate_with_slack(const Pack *p, const Pace *pace, mask live) {
    Estimate worst = {ZERO, ZERO};
    TEAM_FOR(index, *p->contact_count) {
        if (!is_contact_live(p, index, live))
            continue;
        const Contact *c = contact_at(p, index);
        real error = root(squared_contact_error(p, c));
        if (is_contact_revised(c) && c->link[1] == NONE)
            error *= held_share(is_stuck(c), c->penalty * contact_invweight(p, c));
        note_estimate(&worst, error, contact_slack(p, pace, c));
    }
    TEAM_FOR(side, p->plan->count.sides) {
        int row = p->plan->sides[side].row;
        real error = rabs(side_error(p, side));
        if (is_row_revised(p, row))
            error *= held_share(is_within_bounds(&p->row[row], p->row_impulse[row]),
                                p->side[side].penalty * side_invweight(p, side));
        note_estimate(&worst, error, row_slack(p, pace, row));
    }
    worst.whole = team_max(p->votes, worst.whole);
    worst.beyond_slack = team_max(p->votes, worst.beyond_slack);
    return worst;
}
