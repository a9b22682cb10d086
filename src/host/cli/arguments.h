/* These functions parse the command line, and print its options. */
#pragma once

#include <stdio.h>

#include "host/cli/report.h"

/* Each command is a bit, so that an option can belong to several. */
typedef enum Command { INFO = 1, RUN = 2, COMPARE = 4, DEVICES = 8, SOLVE = 16 } Command;

/* A name that was not given is NULL, and a number that was not given is negative unless it has a
 * default. */
typedef struct Arguments {
    const char *model, *keyframe;
    bool json, skip_unsupported, floating_base, floor, help;
    stx_load_options load;
    const char *qpos, *qvel, *ctrl;
    stx_batch_options batch;
    int64_t steps, hold, every, seed, first_world;
    double ctrl_noise;
    const char *input, *out, *record, *save, *resume;
    const char *against, *against_solver;
    const char *problem, *history;
    double time_limit;
} Arguments;

/* Parses `words`, which follow the command's name and end with NULL. */
Exit parse_arguments(Command command, const char *name, char **words, Arguments *arguments);

void print_options(Command command);
