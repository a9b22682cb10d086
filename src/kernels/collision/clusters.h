/* The broad phase for fixed geoms. Each lane walks a cluster's tree of boxes by itself, and the
 * lanes then work side by side on the geoms that each has come to. */
#pragma once

#include "kernels/access.h"
#include "kernels/collision/shape.h"

/* A box that moves from `start` for `length` times a direction, in the world's frame. */
typedef struct Probe {
    vec3 start, half;
    vec3 pace; /* the inverse of each part of the direction */
    real length;
} Probe;

FN Probe make_probe(const Pack *p, vec3 start, vec3 half, vec3 direction, real length) {
    real growth = PARAM(p, WorldParams, 0, growth);
    Probe probe = {start, add(half, v3(growth, growth, growth)), direction, length};
    real *pace = &probe.pace.x;
    UNROLLED
    for (int k = 0; k < 3; k++)
        pace[k] = ONE / sel(within(pace[k], K(1e-20)), splat(K(1e-20)), pace[k]);
    return probe;
}

FN bool probe_meets(const Probe *probe, int lane, const scalar *box) {
    (void)lane; /* with one lane */
    scalar enter = 0, leave = LANE(probe->length, lane);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        scalar start = LANE(component(probe->start, k), lane),
               half = LANE(component(probe->half, k), lane);
        scalar pace = LANE(component(probe->pace, k), lane);
        scalar first = (box[k] - half - start) * pace, second = (box[3 + k] + half - start) * pace;
        scalar near = pace > 0 ? first : second, far = pace > 0 ? second : first;
        enter = near > enter ? near : enter;
        leave = far < leave ? far : leave;
    }
    return enter <= leave;
}

typedef struct Walk {
    int node[LANES];
    LaneSet lanes; /* that have not come to the end */
} Walk;

FN Walk start_walk(const Target *target, mask wanted) {
    Walk walk;
    walk.lanes = lanes_of(wanted);
    for (int lane = 0; lane < LANES; lane++)
        walk.node[lane] = target->nodes.first;
    return walk;
}

/* Takes each lane to the next geom that its probe meets. False when none has one. */
FN bool walk_on(const Pack *p, const Target *target, const Probe *probe, Walk *walk,
                int32_t *geoms) {
    LaneSet found = 0;
    FOR_LANES(lane, walk->lanes) {
        int node = walk->node[lane], geom = NONE;
        while (node < target->nodes.end && geom == NONE) {
            bool meets = probe_meets(probe, lane, ENTRY_WORDS(p, NodeParams, node).first);
            geom = meets ? p->plan->nodes[node].item : NONE;
            node = meets ? node + 1 : p->plan->nodes[node].after;
        }
        walk->node[lane] = node;
        geoms[lane] = geom;
        found |= (LaneSet)(geom != NONE) << lane;
    }
    walk->lanes = found;
    return found != 0;
}

FN Shape fixed_shapes(const Pack *p, const int32_t *geoms, LaneSet lanes) {
    Shape shape = {zero3(), identity3(), zero3()};
    FOR_LANES(lane, lanes) {
        load_lane(&shape, WORDS(Pose), PARAM_WORDS(p, GeomParams, geoms[lane], pose), lane);
        load_lane(&shape.size, WORDS(vec3), PARAM_WORDS(p, SizeParams, geoms[lane], size), lane);
    }
    return shape;
}
