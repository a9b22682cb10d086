/* Defines the working memory that a large world has besides its pack's. */
#pragma once

#include "kernels/data/soft_arrays.h"
#include "kernels/math/spatial.h"
#include "kernels/model/job.h"
#include "kernels/model/large_world.h"

/* A bounding sphere encloses a geom throughout a step, in the world frame. */
typedef struct BoundingSphere {
    WIDE_ALIGNMENT vec3 center;
    real radius;
} BoundingSphere;

/* A neighbour is a candidate from the broad phase, in one geom's linked list. */
typedef struct Neighbour {
    alignas(8) int geom;
    int next;
} Neighbour;

/* Padding lets a CPU add two wrenches as vectors. */
typedef union PaddedWrench {
    real words[8];
    vec6 wrench;
} PaddedWrench;

/* The broad phase has at most this many grids, each with cells twice as wide as the last. */
enum { GRID_LEVELS = 48 };

/* Each node of team_sum()'s tree adds this many terms. Changing it changes the rounding. */
enum { SUM_WIDTH = 64 };

/* Each row gives the type, name and length of an array. `blocks` is the number of row blocks that
 * the scratch has room for. */
#define LARGE_ARRAYS(X)                                                                            \
    X(int, reduce_buffer, MAX_REDUCERS)                                                            \
    X(int, level_is_used, 2 * GRID_LEVELS)                                                         \
    X(BoundingSphere, spheres, n->proxies)                                                         \
    X(int, bucket_start, count_buckets(n->proxies) + 1)                                            \
    X(int, sorted_index, IS_GPU ? 0 : n->proxies)                                                  \
    X(int, neighbour_count, 1)                                                                     \
    X(Neighbour, neighbours, (size_t)job->capacity *NEIGHBOURS_PER_CONTACT)                        \
    X(int, first_neighbour, n->geoms)                                                              \
    X(int, first_owned_contact, n->geoms)                                                          \
    X(int, sides_before, IS_GPU ? 0 : n->links + 1)                                                \
    X(int, unsummed_place, IS_GPU ? 0 : n->links)                                                  \
    X(PaddedWrench, link_impulses, IS_GPU ? 0 : n->links)                                          \
    X(bool, constraint_converged, job->capacity)                                                   \
    X(bool, converged, n->links)                                                                   \
    X(real, partial_sums,                                                                          \
      (blocks + (size_t)n->dofs + (size_t)n->links + COND_NODES) / (SUM_WIDTH - 1) + SUM_WIDTH)    \
    X(int, first_incident, blocks ? n->trees : 0)                                                  \
    X(int, next_incident, blocks << incident_shift(n))                                             \
    X(int, pending_blocks, blocks)                                                                 \
    X(int, by_colour, blocks)                                                                      \
    X(int, colour_end, blocks)                                                                     \
    X(TetWork, tet_work, n->tets)                                                                  \
    X(ShellRows, shell_rows, n->shells)                                                            \
    X(CondNode, cond_nodes, COND_NODES)                                                            \
    X(NodeLoad, node_loads, count_if_cond(job, (size_t)n->soft_nodes))                             \
    X(int, first_on_triangle, count_if_cond(job, (size_t)n->soft_nodes))                           \
    X(VirtualSpring, springs, count_if_cond(job, (size_t)job->capacity))

#define COND_NODES count_if_cond(job, count_cond_nodes(job, (size_t)job->capacity))

typedef struct Large {
#define X(type, name, length) type *name;
    LARGE_ARRAYS(X)
#undef X
    CellKeys cell_keys;
    Product product;
    uint32_t first_key; /* the offset that keeps apart the keys of worlds sorted together */
    int incident_shift;
    Range *reserved; /* the slots that this thread has taken from a counter, or NULL */
} Large;

/* Returns log2 of the list entries that each row block has room for. */
STX_HOST_DEVICE int incident_shift(const Counts *n) {
    int shift = 0;
    while (1 << shift < n->max_row_width)
        shift++;
    return shift;
}

/* Each array starts where a GPU's widest load can. */
STX_HOST_DEVICE size_t round_up_to_chunks(size_t bytes) {
    return round_up_to(bytes, CHUNK_BYTES);
}

STX_HOST_DEVICE size_t large_bytes(const Job *job, size_t blocks) {
    const Counts *n = &job->plan.count;
    size_t end = 0;
#define X(type, name, length) end += round_up_to_chunks(sizeof(type) * (size_t)(length));
    LARGE_ARRAYS(X)
#undef X
    return end;
}

STX_INLINE Large make_large(const Job *job, size_t blocks, char *memory) {
    const Counts *n = &job->plan.count;
    Large large;
#define X(type, name, length)                                                                      \
    large.name = (type *)memory, memory += round_up_to_chunks(sizeof(type) * (size_t)(length));
    LARGE_ARRAYS(X)
#undef X
    large.incident_shift = incident_shift(n);
    large.reserved = NULL;
    return large;
}
