/* From what a user asks of a batch to what it does. */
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

/* Checks each value by itself, and fills in the time step. Names come back as static strings. */
stx_status check_options(const stx_model *model, stx_batch_options *options, stx_error *error);

/* Chooses the precision and all that concerns the solver, with the model's wishes as defaults. */
stx_status choose_batch_solver(const stx_model *model, stx_batch_options *options,
                               SolverOptions *method, stx_error *error);

/* Refuses a solver that cannot take some row of the plan, which is the host's. */
stx_status check_pairing(const Plan *plan, const SolverOptions *method, bool on_reference,
                         stx_error *error);

/* Makes every other choice, and opens the backend for them. `plan` is the host's. */
stx_status open_backend(const Plan *plan, stx_batch_options *options, Backend **backend,
                        stx_error *error);

/* Gives a bit for each Parameter in a list with commas, and the list again in their order. */
stx_status parse_vary(const char *list, uint32_t *varied, char *names, size_t size,
                      stx_error *error);

bool is_single(const stx_batch_options *options);
bool needs_cuda(const stx_batch_options *o);
