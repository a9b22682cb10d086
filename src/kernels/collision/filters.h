/* What keeps two geoms from touching, besides their own masks: MuJoCo's rules. */
#pragma once

#include "kernels/pack.h"

FN Couple make_couple(int a, int b) {
    Couple couple = {a < b ? a : b, a < b ? b : a};
    return couple;
}

FN int compare_couples(Couple a, Couple b) {
    return a.low != b.low ? a.low - b.low : a.high - b.high;
}

FN bool has_couple(const Couple *sorted, int count, Couple wanted) {
    for (int low = 0, high = count; low < high;) {
        int middle = (low + high) >> 1, order = compare_couples(sorted[middle], wanted);
        if (order == 0)
            return true;
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    return false;
}

FN bool is_parent(const Plan *plan, int link, int child) {
    return child != NONE && link != NONE && plan->links[child].parent == link &&
           moving_link(plan, link) != NONE;
}

/* Two geoms that the model names as a pair are spared too, since they touch as that pair. So are
 * two nodes, which touch by their triangles. */
FN bool is_spared(const Plan *plan, int first, int second) {
    const Geom *a = &plan->geoms[first], *b = &plan->geoms[second];
    if (a->link == b->link || (a->flex != NONE && b->flex != NONE) ||
        (plan->spares_parents &&
         (is_parent(plan, a->link, b->link) || is_parent(plan, b->link, a->link))))
        return true;
    return has_couple(plan->excluded, plan->count.excluded, make_couple(a->body, b->body)) ||
           has_couple(plan->named, plan->count.named, make_couple(first, second));
}

/* Of a large world: which of the plan's pairs holds for two geoms. */
FN int rule_between(const Plan *plan, int own, int other) {
    return plan->geoms[own].sort * plan->count.sorts + plan->geoms[other].sort;
}
