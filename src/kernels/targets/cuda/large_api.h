/* The part of the CUDA library's interface that serves large worlds. */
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

/* H has a block for each island. A panel is a dense matrix that holds one, or several small ones,
 * by columns and in the lower triangle. The device tells a tree's island and how many of its dofs
 * are constrained, and the host then finds them a seat. */
typedef struct Seat {
    int island, dofs;
    int order, place; /* of its panel, and of its first dof there */
    size_t matrix, vector;
} Seat;

typedef struct Panels {
    Seat *seats;
    double *matrices, *vectors;
} Panels;

/* Of a matrix in CSR. */
typedef struct Pattern {
    int *row_starts, *columns;
} Pattern;

/* Either one world has many blocks, or each of several has one. */
typedef struct LargeShape {
    int blocks, worlds;
    int resident[LARGE_KERNEL_COUNT]; /* the most blocks that can wait for each other */
    char *memory;
    size_t stride;
    CellKeys cell_keys; /* of all those worlds, end to end */
    Product product;    /* likewise */
    Pattern pattern;
    Panels panels;
} LargeShape;

typedef struct LargeKernels {
    size_t (*measure)(const Job *job);
    CudaFault (*count_resident)(int device, LargeKernel kernel, int *per_multiprocessor);
    CudaFault (*launch)(int device, const Job *job, const LargeShape *shape, KernelCall call,
                        void *stream);
} LargeKernels;

typedef struct Sorting {
    CellKeys cell_keys;
    int count, key_bits;
    void *memory; /* without that, the call only sets the bytes that it needs */
    size_t bytes;
} Sorting;

/* vector = matrix^-1 vector, by Cholesky's method. Without `memory`, the call only sets the doubles
 * of it that it needs. */
typedef struct PanelSolve {
    double *matrix, *vector;
    int order;
    double *memory;
    size_t doubles;
} PanelSolve;

/* A round is the product and then an iteration, which sets `continues` if there is to be another.
 */
typedef struct LoopRecipe {
    bool single;
    int64_t nodes, entries;
    Product product;
    Pattern pattern;
    int *continues;
    CudaFault (*queue_iteration)(const void *context, void *stream);
    const void *context;
} LoopRecipe;

typedef struct CudaLibraries {
    CudaFault (*sort)(int device, Sorting *sorting, void *stream);
    /* Loads cuSOLVER, which takes half a second. */
    CudaFault (*open_solver)(int device, void *stream, void **solver);
    CudaFault (*solve_panel)(int device, void *solver, PanelSolve *solve);
    void (*close_solver)(int device, void *solver);
    /* Loads cuSPARSE, if there are entries. */
    CudaFault (*open_loop)(int device, const LoopRecipe *recipe, void **loop);
    CudaFault (*run_loop)(int device, void *loop, void *stream);
    void (*close_loop)(int device, void *loop);
} CudaLibraries;
