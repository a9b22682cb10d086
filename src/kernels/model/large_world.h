/* Holds the limits and types of a large world that the host and the kernels share. */
#pragma once

#include "kernels/model/job.h"

enum {
    /* A team has at most this many threads on the CPU, or blocks on CUDA. */
    MAX_REDUCERS = 1024,
    /* A CUDA block of a large world has this many threads. */
    LARGE_BLOCK_THREADS = 256,
    /* This limit on a world's contacts keeps every count of words within an int. */
    MAX_CONTACTS = 1 << 26,
    /* The broad phase has room for this many candidate pairs for each contact of the capacity. */
    NEIGHBOURS_PER_CONTACT = 2,
};

/* A rank is a thread's index in the team that steps one large world. */
typedef struct ThreadRank {
    int rank, team_size;
} ThreadRank;

/* CellKeys holds the broad phase's proxies and their hash buckets, before and after the backend
 * sorts them by key. */
typedef struct CellKeys {
    uint32_t *keys, *sorted_keys;
    int *geoms, *sorted_geoms;
} CellKeys;

/* Returns the size of the broad phase's hash table, which is a power of 2. */
STX_HOST_DEVICE int count_buckets(int proxies) {
    int buckets = 8;
    while (buckets < proxies)
        buckets *= 2;
    return buckets;
}

/* COND's product S x has three arrays: the entries of the stiffness matrix S, the operand x padded
 * to four numbers for each node, and the result. */
typedef enum ProductPart {
    PRODUCT_MATRIX,
    PRODUCT_OPERAND,
    PRODUCT_RESULT,
    PRODUCT_PARTS
} ProductPart;

typedef struct Product {
    void *part[PRODUCT_PARTS];
} Product;

STX_HOST_DEVICE size_t product_words(const Job *job, int part) {
    const Counts *n = &job->plan.count;
    if (job->options.solver != SOLVER_COND)
        return 0;
    return part == PRODUCT_MATRIX ? 9 * (size_t)n->columns
                                  : (part == PRODUCT_OPERAND ? 4 : 3) * (size_t)n->soft_nodes;
}
