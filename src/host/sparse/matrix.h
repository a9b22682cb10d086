/* Between the public matrices and the solvers'. */
#pragma once

#include <stiction/solve.h>

#include "host/sparse/sparse.h"
#include "host/support/error.h"

/* So that sums of a few counts fit an int. */
enum { LARGEST_COUNT = 1 << 28 };

bool is_present(const stx_matrix *matrix);

/* Checks its shape, indices and values, and gives its transpose without repeated entries. */
stx_status import_matrix(const stx_matrix *matrix, const char *name, int64_t rows, int64_t columns,
                         Arena *arena, Sparse **transpose, stx_error *error);

/* A view in compressed rows. NULL gives an absent one. */
stx_matrix view_matrix(const Sparse *transpose);
