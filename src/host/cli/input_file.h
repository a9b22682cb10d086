/* The HDF5 file of starting states, parameters and controls. */
#pragma once

#include "host/cli/arguments.h"
#include "host/io/hdf5_file.h"

enum { MAX_INPUTS = 32 };

typedef struct InputArray {
    char name[32];
    hid_t id;
    int rank;
    hsize_t shape[H5S_MAX_RANK];
} InputArray;

/* A zeroed InputFile has no arrays. */
typedef struct InputFile {
    const char *path;
    Hdf5File file;
    InputArray arrays[MAX_INPUTS];
    int count;
    const InputArray *ctrl;      /* [worlds, rows, nu], or NULL */
    char vary[MAX_INPUTS * 32];  /* the parameters among them */
    int64_t worlds, first_world; /* the part of the file that this run takes */
} InputFile;

/* Settles the number of worlds. */
Exit input_open(const Arguments *arguments, const stx_model *model, InputFile *input);

/* Writes all but ctrl to a batch. */
Exit input_apply(const InputFile *input, stx_batch *batch);

/* How many worlds' rows a read gives: 1 if one serves all. */
int64_t input_worlds(const InputFile *input, const InputArray *array);

/* Of the second axis, only `rows` from `first_row` on. */
Exit input_read(const InputFile *input, const InputArray *array, int64_t first_row, int64_t rows,
                double *values);

void input_close(InputFile *input);
