/* Reads FCLIB problems. The format is in Acary, Bremond, Koziara and Perignon, "FCLIB: a collection
 * of discrete 3D Frictional Contact problems". Its two forms map onto a stx_problem as
 *
 *     local     u = W r + q                        e = q
 *     global    M v = H r + f,   u = H^T v + w     A = M,  b = f,  J = H^T,  e = w
 *
 * A matrix is a group of m, n, nz, p, i and x. Triplets have their columns in p and their rows in
 * i, as in the published files. */
#include <math.h>
#include <stiction/fclib.h>

#include "host/io/hdf5_file.h"
#include "host/support/arena.h"

/* A matrix's nz is its number of triplets, or one of these codes for a compressed layout. */
enum { COMPRESSED_COLUMNS = -1, COMPRESSED_ROWS = -2 };

/* A dataset has at most this many numbers. */
enum { MAX_DATASET_NUMBERS = 1 << 28 };

typedef struct FclibFile {
    Source source;
    Hdf5File file;
    const char *form; /* the path of the top group */
    int dimension, contacts;
    Arena arena;
    stx_error *error;
} FclibFile;

/* Integers are read as doubles too, which hold every valid one exactly, whatever its width in the
 * file. */
typedef struct Numbers {
    const char *path;
    double *values;
    int count;
} Numbers;

typedef struct Triplets {
    int count;
    int32_t *row, *column;
    double *values;
} Triplets;

#define REFUSE(f, ...) fail_at((f)->error, STX_ERROR_FILE, (f)->source, __VA_ARGS__)

static bool has_object(const FclibFile *f, const char *path) {
    return path && H5Lexists(f->file.id, path, H5P_DEFAULT) > 0;
}

static stx_status read_dataset(FclibFile *f, hid_t dataset, Numbers *numbers) {
    hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset);
    H5T_class_t kind = H5Tget_class(type);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    H5Tclose(type);
    if (kind != H5T_INTEGER && kind != H5T_FLOAT)
        return REFUSE(f, "%s does not hold numbers", numbers->path);
    if (count < 0 || count > MAX_DATASET_NUMBERS)
        return REFUSE(f, "%s passes the limit of %d numbers", numbers->path, MAX_DATASET_NUMBERS);
    numbers->count = (int)count;
    numbers->values = ARENA_ARRAY(&f->arena, double, count);
    if (!numbers->values)
        return fail_memory(f->error);
    if (count &&
        H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers->values) < 0)
        return REFUSE(f, "%s is damaged", numbers->path);
    return STX_OK;
}

/* Reads a dataset. `group` ends with a slash, or is empty. */
static stx_status read_numbers(FclibFile *f, const char *group, const char *name,
                               Numbers *numbers) {
    *numbers = (Numbers){.path = arena_format(&f->arena, "%s/%s%s", f->form, group, name)};
    if (!numbers->path)
        return fail_memory(f->error);
    hid_t dataset = H5Dopen2(f->file.id, numbers->path, H5P_DEFAULT);
    if (dataset < 0)
        return REFUSE(f, "the dataset %s is missing", numbers->path);
    stx_status status = read_dataset(f, dataset, numbers);
    H5Dclose(dataset);
    return status;
}

/* Checks the first `count` numbers, since an array may be longer than its used part. `max` applies
 * only to integers. */
static stx_status check_range(const FclibFile *f, const Numbers *numbers, int count, double min,
                              double max, bool is_integer) {
    if (numbers->count < count)
        return REFUSE(f, "%s has %d numbers, and needs %d", numbers->path, numbers->count, count);
    for (int k = 0; k < count; k++) {
        double value = numbers->values[k];
        if (!isfinite(value))
            return REFUSE(f, "%s[%d] is not finite", numbers->path, k);
        if (is_integer && (value < min || value > max || value != floor(value)))
            return REFUSE(f, "%s[%d] is %.10g, and must be a whole number from %.0f to %.0f",
                          numbers->path, k, value, min, max);
        if (value < min)
            return REFUSE(f, "%s[%d] is %g, and must be at least %g", numbers->path, k, value, min);
    }
    return STX_OK;
}

