/* Checks and compresses a user's matrix, in any of the public layouts. */
#include "host/sparse/matrix.h"

#include <inttypes.h>
#include <math.h>

bool is_present(const stx_matrix *matrix) {
    return matrix->rows || matrix->columns || matrix->values;
}

static stx_status check_starts(const stx_matrix *m, const char *name, const int32_t *starts,
                               int64_t count, stx_error *error) {
    bool is_ascending = starts[0] == 0 && starts[count] == m->entries;
    for (int64_t k = 0; is_ascending && k < count; k++)
        is_ascending = starts[k] <= starts[k + 1];
    return is_ascending ? STX_OK
                        : fail(error, STX_ERROR_ARGUMENT,
                               "the starts of %s must rise from 0 to its %" PRId64 " entries", name,
                               m->entries);
}

static bool is_known_layout(int64_t layout) {
    return layout == STX_DENSE || layout == STX_TRIPLETS || layout == STX_COMPRESSED_ROWS ||
           layout == STX_COMPRESSED_COLUMNS;
}

static stx_status check_layout(const stx_matrix *m, const char *name, stx_error *error) {
    if (!is_known_layout(m->layout))
        return fail(error, STX_ERROR_ARGUMENT, "%s has an unknown layout", name);
    if (m->entries < 0 || m->entries > MAX_PROBLEM_COUNT)
        return fail(error, STX_ERROR_ARGUMENT, "%s must have from 0 to the limit of %d entries",
                    name, MAX_PROBLEM_COUNT);
    if (m->layout == STX_DENSE && m->entries != m->rows * m->columns)
        return fail(error, STX_ERROR_ARGUMENT, "%s is dense, so it must have every entry", name);
    bool is_indexed = m->entries && m->layout != STX_DENSE;
    if ((m->entries && !m->values) ||
        (!m->row_index && (is_indexed || m->layout == STX_COMPRESSED_ROWS)) ||
        (!m->column_index && (is_indexed || m->layout == STX_COMPRESSED_COLUMNS)))
        return fail(error, STX_ERROR_ARGUMENT, "an array of %s is NULL", name);
    if (m->layout == STX_COMPRESSED_ROWS)
        return check_starts(m, name, m->row_index, m->rows, error);
    if (m->layout == STX_COMPRESSED_COLUMNS)
        return check_starts(m, name, m->column_index, m->columns, error);
    return STX_OK;
}

/* Returns an entry's row or column. `last` is that of the previous entry, or 0. */
static int index_of(const int32_t *indices, bool is_compressed, int entry, int last) {
    if (!is_compressed)
        return indices[entry];
    while (indices[last + 1] <= entry)
        last++;
    return last;
}

static stx_status list_entries(const stx_matrix *m, const char *name, Sparse *triplets,
                               stx_error *error) {
    for (int k = 0, row = 0, column = 0; k < m->entries; k++) {
        if (m->layout == STX_DENSE) {
            row = (int)(k / m->columns);
            column = (int)(k % m->columns);
        } else {
            row = index_of(m->row_index, m->layout == STX_COMPRESSED_ROWS, k, row);
            column = index_of(m->column_index, m->layout == STX_COMPRESSED_COLUMNS, k, column);
        }
        if (row < 0 || row >= m->rows || column < 0 || column >= m->columns)
            return fail(error, STX_ERROR_ARGUMENT,
                        "%s[%d, %d] is outside its %" PRId64 " rows and %" PRId64 " columns", name,
                        row, column, m->rows, m->columns);
        if (!isfinite(m->values[k]))
            return fail(error, STX_ERROR_ARGUMENT, "%s[%d, %d] is not finite", name, row, column);
        if (m->values[k] != 0 && !cs_di_entry(triplets, column, row, m->values[k]))
            return fail_memory(error);
    }
    return STX_OK;
}

/* Transposing sorts the entries, so that every layout of one matrix gives the same bits. */
static Sparse *compress_in_order(const Sparse *triplets) {
    Sparse *compressed = cs_di_compress(triplets);
    Sparse *flipped = cs_di_dupl(compressed) ? cs_di_transpose(compressed, 1) : NULL;
    Sparse *sorted = cs_di_transpose(flipped, 1);
    cs_di_spfree(compressed);
    cs_di_spfree(flipped);
    return sorted;
}

stx_status import_matrix(const stx_matrix *matrix, const char *name, int64_t rows, int64_t columns,
                         Arena *arena, Sparse **transpose, stx_error *error) {
    if (matrix->rows != rows || matrix->columns != columns)
        return fail(error, STX_ERROR_MISMATCH,
                    "%s must be %" PRId64 " by %" PRId64 ", not %" PRId64 " by %" PRId64, name,
                    rows, columns, matrix->rows, matrix->columns);
    TRY(check_layout(matrix, name, error));
    Sparse *triplets = cs_di_spalloc((int)columns, (int)rows, 1, 1, 1);
    stx_status status = triplets ? list_entries(matrix, name, triplets, error) : fail_memory(error);
    *transpose = status == STX_OK ? sparse_adopt(arena, compress_in_order(triplets)) : NULL;
    cs_di_spfree(triplets);
    TRY(status);
    return *transpose ? STX_OK : fail_memory(error);
}

stx_matrix view_matrix(const Sparse *transpose) {
    if (!transpose)
        return (stx_matrix){0};
    return (stx_matrix){.layout = STX_COMPRESSED_ROWS,
                        .rows = transpose->n,
                        .columns = transpose->m,
                        .entries = sparse_entries(transpose),
                        .values = transpose->x,
                        .row_index = transpose->p,
                        .column_index = transpose->i};
}
