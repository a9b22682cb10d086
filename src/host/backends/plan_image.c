/* Packs a plan's tables into one block, and uploads it. */
#include "host/backends/plan_image.h"

#include <stdlib.h>
#include <string.h>

#include "host/backends/numbers.h"
#include "kernels/model/params.h"

/* A Packer writes to `staged` the bytes that will be copied to `address`. If both are NULL, it only
 * measures. */
typedef struct Packer {
    char *staged, *address;
    size_t used;
    ImageRequest request;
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
        convert_numbers(packer->staged + packer->used, scalar_type(packer->request.single), table,
                        STX_FLOAT64, count);
    return advance(packer, count * scalar_bytes(packer->request.single));
}

static bool is_asset_table(Table table) {
#define X(type, rows) || table == TABLE_##type
    return false ASSET_PARAMS(X);
#undef X
}

/* Returns the number of rows to keep. Particles are alike and mostly come last, so the rows that
 * repeat at the end are left out. Kernels read the tables of assets by address, and need them
 * whole. */
static int count_rows(const Packer *packer, Table table, const void *rows, size_t row_bytes,
                      int count) {
    const char *first = rows;
    while (packer->request.is_lean && !is_asset_table(table) && count > 1 &&
           !memcmp(first + row_bytes * (size_t)(count - 1), first + row_bytes * (size_t)(count - 2),
                   row_bytes))
        count--;
    return count;
}

static Plan pack_plan(Packer *packer, const Plan *plan) {
    Plan packed = *plan;
#define X(type, name)                                                                              \
    packed.name = pack_indices(packer, plan->name, sizeof(type) * (size_t)plan->count.name);
    PLAN_TABLES(X)
#undef X
    int kept = 0;
#define X(type, rows)                                                                              \
    kept =                                                                                         \
        count_rows(packer, TABLE_##type, plan->table_of_##type, sizeof(type), plan->count.rows);   \
    packed.last_row[TABLE_##type] = kept - 1;                                                      \
    packed.table_of_##type =                                                                       \
        pack_numbers(packer, plan->table_of_##type, (size_t)WORDS(type) * (size_t)kept);
    PLAN_PARAMS(X)
#undef X
    const Counts *n = &plan->count;
#define X(name, length, width, feeds, read_by_step, check)                                         \
    packed.defaults[PARAMETER_##name] =                                                            \
        pack_numbers(packer, plan->defaults[PARAMETER_##name],                                     \
                     packer->request.varies || (read_by_step) ? (size_t)(length) * (width) : 0);
    PARAMETERS(X)
#undef X
    return packed;
}

stx_status plan_upload(Backend *backend, const Plan *plan, ImageRequest request, PlanImage *image,
                       stx_error *error) {
    Packer measure = {.request = request};
    pack_plan(&measure, plan);
    TRY(block_allocate(backend, &image->block, measure.used, error));
    Packer packer = {calloc(measure.used, 1), image->block.memory, 0, request};
    if (!packer.staged)
        return fail_memory(error);
    image->plan = pack_plan(&packer, plan);
    STX_ASSERT(packer.used == measure.used);
    stx_status status =
        backend->ops->copy(backend, image->block.memory, packer.staged, measure.used, error);
    free(packer.staged);
    return status;
}
