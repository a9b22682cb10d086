/* Between the problem that a pack has assembled and its plain form. The unknown is the change of
 * velocity, and rows that are idle are left out. */
#pragma once

#include "host/sparse/problem.h"
#include "kernels/data/pack.h"

/* Fills an empty problem, with the warm start. False if memory runs out. */
bool problem_from_pack(const Pack *p, Problem *problem);

void solution_to_pack(const Problem *problem, const Pack *p);
