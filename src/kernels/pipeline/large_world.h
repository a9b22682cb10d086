/* Lays out the memory of a large world. Its step is split into phases wherever a library does some
 * of the work, and only this memory survives from one phase to the next. */
#pragma once

#include "kernels/linear/row_system.h"
#include "kernels/solvers/resumable.h"

/* Progress is the state that a step carries between its phases. */
typedef struct Progress {
    mask healthy; /* If this is false, the remaining phases do nothing. */
    SolverResult result;
    RowSystem system; /* Its pointers are invalid in a later phase. */
    Canal canal;
    Cond cond;
} Progress;

typedef struct World {
    Pack pack;
    Progress *progress;
} World;

/* Only SubADMM and COND solve a floating chain as one block, so the row form needs a factor for
 * every dof. */
STX_HOST_DEVICE Layout large_layout(const Job *job) {
    const Counts *n = &job->plan.count;
    return lay_out(n, MAX_REDUCERS, scratch_sizes(job).blocks ? n->dofs : n->jointed_dofs);
}

STX_HOST_DEVICE size_t large_pack_bytes(const Job *job, const Layout *layout) {
    return round_up_to_chunks(layout->contacts + sizeof(BodyConstraint) * (size_t)job->capacity +
                              scratch_bytes(job));
}

STX_HOST_DEVICE size_t world_bytes(const Job *job) {
    Layout layout = large_layout(job);
    return large_pack_bytes(job, &layout) + round_up_to_chunks(sizeof(Progress)) +
           large_bytes(job, scratch_sizes(job).blocks);
}

STX_INLINE World make_world(const Job *job, const Layout *layout, char *memory, int world,
                            CellKeys cell_keys, Product product) {
    char *rest = memory + large_pack_bytes(job, layout);
    World w = {make_pack(job, layout, memory, world), (Progress *)rest};
    w.pack.large =
        make_large(job, scratch_sizes(job).blocks, rest + round_up_to_chunks(sizeof(Progress)));
    w.pack.large.cell_keys = cell_keys;
    w.pack.large.product = product;
    w.pack.large.first_key = 0;
    return w;
}