static stx_status read_integer(FclibFile *f, const char *group, const char *name, int min, int max,
                               int *value) {
    Numbers numbers;
    TRY(read_numbers(f, group, name, &numbers));
    if (numbers.count != 1)
        return REFUSE(f, "%s has %d numbers, and must have one", numbers.path, numbers.count);
    TRY(check_range(f, &numbers, 1, min, max, true));
    *value = (int)numbers.values[0];
    return STX_OK;
}

static stx_status read_vector(FclibFile *f, const char *name, double min, Numbers *numbers) {
    TRY(read_numbers(f, "vectors/", name, numbers));
    return check_range(f, numbers, numbers->count, min, INFINITY, false);
}

/* Returns the problem's row for a row of the file. A planar file has no second tangents. */
static int32_t problem_row(const FclibFile *f, int32_t row) {
    return row / f->dimension * 3 + row % f->dimension;
}

static stx_status read_velocities(FclibFile *f, const char *name, const double **velocities) {
    Numbers numbers;
    TRY(read_vector(f, name, -INFINITY, &numbers));
    if (numbers.count != f->dimension * f->contacts)
        return REFUSE(f, "%s has %d numbers, but %s/vectors/mu has %d contacts of %d each",
                      numbers.path, numbers.count, f->form, f->contacts, f->dimension);
    double *expanded = ARENA_ARRAY(&f->arena, double, 3 * f->contacts);
    for (int row = 0; expanded && row < numbers.count; row++)
        expanded[problem_row(f, row)] = numbers.values[row];
    *velocities = expanded;
    return expanded ? STX_OK : fail_memory(f->error);
}

static stx_status check_size(FclibFile *f, const char *group, const char *name, int expected) {
    int size = 0;
    TRY(read_integer(f, group, name, 0, INT32_MAX, &size));
    return size == expected ? STX_OK
                            : REFUSE(f, "%s/%s%s is %d, but the vectors call for %d", f->form,
                                     group, name, size, expected);
}

static stx_status check_starts(const FclibFile *f, const Numbers *p, int lines) {
    TRY(check_range(f, p, lines + 1, 0, MAX_DATASET_NUMBERS, true));
    for (int k = 0; k <= lines; k++)
        if (k == 0 ? p->values[0] != 0 : p->values[k] < p->values[k - 1])
            return REFUSE(f, "%s must rise from 0, and does not at [%d]", p->path, k);
    return STX_OK;
}

static stx_status read_matrix(FclibFile *f, const char *group, int rows, int columns, Triplets *t) {
    Numbers p, i, x;
    int nz = 0;
    TRY(check_size(f, group, "m", rows));
    TRY(check_size(f, group, "n", columns));
    TRY(read_integer(f, group, "nz", COMPRESSED_ROWS, MAX_DATASET_NUMBERS, &nz));
    TRY(read_numbers(f, group, "p", &p));
    TRY(read_numbers(f, group, "i", &i));
    TRY(read_numbers(f, group, "x", &x));
    bool by_rows = nz == COMPRESSED_ROWS;
    int lines = by_rows ? rows : columns;
    TRY(nz < 0 ? check_starts(f, &p, lines) : check_range(f, &p, nz, 0, lines - 1, true));
    int count = nz < 0 ? (int)p.values[lines] : nz;
    TRY(check_range(f, &i, count, 0, (by_rows ? columns : rows) - 1, true));
    TRY(check_range(f, &x, count, -INFINITY, INFINITY, false));
    int32_t *outer = ARENA_ARRAY(&f->arena, int32_t, count);
    int32_t *inner = ARENA_ARRAY(&f->arena, int32_t, count);
    if (!outer || !inner)
        return fail_memory(f->error);
    for (int k = 0, line = 0; k < count; k++) {
        while (nz < 0 && p.values[line + 1] <= k)
            line++;
        outer[k] = nz < 0 ? line : (int32_t)p.values[k];
        inner[k] = (int32_t)i.values[k];
    }
    *t = (Triplets){count, by_rows ? outer : inner, by_rows ? inner : outer, x.values};
    return STX_OK;
}

