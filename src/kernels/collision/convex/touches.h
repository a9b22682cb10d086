/* Collects a pair's touches, and keeps those that span them best. */
#pragma once

#include "kernels/collision/manifold.h"

enum { TOUCH_ROOM = 24 };

/* Gaps that differ by less than this share of the scale count as equal, between hollow shapes. */
#define FREE_GAP 1e-4

typedef struct Touches {
    Touch *touch;
    int *name;
    real *spread, *cost; /* while they are thinned */
    int count, room;
    real reach;
    real scale;     /* the size of the smaller solid */
    real spacing;   /* of those that the last thinning kept */
    bool is_hollow; /* no gap then counts for as much as an opposite normal */
} Touches;

/* Declares some, with their memory. */
#define TOUCHES(t, room, reach, scale)                                                             \
    Touch t##_touch[room];                                                                         \
    int t##_name[room];                                                                            \
    real t##_spread[room], t##_cost[room];                                                         \
    Touches t = {t##_touch, t##_name, t##_spread, t##_cost, 0, room, reach, scale, 0, false}

FN void swap_touches(Touches *t, int a, int b) {
    Touch touch = t->touch[a];
    int name = t->name[a];
    t->touch[a] = t->touch[b];
    t->name[a] = t->name[b];
    t->touch[b] = touch;
    t->name[b] = name;
}

FN real deepest_gap(const Touches *t) {
    real deepest = UNBOUNDED;
    for (int k = 0; k < t->count; k++)
        deepest = rmin(deepest, t->touch[k].gap);
    return deepest;
}

/* In place and in normal. */
FN real touch_distance(const Touches *t, const Touch *a, const Touch *b) {
    return mad(t->scale, norm(sub(a->normal, b->normal)), norm(sub(a->point, b->point)));
}

/* The distance that a touch's gap costs it. Between hollow shapes many are as good as each other,
 * and rounding would choose new ones at every step. So small gaps are free, and names decide. */
FN real touch_cost(const Touches *t, int k, real deepest) {
    if (!t->is_hollow)
        return 8 * t->touch[k].gap;
    real extra = rmax(t->touch[k].gap - deepest - K(FREE_GAP) * t->scale, 0);
    real lot = (scalar)((unsigned)t->name[k] * 2654435761U >> 20) / 4096;
    return t->scale * mad(lot, K(0.1), K(0.5) * extra / mad(K(2e-3), t->scale, extra));
}

/* Starts from the deepest, and then takes the one that is farthest from those taken. Depth counts
 * for more than distance, and repeats are dropped. */
OUTLINED void thin_touches(Touches *t, int most) {
    real *spread = t->spread, *cost = t->cost, deepest = deepest_gap(t);
    for (int k = 0; k < t->count; k++) {
        spread[k] = 4 * t->scale;
        cost[k] = touch_cost(t, k, deepest);
    }
    int taken = 0;
    for (; taken < most; taken++) {
        int best = NONE;
        for (int k = taken; k < t->count; k++)
            if (spread[k] > K(5e-3) * t->scale &&
                (best == NONE || spread[k] - cost[k] > spread[best] - cost[best]))
                best = k;
        if (best == NONE)
            break;
        swap_touches(t, taken, best);
        t->spacing = spread[best];
        spread[best] = spread[taken];
        cost[best] = cost[taken];
        for (int k = taken + 1; k < t->count; k++)
            spread[k] = rmin(spread[k], touch_distance(t, &t->touch[k], &t->touch[taken]));
    }
    t->count = taken;
}

/* One point may touch two facets, and each touch needs its own name. */
FN void tell_names_apart(Touches *t) {
    for (int k = 0; k < t->count; k++)
        for (int earlier = 0; earlier < k; earlier++)
            t->name[k] += t->name[k] == t->name[earlier] ? 1 << 20 : 0;
}

/* Names fit a float exactly. */
OUTLINED void add_touch(Touches *t, Touch touch, unsigned name) {
    if (!(touch.gap < t->reach))
        return;
    if (t->count == t->room)
        thin_touches(t, t->room / 2);
    t->touch[t->count] = touch;
    t->name[t->count++] = (int)(name % 8388593U);
}
