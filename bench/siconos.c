/* Wraps Siconos Numerics in one function, which problems.py loads. */
#include <FrictionContactProblem.h>
#include <Friction_cst.h>
#include <NonSmoothDrivers.h>
#include <NumericsMatrix.h>
#include <SolverOptions.h>
#include <SparseBlockMatrix.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* W is in compressed rows of 3 by 3 blocks, each stored column by column. `solver` is 0 for NSGS, 1
 * for ADMM and 2 for Newton's method. Returns the CPU seconds of the solve alone. */
__attribute__((visibility("default"))) double
// NOLINTNEXTLINE(misc-use-internal-linkage)
siconos_solve(int contacts, const int *starts, const int *columns, const double *entries, double *q,
              double *mu, int solver, int iterations, double tolerance, double *reactions);

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

/* Copies W into Siconos's format. Siconos frees each piece with the matrix. */
static NumericsMatrix *block_matrix(size_t contacts, const int *starts, const int *columns,
                                    const double *entries) {
    SparseBlockStructuredMatrix *W = SBM_new();
    W->filled1 = contacts + 1;
    W->filled2 = W->nbblocks = starts[contacts];
    W->blocknumber0 = W->blocknumber1 = contacts;
    W->blocksize0 = allocate(contacts, sizeof *W->blocksize0);
    W->blocksize1 = allocate(contacts, sizeof *W->blocksize1);
    W->index1_data = allocate(contacts, sizeof *W->index1_data);
    W->index2_data = allocate(W->nbblocks, sizeof *W->index2_data);
    W->block = (double **)allocate(W->nbblocks, sizeof *W->block);
    for (size_t i = 0; i < contacts; i++) {
        W->blocksize0[i] = W->blocksize1[i] = 3 * (i + 1);
        W->index1_data[i + 1] = starts[i + 1];
    }
    for (size_t k = 0; k < W->nbblocks; k++) {
        W->index2_data[k] = columns[k];
        W->block[k] = memcpy(allocate(9, sizeof(double)), entries + 9 * k, 9 * sizeof(double));
    }
    return NM_new_SBM(3 * (int)contacts, 3 * (int)contacts, W);
}

double siconos_solve(int contacts, const int *starts, const int *columns, const double *entries,
                     double *q, double *mu, int solver, int iterations, double tolerance,
                     double *reactions) {
    const int solvers[] = {SICONOS_FRICTION_3D_NSGS, SICONOS_FRICTION_3D_ADMM,
                           SICONOS_FRICTION_3D_NSN_AC};
    double *velocities = allocate(3 * (size_t)contacts, sizeof *velocities);
    FrictionContactProblem problem = {.dimension = 3, .numberOfContacts = contacts};
    problem.M = block_matrix(contacts, starts, columns, entries);
    problem.q = q;
    problem.mu = mu;
    SolverOptions *options = solver_options_create(solvers[solver]);
    options->iparam[SICONOS_IPARAM_MAX_ITER] = iterations;
    options->dparam[SICONOS_DPARAM_TOL] = tolerance;
    clock_t start = clock();
    fc3d_driver(&problem, reactions, velocities, options);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    solver_options_delete(options);
    NM_free(problem.M);
    free(velocities);
    return seconds;
}