static const int32_t *to_problem_rows(const FclibFile *f, int32_t *rows, int count) {
    for (int k = 0; k < count; k++)
        rows[k] = problem_row(f, rows[k]);
    return rows;
}

static stx_status read_local(FclibFile *f, stx_problem *problem) {
    Triplets W;
    int64_t rows = 3 * problem->contacts;
    TRY(read_velocities(f, "q", &problem->e));
    TRY(read_matrix(f, "W/", f->dimension * f->contacts, f->dimension * f->contacts, &W));
    problem->W = (stx_matrix){STX_TRIPLETS,
                              rows,
                              rows,
                              W.count,
                              W.values,
                              to_problem_rows(f, W.row, W.count),
                              to_problem_rows(f, W.column, W.count)};
    return STX_OK;
}

static stx_status read_global(FclibFile *f, stx_problem *problem) {
    Triplets M, H;
    Numbers force;
    TRY(read_velocities(f, "w", &problem->e));
    TRY(read_vector(f, "f", -INFINITY, &force));
    int dofs = force.count;
    TRY(read_matrix(f, "M/", dofs, dofs, &M));
    TRY(read_matrix(f, "H/", dofs, f->dimension * f->contacts, &H));
    problem->A = (stx_matrix){STX_TRIPLETS, dofs, dofs, M.count, M.values, M.row, M.column};
    problem->b = force.values;
    problem->J = (stx_matrix){STX_TRIPLETS, 3 * problem->contacts,
                              dofs,         H.count,
                              H.values,     to_problem_rows(f, H.column, H.count),
                              H.row};
    return STX_OK;
}

static stx_status choose_form(FclibFile *f, bool *is_local) {
    TRY(hdf5_open(&f->file, f->source.file, f->error));
    *is_local = has_object(f, "/fclib_local");
    f->form = *is_local ? "/fclib_local" : "/fclib_global";
    if (!has_object(f, f->form))
        return has_object(f, "/fclib_global_rolling")
                   ? fail_at(f->error, STX_ERROR_UNSUPPORTED, f->source,
                             "/fclib_global_rolling has a single cone for sliding and rolling, "
                             "which is not supported")
                   : REFUSE(f, "it has neither /fclib_local nor /fclib_global");
    const char *equalities = arena_format(&f->arena, "%s/%s", f->form, *is_local ? "V" : "G");
    if (has_object(f, equalities))
        return fail_at(f->error, STX_ERROR_UNSUPPORTED, f->source,
                       "%s makes this a mixed problem, which is not supported", equalities);
    return equalities ? STX_OK : fail_memory(f->error);
}

static stx_status load(FclibFile *f, stx_problem **loaded) {
    stx_problem problem = stx_problem_defaults();
    Numbers mu;
    bool is_local = false;
    TRY(choose_form(f, &is_local));
    TRY(read_integer(f, "", "spacedim", 2, 3, &f->dimension));
    TRY(read_vector(f, "mu", 0, &mu));
    problem.contacts = f->contacts = mu.count;
    problem.mu = mu.values;
    TRY(is_local ? read_local(f, &problem) : read_global(f, &problem));
    stx_error cause;
    stx_status status = stx_problem_copy(&problem, loaded, &cause);
    if (status == STX_OK || status == STX_ERROR_MEMORY)
        return status == STX_OK ? STX_OK : fail_memory(f->error);
    return REFUSE(f, "%s/%s: %s", f->form, is_local ? "W" : "M", cause.message);
}

stx_status stx_problem_load_fclib(const char *path, stx_problem **problem, int *dimension,
                                  stx_error *error) {
    if (!path || !problem)
        return fail_null(error);
    FclibFile f = {.source = {path, 0}, .error = error};
    *problem = NULL;
    stx_status status = load(&f, problem);
    hdf5_close(&f.file);
    arena_free(&f.arena);
    if (status == STX_OK && dimension)
        *dimension = f.dimension;
    return status;
}
