/* Gives the name, type and size of each of a batch's arrays. */
#pragma once

#include <stdbool.h>
#include <stiction/base.h>

#include "kernels/model/job.h"

typedef struct FieldInfo {
    const char *name;
    stx_type type;
    int flags;
    int length, width;   /* shape of a world's row; width is 0 for a scalar, and 1 for a vector */
    size_t words, bytes; /* size of that row */
} FieldInfo;

FieldInfo field_info(const Job *job, bool single, Field field);

/* Lays out the derived tables that depend on the varied parameters. The caller allocates
 * `words`. */
PerWorldTables per_world_tables(const Counts *counts, ParameterSet varied);
