/* One world outside any batch, for running the kernels' stages on the host in double precision. */
#pragma once

#include "host/model/model.h"
#include "kernels/data/access.h"

/* In the model's default state, with room for `capacity` contacts. The pack lives in `arena`; NULL
 * if that is exhausted. */
Pack *single_world(const stx_model *model, const Plan *plan, int capacity, Arena *arena);

/* Points one of its arrays at other numbers, which it only reads. NULL changes nothing. */
void single_world_set(Pack *p, Field field, const double *values);
