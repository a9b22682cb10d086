#include "host/runtime/plan_image.h"

#include <stdlib.h>
#include <string.h>

#include "host/runtime/numbers.h"
#include "kernels/params.h"

/* Writes to `staged` what will stand at `address`. With both NULL it only measures. */
typedef struct Packer {
    char *staged, *address;
    size_t used;
    bool single;
} Packer;

static void *advance(Packer *packer, size_t bytes) {
    char *address = packer->address ? packer->address + packer->used : NULL;
    packer->used += round_up(bytes, 16);
    return address;
}

static void *pack_indices(Packer *packer, const void *table, size_t bytes) {
    if (packer->staged && bytes)
        memcpy(packer->staged + packer->used, table, bytes);
    return advance(packer, bytes);
}

static void *pack_numbers(Packer *packer, const void *table, size_t count) {
    if (packer->staged)
        convert_numbers(packer->staged + packer->used, scalar_type(packer->single), table,
                        STX_FLOAT64, count);
    return advance(packer, count * scalar_bytes(packer->single));
}

static Plan pack_plan(Packer *packer, const Plan *plan) {
    Plan packed = *plan;
#define X(type, name)                                                                              \
    packed.name = pack_indices(packer, plan->name, sizeof(type) * (size_t)plan->count.name);
    PLAN_TABLES(X)
#undef X
#define X(type, rows)                                                                              \
    packed.table_of_##type = pack_numbers(packer, plan->table_of_##type,                           \
                                          (size_t)WORDS(type) * (size_t)plan->count.rows);
    PLAN_PARAMS(X)
#undef X
    const Counts *n = &plan->count;
#define X(name, length, width, feeds)                                                              \
    packed.defaults[PARAMETER_##name] =                                                            \
        pack_numbers(packer, plan->defaults[PARAMETER_##name], (size_t)(length) * (width));
    PARAMETERS(X)
#undef X
    return packed;
}

stx_status plan_upload(Backend *backend, const Plan *plan, bool single, PlanImage *image,
                       stx_error *error) {
    Packer measure = {.single = single};
    pack_plan(&measure, plan);
    TRY(block_allocate(backend, &image->block, measure.used, error));
    Packer packer = {calloc(measure.used, 1), image->block.memory, 0, single};
    if (!packer.staged)
        return fail_memory(error);
    image->plan = pack_plan(&packer, plan);
    stx_status status =
        backend->ops->copy(backend, image->block.memory, packer.staged, measure.used, error);
    free(packer.staged);
    return status;
}
