/* Chooses how worlds are laid over a card. No choice here changes a world's bits. */
#pragma once

#include "kernels/targets/cuda/api.h"

/* All but the addresses. The blocks do not depend on the capacity, so a held-up job can resume. */
CudaShape choose_shape(const CudaKernels *kernels, const CudaLimits *limits, const Counts *counts,
                       int worlds, int capacity);

/* How many blocks of that shape the card can hold at once, at most. */
int resident_blocks(const CudaLimits *limits, const CudaShape *shape);
