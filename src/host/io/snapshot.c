/* Saves and loads snapshots. A snapshot has the dataset `state` [worlds, n], a dataset for each
 * varied parameter, and the batch's options as attributes. */
#include <errno.h>
#include <hdf5_hl.h>
#include <inttypes.h>
#include <stiction/snapshot.h>
#include <string.h>

#include "host/io/hdf5_file.h"
#include "host/support/arena.h"
#include "host/support/sized.h"

enum { FORMAT_VERSION = 1 };

/* This dataset has the parameters that are in effect, which may be older than those written. */
#define APPLIED "applied_params"

/* A text attribute has fewer bytes than this. */
enum { TEXT_BYTES = 1024 };

/* A chunk of a dataset has about this many numbers. */
enum { CHUNK_NUMBERS = 1 << 17 };

/* A dataset has at most this many numbers. */
#define MAX_NUMBERS 0x1p36

typedef struct SnapshotFile {
    Source source;
    Hdf5File file;
    TempFile temp;
    Arena arena;
    stx_error *error;
} SnapshotFile;

#define REFUSE(f, ...) fail_at((f)->error, STX_ERROR_FILE, (f)->source, __VA_ARGS__)

static stx_status close_snapshot(SnapshotFile *f, stx_status status) {
    hdf5_close(&f->file);
    temp_file_discard(&f->temp);
    bool is_exhausted = f->arena.exhausted;
    arena_free(&f->arena);
    return is_exhausted ? fail_at(f->error, STX_ERROR_MEMORY, f->source, "out of memory") : status;
}

static const char *hash_text(SnapshotFile *f, uint64_t hash) {
    const char *text = arena_format(&f->arena, "%016" PRIx64, hash);
    return text ? text : "";
}

static const char *part_attribute(SnapshotFile *f, const char *part) {
    const char *text = arena_format(&f->arena, "hash of %s", part);
    return text ? text : "";
}

/* These options name the solver and its variants. If the caller sets any of them, none is taken
 * from the snapshot. */
#define SOLVER_CHOICES(X)                                                                          \
    X(solver) X(penalty) X(cone) X(complementarity) X(relinearize) X(step_rule)

/* Writes a string of fixed length, since HDF5 keeps other strings where no checksum covers them. */
static bool write_text(const SnapshotFile *f, const char *name, const char *text) {
    return H5LTset_attribute_string(f->file.id, "/", name, text ? text : "") >= 0;
}

static bool write_number(const SnapshotFile *f, const char *name, double value) {
    return hdf5_write_attribute(f->file.id, name, H5T_NATIVE_DOUBLE, &value);
}

static bool write_attributes(SnapshotFile *f, const stx_batch *batch, const stx_batch_options *o) {
    bool written =
        write_text(f, "format", "stiction snapshot") &&
        hdf5_write_attribute(f->file.id, "format_version", H5T_NATIVE_INT,
                             &(int){FORMAT_VERSION}) &&
        write_text(f, "stiction_version", stx_version()) &&
        write_text(f, "model_hash", hash_text(f, stx_model_hash(stx_batch_model(batch)))) &&
        write_text(f, "precision", o->precision) && write_text(f, "vary", o->vary) &&
        write_text(f, "compliance", o->compliance) && write_text(f, "recovery", o->recovery) &&
        write_text(f, "integrator", o->integrator) && write_number(f, "softness", o->softness) &&
        write_number(f, "timestep", o->timestep) &&
        write_number(f, "keyframe", (double)o->keyframe) &&
        hdf5_write_attribute(f->file.id, "iterations", H5T_NATIVE_INT64, &o->iterations) &&
        write_number(f, "tolerance", o->tolerance) &&
        write_number(f, "overrelaxation", o->overrelaxation) &&
        write_number(f, "underrelaxation", o->underrelaxation) &&
        write_number(f, "linear_iterations", (double)o->linear_iterations) &&
        write_number(f, "relative_tolerance", o->relative_tolerance);
#define X(name) written = written && write_text(f, #name, o->name);
    SOLVER_CHOICES(X)
#undef X
    uint64_t hash = 0;
    const char *part = NULL;
    for (int i = 0; (part = stx_model_part_hash(stx_batch_model(batch), i, &hash)); i++)
        written = written && write_text(f, part_attribute(f, part), hash_text(f, hash));
    return written;
}

