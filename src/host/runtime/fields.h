/* Allocates and copies a batch's arrays, as the tables PARAMETERS and BATCH_FIELDS describe
 * them. */
#pragma once

#include "host/backends/field_info.h"
#include "host/runtime/batch.h"

static inline FieldInfo batch_field(const stx_batch *batch, Field field) {
    return field_info(&batch->job, batch->single, field);
}

/* Allocates the arrays that a batch starts with, its per-world tables, and the backend's working
 * memory. */
stx_status fields_allocate(stx_batch *batch, stx_error *error);

/* Allocates an array that is FIELD_ON_REQUEST, unless it exists. */
stx_status field_add(stx_batch *batch, Field field, stx_error *error);

/* Finds a public array by name, and allocates and fills it if necessary. */
stx_status find_field(stx_batch *batch, const char *name, Field *field, stx_error *error);

/* Grows the contact capacity, and keeps the contact cache. After a failure the batch is
 * unchanged. */
stx_status fields_grow(stx_batch *batch, int capacity, stx_error *error);

size_t batch_bytes(const stx_batch *batch);

/* Fails if the batch would be too large with more bytes for each world. The host would overcommit,
 * and kill the process later. */
stx_status check_memory_for(const stx_batch *batch, size_t bytes_per_world, stx_error *error);

/* HostRows describe a field's rows in host memory. */
typedef struct HostRows {
    void *data;
    stx_type type;
    size_t words; /* length of a row */
    size_t rows;  /* one for each world, or one for all */
} HostRows;

/* Reads a field into rows of its own length. */
stx_status field_read(stx_batch *batch, Field field, HostRows to, stx_error *error);

/* Writes a field. Rows that are shorter than the field's own are padded with zeros. */
stx_status field_write(stx_batch *batch, Field field, HostRows from, stx_error *error);
