/* Allocates a batch's arrays, copies them to and from the host, and grows them with the
 * capacity. */
#include "host/runtime/fields.h"

#include <stdlib.h>
#include <string.h>

#include "host/backends/numbers.h"

size_t batch_bytes(const stx_batch *batch) {
    size_t bytes = batch->plan.block.bytes + batch->per_world_tables.bytes + batch->chosen.bytes +
                   batch->starts.bytes + batch->staging.bytes + batch->replay.bytes +
                   batch->by_impulses.bytes + batch->scene_bytes;
    for (int field = 0; field < FIELD_COUNT; field++)
        bytes += batch->fields[field].bytes;
    return bytes + batch->backend->working_bytes;
}

stx_status check_memory_for(const stx_batch *batch, size_t bytes_per_world, stx_error *error) {
    const stx_device *device = &batch->backend->description;
    size_t bytes =
        size_sum(batch_bytes(batch), size_product(bytes_per_world, (size_t)batch_worlds(batch)));
    if (bytes <= (size_t)device->memory)
        return STX_OK;
    return fail(error, STX_ERROR_MEMORY,
                "%d worlds with room for %d contacts need %.3g GB, and %s has %.3g GB",
                batch_worlds(batch), batch->job.capacity, (double)bytes / 1e9, device->name,
                (double)device->memory / 1e9);
}

static stx_status allocate_rows(stx_batch *batch, Block *block, size_t rows, size_t bytes,
                                stx_error *error) {
    TRY(check_memory_for(batch, bytes, error));
    stx_status status = block_allocate(batch->backend, block, size_product(rows, bytes), error);
    if (status == STX_ERROR_MEMORY && batch_worlds(batch) > 1)
        error_append(error, ", for %d worlds", batch_worlds(batch));
    return status;
}

static stx_status allocate_field(stx_batch *batch, Field field, stx_error *error) {
    FieldInfo info = batch_field(batch, field);
    STX_ASSERT(!batch->fields[field].allocation);
    TRY(allocate_rows(batch, &batch->fields[field], (size_t)batch_worlds(batch), info.bytes,
                      error));
    batch->job.fields[field] = batch->fields[field].memory;
    batch->job.row_words[field] = (int)info.words;
    return STX_OK;
}

static bool is_initial_field(const stx_batch *batch, Field field) {
    int flags = batch_field(batch, field).flags;
    return flags & FIELD_PARAMETER ? batch->varied >> field & 1 : !(flags & FIELD_ON_REQUEST);
}

stx_status fields_allocate(stx_batch *batch, stx_error *error) {
    for (int field = 0; field < PARAMETER_COUNT; field++) {
        batch->job.first_applied[field] = batch->job.varied_words;
        batch->job.varied_words +=
            batch->varied >> field & 1 ? (int)batch_field(batch, (Field)field).words : 0;
    }
    size_t worlds = (size_t)batch_worlds(batch);
    size_t own = scalar_bytes(batch->single) * (size_t)batch->job.per_world.words_per_world,
           total = own;
    for (int field = 0; field < FIELD_COUNT; field++)
        total += is_initial_field(batch, (Field)field) ? batch_field(batch, (Field)field).bytes : 0;
    TRY(check_memory_for(batch, total, error));
    for (int field = 0; field < FIELD_COUNT; field++)
        if (is_initial_field(batch, (Field)field))
            TRY(allocate_field(batch, (Field)field, error));
    TRY(allocate_rows(batch, &batch->per_world_tables,
                      round_up(worlds, batch->job.plan.count.is_large ? 1 : MAX_WORLD_GROUP), own,
                      error));
    batch->job.per_world.words = batch->varied ? batch->per_world_tables.memory : NULL;
    TRY(allocate_rows(batch, &batch->chosen, worlds, 1, error));
    return batch->backend->ops->reserve(batch->backend, &batch->job, error);
}

stx_status field_add(stx_batch *batch, Field field, stx_error *error) {
    if (batch->job.fields[field])
        return STX_OK;
    stx_status status = allocate_field(batch, field, error);
    /* The host pipeline must mirror the new array. An asynchronous batch must keep the working
     * memory that it has. */
    if (status == STX_OK && (batch_field(batch, field).flags & FIELD_ASSEMBLED) &&
        !batch->job.asynchronous)
        status = batch->backend->ops->reserve(batch->backend, &batch->job, error);
    if (status != STX_OK) {
        block_release(batch->backend, &batch->fields[field]);
        batch->job.fields[field] = NULL;
    }
    return status;
}

