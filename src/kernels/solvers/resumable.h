/* The state of the solvers that pause while a library works, and so must outlive a launch on CUDA.
 */
#pragma once

#include "kernels/data/solver_result.h"

/* Where the method stands. */
typedef struct Canal {
    real stiffness, last_change;
    real steps; /* of Newton's method, in this iteration */
    mask open;  /* the lanes that take another */
    int iteration, step;
} Canal;

typedef struct Cond {
    SolverResult result;
    real nu, last_step; /* the second is a squared norm */
    real scale;         /* of W */
    int iteration, since_start;
    bool is_last, is_over;
    bool has_ended; /* it has been judged as good as it can get */
} Cond;
