/* Adds parameters to a batch's `vary`. A parameter can change the plan, and so the size of
 * everything that a backend holds. A second batch is therefore made, which takes over the arrays of
 * the first, and then its place. */
#include "host/runtime/fields.h"

static stx_status create_successor(const stx_batch *batch, ParameterSet varied, stx_batch **next,
                                   stx_error *error) {
    char names[sizeof batch->vary];
    stx_batch_options options = batch->options;
    TRY(parse_vary(NULL, &varied, names, sizeof names, error));
    options.vary = names;
    options.contact_capacity = batch->job.capacity;
    TRY(stx_batch_create(batch->model, &options, next, error));
    if ((*next)->job.capacity != batch->job.capacity)
        TRY(fields_grow(*next, batch->job.capacity, error));
    for (int field = 0; field < FIELD_COUNT; field++)
        if (batch->job.fields[field])
            TRY(field_add(*next, (Field)field, error));
    return STX_OK;
}

/* Exchanges each array that both batches have in the same size. That leaves out the warm start of
 * the joint rows if there are now more of those. */
static void exchange_fields(stx_batch *a, stx_batch *b) {
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (!a->job.fields[field] || !b->job.fields[field] ||
            a->job.row_words[field] != b->job.row_words[field])
            continue;
        Block own = a->fields[field];
        a->fields[field] = b->fields[field];
        b->fields[field] = own;
        a->job.fields[field] = a->fields[field].memory;
        b->job.fields[field] = own.memory;
    }
}

/* Makes `batch` its successor, and leaves in `next` what remains to be freed. */
static void replace(stx_batch *batch, stx_batch *next) {
    stx_batch old = *batch;
    *batch = *next;
    batch->options.vary = batch->vary;
    batch->options.contact_capacity = old.options.contact_capacity;
    batch->choice = old.choice;
    batch->job.senses = old.job.senses;
    /* Each call adds a parameter, so there is always room for one more. */
    for (int i = LENGTH(old.retired) - 1; i >= 0; i--) {
        Block *kept = i ? &old.retired[i - 1] : &old.fields[FIELD_applied_params];
        batch->retired[i] = *kept;
        *kept = (Block){0};
    }
    *next = old;
}

stx_status stx_batch_vary(stx_batch *batch, const char *names, stx_error *error) {
    if (!batch || !names)
        return fail_null(error);
    char known[sizeof batch->vary];
    ParameterSet varied = batch->varied;
    TRY(parse_vary(names, &varied, known, sizeof known, error));
    if (varied == batch->varied)
        return STX_OK;
    TRY(stx_batch_synchronize(batch, error));
    stx_batch *next = NULL;
    stx_status status = create_successor(batch, varied, &next, error);
    if (status == STX_OK) {
        exchange_fields(batch, next);
        status = stx_batch_update_parameters(next, NULL, error);
        if (status == STX_OK)
            status = stx_batch_synchronize(next, error);
        (status == STX_OK ? replace : exchange_fields)(batch, next);
    }
    stx_batch_free(next);
    return status;
}
