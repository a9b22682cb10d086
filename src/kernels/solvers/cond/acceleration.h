/* Chooses the weight nu of COND's acceleration. Chebyshev's recurrence tends to the weight that
 * suits the least eigenvalue g of 0.9 W A, and then shrinks every mode by about 1 - sqrt(2 g) an
 * iteration. Here nu rises to that limit more slowly, which first removes the fast modes. A warm
 * start often has no others.
 *
 * The elements do not resist a body's translation, so that is its slowest mode, and its eigenvalue
 * is the body's mass over the sum of its 1 / W. A rigid link is slowed alike by its virtual
 * springs. */
#pragma once

#include "kernels/solvers/cond/nodalize.h"
#include "kernels/solvers/resumable.h"

/* nu is halfway from 1 to 2 after this many iterations, unless its limit is lower. */
enum { COND_RAMP = 2 };

STX_INLINE real link_drag(const Pack *p, int link) {
    real drag = ONE;
    FOR_LINK_SIDES(entry, p, link) {
        const BodyConstraint *c = constraint_at(p, entry >> 1);
        drag = mad(c->penalty, side_invweight(p, c, entry & 1), drag);
    }
    return drag;
}

STX_NOINLINE real estimate_gap(const Pack *p) {
    real drag = K(1 / COND_MAX_GAP);
    TEAM_FOR(link, p->plan->count.links) {
        if (p->plan->links[link].node == NONE)
            drag = rmax(drag, link_drag(p, link));
    }
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        CondNode *node = &p->large.cond_nodes[index];
        node->term[0] = node->step > 0 ? ONE / node->step : ZERO;
        node->term[1] = node->step > 0 ? ONE / node->weight : ZERO;
    }
    drag = team_max(p->reduce_buffer, drag);
    for (const Flex *flex = p->plan->flexes; flex < p->plan->flexes + p->plan->count.flexes;
         flex++) {
        const real *terms = p->large.cond_nodes[flex->nodes.first].term;
        int count = flex->nodes.end - flex->nodes.first;
        real stiffness = team_sum(p, terms, NULL, WORDS(CondNode), count),
             mass = team_sum(p, terms + 1, NULL, WORDS(CondNode), count);
        drag = mass > 0 ? rmax(drag, stiffness / mass) : drag;
    }
    return ONE / drag;
}

STX_INLINE real asymptotic_rate(const Acceleration *a) {
    return square_root(a->gap * (2 - a->gap));
}

/* Takes the slowest mode through an iteration, and then sets the next weight. */
STX_INLINE void accelerate(Acceleration *a, int iteration) {
    real relaxed = (ONE - a->gap) * a->mode,
         next = mad(a->nu - ONE, relaxed - a->mode_before, relaxed);
    a->mode_before = a->mode;
    a->mode = next;
    a->nu = rmin(2 / (ONE + rmin(a->damping * asymptotic_rate(a), ONE)),
                 ONE + (scalar)iteration / ((scalar)iteration + COND_RAMP));
}

/* Returns how far the springs' multipliers move towards their impulses in an iteration. They lag
 * the springs, which undoes damping. At twice this rate, a mode that is all in the springs would
 * have none. */
STX_INLINE real multiplier_rate(const Acceleration *a) {
    return asymptotic_rate(a);
}
