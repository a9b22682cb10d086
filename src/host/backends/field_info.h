#pragma once

#include <stdbool.h>
#include <stiction/base.h>

#include "kernels/model/job.h"

typedef struct FieldInfo {
    const char *name;
    stx_type type;
    int flags;
    int length, width;   /* of a world's row; a width of 0 is a lone number, and 1 a plain list */
    size_t words, bytes; /* of that row */
} FieldInfo;

FieldInfo field_info(const Job *job, bool single, Field field);

/* Where the derived tables go that follow from the varied parameters. It has no `words` yet. */
PerWorldTables per_world_tables(const Counts *counts, uint32_t varied);
