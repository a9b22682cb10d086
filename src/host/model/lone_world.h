/* One world outside any batch, for running the kernels' stages on the host in double precision. */
#pragma once

#include "host/support/arena.h"
#include "kernels/pack.h"

/* At rest at `qpos`, with no contacts. The pack lives in `arena`; NULL if that is exhausted. */
Pack *lone_world(const Plan *plan, const double *qpos, Arena *arena);
