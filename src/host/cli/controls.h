/* These functions supply the controls of a run, row by row: the input's or the keyframe's, with
 * optional noise. */
#pragma once

#include "host/cli/input_file.h"

typedef struct Controls {
    const Arguments *arguments;
    const InputFile *input;
    int64_t worlds, nu;
    int threads;
    int64_t first_step; /* A resumed run continues the original run's noise from here. */
    int64_t rows;       /* the number of rows, after which the controls stay as they are */
    const double *keyframe_ctrl, *ranges;
    double *block; /* a buffer of rows from the input */
    int64_t block_first, block_rows, block_capacity;
    double *row;
} Controls;

void controls_open(Controls *controls, const Arguments *arguments, const stx_model *model,
                   const InputFile *input, int keyframe, int64_t threads);

/* Writes a row of controls to the batch. Rows must be requested in order. */
Exit controls_apply(Controls *controls, int64_t row, stx_batch *batch);

void controls_close(Controls *controls);