/* Writes a dataset with a checksum on each chunk of worlds, since a damaged number would look like
 * any other. */
static stx_status write_dataset(SnapshotFile *f, const char *name, int rank, const hsize_t *shape,
                                const double *values) {
    hsize_t row = shape[1] * (rank > 2 ? shape[2] : 1), pieces = 1 + shape[0] * row / CHUNK_NUMBERS;
    hsize_t chunk[] = {(shape[0] + pieces - 1) / pieces, shape[1], rank > 2 ? shape[2] : 0};
    TRY(temp_file_check_space(&f->temp, (shape[0] + chunk[0]) * row * sizeof *values, f->error));
    hid_t space = H5Screate_simple(rank, shape, NULL), properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(properties, false);
    if (row && H5Pset_chunk(properties, rank, chunk) >= 0)
        H5Pset_fletcher32(properties);
    errno = 0;
    hid_t dataset = H5Dcreate2(f->file.id, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, properties,
                               H5P_DEFAULT);
    bool written = H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    written = H5Dclose(dataset) >= 0 && written;
    H5Pclose(properties);
    H5Sclose(space);
    return written ? STX_OK : fail_writing(f->source.file, errno, f->error);
}

static stx_status write_parameter(SnapshotFile *f, stx_batch *batch, const char *name) {
    stx_array array;
    if (stx_batch_array(batch, name, &array, NULL) != STX_OK ||
        (!array.count && strcmp(name, APPLIED) == 0))
        return STX_OK; /* The parameter does not vary. */
    double *values = ARENA_ARRAY(&f->arena, double, array.count);
    if (!values)
        return fail_memory(f->error);
    TRY(stx_batch_read(batch, name, STX_FLOAT64, values, array.count, f->error));
    hsize_t shape[] = {(hsize_t)array.shape[0], (hsize_t)array.shape[1], (hsize_t)array.shape[2]};
    return write_dataset(f, name, array.rank, shape, values);
}

static stx_status save(SnapshotFile *f, stx_batch *batch) {
    stx_batch_options options = stx_batch_defaults();
    TRY(stx_batch_chosen_options(batch, &options, f->error));
    hsize_t shape[] = {(hsize_t)options.worlds, stx_batch_state_size(batch), 0};
    double *states = ARENA_ARRAY(&f->arena, double, shape[0] * shape[1]);
    if (!states)
        return fail_memory(f->error);
    TRY(stx_batch_get_state(batch, states, shape[1], f->error));
    TRY(temp_file_create(&f->temp, f->source.file, f->error));
    TRY(hdf5_create(&f->file, &f->temp, f->error));
    TRY(write_dataset(f, "state", 2, shape, states));
    for (int i = 0; stx_parameter_name(i); i++)
        TRY(write_parameter(f, batch, stx_parameter_name(i)));
    TRY(write_parameter(f, batch, APPLIED));
    errno = 0;
    if (!write_attributes(f, batch, &options) || f->arena.exhausted || !hdf5_close(&f->file))
        return fail_writing(f->source.file, errno, f->error);
    return temp_file_commit(&f->temp, f->error);
}

stx_status stx_batch_save(stx_batch *batch, const char *path, stx_error *error) {
    if (!batch || !path)
        return fail_null(error);
    SnapshotFile f = {.source = {path, 0}, .error = error};
    return close_snapshot(&f, save(&f, batch));
}

/* Returns whether the attribute is a single value of that class, and shorter than TEXT_BYTES. */
static bool has_attribute(const SnapshotFile *f, const char *name, H5T_class_t kind) {
    hid_t attribute = H5Aopen(f->file.id, name, H5P_DEFAULT), type = H5Aget_type(attribute),
          space = H5Aget_space(attribute);
    bool usable = attribute >= 0 && H5Tget_class(type) == kind && H5Tget_size(type) < TEXT_BYTES &&
                  H5Tis_variable_str(type) <= 0 && H5Sget_simple_extent_npoints(space) == 1;
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return usable;
}

