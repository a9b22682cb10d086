#include "host/runtime/fields.h"

#include <stdlib.h>
#include <string.h>

#include "host/runtime/numbers.h"

enum { ARRAY_ALIGNMENT = 256 };

FieldInfo field_info(const stx_batch *batch, Field field, int capacity) {
    const Counts *n = &batch->job.plan.count;
    const stx_type types[] = {[FIELD_SCALAR] = scalar_type(batch->single),
                              [FIELD_INT] = STX_INT32,
                              [FIELD_DOUBLE] = STX_FLOAT64};
    const FieldInfo infos[] = {
#define X(name, type, flags, length, width) {#name, types[type], flags, length, width},
        BATCH_FIELDS(X)
#undef X
    };
    return infos[field];
}

/* Lays out the fields that grow with the capacity, or the others. Returns their size. */
static size_t place_fields(stx_batch *batch, bool per_contact, char *memory) {
    Job *job = &batch->job;
    size_t used = 0;
    for (int field = 0; field < FIELD_COUNT; field++) {
        FieldInfo info = field_info(batch, (Field)field, job->capacity);
        if (per_contact != ((info.flags & FIELD_PER_CONTACT) != 0))
            continue;
        job->row_words[field] = info.length * (info.width ? info.width : 1);
        job->fields[field] = memory ? memory + used : NULL;
        size_t row = (size_t)job->row_words[field] * type_bytes(info.type);
        used = size_sum(used,
                        round_up(size_product(row, (size_t)batch_worlds(batch)), ARRAY_ALIGNMENT));
    }
    return used;
}

static stx_status allocate_block(stx_batch *batch, Block *block, size_t bytes, stx_error *error) {
    void *memory = NULL;
    stx_status status = batch->backend->ops->allocate(batch->backend, bytes, &memory, error);
    *block = (Block){memory, bytes};
    return status;
}

/* The host grants more than it has, and then kills the process; so the total is tested first. */
static stx_status allocate_contacts(stx_batch *batch, size_t other_bytes, stx_error *error) {
    size_t bytes = place_fields(batch, true, NULL);
    if (size_sum(bytes, other_bytes) > (size_t)batch->backend->description.memory)
        return fail_memory(error);
    TRY(allocate_block(batch, &batch->per_contact, bytes, error));
    place_fields(batch, true, batch->per_contact.memory);
    return STX_OK;
}

static stx_status allocate_all(stx_batch *batch, stx_error *error) {
    const Counts *n = &batch->job.plan.count;
    size_t fixed = place_fields(batch, false, NULL);
    size_t start = scalar_bytes(batch->single) * (size_t)(n->qpos + n->dofs + n->actuators);
    TRY(allocate_contacts(batch, fixed, error));
    TRY(allocate_block(batch, &batch->fixed, fixed, error));
    place_fields(batch, false, batch->fixed.memory);
    TRY(allocate_block(batch, &batch->chosen, (size_t)batch_worlds(batch), error));
    TRY(allocate_block(batch, &batch->start, start, error));
    batch->staged_start = malloc(start + 1);
    if (!batch->staged_start)
        return fail_memory(error);
    return batch->backend->ops->reserve(batch->backend, &batch->job, error);
}

static stx_status explain_shortage(stx_batch batch, stx_status status, stx_error *error) {
    if (status == STX_ERROR_MEMORY) {
        size_t bytes =
            size_sum(place_fields(&batch, false, NULL), place_fields(&batch, true, NULL));
        error_append(error,
                     ": %d worlds with room for %d contacts need at least %.3g GB, and %s has %.3g "
                     "GB in all",
                     batch_worlds(&batch), batch.job.capacity, (double)bytes / 1e9,
                     batch.backend->description.name,
                     (double)batch.backend->description.memory / 1e9);
    }
    return status;
}

stx_status fields_allocate(stx_batch *batch, int capacity, stx_error *error) {
    batch->job.capacity = capacity;
    stx_status status = allocate_all(batch, error);
    return explain_shortage(*batch, status, error);
}

static stx_status move_contacts(stx_batch *larger, stx_batch *batch, stx_error *error) {
    TRY(allocate_contacts(larger, batch->fixed.bytes + batch->per_contact.bytes, error));
    for (int field = 0; field < FIELD_COUNT; field++)
        if (field_info(batch, (Field)field, 0).flags & FIELD_PER_CONTACT)
            TRY(field_transfer(larger, batch, (Field)field, error));
    return batch->backend->ops->reserve(batch->backend, &larger->job, error);
}

stx_status fields_grow(stx_batch *batch, int capacity, stx_error *error) {
    stx_batch larger = *batch;
    larger.job.capacity = capacity;
    larger.per_contact = (Block){NULL, 0};
    stx_status status = move_contacts(&larger, batch, error);
    batch->backend->ops->release(batch->backend,
                                 (status == STX_OK ? batch : &larger)->per_contact.memory);
    if (status == STX_OK)
        *batch = larger;
    return explain_shortage(larger, status, error);
}

static HostRows own_rows(const stx_batch *batch, Field field) {
    return (HostRows){batch->job.fields[field], field_info(batch, field, 0).type,
                      (size_t)batch->job.row_words[field], (size_t)batch_worlds(batch)};
}

static size_t rows_bytes(HostRows rows) {
    return rows.rows * rows.words * type_bytes(rows.type);
}

static void spread_rows(HostRows to, HostRows from) {
    size_t to_bytes = to.words * type_bytes(to.type), kept = from.words * type_bytes(to.type);
    size_t from_bytes = from.rows > 1 ? from.words * type_bytes(from.type) : 0;
    for (size_t row = 0; row < to.rows; row++) {
        char *start = (char *)to.data + row * to_bytes;
        convert_numbers(start, to.type, (char *)from.data + row * from_bytes, from.type,
                        from.words);
        memset(start + kept, 0, to_bytes - kept);
    }
}

/* Rows that are laid out as the field's go straight across; others are staged on the host. */
static stx_status exchange(stx_batch *batch, Field field, HostRows host, bool writing,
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
        spread_rows(writing ? own : host, writing ? host : own);
        return STX_OK;
    }
    staged.data = malloc(bytes);
    if (!staged.data)
        return fail_memory(error);
    if (writing)
        spread_rows(staged, host);
    stx_status status = exchange(batch, field, staged, writing, error);
    if (!writing && status == STX_OK)
        spread_rows(host, staged);
    free(staged.data);
    return status;
}

stx_status field_read(stx_batch *batch, Field field, HostRows to, stx_error *error) {
    return exchange(batch, field, to, false, error);
}

stx_status field_write(stx_batch *batch, Field field, HostRows from, stx_error *error) {
    return exchange(batch, field, from, true, error);
}

stx_status field_transfer(stx_batch *to, stx_batch *from, Field field, stx_error *error) {
    HostRows rows = own_rows(from, field);
    if (from->backend->device == STX_HOST)
        return field_write(to, field, rows, error);
    rows.data = malloc(rows_bytes(rows) + 1);
    if (!rows.data)
        return fail_memory(error);
    stx_status status = field_read(from, field, rows, error);
    if (status == STX_OK)
        status = field_write(to, field, rows, error);
    free(rows.data);
    return status;
}
