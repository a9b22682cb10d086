#pragma once

#include "kernels/targets/cpu/kernels.h"

/* The step in plain double precision, one world at a time, with the solvers of this folder. */
extern const CpuKernels reference_kernels;

struct Problem;

/* Fills an empty problem with that of the next step of a reference job's first world. False if the
 * world is not healthy, or the problem's memory runs out. */
bool reference_problem(const Job *job, struct Problem *problem);
