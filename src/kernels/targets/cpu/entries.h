/* The functions by which the objects of one CPU target call each other. */
#pragma once

#include "kernels/data/pack.h"

STX_EXTERN void TARGET_NAME(run_query)(const Pack *p);

#ifdef STX_LARGE
#include "kernels/pipeline/large_world.h"

/* Solves for the velocities, or for the positions, to the end. */
STX_EXTERN void TARGET_NAME(solve_world)(const World *w, bool solves_positions);
#endif
