#include "host/cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define REDRAWING_SECONDS 0.2

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

Progress progress_open(int64_t total) {
    double start = now();
    return (Progress){total, start, isatty(STDERR_FILENO) ? start + REDRAWING_SECONDS : INFINITY,
                      false};
}

void progress_show(Progress *progress, int64_t done) {
    static const char BAR[] = "##############################";
    const int width = sizeof BAR - 1;
    double time = now(), share = (double)done / (double)progress->total;
    if (time < progress->next_drawing)
        return;
    fprintf(stderr, "\r[%-*.*s] %3.0f %%, %.0f s left\033[K", width, (int)(share * width), BAR,
            100 * share, (time - progress->start) * (1 - share) / share);
    progress->next_drawing = time + REDRAWING_SECONDS;
    progress->is_shown = true;
}

void progress_close(Progress *progress) {
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}
