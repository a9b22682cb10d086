/* Resolves the numbers that a file gives in terms of the mechanism at its reference pose. */
#pragma once

#include "host/model/model.h"

/* Sets the lengths of tendons, the gains that damping ratios and time constants stand for, and the
 * unit accelerations of muscles. */
stx_status resolve_reference_values(stx_model *model, stx_error *error);
