/* Plays a sequence of inputs through a batch, and records its outputs. */
#include <stiction/rollout.h>

#include "host/runtime/fields.h"
#include "host/runtime/tape.h"
#include "host/support/sized.h"

/* Tracks hold the caller's array for each field, or NULL. */
typedef struct Tracks {
    char *data[FIELD_COUNT];
    bool has_poses;
} Tracks;

static stx_status gather_tracks(stx_batch *batch, const stx_track *given, int64_t count,
                                int64_t frames, bool inputs, Tracks *tracks, stx_error *error) {
    for (int64_t i = 0; i < count; i++) {
        if (!given || !given[i].name || (!given[i].data && given[i].bytes))
            return fail_null(error);
        Field field = FIELD_COUNT;
        TRY(find_field(batch, given[i].name, &field, error));
        FieldInfo info = batch_field(batch, field);
        size_t bytes = size_product(info.bytes * (size_t)batch_worlds(batch), (size_t)frames);
        if (given[i].bytes != bytes)
            return fail(error, STX_ERROR_MISMATCH, "%lld frames of %s take %zu bytes, not %zu",
                        (long long)frames, info.name, bytes, given[i].bytes);
        if (tracks->data[field])
            return fail(error, STX_ERROR_ARGUMENT, "%s is named twice", info.name);
        if (inputs && (!(info.flags & FIELD_WRITABLE) || (info.flags & FIELD_PARAMETER)))
            return fail(error, STX_ERROR_MISMATCH, "%s is not an input", info.name);
        tracks->data[field] = given[i].data;
        tracks->has_poses |= (info.flags & FIELD_POSE) != 0;
    }
    return STX_OK;
}

static stx_status copy_frame(stx_batch *batch, const Tracks *tracks, int64_t frame, int64_t frames,
                             bool is_input, stx_error *error) {
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (!tracks->data[field])
            continue;
        size_t bytes = batch_field(batch, (Field)field).bytes, pitch = bytes * (size_t)frames,
               worlds = (size_t)batch_worlds(batch);
        char *own = batch->job.fields[field],
             *callers = tracks->data[field] + bytes * (size_t)frame;
        RowCopy in = {own, callers, bytes, pitch, bytes, worlds},
                out = {callers, own, pitch, bytes, bytes, worlds};
        TRY(batch->backend->ops->queue_rows(batch->backend, is_input ? in : out, error));
    }
    return STX_OK;
}

stx_status stx_batch_rollout(stx_batch *batch, const stx_rollout *rollout, stx_error *error) {
    if (!batch || !rollout)
        return fail_null(error);
    stx_rollout r = stx_rollout_defaults();
    TRY(import_struct(&r, rollout, error));
    r.end = r.end == -1 ? r.frames : r.end;
    if (r.first < 0 || r.first > r.end || r.end > r.frames || r.hold < 1 || r.hold > INT32_MAX)
        return fail(error, STX_ERROR_ARGUMENT,
                    "hold must be at least 1, and first and end in order within the frames");
    Tracks inputs = {0}, outputs = {0};
    TRY(gather_tracks(batch, r.inputs, r.input_count, r.frames, true, &inputs, error));
    TRY(gather_tracks(batch, r.outputs, r.output_count, r.frames, false, &outputs, error));
    for (int field = 0; r.tape && field < FIELD_COUNT; field++)
        if (inputs.data[field] && field != FIELD_ctrl)
            return fail(error, STX_ERROR_MISMATCH,
                        "a rollout with a tape takes ctrl as its only input, not %s",
                        batch_field(batch, (Field)field).name);
    if (r.tape)
        TRY(check_tape(batch, r.tape, (r.end - r.first) * r.hold, error));
    for (int64_t frame = r.first; frame < r.end; frame++) {
        TRY(copy_frame(batch, &inputs, frame, r.frames, true, error));
        TRY(r.tape ? tape_step(r.tape, (int)r.hold, error)
                   : stx_batch_step(batch, (int)r.hold, error));
        if (outputs.has_poses)
            TRY(batch_run(batch, TASK_POSES, &batch->job, NULL, error));
        TRY(copy_frame(batch, &outputs, frame, r.frames, false, error));
    }
    return batch->job.asynchronous ? STX_OK : stx_batch_synchronize(batch, error);
}
