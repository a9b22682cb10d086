/* Gets and sets a world's state as one row of doubles, which hold every type of field exactly:
 *
 *     a Head, the fields that are FIELD_STATE, the number of rows, their impulses,
 *     the number of contacts, the key and the cached values of each, and zeros
 *
 * Users store these rows, so any change to this layout needs a new version, and the old one must
 * still be read. Versions before 4 had no eq_active, those before 3 had no mocap_track, and version
 * 1 had two more words before the number of rows, which are skipped. */
#include <stdlib.h>

#include "host/runtime/fields.h"
#include "host/support/dense.h"

enum { STATE_VERSION = 4 };                       /* version of the layout */
enum { HEAD_WORDS = 3 };                          /* doubles in a Head */
enum { CONTACT_WORDS = KEY_WORDS + CACHE_WORDS }; /* doubles for each cached contact */

enum { DROPPED_WORDS = 2 }; /* words of version 1 that later versions lack */

/* A HostState holds every field that belongs to a state, on the host and as doubles. A field that
 * the batch lacks is zero. */
typedef struct HostState {
    Arena arena;
    double *fields[FIELD_COUNT];
    size_t words[FIELD_COUNT];
    int32_t *integers; /* staging for any field of integers */
} HostState;

static bool is_in_state(const stx_batch *batch, Field field) {
    return (batch_field(batch, field).flags & (FIELD_STATE | FIELD_PER_CONTACT)) ||
           field == FIELD_row_impulse || field == FIELD_cached_contacts;
}

static stx_status download_state(stx_batch *batch, HostState *s, stx_error *error) {
    size_t worlds = (size_t)batch_worlds(batch);
    s->integers = ARENA_ARRAY(&s->arena, int32_t,
                              worlds * (1 + batch_field(batch, FIELD_contact_key).words +
                                        batch_field(batch, FIELD_eq_active).words));
    for (int field = 0; field < FIELD_COUNT; field++) {
        FieldInfo info = batch_field(batch, (Field)field);
        if (!is_in_state(batch, (Field)field))
            continue;
        double *values = s->fields[field] = ARENA_ARRAY(&s->arena, double, worlds *info.words);
        bool is_integer = info.type == STX_INT32;
        s->words[field] = info.words;
        if (!values || !s->integers)
            return fail_memory(error);
        if (batch->job.fields[field])
            TRY(field_read(batch, (Field)field,
                           (HostRows){is_integer ? (void *)s->integers : values,
                                      is_integer ? STX_INT32 : STX_FLOAT64, info.words, worlds},
                           error));
        for (size_t i = 0; is_integer && i < worlds * info.words; i++)
            values[i] = s->integers[i];
    }
    return STX_OK;
}

static stx_status upload_state(stx_batch *batch, const HostState *s, stx_error *error) {
    size_t worlds = (size_t)batch_worlds(batch);
    for (int field = 0; field < FIELD_COUNT; field++) {
        double *values = s->fields[field];
        bool is_integer = batch_field(batch, (Field)field).type == STX_INT32,
             used = batch->job.fields[field] != NULL;
        for (size_t i = 0; values && i < worlds * s->words[field]; i++) {
            used |= values[i] != 0;
            if (is_integer)
                s->integers[i] = fabs(values[i]) < INT32_MAX ? (int32_t)values[i] : INT32_MAX;
        }
        if (!values || !used)
            continue;
        TRY(field_add(batch, (Field)field, error));
        TRY(field_write(batch, (Field)field,
                        (HostRows){is_integer ? (void *)s->integers : values,
                                   is_integer ? STX_INT32 : STX_FLOAT64, s->words[field], worlds},
                        error));
    }
    return STX_OK;
}

static double *row_of(const HostState *s, Field field, size_t world) {
    return s->fields[field] + world * s->words[field];
}

