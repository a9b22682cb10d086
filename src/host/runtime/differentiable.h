#pragma once

#include "host/runtime/batch.h"

/* Fails, with the name of the cause, if a part of the model or an option has no analytic
 * derivative. */
stx_status check_differentiable(const stx_batch *batch, stx_error *error);
