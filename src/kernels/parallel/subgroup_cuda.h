/* A subgroup is the threads of a team that share a warp. They can exchange registers, and wait for
 * each other while the rest of the block goes on. All of them must call these functions together.
 */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/model/cuda_sizes.h"

/* Returns the number of worlds in a warp, whose threads alternate. */
STX_INLINE int warp_worlds(void) {
#ifdef STX_LARGE
    return 1;
#else
    return static_cast<int>(blockDim.x);
#endif
}

STX_INLINE int warp_lane(void) {
    return static_cast<int>((threadIdx.y * blockDim.x + threadIdx.x) % WARP);
}

STX_INLINE int subgroup_size(void) {
    return WARP >> (__ffs(warp_worlds()) - 1);
}

STX_INLINE int subgroup_rank(void) {
    return warp_lane() >> (__ffs(warp_worlds()) - 1);
}

STX_INLINE unsigned subgroup_lanes(void) {
    static_assert(MAX_BLOCK_WORLDS == 8, "each number of worlds has its pattern");
    int worlds = warp_worlds();
    unsigned first = worlds == 1   ? ~0U
                     : worlds == 2 ? 0x55555555U
                     : worlds == 4 ? 0x11111111U
                                   : 0x01010101U;
    return first << (warp_lane() & (worlds - 1));
}

STX_INLINE void subgroup_sync(void) {
    __syncwarp(subgroup_lanes());
}

/* Returns the value of the thread with that rank. */
template <typename Value> STX_INLINE Value subgroup_read(Value value, int rank) {
    return __shfl_sync(subgroup_lanes(), value,
                       warp_lane() + (rank - subgroup_rank()) * warp_worlds());
}

/* Returns the lanes of the threads in which a condition holds. take_rank() lists them. */
STX_INLINE unsigned subgroup_ballot(bool condition) {
    return __ballot_sync(subgroup_lanes(), condition) & subgroup_lanes();
}

/* Removes the lowest lane from a ballot, and returns its rank. */
STX_INLINE int take_rank(unsigned *ballot) {
    int lane = __ffs(static_cast<int>(*ballot)) - 1;
    *ballot &= *ballot - 1;
    return lane >> (__ffs(warp_worlds()) - 1);
}

/* Returns the largest of the threads' values. */
template <typename Value> STX_INLINE Value subgroup_max(Value value) {
    ROLLED
    for (int lanes = warp_worlds(); lanes < WARP; lanes *= 2)
        value = max(value, __shfl_xor_sync(subgroup_lanes(), value, lanes));
    return value;
}

/* Returns the largest value of this thread and of those with lower ranks. */
STX_INLINE int subgroup_running_max(int value) {
    ROLLED
    for (int lanes = warp_worlds(); lanes < WARP; lanes *= 2)
        value = max(value, __shfl_up_sync(subgroup_lanes(), value, lanes));
    return value;
}

/* Deals a loop's items to the team's subgroups. */
#define SUBGROUPS_FOR(i, count)                                                                    \
    ROLLED                                                                                         \
    for (int i = TEAM_RANK / WARP, i##_end = (count); i < i##_end;                                 \
         i += (TEAM_SIZE + WARP - 1) / WARP)

#define SUBGROUP_RANGE(i, first, end)                                                              \
    ROLLED                                                                                         \
    for (int i = (first) + subgroup_rank(), i##_end = (end); i < i##_end; i += subgroup_size())
