/* A Rollout holds what `run` and `compare` share: a batch, its inputs, its trajectory and its
 * summary. */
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
    double start_time; /* the simulated time at the start, in s */
    double seconds;    /* the wall-clock time spent in stepping alone */
    bool has_stopped;  /* A failed step or a signal ended the run early. */
} Rollout;

/* Creates the batch and applies its inputs. The rollout must be closed even if this fails. */
Exit rollout_open(Rollout *rollout, const Arguments *arguments, const stx_model *model);

/* A Stepper takes some steps under the same controls. */
typedef Exit Stepper(Rollout *rollout, int steps, void *context);

/* This Stepper steps the rollout's batch, and times it. */
Exit rollout_step(Rollout *rollout, int steps, void *context);

Exit rollout_play(Rollout *rollout, Stepper *stepper, void *context);

/* Fills the summary. Returns EXIT_WORLD_FAILED if a world has failed. */
Exit rollout_summarize(Rollout *rollout, cJSON *summary);

void rollout_close(Rollout *rollout);
