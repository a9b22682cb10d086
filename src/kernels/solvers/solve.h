/* The step with its kernel solver, as the CPU and CUDA backends build it. */
#pragma once

#include "kernels/constraints/residual.h"
#include "kernels/solvers/subadmm.h"
#include "kernels/step.h"

FN Outcome solve(const Pack *p, mask healthy) {
    Outcome outcome = subadmm(p, healthy);
    if (p->job->exact_residual)
        outcome.residual = exact_residual(*p);
    return outcome;
}
