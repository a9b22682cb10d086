/* Usage: stiction_footprint MODEL WORLDS
 *
 * Steps a batch on the CPU under changing controls, and prints as JSON the process's resident
 * memory for each world and the number of allocations by any library during the steps. The exit
 * status is 1 if there were any. */
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <stiction/stiction.h>
#include <string.h>

enum { STEPS = 300 }; /* steps in all */
enum { HOLD = 10 };   /* steps between changes of the controls */

static atomic_long allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    allocations++;
    return __libc_realloc(memory, size);
}

void *memalign(size_t alignment, size_t size) {
    allocations++;
    return __libc_memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return memalign(alignment, size);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */

/* Returns the peak resident memory. getrusage() would also count the process that started this
 * one. */
static double peak_bytes(void) {
    char line[256];
    double peak = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            peak = 1024 * strtod(line + 6, NULL);
    if (status)
        fclose(status);
    return peak;
}

static void randomize_controls(const stx_array *ctrl, uint32_t *state) {
    for (size_t i = 0; i < ctrl->count; i++) {
        *state = *state * 1664525U + 1013904223U;
        ((float *)ctrl->data)[i] = (float)*state * 0x1p-31F - 1;
    }
}

static stx_status measure(const stx_model *model, int64_t worlds, long *counted, stx_error *error) {
    stx_batch_options options = stx_batch_defaults();
    options.backend = "cpu";
    options.worlds = worlds;
    stx_batch *batch = NULL;
    stx_array ctrl;
    stx_statistics statistics = stx_statistics_defaults();
    stx_status status = stx_batch_create(model, &options, &batch, error);
    if (status == STX_OK)
        status = stx_batch_array(batch, "ctrl", &ctrl, error);
    if (status == STX_OK && stx_model_size(model, "nkey") > 0)
        status = stx_batch_reset(batch, NULL, 0, error);
    uint32_t state = 0;
    long before = allocations;
    for (int step = 0; step < STEPS && status == STX_OK; step += HOLD) {
        randomize_controls(&ctrl, &state);
        status = stx_batch_step(batch, HOLD, error);
    }
    *counted = allocations - before;
    if (status == STX_OK)
        status = stx_batch_statistics(batch, &statistics, error);
    if (status == STX_OK)
        printf("{\"steps\": %d, \"allocations\": %ld, \"reserved_per_world\": %.0f, "
               "\"resident_per_world\": %.0f}\n",
               STEPS, *counted, (double)statistics.bytes / (double)worlds,
               peak_bytes() / (double)worlds);
    stx_batch_free(batch);
    return status;
}

int main(int count, char **arguments) {
    if (count != 3) {
        fputs("usage: stiction_footprint MODEL WORLDS\n", stderr);
        return 2;
    }
    stx_model *model = NULL;
    stx_error error;
    long counted = 0;
    stx_status status = stx_model_load(arguments[1], NULL, &model, &error);
    if (status == STX_OK)
        status = measure(model, strtol(arguments[2], NULL, 10), &counted, &error);
    if (status != STX_OK)
        fprintf(stderr, "%s\n", error.message);
    stx_model_free(model);
    return status != STX_OK || counted > 0;
}
