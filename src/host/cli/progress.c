/* The progress bar is one line, which is redrawn in place. */
#include "host/cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* The bar first appears after this long, and is redrawn at this interval. */
#define REDRAW_INTERVAL 0.2 /* s */

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

Progress make_progress(int64_t total) {
    double start = now();
    return (Progress){total, start, isatty(STDERR_FILENO) ? start + REDRAW_INTERVAL : INFINITY,
                      false};
}

void progress_show(Progress *progress, int64_t done) {
    static const char BAR[] = "##############################";
    const int width = sizeof BAR - 1;
    double time = now(), fraction = (double)done / (double)progress->total;
    if (time < progress->next_redraw)
        return;
    fprintf(stderr, "\r[%-*.*s] %3.0f %%, %.0f s left\033[K", width, (int)(fraction * width), BAR,
            100 * fraction, (time - progress->start) * (1 - fraction) / fraction);
    progress->next_redraw = time + REDRAW_INTERVAL;
    progress->is_shown = true;
}

void progress_close(Progress *progress) {
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}
