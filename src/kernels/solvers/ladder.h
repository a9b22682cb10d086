/* The ladder of auto, for the worlds that SubADMM's first pass has left short: CANAL for a small
 * world, and the adaptive penalty for a large one. Each world climbs by its own residual alone.
 *
 * The first answer stays unless the second converges or is far better. Where constraints contradict
 * each other, a stronger method only winds their impulses up. */
#pragma once

#include "kernels/solvers/adaptive.h"
#include "kernels/solvers/canal.h"
#include "kernels/solvers/slack.h"
#include "kernels/system/describe.h"

/* The lanes whose estimate passes the tolerance even with the slack that their speeds give. */
OUTLINED mask still_missing(const Pack *p, const Pace *pace, mask lanes) {
    real worst = ZERO;
    TEAM_FOR(index, *p->contact_count) {
        const Contact *c = contact_at(p, index);
        worst = rmax(worst, root(squared_contact_error(p, c)) - contact_slack(p, pace, c));
    }
    TEAM_FOR(side, p->plan->count.sides) {
        worst =
            rmax(worst, rabs(side_error(p, side)) - row_slack(p, pace, p->plan->sides[side].row));
    }
    return lanes & less(splat((scalar)p->job->method.tolerance), team_max(p->votes, worst));
}

FN mask is_better(const Outcome *second, real to_beat, mask lanes) {
    return lanes & (second->converged | less(second->residual, to_beat));
}

FN Outcome try_canal(const Pack *p, const Pace *pace, real to_beat, mask lanes) {
    System s;
    build_system(&s, p, lanes);
    s.method.iterations = AUTO_CANAL_ITERATIONS;
    s.patience = AUTO_CANAL_PATIENCE;
    s.outcome.residual = to_beat;
    TEAM_BLOCKS(b, &s) {
        b->slack = b->row == NONE ? contact_slack(p, pace, contact_at(p, b->contact))
                                  : row_slack(p, pace, b->row);
    }
    canal(&s);
    return s.outcome;
}

/* The estimate grows with the penalties, and so does what it has to beat. */
FN Outcome try_adapting(const Pack *p, const Pace *pace, real *to_beat, mask lanes) {
    real factor = ONE;
    Stash stash = open_stash(p, true);
    Outcome second = {ZERO, ZERO, no_lanes()};
    swap_answer(p, &stash, no_lanes());
    second = adaptive_subadmm(p, second, lanes, 0, AUTO_HEAVY_ITERATIONS, &factor);
    *to_beat *= rmax(factor, ONE);
    second.converged = except(lanes, still_missing(p, pace, except(lanes, second.converged)));
    swap_answer(p, &stash, except(lanes, is_better(&second, *to_beat, lanes)));
    return second;
}

OUTLINED Outcome escalate(const Pack *p, Outcome first, mask healthy) {
    Pace *pace = open_scratch(p).pace;
    real to_beat = K(AUTO_GAIN) * first.residual;
    measure_pace(p, pace);
    mask missing = still_missing(p, pace, except(healthy, first.converged));
    first.converged = except(healthy, missing);
    if (!pack_any(missing))
        return first;
    Outcome second = is_small_world(&p->plan->count) ? try_canal(p, pace, to_beat, missing)
                                                     : try_adapting(p, pace, &to_beat, missing);
    Outcome both = {first.iterations + second.iterations,
                    sel(is_better(&second, to_beat, missing), second.residual, first.residual),
                    first.converged | second.converged};
    return both;
}
