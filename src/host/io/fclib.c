/* The format is in Acary, Bremond, Koziara and Perignon, "FCLIB: a collection of discrete 3D
 * Frictional BodyConstraint problems". Its two forms map onto ours as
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

enum { COMPRESSED_COLUMNS = -1, COMPRESSED_ROWS = -2, LARGEST_SET = 1 << 28 };

typedef struct FclibFile {
    Source source;
    Hdf5File file;
    const char *form; /* the top group */
    int dimension, contacts;
    Arena arena;
    stx_error *error;
} FclibFile;

/* Integers too are read as doubles, which hold them exactly whatever their width in the file. */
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

static stx_status read_open_set(FclibFile *f, hid_t set, Numbers *numbers) {
    hid_t type = H5Dget_type(set), space = H5Dget_space(set);
    H5T_class_t kind = H5Tget_class(type);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    H5Tclose(type);
    if (kind != H5T_INTEGER && kind != H5T_FLOAT)
        return REFUSE(f, "%s does not hold numbers", numbers->path);
    if (count < 0 || count > LARGEST_SET)
        return REFUSE(f, "%s passes the limit of %d numbers", numbers->path, LARGEST_SET);
    numbers->count = (int)count;
    numbers->values = ARENA_ARRAY(&f->arena, double, count);
    if (!numbers->values)
        return fail_memory(f->error);
    if (count &&
        H5Dread(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers->values) < 0)
        return REFUSE(f, "%s is damaged", numbers->path);
    return STX_OK;
}

/* `group` ends with a slash, or is empty. */
static stx_status read_numbers(FclibFile *f, const char *group, const char *name,
                               Numbers *numbers) {
    *numbers = (Numbers){.path = arena_format(&f->arena, "%s/%s%s", f->form, group, name)};
    if (!numbers->path)
        return fail_memory(f->error);
    hid_t set = H5Dopen2(f->file.id, numbers->path, H5P_DEFAULT);
    if (set < 0)
        return REFUSE(f, "the data set %s is missing", numbers->path);
    stx_status status = read_open_set(f, set, numbers);
    H5Dclose(set);
    return status;
}

/* Of its first `count`. An array may be longer than what is used of it. */
static stx_status check_range(const FclibFile *f, const Numbers *numbers, int count, double least,
                              double most, bool whole) {
    if (numbers->count < count)
        return REFUSE(f, "%s has %d numbers, and needs %d", numbers->path, numbers->count, count);
    for (int k = 0; k < count; k++) {
        double value = numbers->values[k];
        if (!isfinite(value))
            return REFUSE(f, "%s[%d] is not finite", numbers->path, k);
        if (whole && (value < least || value > most || value != floor(value)))
            return REFUSE(f, "%s[%d] is %.10g, and must be a whole number from %.0f to %.0f",
                          numbers->path, k, value, least, most);
        if (value < least)
            return REFUSE(f, "%s[%d] is %g, and must be at least %g", numbers->path, k, value,
                          least);
    }
    return STX_OK;
}

static stx_status read_integer(FclibFile *f, const char *group, const char *name, int least,
                               int most, int *value) {
    Numbers numbers;
    TRY(read_numbers(f, group, name, &numbers));
    if (numbers.count != 1)
        return REFUSE(f, "%s has %d numbers, and must have one", numbers.path, numbers.count);
    TRY(check_range(f, &numbers, 1, least, most, true));
    *value = (int)numbers.values[0];
    return STX_OK;
}

static stx_status read_vector(FclibFile *f, const char *name, double least, Numbers *numbers) {
    TRY(read_numbers(f, "vectors/", name, numbers));
    return check_range(f, numbers, numbers->count, least, INFINITY, false);
}

/* Our row for one of the file's, which has no second tangents if it is planar. */
static int32_t widened(const FclibFile *f, int32_t row) {
    return row / f->dimension * 3 + row % f->dimension;
}

static stx_status read_speeds(FclibFile *f, const char *name, const double **speeds) {
    Numbers numbers;
    TRY(read_vector(f, name, -INFINITY, &numbers));
    if (numbers.count != f->dimension * f->contacts)
        return REFUSE(f, "%s has %d numbers, but %s/vectors/mu has %d contacts of %d each",
                      numbers.path, numbers.count, f->form, f->contacts, f->dimension);
    double *wide = ARENA_ARRAY(&f->arena, double, 3 * f->contacts);
    for (int row = 0; wide && row < numbers.count; row++)
        wide[widened(f, row)] = numbers.values[row];
    *speeds = wide;
    return wide ? STX_OK : fail_memory(f->error);
}

static stx_status check_size(FclibFile *f, const char *group, const char *name, int expected) {
    int size = 0;
    TRY(read_integer(f, group, name, 0, INT32_MAX, &size));
    return size == expected ? STX_OK
                            : REFUSE(f, "%s/%s%s is %d, but the vectors call for %d", f->form,
                                     group, name, size, expected);
}

static stx_status check_starts(const FclibFile *f, const Numbers *p, int lines) {
    TRY(check_range(f, p, lines + 1, 0, LARGEST_SET, true));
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
    TRY(read_integer(f, group, "nz", COMPRESSED_ROWS, LARGEST_SET, &nz));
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

static const int32_t *widen_all(const FclibFile *f, int32_t *rows, int count) {
    for (int k = 0; k < count; k++)
        rows[k] = widened(f, rows[k]);
    return rows;
}

static stx_status read_local(FclibFile *f, stx_problem *problem) {
    Triplets W;
    int64_t rows = 3 * problem->contacts;
    TRY(read_speeds(f, "q", &problem->e));
    TRY(read_matrix(f, "W/", f->dimension * f->contacts, f->dimension * f->contacts, &W));
    problem->W = (stx_matrix){STX_TRIPLETS,
                              rows,
                              rows,
                              W.count,
                              W.values,
                              widen_all(f, W.row, W.count),
                              widen_all(f, W.column, W.count)};
    return STX_OK;
}

static stx_status read_global(FclibFile *f, stx_problem *problem) {
    Triplets M, H;
    Numbers force;
    TRY(read_speeds(f, "w", &problem->e));
    TRY(read_vector(f, "f", -INFINITY, &force));
    int dofs = force.count;
    TRY(read_matrix(f, "M/", dofs, dofs, &M));
    TRY(read_matrix(f, "H/", dofs, f->dimension * f->contacts, &H));
    problem->A = (stx_matrix){STX_TRIPLETS, dofs, dofs, M.count, M.values, M.row, M.column};
    problem->b = force.values;
    problem->J = (stx_matrix){STX_TRIPLETS, 3 * problem->contacts,           dofs, H.count,
                              H.values,     widen_all(f, H.column, H.count), H.row};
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
