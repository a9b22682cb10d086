/* Chooses the launch shape, which maps worlds to a GPU's blocks. No choice here changes a world's
 * bits. */
#pragma once

#include "kernels/targets/cuda/api.h"

/* Returns the shape without its addresses, and with as many blocks as the GPU holds at once. The
 * blocks do not depend on the capacity, so a job that lacked capacity can resume. */
LaunchConfig choose_shape(const CudaKernels *kernels, const CudaLimits *limits,
                          const Counts *counts, int worlds, int capacity);

/* Returns the most steps that one launch takes, if each block runs `packs` in turn. */
int steps_in_launch(const Job *job, int packs);
