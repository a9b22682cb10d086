/* A batch's arrays, all driven by the tables in job.h and plan.h. */
#pragma once

#include "host/backends/field_info.h"
#include "host/runtime/batch.h"

static inline FieldInfo batch_field(const stx_batch *batch, Field field) {
    return field_info(&batch->job, batch->single, field);
}

/* Allocates those that it starts with, its own tables, and the backend's working memory. */
stx_status fields_allocate(stx_batch *batch, stx_error *error);

/* Allocates one that is FIELD_ON_REQUEST. */
stx_status field_add(stx_batch *batch, Field field, stx_error *error);

/* A public one by name, which is allocated and filled if need be. */
stx_status find_field(stx_batch *batch, const char *name, Field *field, stx_error *error);

/* Makes room for more contacts, and keeps those that worlds remember. A failure loses nothing. */
stx_status fields_grow(stx_batch *batch, int capacity, stx_error *error);

size_t batch_bytes(const stx_batch *batch);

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