/* Returns a text attribute, or NULL if it is absent or empty. */
static const char *read_text(SnapshotFile *f, const char *name) {
    char *text = ARENA_ARRAY(&f->arena, char, TEXT_BYTES);
    return text && has_attribute(f, name, H5T_STRING) &&
                   H5LTget_attribute_string(f->file.id, "/", name, text) >= 0 && *text
               ? text
               : NULL;
}

/* Returns a numeric attribute, or -1 if it is absent. */
static double read_number(const SnapshotFile *f, const char *name) {
    double value = -1;
    if (has_attribute(f, name, H5T_FLOAT) || has_attribute(f, name, H5T_INTEGER))
        H5LTget_attribute_double(f->file.id, "/", name, &value);
    return value;
}

typedef struct Dataset {
    double *values;
    size_t rows, count;
} Dataset;

static stx_status read_dataset(SnapshotFile *f, const char *name, Dataset *dataset) {
    hsize_t shape[H5S_MAX_RANK] = {0};
    int rank = 0;
    double count = H5LTget_dataset_ndims(f->file.id, name, &rank) >= 0 &&
                   H5LTget_dataset_info(f->file.id, name, shape, NULL, NULL) >= 0;
    for (int axis = 0; axis < rank; axis++)
        count *= (double)shape[axis];
    if (rank < 2 || !shape[0] || (double)shape[0] > MAX_NUMBERS)
        return REFUSE(f, "%s is missing or damaged", name);
    if (count > MAX_NUMBERS)
        return REFUSE(f, "%s passes the limit of %.0f numbers", name, MAX_NUMBERS);
    *dataset = (Dataset){ARENA_ARRAY(&f->arena, double, count), shape[0], (size_t)count};
    if (!dataset->values)
        return fail_memory(f->error);
    return H5LTread_dataset_double(f->file.id, name, dataset->values) < 0
               ? REFUSE(f, "%s is damaged", name)
               : STX_OK;
}

static stx_status open_snapshot(SnapshotFile *f, const stx_model *model) {
    TRY(hdf5_open(&f->file, f->source.file, f->error));
    const char *format = read_text(f, "format"), *hash = read_text(f, "model_hash");
    double version = read_number(f, "format_version");
    if (!format && H5Lexists(f->file.id, "qpos", H5P_DEFAULT) > 0)
        return REFUSE(f, "this is a trajectory or an input file, and not a snapshot");
    if (!format || !hash || !(version >= 1) || strcmp(format, "stiction snapshot") != 0)
        return REFUSE(f, "this is not a whole snapshot");
    if (version > FORMAT_VERSION)
        return fail_at(f->error, STX_ERROR_UNSUPPORTED, f->source,
                       "the snapshot is from a later version");
    if (strcmp(hash, hash_text(f, stx_model_hash(model))) != 0)
        return fail_at(f->error, STX_ERROR_MISMATCH, f->source, "the snapshot is of another model");
    return STX_OK;
}

/* Returns the caller's number if it is set, or else the snapshot's, or else -1. */
static double given_or_stored(SnapshotFile *f, const char *name, double given) {
    return given == -1 && has_attribute(f, name, H5T_FLOAT) ? read_number(f, name) : given;
}

