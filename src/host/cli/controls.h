/* The controls of a run, row by row: the input's or the keyframe's, with noise if asked for. */
#pragma once

#include "host/cli/input_file.h"

typedef struct Controls {
    const Arguments *arguments;
    const InputFile *input;
    int64_t worlds, nu;
    int threads;
    int64_t first_step; /* so that a run that is resumed draws its job's noise */
    int64_t rows;       /* after these they stay as they are */
    const double *keyed, *ranges;
    double *block; /* some rows of the input */
    int64_t block_first, block_rows, block_room;
    double *row;
} Controls;

void controls_open(Controls *controls, const Arguments *arguments, const stx_model *model,
                   const InputFile *input, int keyframe, int64_t threads);

/* Rows must be asked for in order. */
Exit controls_apply(Controls *controls, int64_t row, stx_batch *batch);

void controls_close(Controls *controls);
