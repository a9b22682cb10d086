/* A single world runs the kernels' stages on the host in double precision, outside any batch. */
#pragma once

#include "host/model/model.h"
#include "kernels/data/access.h"

/* Returns a pack in the model's default state, with `capacity` contact slots. The pack lives in
 * `arena`, and is NULL if that is exhausted. */
Pack *single_world(const stx_model *model, const Plan *plan, int capacity, Arena *arena);

/* Points one of the pack's fields at `values`, which are only read. NULL changes nothing. */
void single_world_set(Pack *p, Field field, const double *values);
