/* These functions show a progress bar on standard error, if that is a terminal and the work takes a
 * while. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Progress {
    int64_t total;
    double start, next_redraw;
    bool is_shown;
} Progress;

/* Returns the time of a monotonic clock, in seconds. */
double now(void);

Progress make_progress(int64_t total);
void progress_show(Progress *progress, int64_t done);

/* Erases the bar. */
void progress_close(Progress *progress);
