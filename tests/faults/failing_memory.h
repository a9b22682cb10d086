/* Counts the allocations of the library, of the libraries that it calls and of the GPU, and makes a
 * chosen one fail. OpenMP, HDF5 and the C library are left alone: they end the process, or keep
 * memory for themselves. */
#pragma once

#include <stdbool.h>

/* Counting starts anew from 1. With a `failing` of 0, none fails. */
void watch_allocations(long failing, bool of_device);

/* Returns how many were asked for. */
long stop_watching(void);

/* Those that were made while watching and have not been freed. They are then forgotten, so that
 * LeakSanitizer can say where they were made. */
long count_leaks(void);
