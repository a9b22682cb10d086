/* Converts between the public stx_matrix and the solvers' sparse matrices. */
#pragma once

#include <stiction/solve.h>

#include "host/sparse/sparse.h"
#include "host/support/error.h"

/* The limit on any count lets a sum of a few of them fit an int. */
enum { MAX_PROBLEM_COUNT = 1 << 28 };

bool is_present(const stx_matrix *matrix);

/* Checks a matrix's shape, indices and values, and makes its transpose with duplicate entries
 * summed. */
stx_status import_matrix(const stx_matrix *matrix, const char *name, int64_t rows, int64_t columns,
                         Arena *arena, Sparse **transpose, stx_error *error);

/* Returns a view in compressed rows, or an absent matrix for NULL. */
stx_matrix view_matrix(const Sparse *transpose);
