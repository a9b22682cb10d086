/* What the host and the kernels must agree on about a large world. */
#pragma once

#include "kernels/model/job.h"

enum {
    MAX_REDUCERS = 1024,        /* threads on the CPU, or blocks on CUDA */
    LARGE_BLOCK_THREADS = 256,  /* on CUDA */
    MAX_CONTACTS = 1 << 26,     /* which keeps every count of words within an int */
    NEIGHBOURS_PER_CONTACT = 2, /* a capacity stands for that many finds of the broad phase too */
};

/* A thread's place among those that step one large world. */
typedef struct ThreadRank {
    int rank, team_size;
} ThreadRank;

/* The broad phase's roamers with the keys of their buckets, before and after the backend has
 * sorted them by key. */
typedef struct CellKeys {
    uint32_t *keys, *sorted_keys;
    int *geoms, *sorted_geoms;
} CellKeys;

/* A power of 2. */
STX_HOST_DEVICE int count_buckets(int proxies) {
    int buckets = 8;
    while (buckets < proxies)
        buckets *= 2;
    return buckets;
}

/* COND's product S x: the entries of S, x with a fourth number for each node, and the result. */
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
