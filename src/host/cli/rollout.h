/* What `run` and `compare` share: a batch, its inputs, its record and its summary. */
#pragma once

#include "host/cli/controls.h"
#include "host/cli/trajectory_file.h"

typedef struct Rollout {
    const Arguments *arguments;
    const stx_model *model;
    stx_batch *batch;
    stx_batch_options chosen;
    InputFile input;
    Controls controls;
    Trajectory trajectory;
    double start_time; /* simulated */
    double seconds;    /* spent in stepping alone */
    bool has_stopped;  /* because a step failed, or by a signal */
} Rollout;

/* It needs closing even if this fails. */
Exit rollout_open(Rollout *rollout, const Arguments *arguments, const stx_model *model);

/* Takes some steps, under the same controls. */
typedef Exit Stepper(Rollout *rollout, int steps, void *context);

/* The plain Stepper. */
Exit rollout_step(Rollout *rollout, int steps, void *context);

Exit rollout_play(Rollout *rollout, Stepper *stepper, void *context);

/* Fills the summary. Returns EXIT_WORLD_FAILED if a world has failed. */
Exit rollout_summarize(Rollout *rollout, cJSON *summary);

void rollout_close(Rollout *rollout);
