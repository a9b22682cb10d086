/* FCLIB stores contact problems in HDF5 files. This function is in the library `stiction_io`,
 * and may be called by one thread at a time. */
#ifndef STICTION_FCLIB_H
#define STICTION_FCLIB_H

#include <stiction/solve.h>

/* Reads a local or a global problem, which the caller frees with stx_problem_free(). Each
 * contact of a planar problem gets a second tangent row of zeros. Unless `dimension` is NULL, it
 * receives the file's dimension, which is 2 or 3. */
STX_API stx_status stx_problem_load_fclib(const char *path, stx_problem **problem, int *dimension,
                                          stx_error *error);

#endif
