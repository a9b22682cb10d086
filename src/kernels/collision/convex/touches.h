/* Collects a pair's touches, and keeps those that span them best. */
#pragma once

#include "kernels/collision/manifold.h"

enum { TOUCH_ROOM = 24 };

typedef struct Touches {
    Touch touch[TOUCH_ROOM];
    int name[TOUCH_ROOM];
    int count;
    real reach;
    real scale; /* the size of the smaller solid */
} Touches;

FN void open_touches(Touches *t, real reach, real scale) {
    t->count = 0;
    t->reach = reach;
    t->scale = scale;
}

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

/* Starts from the deepest, and then takes the one that is farthest, in place and in normal, from
 * those taken. Depth counts for more than distance, and repeats are dropped. */
OUTLINED void thin_touches(Touches *t, int most) {
    real distance[TOUCH_ROOM];
    for (int k = 0; k < TOUCH_ROOM; k++)
        distance[k] = 4 * t->scale;
    int taken = 0;
    for (; taken < most; taken++) {
        int best = NONE;
        for (int k = taken; k < t->count; k++)
            if (distance[k] > K(5e-3) * t->scale &&
                (best == NONE ||
                 distance[k] - 8 * t->touch[k].gap > distance[best] - 8 * t->touch[best].gap))
                best = k;
        if (best == NONE)
            break;
        swap_touches(t, taken, best);
        distance[best] = distance[taken];
        const Touch *last = &t->touch[taken];
        for (int k = taken + 1; k < t->count; k++)
            distance[k] =
                rmin(distance[k], mad(t->scale, norm(sub(t->touch[k].normal, last->normal)),
                                      norm(sub(t->touch[k].point, last->point))));
    }
    t->count = taken;
}

/* Names fit a float exactly. */
OUTLINED void add_touch(Touches *t, Touch touch, unsigned name) {
    if (!(touch.gap < t->reach))
        return;
    if (t->count == TOUCH_ROOM)
        thin_touches(t, TOUCH_ROOM / 2);
    t->touch[t->count] = touch;
    t->name[t->count++] = (int)(name % 8388593U);
}
