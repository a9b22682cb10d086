/* Applies MuJoCo's collision filters, other than contype and conaffinity. */
#pragma once

#include "kernels/data/pack.h"

STX_INLINE bool is_parent(const Plan *plan, int link, int child) {
    return child != NONE && link != NONE && plan->links[child].parent == link &&
           moving_link(plan, link) != NONE;
}

/* Returns whether two geoms are filtered out. That includes an explicit pair, which collides
 * through its own entry, and two soft nodes, which collide through surface triangles. */
STX_INLINE bool is_filtered(const Plan *plan, int first, int second) {
    const Geom *a = &plan->geoms[first], *b = &plan->geoms[second];
    if (a->link == b->link || (a->node != NONE && b->node != NONE) ||
        (plan->filters_parents &&
         (is_parent(plan, a->link, b->link) || is_parent(plan, b->link, a->link))))
        return true;
    return find_id_pair(plan->excluded, plan->count.excluded, make_id_pair(a->body, b->body)) !=
               NONE ||
           find_id_pair(plan->named, plan->count.named, make_id_pair(first, second)) != NONE;
}

/* Returns the index of the pair template for two geoms of a large world. */
STX_INLINE int template_between(const Plan *plan, int own, int other) {
    return plan->geoms[own].collision_class * plan->count.collision_classes +
           plan->geoms[other].collision_class;
}
