/* Steps large worlds on a GPU. The host launches each of the STEP_PHASES, and calls the CUDA
 * libraries between them. */
#pragma once

#include "host/backends/cuda_backend.h"

/* A PanelStore holds CANAL's dense matrices, which grow with the islands. A zeroed one is empty. */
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
    LargeLaunchConfig shape;
    SortRequest sorting;
    PanelStore store;
    void *loop; /* COND's graph, once it has been recorded */
    bool single;
} LargeBackend;

/* Takes ownership of a backend from cuda_backend_open(), even if it fails. */
stx_status cuda_large_open(Backend *cuda, bool single, Backend **backend, stx_error *error);

stx_status launch_large(const LargeBackend *large, const Job *job, KernelCall call,
                        stx_error *error);

/* Assigns the trees to panels, when CANAL first asks for a Newton direction. */
stx_status arrange_panels(LargeBackend *large, const Job *job, stx_error *error);

/* Queues the work that leaves the Newton direction in the panels' vectors. */
stx_status solve_panels(const LargeBackend *large, const Job *job, stx_error *error);

void close_panels(LargeBackend *large);

/* Returns the bytes that COND's product needs for that many worlds. The memory must start as
 * zeros. */
size_t measure_product(const LargeBackend *large, const Job *job, int worlds);
void place_product(const LargeBackend *large, const Job *job, char *memory,
                   LargeLaunchConfig *shape);

/* Queues all of COND's iterations. */
stx_status iterate_on_device(LargeBackend *large, const Job *job, stx_error *error);

/* Drops COND's graph. This must be called whenever the working memory has moved. */
void drop_iteration_graph(LargeBackend *large);