/* Returns the number of words before the number of rows. */
static size_t fixed_words(const stx_batch *batch) {
    size_t words = HEAD_WORDS;
    for (int field = 0; field < FIELD_COUNT; field++)
        if (batch_field(batch, (Field)field).flags & FIELD_STATE)
            words += batch_field(batch, (Field)field).words;
    return words;
}

/* The head identifies a row's version and model, so that a row of another is refused. */
typedef struct Head {
    double words[HEAD_WORDS];
} Head;

static Head head_of(const stx_batch *batch) {
    return (Head){{STATE_VERSION, batch->model->nq, (double)fixed_words(batch)}};
}

size_t stx_batch_state_size(const stx_batch *batch) {
    return batch ? fixed_words(batch) + 2 + (size_t)batch->job.plan.count.rows +
                       CONTACT_WORDS * (size_t)batch->job.capacity
                 : 0;
}

/* Copies words to or from a state, and returns the position after them in the state. */
static double *transfer_words(double *state, double *own, size_t count, bool setting) {
    dense_copy(setting ? own : state, setting ? state : own, (ptrdiff_t)count);
    return state + count;
}

/* Returns whether a version of the layout lacks a field that the present one has. */
static bool lacks_field(double version, int field) {
    return (field == FIELD_mocap_track && version < 3) || (field == FIELD_eq_active && version < 4);
}

/* Gives a field that a state lacks the value that it has after a reset. */
static void restart_field(const stx_model *model, const HostState *s, Field field, size_t world) {
    for (size_t k = 0; k < s->words[field]; k++)
        row_of(s, field, world)[k] = field == FIELD_eq_active ? model->equalities[k].active : 0;
}

/* Copies one world to or from a state. If the state has another number of joint rows than the
 * batch, as it may with another time step, their impulses are dropped from the warm start. */
static void transfer_world(const stx_model *model, Head head, const HostState *s, size_t world,
                           double *state, bool setting) {
    double rows = (double)s->words[FIELD_row_impulse], *start = state;
    state = transfer_words(state, head.words, HEAD_WORDS, setting);
    for (int field = 0; field < FIELD_COUNT; field++)
        if (lacks_field(head.words[0], field))
            restart_field(model, s, (Field)field, world);
        else if (field_flags((Field)field) & FIELD_STATE)
            state = transfer_words(state, row_of(s, (Field)field, world), s->words[field], setting);
    state = transfer_words(start + (size_t)head.words[HEAD_WORDS - 1], &rows, 1, setting);
    if ((size_t)rows == s->words[FIELD_row_impulse])
        transfer_words(state, row_of(s, FIELD_row_impulse, world), (size_t)rows, setting);
    else
        dense_zero(row_of(s, FIELD_row_impulse, world), (ptrdiff_t)s->words[FIELD_row_impulse]);
    state =
        transfer_words(state + (size_t)rows, row_of(s, FIELD_cached_contacts, world), 1, setting);
    for (size_t k = 0; k < (size_t)*row_of(s, FIELD_cached_contacts, world); k++) {
        state = transfer_words(state, row_of(s, FIELD_contact_key, world) + KEY_WORDS * k,
                               KEY_WORDS, setting);
        state = transfer_words(state, row_of(s, FIELD_contact_cache, world) + CACHE_WORDS * k,
                               CACHE_WORDS, setting);
    }
}

/* Copies the chosen worlds to or from states. A `stride` of 0 gives every world the same row. */
static stx_status transfer_worlds(stx_batch *batch, const uint8_t *chosen, double *states,
                                  size_t stride, bool setting, stx_error *error) {
    HostState s = {0};
    Head head = head_of(batch);

    stx_status status = download_state(batch, &s, error);
    for (size_t world = 0; status == STX_OK && world < (size_t)batch_worlds(batch); world++)
        if (!chosen || chosen[world])
            transfer_world(batch->model, head, &s, world, states + world * stride, setting);
    if (status == STX_OK && setting)
        status = upload_state(batch, &s, error);
    arena_free(&s.arena);
    return status;
}

