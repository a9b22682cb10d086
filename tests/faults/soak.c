/* Usage: stiction_soak WORLDS STEPS
 *
 * Steps quadrupeds under random controls, with all that a training loop does between steps. After
 * the first tenth of the steps, neither the heap nor the resident memory may grow. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "faults/uses.h"

enum { MAX_WORLDS = 64 };    /* worlds that the buffers have room for */
enum { HOLD = 10 };          /* steps between changes of the controls */
enum { EPISODE = 500 };      /* steps between resets */
enum { STATE_WIDTH = 4096 }; /* doubles for each world's state */

/* The resident memory may grow by this much, for pages of code and stack that are first used
 * late. */
enum { ALLOWED_GROWTH_BYTES = 256 << 10 };

typedef struct Footprint {
    size_t heap, resident;
} Footprint;

static Footprint measure(void) {
    char line[128] = "", *second = NULL;
    FILE *pages = fopen("/proc/self/statm", "r");
    if (!pages || !fgets(line, sizeof line, pages))
        abort();
    fclose(pages);
    strtoul(line, &second, 10);
    struct mallinfo2 heap = mallinfo2();
    return (Footprint){heap.uordblks + heap.hblkhd,
                       strtoul(second, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE)};
}

static uint32_t draw(uint32_t *seed) {
    return (*seed = *seed * 1664525U + 1013904223U) >> 8;
}

static stx_status play_episode(stx_batch *batch, int worlds, uint32_t *seed, stx_error *error) {
    static double states[MAX_WORLDS * STATE_WIDTH];
    uint8_t chosen[MAX_WORLDS];
    stx_array ctrl;
    TRY(stx_batch_array(batch, "ctrl", &ctrl, error));
    for (int step = 0; step < EPISODE; step += HOLD) {
        for (size_t i = 0; i < ctrl.count; i++)
            ((float *)ctrl.data)[i] = (float)draw(seed) * 0x1p-23F - 1;
        TRY(stx_batch_step(batch, HOLD, error));
    }
    stx_statistics statistics = stx_statistics_defaults();
    TRY(stx_batch_statistics(batch, &statistics, error));
    if (statistics.failed_worlds)
        return fail(error, STX_ERROR_MODEL, "a world failed");
    for (int world = 0; world < worlds; world++)
        chosen[world] = draw(seed) >> 23;
    TRY(stx_batch_get_state(batch, states, STATE_WIDTH, error));
    TRY(stx_batch_set_state(batch, chosen, states, (size_t)worlds, STATE_WIDTH, error));
    TRY(stx_batch_update_parameters(batch, chosen, error));
    TRY(stx_batch_forward(batch, NULL, error));
    return stx_batch_reset(batch, chosen, 0, error);
}

static stx_status soak(stx_batch *batch, int worlds, long steps, stx_error *error) {
    uint32_t seed = 0;
    printf("%ld steps of %d worlds\n", steps, worlds);
    Footprint early = measure();
    for (long step = 0; step < steps; step += EPISODE) {
        TRY(play_episode(batch, worlds, &seed, error));
        if (step <= steps / 10)
            early = measure();
    }
    Footprint late = measure();
    printf("heap from %zu to %zu bytes, resident from %zu to %zu\n", early.heap, late.heap,
           early.resident, late.resident);
    return late.heap <= early.heap && late.resident <= early.resident + ALLOWED_GROWTH_BYTES
               ? STX_OK
               : fail(error, STX_ERROR_MEMORY, "memory grew");
}

int main(int count, char **arguments) {
    stx_batch_options options = stx_batch_defaults();
    options.backend = "cpu";
    options.vary = "body_mass";
    options.worlds = count == 3 ? strtol(arguments[1], NULL, 10) : 0;
    if (options.worlds < 1 || options.worlds > MAX_WORLDS) {
        fprintf(stderr, "usage: stiction_soak WORLDS STEPS, with up to %d worlds\n", MAX_WORLDS);
        return 2;
    }
    stx_model *model = NULL;
    stx_batch *batch = NULL;
    stx_error error = {0};
    if (stx_model_load(QUADRUPED, NULL, &model, &error) == STX_OK &&
        stx_batch_create(model, &options, &batch, &error) == STX_OK)
        soak(batch, (int)options.worlds, strtol(arguments[2], NULL, 10), &error);
    stx_batch_free(batch);
    stx_model_free(model);
    if (error.status)
        fprintf(stderr, "%s\n", error.message);
    return error.status != STX_OK;
}
