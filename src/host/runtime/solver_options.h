/* Turns the public options that concern the solver into a SolverOptions. */
#pragma once

#include <stiction/batch.h>

#include "host/support/error.h"
#include "kernels/model/solver_options.h"

/* Checks those options, alone and together, and replaces each unset one with its default. Names are
 * replaced with static strings, or are NULL where the solver has no such option. */
stx_status choose_solver_options(stx_batch_options *options, SolverOptions *solver_options,
                                 stx_error *error);

/* Fails if the named solver has no reference implementation. `name` may be NULL. */
stx_status check_reference(const char *name, stx_error *error);

/* Returns the limit that a solver has in a batch, unless the options or the model lower it. */
int default_iterations(Solver solver);
