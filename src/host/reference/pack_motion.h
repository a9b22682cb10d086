/* Lets Newton's method evaluate a pack's rows again, at the positions of its iterates. */
#pragma once

#include "host/sparse/problem.h"
#include "kernels/data/pack.h"

/* After problem_from_pack(). It does nothing if the job's method has no such rows in this model. */
void follow_pack_motion(const Pack *p, Problem *problem);
