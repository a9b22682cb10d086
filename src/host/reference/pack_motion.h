/* Lets Newton's method evaluate a pack's rows again, at the positions of its iterates. */
#pragma once

#include "host/sparse/problem.h"
#include "kernels/data/pack.h"

/* Installs the callback, after problem_from_pack(). It does nothing if the job has no rows to
 * relinearise in this model. */
void enable_relinearization(const Pack *p, Problem *problem);
