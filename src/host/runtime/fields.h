/* A batch's arrays, all driven by the table in job.h. */
#pragma once

#include "host/runtime/batch.h"

typedef struct FieldInfo {
    const char *name;
    stx_type type;
    int flags;
    int length, width; /* of a world's row; a width of 0 is a lone number, and 1 a plain list */
} FieldInfo;

FieldInfo field_info(const stx_batch *batch, Field field, int capacity);

/* Allocates them all, and the backend's working memory. */
stx_status fields_allocate(stx_batch *batch, int capacity, stx_error *error);

/* Makes room for more contacts, and keeps those that worlds remember. A failure loses nothing. */
stx_status fields_grow(stx_batch *batch, int capacity, stx_error *error);

/* A field's rows in host memory. */
typedef struct HostRows {
    void *data;
    stx_type type;
    size_t words; /* of a row */
    size_t rows;  /* one for each world, or one for all */
} HostRows;

/* The rows have the field's own length. */
stx_status field_read(stx_batch *batch, Field field, HostRows to, stx_error *error);

/* The rows may be shorter than the field's own, and zeros then follow. */
stx_status field_write(stx_batch *batch, Field field, HostRows from, stx_error *error);

/* `to` has at least the capacity of `from`. */
stx_status field_transfer(stx_batch *to, stx_batch *from, Field field, stx_error *error);
