/* Holds the state of the solvers that pause while a library works. On CUDA, that state must outlive
 * a launch. */
#pragma once

#include "kernels/data/solver_result.h"

/* A line search ends after this many trials, or once the slope has fallen to this fraction. */
typedef struct LineSearch {
    int trials;
    scalar slope;
} LineSearch;

/* Canal is the state of the iteration in rows/canal.h. */
typedef struct Canal {
    real penalty;     /* B */
    real last_change; /* the largest |p| of the previous outer iteration */
    real steps;       /* each lane's Newton steps in this outer iteration */
    mask stepping;    /* the lanes that take another Newton step */
    int iteration, step;
    LineSearch search;
} Canal;

/* Acceleration is the state of cond/acceleration.h. */
typedef struct Acceleration {
    real nu, gap;
    real mode,
        mode_before; /* the slowest mode and its x_before, as parts of it at the checkpoint */
    real damping;    /* as a multiple of the slowest mode's critical damping */
} Acceleration;

/* A Checkpoint describes the iterations that led up to the last one of cond/stopping.h. */
typedef struct Checkpoint {
    real travel;
    real slowdown; /* how much the travel shrank, over how much the slowest mode did; at most 1 */
} Checkpoint;

/* Cond is the state of the iteration in cond/cond.h. */
typedef struct Cond {
    SolverResult result;
    Acceleration acceleration;
    Checkpoint checkpoint;
    real scale; /* the Barzilai-Borwein factor on W */
    int iteration;

    int since_restart;  /* iterations since the multipliers were updated */
    bool is_last;       /* The coming iteration is the last. */
    bool is_finished;   /* The last iteration has run. */
    bool met_tolerance; /* The residual has met the tolerance, round-off apart. */
} Cond;