/* Takes the options that the caller has not set from the snapshot. */
static void fill_options(SnapshotFile *f, const stx_model *model, stx_batch_options *o) {
    double keyframe = read_number(f, "keyframe");
    if (o->keyframe == STX_OPEN_KEYFRAME && has_attribute(f, "keyframe", H5T_FLOAT) &&
        keyframe >= STX_NO_KEYFRAME && keyframe < (double)stx_model_size(model, "nkey"))
        o->keyframe = (int64_t)keyframe;
    double iterations = read_number(f, "iterations");
    o->vary = read_text(f, "vary");
    o->precision = o->precision ? o->precision : read_text(f, "precision");
    o->timestep = o->timestep == -1 ? read_number(f, "timestep") : o->timestep;
    o->compliance = o->compliance ? o->compliance : read_text(f, "compliance");
    o->compliance = o->compliance ? o->compliance : "rigid"; /* as in releases without the option */
    o->recovery = o->recovery ? o->recovery : read_text(f, "recovery");
    o->integrator = o->integrator ? o->integrator : read_text(f, "integrator");
    bool sets_solver = false;
#define X(name) sets_solver |= o->name != NULL;
    SOLVER_CHOICES(X)
#undef X
    if (sets_solver)
        return;
#define X(name) o->name = read_text(f, #name);
    SOLVER_CHOICES(X)
#undef X
    o->softness = o->softness == -1 ? read_number(f, "softness") : o->softness;
    o->overrelaxation = given_or_stored(f, "overrelaxation", o->overrelaxation);
    o->underrelaxation = given_or_stored(f, "underrelaxation", o->underrelaxation);
    double linear_iterations =
        given_or_stored(f, "linear_iterations", (double)o->linear_iterations);
    if (linear_iterations > 0 && linear_iterations < INT32_MAX)
        o->linear_iterations = (int64_t)linear_iterations;
    if (o->tolerance == -1 && o->relative_tolerance == -1)
        o->relative_tolerance = read_number(f, "relative_tolerance");
    o->tolerance = o->tolerance == -1 ? read_number(f, "tolerance") : o->tolerance;
    if (o->iterations == -1 && iterations > 0 && iterations < INT32_MAX)
        o->iterations = (int64_t)iterations;
}

/* Reports the failure of a call that was given the file's contents as a fault of the file. `cause`
 * is that call's error. */
static stx_status fail_as_file(SnapshotFile *f, stx_status status, const stx_error *cause) {
    status = status == STX_ERROR_ARGUMENT ? STX_ERROR_FILE : status;
    return status == STX_OK ? STX_OK : fail_at(f->error, status, f->source, "%s", cause->message);
}

static stx_status create_batch(SnapshotFile *f, const stx_model *model, stx_batch_options given,
                               stx_batch **batch) {
    stx_batch_options options = given;
    stx_error cause, own;
    fill_options(f, model, &options);
    stx_status status = stx_batch_create(model, &options, batch, &cause);
    /* The file is not at fault if the caller's options fail in the same way without it. */
    if (status == STX_ERROR_ARGUMENT &&
        stx_batch_create(model, &given, batch, &own) == STX_ERROR_ARGUMENT &&
        strcmp(own.message, cause.message) == 0)
        return fail(f->error, status, "%s", own.message);
    return fail_as_file(f, status, &cause);
}

/* The model's hash leaves out its appearance, so a parameter of that may differ in size. */
static stx_status check_parameter_sizes(SnapshotFile *f, stx_batch *batch) {
    for (int i = 0; stx_parameter_name(i); i++) {
        const char *name = stx_parameter_name(i);
        stx_array array;
        Dataset stored;
        if (stx_batch_array(batch, name, &array, NULL) != STX_OK)
            continue;
        TRY(read_dataset(f, name, &stored));
        size_t words = array.count / (size_t)array.shape[0];
        if (stored.count != stored.rows * words)
            return REFUSE(f, "%s has %zu numbers for each world, and the model has %zu", name,
                          stored.count / stored.rows, words);
    }
    return STX_OK;
}

/* Gives the batch's parameters the values that were in effect. */
static stx_status write_applied(SnapshotFile *f, stx_batch *batch) {
    Dataset applied;
    stx_array array;
    TRY(read_dataset(f, APPLIED, &applied));
    TRY(stx_batch_array(batch, APPLIED, &array, f->error));
    size_t width = (size_t)array.shape[1];
    double *values = ARENA_ARRAY(&f->arena, double, applied.count);
    if (!values)
        return fail_memory(f->error);
    if (applied.count != applied.rows * width ||
        (applied.rows != 1 && applied.count != array.count))
        return REFUSE(f, APPLIED " is damaged");
    for (int i = 0; stx_parameter_name(i); i++) {
        if (stx_batch_array(batch, stx_parameter_name(i), &array, NULL) != STX_OK)
            continue;
        size_t words = array.count / (size_t)array.shape[0];
        for (size_t row = 0; row < applied.rows; row++)
            memcpy(values + row * words, applied.values + row * width, words * sizeof *values);
        TRY(stx_batch_write(batch, stx_parameter_name(i), STX_FLOAT64, values, applied.rows * words,
                            f->error));
        applied.values += words;
    }
    return STX_OK;
}

