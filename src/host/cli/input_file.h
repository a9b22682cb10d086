/* These functions read the HDF5 file of starting states, parameters and controls. */
#pragma once

#include "host/cli/arguments.h"
#include "host/io/hdf5_file.h"
#include "kernels/model/fields.h"

/* Every input is a field of the batch, so this many arrays are always enough. */
enum { MAX_INPUTS = FIELD_COUNT };

/* The name of an array has fewer bytes than this. */
enum { INPUT_NAME_BYTES = 32 };

typedef struct InputArray {
    char name[INPUT_NAME_BYTES];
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
    const InputArray *ctrl;                   /* the controls [worlds, rows, nu], or NULL */
    char vary[MAX_INPUTS * INPUT_NAME_BYTES]; /* the names of the parameters among the arrays */
    int64_t worlds, first_world;              /* the part of the file that this run takes */
} InputFile;

/* Opens the input, if there is one, and determines the number of worlds. */
Exit input_open(const Arguments *arguments, const stx_model *model, InputFile *input);

/* Writes every array but ctrl to a batch. */
Exit input_apply(const InputFile *input, stx_batch *batch);

/* Returns how many worlds a read of the array gives, which is 1 if one row serves all worlds. */
int64_t input_worlds(const InputFile *input, const InputArray *array);

/* Reads an array. Along its second axis, only `rows` entries from `first_row` on are read. */
Exit input_read(const InputFile *input, const InputArray *array, int64_t first_row, int64_t rows,
                double *values);

void input_close(InputFile *input);
