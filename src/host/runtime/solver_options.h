/* From the options that concern the solver to a SolverOptions. */
#pragma once

#include <stiction/batch.h>

#include "host/support/error.h"
#include "kernels/model/solver_options.h"

/* Checks those options, alone and together, and replaces each that is left open by its choice.
 * Names come back as static strings, and NULL where the solver has no such option. */
stx_status choose_solver_options(stx_batch_options *options, SolverOptions *method,
                                 stx_error *error);