/* Gives the batch's parameters the values that were last written. */
static stx_status write_latest(SnapshotFile *f, stx_batch *batch) {
    Dataset parameter;
    stx_error cause;
    for (int i = 0; stx_parameter_name(i); i++) {
        const char *name = stx_parameter_name(i);
        if (stx_batch_array(batch, name, &(stx_array){0}, NULL) != STX_OK)
            continue;
        TRY(read_dataset(f, name, &parameter));
        TRY(fail_as_file(
            f, stx_batch_write(batch, name, STX_FLOAT64, parameter.values, parameter.count, &cause),
            &cause));
    }
    return STX_OK;
}

static stx_status load(SnapshotFile *f, const stx_model *model, stx_batch_options options,
                       stx_batch **batch) {
    Dataset states;
    stx_error cause;
    TRY(open_snapshot(f, model));
    TRY(read_dataset(f, "state", &states));
    if (states.rows > 1 && options.worlds != 1 && options.worlds != (int64_t)states.rows)
        return fail_at(f->error, STX_ERROR_MISMATCH, f->source, "it has %zu worlds, not %" PRId64,
                       states.rows, options.worlds);
    options.worlds = states.rows > 1 ? (int64_t)states.rows : options.worlds;
    TRY(create_batch(f, model, options, batch));
    TRY(check_parameter_sizes(f, *batch));
    bool has_applied = H5Lexists(f->file.id, APPLIED, H5P_DEFAULT) > 0;
    TRY(has_applied ? write_applied(f, *batch) : write_latest(f, *batch));
    TRY(stx_batch_update_parameters(*batch, NULL, f->error));
    TRY(has_applied ? write_latest(f, *batch) : STX_OK);
    size_t width = states.count / states.rows;
    TRY(fail_as_file(
        f, stx_batch_set_state(*batch, NULL, states.values, states.rows, width, &cause), &cause));
    return stx_batch_forward(*batch, NULL, f->error);
}

stx_status stx_batch_load(const stx_model *model, const char *path,
                          const stx_batch_options *options, stx_batch **batch, stx_error *error) {
    if (!model || !path || !batch)
        return fail_null(error);
    stx_batch_options wanted = stx_batch_defaults();
    *batch = NULL;
    TRY(import_struct(&wanted, options, error));
    SnapshotFile f = {.source = {path, 0}, .error = error};
    stx_status status = close_snapshot(&f, load(&f, model, wanted, batch));
    if (status != STX_OK) {
        stx_batch_free(*batch);
        *batch = NULL;
    }
    return status;
}

static stx_status compare_parts(SnapshotFile *f, const stx_model *model) {
    TRY(open_snapshot(f, model));
    const char *part = NULL, *changed = "";
    uint64_t hash = 0;
    for (int i = 0; changed && (part = stx_model_part_hash(model, i, &hash)); i++) {
        const char *saved = read_text(f, part_attribute(f, part));
        if (saved && strcmp(saved, hash_text(f, hash)) != 0)
            changed = arena_format(&f->arena, "%s%s%s", changed, *changed ? ", " : "", part);
    }
    return changed && *changed
               ? fail_at(f->error, STX_ERROR_MISMATCH, f->source,
                         "the snapshot was saved with a model that has other %s, so the run will "
                         "not go on as it would have",
                         changed)
               : STX_OK;
}

stx_status stx_snapshot_check(const stx_model *model, const char *path, stx_error *error) {
    if (!model || !path)
        return fail_null(error);
    SnapshotFile f = {.source = {path, 0}, .error = error};
    return close_snapshot(&f, compare_parts(&f, model));
}
