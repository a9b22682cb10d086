/* A snapshot has the dataset `state` [W, n], a dataset for each varied parameter, and attributes.
 */
#include <errno.h>
#include <hdf5.h>
#include <hdf5_hl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stiction/snapshot.h>
#include <string.h>
#include <unistd.h>

#include "host/support/arena.h"
#include "host/support/sized.h"

enum { FORMAT_VERSION = 1, TEXT_BYTES = 512 };

typedef struct SnapshotFile {
    Source source;
    hid_t id;
    Arena arena;
    stx_error *error;
    H5E_auto2_t printer; /* the caller's, which is off meanwhile */
    void *printer_data;
} SnapshotFile;

static SnapshotFile begin(const char *path, stx_error *error) {
    SnapshotFile f = {.source = {path, 0}, .id = -1, .error = error};
    H5Eget_auto2(H5E_DEFAULT, &f.printer, &f.printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return f;
}

static stx_status end(SnapshotFile *f, stx_status status) {
    if (f->id >= 0)
        H5Fclose(f->id);
    H5Eset_auto2(H5E_DEFAULT, f->printer, f->printer_data);
    arena_free(&f->arena);
    return status;
}

static const char *hash_text(SnapshotFile *f, const stx_model *model) {
    const char *text = arena_format(&f->arena, "%016" PRIx64, stx_model_hash(model));
    return text ? text : "";
}

static stx_status fail_writing(const SnapshotFile *f) {
    char reason[128] = "HDF5 failed";
    if (errno)
        strerror_r(errno, reason, sizeof reason);
    return fail_at(f->error, STX_ERROR_FILE, f->source, "cannot write the file: %s", reason);
}

/* The options that name a choice of the solver's, which stand or fall together. */
#define METHOD_NAMES(X) X(solver) X(penalty) X(cone) X(complementarity) X(relinearize) X(stepping)

static bool write_text(const SnapshotFile *f, const char *name, const char *text) {
    return H5LTset_attribute_string(f->id, "/", name, text ? text : "") >= 0;
}

static bool write_number(const SnapshotFile *f, const char *name, double value) {
    return H5LTset_attribute_double(f->id, "/", name, &value, 1) >= 0;
}

static bool write_attributes(SnapshotFile *f, const stx_batch *batch, const stx_batch_options *o) {
    bool written =
        write_text(f, "format", "stiction snapshot") &&
        H5LTset_attribute_int(f->id, "/", "format_version", &(int){FORMAT_VERSION}, 1) >= 0 &&
        write_text(f, "model_hash", hash_text(f, stx_batch_model(batch))) &&
        write_text(f, "precision", o->precision) && write_text(f, "vary", o->vary) &&
        write_text(f, "recovery", o->recovery) && write_text(f, "integrator", o->integrator) &&
        write_number(f, "softness", o->softness) && write_number(f, "timestep", o->timestep) &&
        H5LTset_attribute_int(f->id, "/", "iterations", &(int){(int)o->iterations}, 1) >= 0 &&
        write_number(f, "tolerance", o->tolerance) &&
        write_number(f, "relative_tolerance", o->relative_tolerance);
#define X(name) written = written && write_text(f, #name, o->name);
    METHOD_NAMES(X)
#undef X
    return written;
}

static stx_status write_parameter(SnapshotFile *f, stx_batch *batch, const char *name) {
    stx_array array;
    if (stx_batch_array(batch, name, &array, NULL) != STX_OK)
        return STX_OK; /* it does not vary */
    double *values = ARENA_ARRAY(&f->arena, double, array.count);
    if (!values)
        return fail_memory(f->error);
    TRY(stx_batch_read(batch, name, STX_FLOAT64, values, array.count, f->error));
    hsize_t shape[] = {(hsize_t)array.shape[0], (hsize_t)array.shape[1], (hsize_t)array.shape[2]};
    return H5LTmake_dataset_double(f->id, name, array.rank, shape, values) < 0 ? fail_writing(f)
                                                                               : STX_OK;
}

static stx_status save(SnapshotFile *f, stx_batch *batch, const char *partial) {
    stx_batch_options options = stx_batch_defaults();
    TRY(stx_batch_chosen_options(batch, &options, f->error));
    hsize_t shape[] = {(hsize_t)options.worlds, stx_batch_state_size(batch)};
    double *states = ARENA_ARRAY(&f->arena, double, shape[0] * shape[1]);
    if (!states || !partial)
        return fail_memory(f->error);
    TRY(stx_batch_get_state(batch, states, shape[1], f->error));
    errno = 0;
    f->id = H5Fcreate(partial, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    if (f->id < 0 || !write_attributes(f, batch, &options) ||
        H5LTmake_dataset_double(f->id, "state", 2, shape, states) < 0)
        return fail_writing(f);
    for (int i = 0; stx_parameter_name(i); i++)
        TRY(write_parameter(f, batch, stx_parameter_name(i)));
    bool closed = H5Fclose(f->id) >= 0;
    f->id = -1;
    return closed && rename(partial, f->source.file) == 0 ? STX_OK : fail_writing(f);
}

stx_status stx_batch_save(stx_batch *batch, const char *path, stx_error *error) {
    if (!batch || !path)
        return fail_null(error);
    SnapshotFile f = begin(path, error);
    const char *partial = arena_format(&f.arena, "%s.partial", path);
    stx_status status = save(&f, batch, partial);
    if (status != STX_OK && partial)
        unlink(partial);
    return end(&f, status);
}

/* Whether the attribute is one value of that class, and small enough. */
static bool has_attribute(const SnapshotFile *f, const char *name, H5T_class_t kind) {
    hid_t attribute = H5Aopen(f->id, name, H5P_DEFAULT), type = H5Aget_type(attribute),
          space = H5Aget_space(attribute);
    bool usable = attribute >= 0 && H5Tget_class(type) == kind && H5Tget_size(type) < TEXT_BYTES &&
                  H5Tis_variable_str(type) <= 0 && H5Sget_simple_extent_npoints(space) == 1;
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return usable;
}

/* NULL if it is absent or empty. */
static const char *read_text(SnapshotFile *f, const char *name) {
    char *text = ARENA_ARRAY(&f->arena, char, TEXT_BYTES);
    return text && has_attribute(f, name, H5T_STRING) &&
                   H5LTget_attribute_string(f->id, "/", name, text) >= 0 && *text
               ? text
               : NULL;
}

/* -1 if it is absent. */
static double read_number(const SnapshotFile *f, const char *name) {
    double value = -1;
    if (has_attribute(f, name, H5T_FLOAT) || has_attribute(f, name, H5T_INTEGER))
        H5LTget_attribute_double(f->id, "/", name, &value);
    return value;
}

typedef struct Dataset {
    double *values;
    size_t rows, count;
} Dataset;

static stx_status read_dataset(SnapshotFile *f, const char *name, Dataset *set) {
    hsize_t shape[H5S_MAX_RANK] = {0};
    int rank = 0;
    double count = H5LTget_dataset_ndims(f->id, name, &rank) >= 0 &&
                   H5LTget_dataset_info(f->id, name, shape, NULL, NULL) >= 0;
    for (int axis = 0; axis < rank; axis++)
        count *= (double)shape[axis];
    *set = (Dataset){count < 1e12 ? ARENA_ARRAY(&f->arena, double, count) : NULL, shape[0],
                     count < 1e12 ? (size_t)count : 0};
    if (!set->values)
        return fail_memory(f->error);
    if (rank < 2 || !set->rows || H5LTread_dataset_double(f->id, name, set->values) < 0)
        return fail_at(f->error, STX_ERROR_FILE, f->source, "%s is missing or damaged", name);
    return STX_OK;
}

static stx_status open_snapshot(SnapshotFile *f, const stx_model *model) {
    f->id = H5Fopen(f->source.file, H5F_ACC_RDONLY, H5P_DEFAULT);
    const char *format = f->id < 0 ? NULL : read_text(f, "format"),
               *hash = format ? read_text(f, "model_hash") : NULL;
    if (!format || !hash || strcmp(format, "stiction snapshot") != 0)
        return fail_at(f->error, STX_ERROR_FILE, f->source, "%s",
                       access(f->source.file, R_OK) ? "cannot read the file"
                                                    : "this is not a whole snapshot");
    if (read_number(f, "format_version") != FORMAT_VERSION)
        return fail_at(f->error, STX_ERROR_UNSUPPORTED, f->source,
                       "the snapshot is from a later version");
    if (strcmp(hash, hash_text(f, model)) != 0)
        return fail_at(f->error, STX_ERROR_MISMATCH, f->source, "the snapshot is of another model");
    return STX_OK;
}

static void fill_options(SnapshotFile *f, stx_batch_options *o) {
    double iterations = read_number(f, "iterations");
    o->vary = read_text(f, "vary");
    o->precision = o->precision ? o->precision : read_text(f, "precision");
    o->timestep = o->timestep == -1 ? read_number(f, "timestep") : o->timestep;
    o->recovery = o->recovery ? o->recovery : read_text(f, "recovery");
    o->integrator = o->integrator ? o->integrator : read_text(f, "integrator");
    bool chooses = false;
#define X(name) chooses |= o->name != NULL;
    METHOD_NAMES(X)
#undef X
    if (chooses)
        return;
#define X(name) o->name = read_text(f, #name);
    METHOD_NAMES(X)
#undef X
    o->softness = o->softness == -1 ? read_number(f, "softness") : o->softness;
    if (o->tolerance == -1 && o->relative_tolerance == -1)
        o->relative_tolerance = read_number(f, "relative_tolerance");
    o->tolerance = o->tolerance == -1 ? read_number(f, "tolerance") : o->tolerance;
    if (o->iterations == -1 && iterations > 0 && iterations < INT32_MAX)
        o->iterations = (int64_t)iterations;
}

static stx_status load(SnapshotFile *f, const stx_model *model, stx_batch_options options,
                       stx_batch **batch) {
    Dataset states, parameter;
    TRY(open_snapshot(f, model));
    TRY(read_dataset(f, "state", &states));
    if (states.rows > 1 && options.worlds != 1 && options.worlds != (int64_t)states.rows)
        return fail_at(f->error, STX_ERROR_MISMATCH, f->source, "it has %zu worlds, not %" PRId64,
                       states.rows, options.worlds);
    options.worlds = states.rows > 1 ? (int64_t)states.rows : options.worlds;
    fill_options(f, &options);
    TRY(stx_batch_create(model, &options, batch, f->error));
    for (int i = 0; stx_parameter_name(i); i++) {
        if (stx_batch_array(*batch, stx_parameter_name(i), &(stx_array){0}, NULL) != STX_OK)
            continue;
        TRY(read_dataset(f, stx_parameter_name(i), &parameter));
        TRY(stx_batch_write(*batch, stx_parameter_name(i), STX_FLOAT64, parameter.values,
                            parameter.count, f->error));
    }
    TRY(stx_batch_update_parameters(*batch, NULL, f->error));
    TRY(stx_batch_set_state(*batch, NULL, states.values, states.rows, states.count / states.rows,
                            f->error));
    return stx_batch_forward(*batch, NULL, f->error);
}

stx_status stx_batch_load(const stx_model *model, const char *path,
                          const stx_batch_options *options, stx_batch **batch, stx_error *error) {
    if (!model || !path || !batch)
        return fail_null(error);
    stx_batch_options wanted = stx_batch_defaults();
    *batch = NULL;
    TRY(import_struct(&wanted, options, error));
    SnapshotFile f = begin(path, error);
    stx_status status = load(&f, model, wanted, batch);
    if (status != STX_OK) {
        stx_batch_free(*batch);
        *batch = NULL;
    }
    return end(&f, status);
}
