/* Finds the lengths that muscles can reach, by simulation. */
#pragma once

#include "host/model/model.h"

/* Fills the length range of each muscle that has none. The model must be read, but not finished. */
stx_status find_length_ranges(stx_model *model, stx_error *error);
