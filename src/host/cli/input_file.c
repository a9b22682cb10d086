/* An input file has a dataset for each array that it sets, with a row for each world or one for
 * all. */
#include "host/cli/input_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Lists the arrays that a file may set: the parameters, and every input but the time. */
static const char *known_name(int index) {
    for (int array = 0; stx_array_name(array); array++)
        if (stx_array_is_input(array) && strcmp(stx_array_name(array), "time") != 0 && index-- == 0)
            return stx_array_name(array);
    return stx_parameter_name(index);
}

static bool is_parameter(const char *name) {
    for (int index = 0; stx_parameter_name(index); index++)
        if (strcmp(stx_parameter_name(index), name) == 0)
            return true;
    return false;
}

static Exit refuse_shape(const InputFile *input, const InputArray *array, const char *expected) {
    fprintf(stderr, "%s: %s has the shape [", input->path, array->name);
    for (int axis = 0; axis < array->rank; axis++)
        fprintf(stderr, "%s%" PRIu64, axis ? ", " : "", (uint64_t)array->shape[axis]);
    return fail_with(EXIT_FAILED, "], but this model takes [worlds, %s]", expected);
}

static Exit open_array(InputFile *input, InputArray *array, const stx_model *model) {
    array->id = H5Dopen2(input->file.id, array->name, H5P_DEFAULT);
    hid_t type = H5Dget_type(array->id), space = H5Dget_space(array->id);
    H5T_class_t kind = H5Tget_class(type);
    array->rank = H5Sget_simple_extent_dims(space, array->shape, NULL);
    H5Sclose(space);
    H5Tclose(type);
    if (kind != H5T_FLOAT && kind != H5T_INTEGER)
        return fail_with(EXIT_FAILED, "%s: %s is not an array of numbers", input->path,
                         array->name);
    if (strcmp(array->name, "ctrl") != 0)
        return EXIT_DONE;
    char expected[32];
    int nu = stx_model_size(model, "nu");
    snprintf(expected, sizeof expected, "rows, %d", nu);
    input->ctrl = array;
    return array->rank == 3 && array->shape[0] && array->shape[1] && array->shape[2] == (hsize_t)nu
               ? EXIT_DONE
               : refuse_shape(input, array, expected);
}

static void warn_of_unknown(const InputFile *input, const char *name) {
    stx_error warning;
    set_failure(&warning, STX_OK, (Source){input->path, 0}, "'%s' is not read", name);
    for (KnownNames known = make_known_names(&warning, name); known_name(known.listed);)
        add_known_name(&known, known_name(known.listed));
    print_message("warning: %s", warning.message);
}

static Exit open_arrays(InputFile *input, const stx_model *model) {
    H5G_info_t root = {0};
    H5Gget_info(input->file.id, &root);
    for (hsize_t link = 0; link < root.nlinks && input->count < MAX_INPUTS; link++) {
        InputArray *array = &input->arrays[input->count];
        H5Lget_name_by_idx(input->file.id, ".", H5_INDEX_NAME, H5_ITER_INC, link, array->name,
                           sizeof array->name, H5P_DEFAULT);
        int known = 0;
        while (known_name(known) && strcmp(array->name, known_name(known)) != 0)
            known++;
        if (!known_name(known)) {
            warn_of_unknown(input, array->name);
            continue;
        }
        size_t used = strlen(input->vary);
        if (is_parameter(known_name(known)))
            snprintf(input->vary + used, sizeof input->vary - used, "%s%s", used ? "," : "",
                     known_name(known));
        input->count++;
        CHECK(open_array(input, array, model));
    }
    return input->count
               ? EXIT_DONE
               : fail_with(EXIT_FAILED,
                           "%s: it has no array that a run reads, such as qpos, qvel or ctrl",
                           input->path);
}

/* Determines the run's worlds. A shard's input may hold its own worlds, or those of the whole
 * job. */
