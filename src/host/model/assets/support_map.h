/* This function bakes the support map of a hull, which kernels/model/collision.h describes. */
#pragma once

#include "host/model/objects.h"
#include "host/support/arena.h"

static inline int count_support_cells(const ConvexHull *hull) {
    return 6 * hull->resolution * hull->resolution;
}

/* Returns false if memory runs out. */
bool build_support_map(ConvexHull *hull, Arena *arena, Arena *scratch);