static HostRows own_rows(const stx_batch *batch, Field field) {
    return (HostRows){batch->job.fields[field], batch_field(batch, field).type,
                      (size_t)batch->job.row_words[field], (size_t)batch_worlds(batch)};
}

static size_t rows_bytes(HostRows rows) {
    return rows.rows * rows.words * type_bytes(rows.type);
}

static void convert_rows(HostRows to, HostRows from) {
    STX_ASSERT(from.words <= to.words && (from.rows == 1 || from.rows == to.rows));
    size_t to_bytes = to.words * type_bytes(to.type), kept = from.words * type_bytes(to.type);
    size_t from_bytes = from.rows > 1 ? from.words * type_bytes(from.type) : 0;
    for (size_t row = 0; row < to.rows; row++) {
        char *start = (char *)to.data + row * to_bytes;
        convert_numbers(start, to.type, (char *)from.data + row * from_bytes, from.type,
                        from.words);
        memset(start + kept, 0, to_bytes - kept);
    }
}

/* Copies rows to or from a field. Rows with the field's layout are copied directly, and others are
 * converted on the host. */
static stx_status transfer_rows(stx_batch *batch, Field field, HostRows host, bool writing,
                                stx_error *error) {
    Backend *backend = batch->backend;
    HostRows own = own_rows(batch, field), staged = own;
    size_t bytes = rows_bytes(own);
    if (!bytes || host.data == own.data)
        return STX_OK;
    if (host.type == own.type && rows_bytes(host) == bytes)
        return backend->ops->copy(backend, writing ? own.data : host.data,
                                  writing ? host.data : own.data, bytes, error);
    if (backend->device == STX_HOST) {
        convert_rows(writing ? own : host, writing ? host : own);
        return STX_OK;
    }
    staged.data = malloc(bytes);
    if (!staged.data)
        return fail_memory(error);
    if (writing)
        convert_rows(staged, host);
    stx_status status = transfer_rows(batch, field, staged, writing, error);
    if (!writing && status == STX_OK)
        convert_rows(host, staged);
    free(staged.data);
    return status;
}

stx_status field_read(stx_batch *batch, Field field, HostRows to, stx_error *error) {
    return transfer_rows(batch, field, to, false, error);
}

stx_status field_write(stx_batch *batch, Field field, HostRows from, stx_error *error) {
    return transfer_rows(batch, field, from, true, error);
}

static stx_status move_field(stx_batch *larger, stx_batch *batch, Field field, stx_error *error) {
    TRY(allocate_field(larger, field, error));
    HostRows rows = own_rows(batch, field);
    rows.data = malloc(rows_bytes(rows) + 1);
    stx_status status = rows.data ? field_read(batch, field, rows, error) : fail_memory(error);
    if (status == STX_OK)
        status = field_write(larger, field, rows, error);
    free(rows.data);
    return status;
}

stx_status fields_grow(stx_batch *batch, int capacity, stx_error *error) {
    if (batch->job.asynchronous) /* A captured graph may hold the batch's addresses. */
        return fail(error, STX_ERROR_MISMATCH,
                    "an asynchronous batch cannot grow: it needs a contact_capacity of %d",
                    capacity);
    stx_batch larger = *batch;
    larger.job.capacity = capacity;
    larger.fields[FIELD_contact_key] = larger.fields[FIELD_contact_cache] = (Block){0};
    stx_status status = move_field(&larger, batch, FIELD_contact_key, error);
    if (status == STX_OK)
        status = move_field(&larger, batch, FIELD_contact_cache, error);
    if (status == STX_OK)
        status = batch->backend->ops->reserve(batch->backend, &larger.job, error);
    Block *unused = (status == STX_OK ? batch : &larger)->fields;
    block_release(batch->backend, &unused[FIELD_contact_key]);
    block_release(batch->backend, &unused[FIELD_contact_cache]);
    if (status == STX_OK)
        *batch = larger;
    return status;
}
