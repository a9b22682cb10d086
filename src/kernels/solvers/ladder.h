/* The ladder of auto, for the worlds that SubADMM's first pass has left short: CANAL for a world of
 * few dofs, and otherwise the adaptive penalty. Each world climbs by its own residual alone. A pile
 * does not climb: no method brings one to the tolerance in a time that anyone would wait.
 *
 * The first answer stays unless the second converges or is far better. Where constraints contradict
 * each other, a stronger method only winds their impulses up. */
#pragma once

#include "kernels/packed/canal.h"
#include "kernels/solvers/adaptive.h"
#include "kernels/solvers/slack.h"
#include "kernels/stash.h"
#include "kernels/system/describe.h"

/* By how much estimates pass the slack that their speeds give, at most. */
typedef struct Excess {
    real in_piles, elsewhere;
} Excess;

FN void note_excess(const Pack *p, Excess *worst, int link, real excess) {
    if (is_in_pile(p, link)) {
        worst->in_piles = rmax(worst->in_piles, excess);
    } else {
        worst->elsewhere = rmax(worst->elsewhere, excess);
        note_miss(p, link, less(splat((scalar)p->job->method.tolerance), excess));
    }
}

typedef struct Misses {
    mask in_piles, elsewhere;
} Misses;

/* The lanes that miss the tolerance even with their slack. It leaves only the islands unsettled
 * that a second pass is to take. */
OUTLINED Misses still_missing(const Pack *p, const Pace *pace, mask lanes) {
    Excess worst = {ZERO, ZERO};
    TEAM_FOR(index, *p->contact_count) {
        const Contact *c = contact_at(p, index);
        note_excess(p, &worst, c->link[0],
                    root(squared_contact_error(p, c)) - contact_slack(p, pace, c));
    }
    TEAM_FOR(side, p->plan->count.sides) {
        int row = p->plan->sides[side].row;
        note_excess(p, &worst, row_link(p, row),
                    rabs(side_error(p, side)) - row_slack(p, pace, row));
    }
    real tolerance = splat((scalar)p->job->method.tolerance);
    Misses misses = {no_lanes(), lanes & less(tolerance, team_max(p->votes, worst.elsewhere))};
    if (IS_LARGE)
        misses.in_piles = lanes & less(tolerance, team_max(p->votes, worst.in_piles));
    settle_islands(p);
    return misses;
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
    second.converged =
        except(lanes, still_missing(p, pace, except(lanes, second.converged)).elsewhere);
    swap_answer(p, &stash, except(lanes, is_better(&second, *to_beat, lanes)));
    return second;
}

/* A small world has been judged with its slack already. */
FN Misses find_misses(const Pack *p, Pace *pace, mask unconverged) {
    if (!IS_LARGE && p->job->method.revises_penalty) {
        Misses misses = {no_lanes(), unconverged};
        return misses;
    }
    measure_pace(p, false, pace);
    find_heavy_islands(p);
    return still_missing(p, pace, unconverged);
}

OUTLINED Outcome escalate(const Pack *p, Outcome first, mask healthy) {
    Pace *pace = open_pace(p);
    Misses misses = find_misses(p, pace, except(healthy, first.converged));
    mask missing = misses.elsewhere;
    first.converged = except(healthy, missing | misses.in_piles);
    if (!pack_any(missing))
        return first;
    real to_beat =
        K(AUTO_GAIN) * (IS_LARGE ? largest_mismatch(p, UNBOUNDED, no_lanes()) : first.residual);
    Outcome second = !IS_LARGE && is_small_world(&p->plan->count)
                         ? try_canal(p, pace, to_beat, missing)
                         : try_adapting(p, pace, &to_beat, missing);
    mask improves = except(is_better(&second, to_beat, missing), misses.in_piles);
    Outcome both = {first.iterations + second.iterations,
                    sel(improves, second.residual, first.residual),
                    first.converged | except(second.converged, misses.in_piles)};
    return both;
}
