/* Steps large worlds on a GPU: it orders the phases of large/phases.h, and the libraries between
 * them. */
#pragma once

#include "host/backends/cuda_backend.h"

/* CANAL's dense matrices, which grow with the islands. A zeroed one is empty. */
typedef struct PanelStore {
    void *solver;
    void *memory;
    size_t bytes;
    struct Panel *list;
    int count;
    size_t matrix_doubles;
    double *workspace;
} PanelStore;

typedef struct LargeBackend {
    CudaBackend cuda;
    BackendOps ops;
    const LargeKernels *kernels;
    LargeShape shape;
    Sorting sorting;
    PanelStore store;
    void *loop; /* of COND, once it has been recorded */
    bool single;
} LargeBackend;

/* Takes over a backend from cuda_backend_open(), even if it fails. */
stx_status cuda_large_open(Backend *cuda, bool single, Backend **backend, stx_error *error);

stx_status launch_large(const LargeBackend *large, const Job *job, KernelCall call,
                        stx_error *error);

/* Seats the trees, once CANAL has first asked for a direction. */
stx_status arrange_panels(LargeBackend *large, const Job *job, stx_error *error);

/* Queues the work that leaves that direction in the panels' vectors. */
stx_status solve_panels(const LargeBackend *large, const Job *job, stx_error *error);

void close_panels(LargeBackend *large);

/* The memory of COND's product, for that many worlds. It must start as zeros. */
size_t measure_product(const LargeBackend *large, const Job *job, int worlds);
void place_product(const LargeBackend *large, const Job *job, char *memory, LargeShape *shape);

/* Queues all of COND's iterations. */
stx_status iterate_on_device(LargeBackend *large, const Job *job, stx_error *error);

/* Due whenever the working memory has moved. */
void forget_iterations(LargeBackend *large);