static Exit choose_worlds(const Arguments *arguments, InputFile *input) {
    int64_t stored = 1, wanted = arguments->batch.worlds, first = arguments->first_world;
    for (const InputArray *array = input->arrays; array < input->arrays + input->count; array++) {
        int64_t worlds = array->rank > 1 ? (int64_t)array->shape[0] : 1;
        if (worlds > 1 && stored > 1 && worlds != stored)
            return fail_with(EXIT_FAILED,
                             "%s: %s has %" PRId64 " worlds, but another array has %" PRId64,
                             input->path, array->name, worlds, stored);
        stored = worlds > 1 ? worlds : stored;
    }
    input->worlds = wanted > 0 ? wanted : stored;
    if (stored == 1 || stored == input->worlds)
        return EXIT_DONE;
    input->first_world = first;
    if (first >= 0 && first <= stored - wanted)
        return EXIT_DONE;
    return fail_with(EXIT_FAILED, "%s: it has %" PRId64 " worlds, but --worlds is %" PRId64 "%s",
                     input->path, stored, wanted,
                     wanted > stored ? ""
                     : first < 0     ? "; --first-world picks a part of it"
                                     : " and --first-world leaves too few");
}

Exit input_open(const Arguments *arguments, const stx_model *model, InputFile *input) {
    *input = (InputFile){.path = arguments->input};
    if (input->path) {
        CHECK_STX(hdf5_open(&input->file, input->path, &error));
        CHECK(open_arrays(input, model));
    }
    return choose_worlds(arguments, input);
}

int64_t input_worlds(const InputFile *input, const InputArray *array) {
    return array && array->shape[0] > 1 ? input->worlds : 1;
}

Exit input_read(const InputFile *input, const InputArray *array, int64_t first_row, int64_t rows,
                double *values) {
    hsize_t start[3] = {array->shape[0] > 1 ? (hsize_t)input->first_world : 0, (hsize_t)first_row,
                        0};
    hsize_t count[3] = {(hsize_t)input_worlds(input, array), (hsize_t)rows, array->shape[2]};
    hid_t stored = H5Dget_space(array->id), memory = H5Screate_simple(array->rank, count, NULL);
    bool read = H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
                H5Dread(array->id, H5T_NATIVE_DOUBLE, memory, stored, H5P_DEFAULT, values) >= 0;
    H5Sclose(memory);
    H5Sclose(stored);
    return read ? EXIT_DONE
                : fail_with(EXIT_FAILED,
                            "%s: %s is damaged, has too few worlds, or is compressed by a filter "
                            "that is not installed",
                            input->path, array->name);
}

static Exit apply_array(const InputFile *input, const InputArray *array, stx_batch *batch) {
    stx_array own;
    CHECK_STX(stx_batch_array(batch, array->name, &own, &error));
    char expected[64];
    snprintf(expected, sizeof expected, own.rank > 2 ? "%d, %d" : "%d", (int)own.shape[1],
             (int)own.shape[2]);
    if (array->rank != own.rank || !array->shape[0] || array->shape[1] != (hsize_t)own.shape[1] ||
        array->shape[2] != (hsize_t)own.shape[2])
        return refuse_shape(input, array, expected);
    size_t count = own.count / (size_t)own.shape[0] * (size_t)input_worlds(input, array);
    double *values = allocate(count, sizeof(double));
    stx_error error;
    Exit status = input_read(input, array, 0, own.shape[1], values);
    if (status == EXIT_DONE &&
        stx_batch_write(batch, array->name, STX_FLOAT64, values, count, &error) != STX_OK)
        status = fail_with(EXIT_FAILED, "%s: %s", input->path, error.message);
    free(values);
    return status;
}

Exit input_apply(const InputFile *input, stx_batch *batch) {
    for (const InputArray *array = input->arrays; array < input->arrays + input->count; array++)
        if (array != input->ctrl)
            CHECK(apply_array(input, array, batch));
    if (*input->vary)
        CHECK_STX(stx_batch_update_parameters(batch, NULL, &error));
    return EXIT_DONE;
}

void input_close(InputFile *input) {
    for (int i = 0; i < input->count; i++)
        H5Dclose(input->arrays[i].id);
    hdf5_close(&input->file);
}
