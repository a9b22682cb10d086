/* Implements the public functions that look up, read and write a batch's arrays. */
#include <stdlib.h>
#include <string.h>

#include "host/runtime/fields.h"
#include "host/support/dense.h"

static bool is_available(const stx_batch *batch, Field field) {
    int flags = batch_field(batch, field).flags;
    return (flags & FIELD_PUBLIC) && (!(flags & FIELD_PARAMETER) || batch->job.fields[field]);
}

const char *stx_batch_array_name(const stx_batch *batch, int index) {
    for (int field = 0; batch && field < FIELD_COUNT; field++)
        if (is_available(batch, (Field)field) && index-- == 0)
            return batch_field(batch, (Field)field).name;
    return NULL;
}

/* Allocates an array on its first use. A result is filled at once, by a job that cannot see the
 * sensors or the other results and so leaves them as they are. */
static stx_status provide_field(stx_batch *batch, Field field, stx_error *error) {
    if (batch->job.fields[field])
        return STX_OK;
    TRY(field_add(batch, field, error));
    if (batch_field(batch, field).flags & FIELD_WRITABLE)
        return STX_OK;
    bool lists_contacts = field_flags(field) & FIELD_CONTACT_LIST,
         is_sensed = lists_contacts || (field_flags(field) & FIELD_SENSED);
    batch->job.senses |= is_sensed;
    Job job = batch->job;
    job.steps = 1;
    job.plan.count.sensors = 0;
    /* The contact lists are filled together, so that their entries match. */
    int hidden = FIELD_POSE | FIELD_SENSED | (lists_contacts ? 0 : FIELD_CONTACT_LIST);
    for (int other = 0; other < FIELD_COUNT; other++)
        if (other != (int)field && (field_flags((Field)other) & hidden))
            job.fields[other] = NULL;
    if (!lists_contacts)
        job.fields[FIELD_ncon] = NULL;
    TRY(batch_run(batch, is_sensed ? TASK_SENSE : TASK_POSES, &job, NULL, error));
    return stx_batch_synchronize(batch, error);
}

stx_status find_field(stx_batch *batch, const char *name, Field *field, stx_error *error) {
    for (int i = 0; i < FIELD_COUNT; i++) {
        FieldInfo info = batch_field(batch, (Field)i);
        if (!(info.flags & FIELD_PUBLIC) || strcmp(info.name, name) != 0)
            continue;
        *field = (Field)i;
        return is_available(batch, *field)
                   ? provide_field(batch, *field, error)
                   : fail(error, STX_ERROR_MISMATCH,
                          "%s does not vary in this batch; name it in `vary`", name);
    }
    stx_status status = fail(error, STX_ERROR_MISMATCH, "unknown array '%s'", name);
    for (KnownNames known = make_known_names(error, name);
         stx_batch_array_name(batch, known.listed);)
        add_known_name(&known, stx_batch_array_name(batch, known.listed));
    return status;
}

stx_status stx_batch_array(stx_batch *batch, const char *name, stx_array *array, stx_error *error) {
    if (!batch || !name || !array)
        return fail_null(error);
    Field field = FIELD_COUNT;
    TRY(find_field(batch, name, &field, error));
    FieldInfo info = batch_field(batch, field);
    *array =
        (stx_array){.data = batch->job.fields[field],
                    .type = info.type,
                    .device = batch->backend->device,
                    .rank = 1 + (info.width > 0) + (info.width > 1),
                    .shape = {batch_worlds(batch), info.width ? info.length : 0,
                              info.width > 1 ? info.width : 0},
                    .count = (size_t)batch_worlds(batch) * (size_t)batch->job.row_words[field]};
    return STX_OK;
}

static bool is_convertible(stx_type given, stx_type stored) {
    switch (given) {
    case STX_FLOAT32:
    case STX_FLOAT64:
        return stored != STX_INT32;
    case STX_INT32:
        return stored == STX_INT32;
    case STX_UINT8:
        break;
    }
    return false;
}

/* Checks the type and the count of the caller's numbers, and fills in their shape. */
static stx_status match_rows(const stx_batch *batch, Field field, size_t count, bool may_broadcast,
                             HostRows *rows, stx_error *error) {
    FieldInfo info = batch_field(batch, field);
    if (!is_convertible(rows->type, info.type))
        return fail(error, STX_ERROR_MISMATCH, "%s holds %s", info.name,
                    info.type == STX_INT32 ? "32-bit integers" : "floating-point numbers");
    rows->words = (size_t)batch->job.row_words[field];
    rows->rows = may_broadcast && count == rows->words ? 1 : (size_t)batch_worlds(batch);
    if (count != rows->rows * rows->words)
        return fail(error, STX_ERROR_MISMATCH,
                    "%s has %zu numbers for each of %zu worlds, not %zu in all", info.name,
                    rows->words, rows->rows, count);
    return STX_OK;
}

stx_status stx_batch_read(stx_batch *batch, const char *name, stx_type type, void *values,
                          size_t count, stx_error *error) {
    if (!batch || !name || (!values && count))
        return fail_null(error);
    Field field = FIELD_COUNT;
    HostRows rows = {.data = values, .type = type};
    TRY(find_field(batch, name, &field, error));
    TRY(match_rows(batch, field, count, false, &rows, error));
    return field_read(batch, field, rows, error);
}

stx_status stx_batch_write(stx_batch *batch, const char *name, stx_type type, const void *values,
                           size_t count, stx_error *error) {
    if (!batch || !name || (!values && count))
        return fail_null(error);
    Field field = FIELD_COUNT;
    HostRows rows = {.data = (void *)values, .type = type};
    TRY(find_field(batch, name, &field, error));
    if (!(batch_field(batch, field).flags & FIELD_WRITABLE))
        return fail(error, STX_ERROR_MISMATCH, "%s is a result, and cannot be written", name);
    TRY(match_rows(batch, field, count, true, &rows, error));
    return field_write(batch, field, rows, error);
}
