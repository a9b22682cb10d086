/* Counts the allocations of the library, of the libraries that it calls and of the GPU, and makes a
 * chosen one fail. OpenMP, HDF5 and the C library are left alone, because they end the process or
 * keep memory for themselves. */
#pragma once

#include <stdbool.h>

/* Starts counting again from 1, and makes allocation number `failing` fail. With 0, none fails. */
void track_allocations(long failing, bool of_device);

/* Stops counting, and returns the number of allocations that were requested. */
long stop_tracking(void);

/* Returns the number of tracked allocations that have not been freed. It then forgets them, so that
 * LeakSanitizer can say where they were made. */
long count_leaks(void);
