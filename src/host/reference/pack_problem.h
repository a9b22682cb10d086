/* Converts between the problem that a pack has assembled and its sparse form. The unknown is the
 * change of velocity, and inactive joint rows are left out. */
#pragma once

#include "host/sparse/problem.h"
#include "kernels/data/pack.h"

/* Fills an empty problem, including the warm start. Returns false if memory runs out. */
bool problem_from_pack(const Pack *p, Problem *problem);

void solution_to_pack(const Problem *problem, const Pack *p);
