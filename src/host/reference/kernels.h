#pragma once

#include "kernels/cpu/kernels.h"

/* The step in plain double precision, one world at a time, with the solvers of this folder. */
extern const CpuKernels reference_kernels;
