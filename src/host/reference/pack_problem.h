/* Between the problem that a pack has assembled and its dense form. The unknown is the change of
 * velocity, and rows that are idle are left out. */
#pragma once

#include "host/reference/problem.h"
#include "kernels/pack.h"

ProblemSize largest_problem(const Job *job);

/* Fills an empty problem, with the warm start. */
void problem_from_pack(const Pack *p, Problem *problem);

void answer_to_pack(const Problem *problem, const Pack *p);
