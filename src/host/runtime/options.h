/* Checks the options of a batch, and resolves their defaults. */
#pragma once

#include <stiction/batch.h>
#include <string.h>

#include "host/backends/backend.h"
#include "host/model/model.h"
#include "kernels/model/large_world.h"

enum { MAX_THREADS = MAX_REDUCERS };

static inline bool is(const char *name, const char *other) {
    return name && strcmp(name, other) == 0;
}

/* Checks each value by itself, and fills in the time step. Names are replaced with static
 * strings. */
stx_status check_options(const stx_model *model, stx_batch_options *options, stx_error *error);

/* Chooses the precision and the solver's options. The model's own settings are the defaults. */
stx_status choose_batch_solver(const stx_model *model, stx_batch_options *options,
                               SolverOptions *solver_options, stx_error *error);

/* Refuses a solver that cannot handle some part of the plan. `plan` is in the host's memory. */
stx_status check_solver_fits(const Plan *plan, const SolverOptions *solver_options,
                             bool on_reference, stx_error *error);

/* A BackendChoice says why "auto" took the CPU. It is zero otherwise. */
typedef struct BackendChoice {
    stx_error reason;
    bool gpu_is_unusable; /* whether the machine has a GPU that would have been taken */
} BackendChoice;

/* Resolves the remaining options, and opens the backend that they select. `plan` is in the host's
 * memory. */
stx_status open_backend(const Plan *plan, stx_batch_options *options, BackendChoice *choice,
                        Backend **backend, stx_error *error);

/* Parses a comma-separated list of parameters into a bit for each, and rewrites the list in `names`
 * in the order of PARAMETERS. */
stx_status parse_vary(const char *list, ParameterSet *varied, char *names, size_t size,
                      stx_error *error);

bool is_single(const stx_batch_options *options);
bool needs_cuda(const stx_batch_options *o);
