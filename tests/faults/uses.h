/* A use exercises the library from start to end. Each frees what it made, and adds its results to a
 * checksum. */
#pragma once

#include <stiction/stiction.h>

#include "host/support/error.h"

typedef struct Use {
    const char *model; /* a path, or MJCF */
    const char *backend, *solver, *pipeline;
    stx_status (*ask)(stx_batch *batch, double *sum, stx_error *error); /* runs after the steps */
} Use;

stx_status load_for(const Use *use, stx_model **model, stx_error *error);

/* Runs a use. Its batch starts with no capacity for contacts, and so has to grow. */
stx_status run_use(const Use *use, const stx_model *model, int worlds, int threads, double *sum,
                   stx_error *error);

stx_status ask_queries(stx_batch *batch, double *sum, stx_error *error);
stx_status ask_derivatives(stx_batch *batch, double *sum, stx_error *error);
stx_status ask_gradients(stx_batch *batch, double *sum, stx_error *error);
stx_status ask_for_solutions(stx_batch *batch, double *sum, stx_error *error);
stx_status ask_for_snapshot(stx_batch *batch, double *sum, stx_error *error);

#define SEEDS "tests/fuzz/cases/"
#define QUADRUPED "scenes/quadruped.xml"
#define SOFT SEEDS "mjcf/soft.xml"

/* This scene is a large world, whose spheres touch the floor and each other. */
#define PARTICLES                                                                                  \
    "<mujoco><worldbody><geom type='plane' size='0 0 1'/><replicate count='9' offset='.099 0 0'>"  \
    "<replicate count='8' offset='0 .11 0'><body pos='0 0 .05'><freejoint/><geom size='.05'/>"     \
    "</body></replicate></replicate></worldbody></mujoco>"
