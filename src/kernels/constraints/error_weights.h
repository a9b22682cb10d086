/* Says how much the error of one constraint counts, since the errors of several add up. */
#pragma once

#include "kernels/constraints/islands.h"

/* Returns the inverse weight of a side's link, times the number of constraints that act on it side
 * by side. */
STX_INLINE real side_g(const Pack *p, const BodyConstraint *c, int side) {
    return side_invweight(p, c, side) * to_slot(c, p->side_counts[c->link[side]].all);
}

/* Returns the factor on a body constraint's error. In a stack or a chain, the errors of the
 * constraints in series add up. Their number is estimated from the weight that this one carries. */
STX_INLINE real bodies_in_series(const Pack *p, const BodyConstraint *c, vec3 impulse) {
    real most = *tree_value(p, c->link[0], TREE_FREE_TREES);
    if (!any_lane(less(ONE, most)) || is_angular(c->kind))
        return ONE;
    real g = side_g(p, c, 0) + (c->link[1] == NONE ? ZERO : side_g(p, c, 1));
    return clamp(norm(impulse) * g * (1 / (K(STANDARD_GRAVITY) * p->timestep)), ONE,
                 to_slot(c, most));
}
