#include "host/cli/input_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *size;
    int rank;
} ARRAYS[INPUT_ARRAYS] = {{"qpos", "nq", 2}, {"qvel", "nv", 2}, {"ctrl", "nu", 3}};

static bool holds_numbers(hid_t dataset) {
    hid_t type = H5Dget_type(dataset);
    H5T_class_t kind = H5Tget_class(type);
    H5Tclose(type);
    return kind == H5T_FLOAT || kind == H5T_INTEGER;
}

static Exit open_array(InputFile *input, InputArray array, const stx_model *model) {
    const char *name = ARRAYS[array].name;
    hid_t id = H5Dopen2(input->file, name, H5P_DEFAULT);
    input->arrays[array].id = id > 0 ? id : 0;
    if (id < 0 || !holds_numbers(id))
        return complain(EXIT_FAILED, "%s: %s is not an array of numbers", input->path, name);
    hsize_t shape[H5S_MAX_RANK] = {0};
    hid_t space = H5Dget_space(id);
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    H5Sclose(space);
    hsize_t width = (hsize_t)stx_model_size(model, ARRAYS[array].size),
            rows = rank == 3 ? shape[1] : 1;
    if (rank == ARRAYS[array].rank && shape[0] && rows && shape[rank - 1] == width) {
        memcpy(input->arrays[array].shape, (hsize_t[]){shape[0], rows, width}, 3 * sizeof(hsize_t));
        return EXIT_DONE;
    }
    fprintf(stderr, "%s: %s has the shape [", input->path, name);
    for (int axis = 0; axis < rank; axis++)
        fprintf(stderr, "%s%" PRIu64, axis ? ", " : "", (uint64_t)shape[axis]);
    return complain(EXIT_FAILED, "], but this model takes [worlds, %s%d]",
                    ARRAYS[array].rank == 3 ? "rows, " : "", (int)width);
}

static Exit open_arrays(InputFile *input, const stx_model *model) {
    H5G_info_t root = {0};
    H5Gget_info(input->file, &root);
    bool any = false;
    for (hsize_t link = 0; link < root.nlinks; link++) {
        char name[64] = "";
        H5Lget_name_by_idx(input->file, ".", H5_INDEX_NAME, H5_ITER_INC, link, name, sizeof name,
                           H5P_DEFAULT);
        int array = 0;
        while (array < INPUT_ARRAYS && strcmp(name, ARRAYS[array].name) != 0)
            array++;
        if (array == INPUT_ARRAYS) {
            say("warning: %s: '%s' is not read; known: qpos, qvel, ctrl", input->path, name);
            continue;
        }
        CHECK(open_array(input, (InputArray)array, model));
        any = true;
    }
    return any ? EXIT_DONE
               : complain(EXIT_FAILED, "%s: it has none of qpos, qvel and ctrl", input->path);
}

/* A shard may be given its own worlds, or the whole job's. */
static Exit settle_worlds(const Arguments *arguments, InputFile *input) {
    int64_t stored = 1, wanted = arguments->batch.worlds, first = arguments->first_world;
    for (int array = 0; array < INPUT_ARRAYS; array++) {
        int64_t worlds = (int64_t)input->arrays[array].shape[0];
        if (worlds > 1 && stored > 1 && worlds != stored)
            return complain(EXIT_FAILED,
                            "%s: %s has %" PRId64 " worlds, but another array has %" PRId64,
                            input->path, ARRAYS[array].name, worlds, stored);
        stored = worlds > 1 ? worlds : stored;
    }
    input->worlds = wanted > 0 ? wanted : stored;
    if (stored == 1 || stored == input->worlds)
        return EXIT_DONE;
    input->first_world = first;
    if (first >= 0 && first <= stored - wanted)
        return EXIT_DONE;
    return complain(EXIT_FAILED, "%s: it has %" PRId64 " worlds, but --worlds is %" PRId64 "%s",
                    input->path, stored, wanted,
                    wanted > stored ? ""
                    : first < 0     ? "; --first-world picks a part of it"
                                    : " and --first-world leaves too few");
}

Exit input_open(const Arguments *arguments, const stx_model *model, InputFile *input) {
    *input = (InputFile){.path = arguments->input};
    if (input->path) {
        if (access(input->path, R_OK) != 0)
            return complain(EXIT_FAILED, "%s: cannot read the file: %s", input->path,
                            strerror(errno));
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
        input->file = H5Fopen(input->path, H5F_ACC_RDONLY, H5P_DEFAULT);
        if (input->file < 0)
            return complain(EXIT_FAILED,
                            "%s: this is not a whole HDF5 file, or it is still open for writing",
                            input->path);
        CHECK(open_arrays(input, model));
    }
    return settle_worlds(arguments, input);
}

int64_t input_worlds(const InputFile *input, InputArray array) {
    return input->arrays[array].shape[0] > 1 ? input->worlds : 1;
}

Exit input_read(const InputFile *input, InputArray array, int64_t first_row, int64_t rows,
                double *values) {
    const hsize_t *shape = input->arrays[array].shape;
    hsize_t start[3] = {shape[0] > 1 ? (hsize_t)input->first_world : 0, (hsize_t)first_row, 0};
    hsize_t count[3] = {(hsize_t)input_worlds(input, array), (hsize_t)rows, shape[2]};
    if (ARRAYS[array].rank == 2)
        count[1] = shape[2];
    hid_t stored = H5Dget_space(input->arrays[array].id);
    hid_t memory = H5Screate_simple(ARRAYS[array].rank, count, NULL);
    bool read = H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
                H5Dread(input->arrays[array].id, H5T_NATIVE_DOUBLE, memory, stored, H5P_DEFAULT,
                        values) >= 0;
    H5Sclose(memory);
    H5Sclose(stored);
    return read ? EXIT_DONE
                : complain(EXIT_FAILED,
                           "%s: %s is damaged, or compressed by a filter that is not installed",
                           input->path, ARRAYS[array].name);
}

void input_close(InputFile *input) {
    for (int array = 0; array < INPUT_ARRAYS; array++)
        if (input->arrays[array].id > 0)
            H5Dclose(input->arrays[array].id);
    if (input->file > 0)
        H5Fclose(input->file);
}
