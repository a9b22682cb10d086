/* Applies MuJoCo's collision filters, other than contype and conaffinity. */
#pragma once

#include "kernels/data/pack.h"

STX_INLINE IdPair make_id_pair(int a, int b) {
    IdPair pair = {a < b ? a : b, a < b ? b : a};
    return pair;
}

STX_INLINE int compare_id_pairs(IdPair a, IdPair b) {
    return a.low != b.low ? a.low - b.low : a.high - b.high;
}

STX_INLINE bool has_id_pair(const IdPair *sorted, int count, IdPair wanted) {
    for (int low = 0, high = count; low < high;) {
        int middle = (low + high) >> 1, order = compare_id_pairs(sorted[middle], wanted);
        if (order == 0)
            return true;
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    return false;
}

STX_INLINE bool is_parent(const Plan *plan, int link, int child) {
    return child != NONE && link != NONE && plan->links[child].parent == link &&
           moving_link(plan, link) != NONE;
}

/* Returns whether two geoms are filtered out. That includes an explicit pair, which collides
 * through its own entry, and two soft nodes, which collide through surface triangles. */
STX_INLINE bool is_filtered(const Plan *plan, int first, int second) {
    const Geom *a = &plan->geoms[first], *b = &plan->geoms[second];
    if (a->link == b->link || (a->flex != NONE && b->flex != NONE) ||
        (plan->filters_parents &&
         (is_parent(plan, a->link, b->link) || is_parent(plan, b->link, a->link))))
        return true;
    return has_id_pair(plan->excluded, plan->count.excluded, make_id_pair(a->body, b->body)) ||
           has_id_pair(plan->named, plan->count.named, make_id_pair(first, second));
}

/* Returns the index of the pair template for two geoms of a large world. */
STX_INLINE int template_between(const Plan *plan, int own, int other) {
    return plan->geoms[own].collision_class * plan->count.collision_classes +
           plan->geoms[other].collision_class;
}
