/* This is the part of the CUDA library's interface that serves large worlds. */
#pragma once

#include <stdbool.h>

#include "kernels/model/job.h"
#include "kernels/model/large_world.h"

typedef const char *CudaFault;

/* Besides the phases of a step, there is a kernel that fills CANAL's panels, one that writes the
 * pattern of COND's matrix, and one for an iteration of COND. */
/* clang-format off */
#define LARGE_KERNELS(X) \
/*    name             function */ \
    X(KERNEL_QUERY,    query_kernel) \
    X(KERNEL_ASSEMBLE, assemble_kernel) \
    X(KERNEL_COLLIDE,  collide_kernel) \
    X(KERNEL_IMPORT,   import_kernel) \
    X(KERNEL_SOLVE,    solve_kernel) \
    X(KERNEL_PANELS,   panels_kernel) \
    X(KERNEL_PATTERN,  pattern_kernel) \
    X(KERNEL_ITERATE,  iterate_kernel) \
    X(KERNEL_FINISH,   finish_kernel)
/* clang-format on */

typedef enum LargeKernel { LARGE_KERNELS(ENUMERATOR) LARGE_KERNEL_COUNT } LargeKernel;

typedef struct KernelCall {
    LargeKernel kernel;
    bool is_first, solves_positions, resumes;
} KernelCall;

/* CANAL's Hessian H has a diagonal block for each island. A panel is a dense, column-major lower
 * triangle that holds one block, or several small ones. The device reports each tree's island and
 * how many of its dofs are constrained, and the host then gives the tree a slot in a panel. */
typedef struct PanelSlot {
    int island, dofs;
    int order, place;      /* the size of the panel, and the tree's first row in it */
    size_t matrix, vector; /* the panel's offsets in Panels.matrices and Panels.vectors */
} PanelSlot;

typedef struct Panels {
    PanelSlot *panel_slots;
    double *matrices, *vectors;
} Panels;

/* A pattern is the index arrays of a CSR matrix. */
typedef struct Pattern {
    int *row_starts, *columns;
} Pattern;

/* A launch either gives one world many blocks, or gives each of several worlds one block. */
typedef struct LargeLaunchConfig {
    int blocks, worlds;
    int resident[LARGE_KERNEL_COUNT]; /* the most blocks of each kernel in a cooperative launch */
    char *memory;
    size_t stride;
    char *buffers;      /* see geometry/buffers.h */
    CellKeys cell_keys; /* the keys of all the launch's worlds, end to end */
    Product product;    /* their products, end to end */
    Pattern pattern;
    Panels panels;
} LargeLaunchConfig;

typedef struct LargeKernels {
    size_t (*measure)(const Job *job);
    CudaFault (*count_resident)(int device, LargeKernel kernel, int *per_multiprocessor);
    CudaFault (*launch)(int device, const Job *job, const LargeLaunchConfig *shape, KernelCall call,
                        void *stream);
} LargeKernels;

typedef struct SortRequest {
    CellKeys cell_keys;
    int count, key_bits;
    void *memory; /* the workspace; if it is NULL, the call only sets `bytes` */
    size_t bytes;
} SortRequest;

/* A panel solve replaces `vector` by matrix^-1 vector, by Cholesky factorisation. If `memory` is
 * NULL, the call only sets `doubles` to the size of the workspace that it needs. */
typedef struct PanelSolve {
    double *matrix, *vector;
    int order;
    double *memory;
    size_t doubles;
} PanelSolve;

/* Each round of COND's loop is the sparse product and then an iteration, which sets `continues` if
 * another round is needed. */
typedef struct LoopSpec {
    bool single;
    int64_t nodes, entries;
    Product product;
    Pattern pattern;
    int *continues;
    CudaFault (*queue_iteration)(const void *context, void *stream);
    const void *context;
} LoopSpec;

typedef struct CudaLibraries {
    CudaFault (*sort)(int device, SortRequest *sorting, void *stream);
    /* Loads cuSOLVER, which takes half a second. */
    CudaFault (*create_solver)(int device, void *stream, void **solver);
    CudaFault (*solve_panel)(int device, void *solver, PanelSolve *solve);
    void (*destroy_solver)(int device, void *solver);
    /* Loads cuSPARSE, if the matrix has entries. */
    CudaFault (*create_loop)(int device, const LoopSpec *spec, void **loop);
    CudaFault (*run_loop)(int device, void *loop, void *stream);
    void (*destroy_loop)(int device, void *loop);
} CudaLibraries;
