/* The HDF5 file of starting states and controls. */
#pragma once

#include <hdf5.h>

#include "host/cli/arguments.h"

typedef enum InputArray { INPUT_QPOS, INPUT_QVEL, INPUT_CTRL, INPUT_ARRAYS } InputArray;

/* A zeroed InputFile has no arrays. */
typedef struct InputFile {
    const char *path;
    hid_t file;
    struct {
        hid_t id;         /* 0 if it is absent */
        hsize_t shape[3]; /* worlds, rows, width; a state has one row */
    } arrays[INPUT_ARRAYS];
    int64_t worlds, first_world; /* the part of the file that this run takes */
} InputFile;

/* Checks the shapes, and settles the number of worlds. */
Exit input_open(const Arguments *arguments, const stx_model *model, InputFile *input);

/* Reads [worlds, rows, width], where `worlds` is 1 if one serves all. */
Exit input_read(const InputFile *input, InputArray array, int64_t first_row, int64_t rows,
                double *values);

int64_t input_worlds(const InputFile *input, InputArray array);

void input_close(InputFile *input);