stx_status stx_batch_get_state(stx_batch *batch, double *states, size_t width, stx_error *error) {
    if (!batch || !states)
        return fail_null(error);
    if (width < stx_batch_state_size(batch))
        return fail(error, STX_ERROR_MISMATCH, "a state now takes %zu numbers, not %zu",
                    stx_batch_state_size(batch), width);
    dense_zero(states, (ptrdiff_t)width * batch_worlds(batch));
    return transfer_worlds(batch, NULL, states, width, false, error);
}

static bool is_count(double value, size_t limit) {
    return value >= 0 && value <= (double)limit && value == floor(value);
}

/* Returns a state's number of contacts, or -1 if the state is invalid. */
static double check_state(const stx_batch *batch, const double *state, size_t width) {
    Head head = head_of(batch);

    if (width > 0 && state[0] >= 1 && is_count(state[0], STATE_VERSION))
        head.words[0] = state[0];
    head.words[2] += head.words[0] == 1 ? DROPPED_WORDS : 0;
    for (int field = 0; field < FIELD_COUNT; field++)
        head.words[2] -= lacks_field(head.words[0], field) ? batch->job.row_words[field] : 0;
    size_t fixed = (size_t)head.words[HEAD_WORDS - 1];
    if (width < fixed + 2 || !is_count(state[fixed], width - fixed - 2))
        return -1;
    for (int k = 0; k < HEAD_WORDS; k++)
        if (state[k] != head.words[k])
            return -1;
    size_t position = fixed + 1 + (size_t)state[fixed];
    return is_count(state[position], (width - position - 1) / CONTACT_WORDS) ? state[position] : -1;
}

static stx_status set_state(stx_batch *batch, const uint8_t *chosen, const double *states,
                            size_t rows, size_t width, stx_error *error) {
    if (rows != 1 && rows != (size_t)batch_worlds(batch))
        return fail(error, STX_ERROR_MISMATCH, "there are %zu states for %d worlds", rows,
                    batch_worlds(batch));
    double max_contacts = 0;
    for (size_t row = 0; row < rows; row++) {
        double contacts = rows > 1 && chosen && !chosen[row]
                              ? 0
                              : check_state(batch, states + row * width, width);
        if (contacts < 0 || contacts > (double)batch->job.plan.count.max_contacts)
            return fail(error, STX_ERROR_MISMATCH,
                        "row %zu is not a state of this model, or is from a later version", row);
        max_contacts = fmax(max_contacts, contacts);
    }
    if (max_contacts > batch->job.capacity)
        TRY(fields_grow(batch, (int)max_contacts, error));
    return transfer_worlds(batch, chosen, (double *)states, rows > 1 ? width : 0, true, error);
}

stx_status stx_batch_set_state(stx_batch *batch, const uint8_t *chosen, const double *states,
                               size_t rows, size_t width, stx_error *error) {
    if (!batch || !states)
        return fail_null(error);
    Arena arena = {0};
    stx_status status = batch_host_mask(batch, &chosen, &arena, error);
    if (status == STX_OK)
        status = set_state(batch, chosen, states, rows, width, error);
    arena_free(&arena);
    return status;
}

stx_status stx_batch_copy_state(stx_batch *to, stx_batch *from, stx_error *error) {
    if (!to || !from)
        return fail_null(error);
    if (to->model != from->model && stx_model_hash(to->model) != stx_model_hash(from->model))
        return fail(error, STX_ERROR_MISMATCH, "the batches differ in their model");
    size_t rows = (size_t)batch_worlds(from), width = stx_batch_state_size(from);
    double *states = calloc(rows, width * sizeof(double));
    stx_status status =
        states ? stx_batch_get_state(from, states, width, error) : fail_memory(error);
    if (status == STX_OK)
        status = stx_batch_set_state(to, NULL, states, rows, width, error);
    free(states);
    return status;
}
