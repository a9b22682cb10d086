/* The object files of one CPU target call each other through these functions. */
#pragma once

#include "kernels/data/pack.h"

STX_EXTERN void TARGET_NAME(run_query)(const Pack *p);
STX_EXTERN void TARGET_NAME(run_adjoint)(const Pack *p);
STX_EXTERN void TARGET_NAME(trace)(const Job *job, const ImageQuery *images, int world, int piece);

#ifdef STX_LARGE
#include "kernels/pipeline/large_world.h"

/* Runs the velocity solve, or the position solve, to completion. */
STX_EXTERN void TARGET_NAME(solve_world)(const World *w, bool solves_positions);
#endif
