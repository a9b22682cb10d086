/* Declares the reference backend, against which the other backends are tested. */
#pragma once

#include "kernels/targets/cpu/kernels.h"

/* These kernels step one world at a time in plain double precision, with the solvers of
 * host/sparse. */
extern const CpuKernels reference_kernels;

struct Problem;

/* Fills an empty problem with that of the next step of a reference job's first world. Returns false
 * if the world is flagged, or if the problem's memory runs out. */
bool reference_problem(const Job *job, struct Problem *problem);
