/* A progress bar on standard error, if that is a terminal and the work takes a while. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Progress {
    int64_t total;
    double start, next_drawing;
    bool is_shown;
} Progress;

/* Monotonic, in seconds. */
double now(void);

Progress progress_open(int64_t total);
void progress_show(Progress *progress, int64_t done);

/* Wipes the bar. */
void progress_close(Progress *progress);
