/* From what a user asks of a batch to what it does. */
#pragma once

#include <stiction/batch.h>

#include "host/model/model.h"
#include "host/runtime/backend.h"

/* Checks each value by itself, and fills in the time step. Names come back as static strings. */
stx_status check_options(const stx_model *model, stx_batch_options *options, stx_error *error);

/* Makes every other choice, and opens the backend for them. `plan` is the host's. */
stx_status open_backend(const stx_model *model, const Plan *plan, stx_batch_options *options,
                        Backend **backend, stx_error *error);

/* Gives a bit for each Parameter in a list with commas, and the list again in their order. */
stx_status parse_vary(const char *list, uint32_t *varied, char *names, size_t size,
                      stx_error *error);

bool is_single(const stx_batch_options *options);
Solver solver_of(const stx_batch_options *options);
