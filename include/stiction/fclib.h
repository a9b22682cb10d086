/* Problems from FCLIB's HDF5 files. Like snapshots, this is in the library stiction_io, and is for
 * one thread at a time. */
#ifndef STICTION_FCLIB_H
#define STICTION_FCLIB_H

#include <stiction/solve.h>

/* Reads a local or a global problem, for stx_problem_free(). Each contact of a planar one gets a
 * second tangent that nothing moves. `dimension` may be NULL, or learns the file's: 2 or 3. */
STX_API stx_status stx_problem_load_fclib(const char *path, stx_problem **problem, int *dimension,
                                          stx_error *error);

#endif
