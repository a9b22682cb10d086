/* Speeds up any iteration that maps a problem's lambda to the next. */
#pragma once

#include "host/reference/problem.h"
double knob(const char *name, double value);

enum { ANDERSON_MEMORY = 20 };

typedef struct Anderson {
    int calls, stored;          /* the second counts differences since it last forgot them */
    double last_size;           /* of the last move that was accepted */
    double *scale;              /* sqrt(g), by row */
    double *start, *end, *move; /* the present iteration's start; the last one's end and move */
    double *end_changes, *move_changes;            /* a ring of rows each */
    double gram[ANDERSON_MEMORY][ANDERSON_MEMORY]; /* of the second */
} Anderson;

Anderson anderson_open(const Problem *problem, Arena *arena);

/* Takes lambda as the image of what it last left there, and leaves the next point to map. */
void anderson_mix(Anderson *mixing, Problem *problem);
