/* A large world's team is OpenMP's threads on the CPU, and a row of blocks on CUDA. The functions
 * that take `reduce_buffer` are barriers, and need room there for MAX_REDUCERS numbers. */
#pragma once

#include "kernels/model/large_world.h"
#include "kernels/model/mechanism.h"

#ifdef __CUDACC__
#include "kernels/parallel/team_large_cuda.h"
#else
#include "kernels/parallel/team_large_cpu.h"
#endif

enum { IS_LARGE = true };

/* Waits for the team and returns the mask, which all threads share since they have one world. */
STX_INLINE bool pack_any(mask m) {
    team_sync();
    return m;
}

STX_INLINE bool owns_index(int index) {
    return index % TEAM_SIZE == TEAM_RANK;
}
