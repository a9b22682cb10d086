/* Controls are read from the input in blocks. Their noise is a hash of the seed, the world and the
 * step, so it does not depend on threads or shards. */
#include "host/cli/controls.h"

#include <stdlib.h>
#include <string.h>

#include "host/cli/scenes.h"

/* A block of the input's controls has about this many numbers. */
enum { BLOCK_NUMBERS = 1 << 21 };

/* A pack on the CPU has at most this many lanes. */
enum { MAX_PACK_LANES = 16 };

/* Returns how many threads fill a row. Only noise is worth several, and only if the batch has a
 * pack for each, because OpenMP restarts the threads that a smaller team left out. */
static int filling_threads(const Arguments *arguments, int64_t worlds, int64_t threads) {
    return arguments->ctrl_noise > 0 && worlds >= MAX_PACK_LANES * threads ? (int)threads : 1;
}

static int64_t stored_rows(const Controls *c) {
    return c->input->ctrl ? (int64_t)c->input->ctrl->shape[1] : 0;
}

void controls_open(Controls *controls, const Arguments *arguments, const stx_model *model,
                   const InputFile *input, int keyframe, int64_t threads) {
    Controls *c = controls;
    *c = (Controls){.arguments = arguments,
                    .input = input,
                    .worlds = input->worlds,
                    .threads = filling_threads(arguments, input->worlds, threads),
                    .nu = stx_model_size(model, "nu"),
                    .ranges = model_data(model, "actuator_ctrlrange")};
    if (keyframe != STX_NO_KEYFRAME)
        c->keyframe_ctrl = (const double *)model_data(model, "key_ctrl") + keyframe * c->nu;
    c->rows = !c->nu ? 0 : arguments->ctrl_noise > 0 ? INT64_MAX : stored_rows(c);
    if (!c->rows)
        return;
    int64_t row_size = input_worlds(input, input->ctrl) * c->nu;
    c->block_capacity = 1 + BLOCK_NUMBERS / row_size;
    c->block_capacity = c->block_capacity < stored_rows(c) ? c->block_capacity : stored_rows(c);
    c->block = allocate((size_t)(c->block_capacity * row_size), sizeof(double));
    c->row = allocate((size_t)(c->worlds * c->nu), sizeof(double));
}

/* Mixes a value into a key, with the finaliser of SplitMix64. */
static uint64_t mix(uint64_t key, uint64_t value) {
    key += 0x9E3779B97F4A7C15U * (value + 1);
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9U;
    key = (key ^ key >> 27) * 0x94D049BB133111EBU;
    return key ^ key >> 31;
}

/* Returns a uniform sample from a window around the control. The window is shifted, if necessary,
 * to lie within the range. */
static double with_noise(double ctrl, const double *range, double fraction, uint64_t bits) {
    bool ranged = range[0] < range[1];
    double width = fraction * (ranged ? range[1] - range[0] : 2), low = ctrl - width / 2;
    if (ranged && low < range[0])
        low = range[0];
    if (ranged && low > range[1] - width)
        low = range[1] - width;
    return low + width * (double)(int64_t)(bits >> 11) * 0x1p-53;
}

static void add_noise(const Controls *c, int64_t world, int64_t row, double *ctrl) {
    const Arguments *a = c->arguments;
    uint64_t number = (uint64_t)world + (uint64_t)(a->first_world > 0 ? a->first_world : 0);
    uint64_t key =
        mix(mix(mix(0, (uint64_t)a->seed), number), (uint64_t)(c->first_step + row * a->hold));
    for (int64_t i = 0; i < c->nu; i++)
        ctrl[i] = with_noise(ctrl[i], c->ranges + 2 * i, a->ctrl_noise, mix(key, (uint64_t)i));
}

static const double *base_row(const Controls *c, int64_t world, int64_t row) {
    if (!c->block || !c->block_rows)
        return c->keyframe_ctrl;
    int64_t index = row < stored_rows(c) ? row - c->block_first : c->block_rows - 1;
    return c->block +
           ((input_worlds(c->input, c->input->ctrl) > 1 ? world : 0) * c->block_rows + index) *
               c->nu;
}

static void fill_row(const Controls *c, int64_t world, int64_t row) {
    const double *base = base_row(c, world, row);
    double *ctrl = c->row + world * c->nu;
    for (int64_t i = 0; i < c->nu; i++)
        ctrl[i] = base ? base[i] : 0;
    if (c->arguments->ctrl_noise > 0)
        add_noise(c, world, row, ctrl);
}

Exit controls_apply(Controls *controls, int64_t row, stx_batch *batch) {
    Controls *c = controls;
    if (row < stored_rows(c) && row >= c->block_first + c->block_rows) {
        c->block_first = row;
        c->block_rows =
            stored_rows(c) - row < c->block_capacity ? stored_rows(c) - row : c->block_capacity;
        CHECK(input_read(c->input, c->input->ctrl, row, c->block_rows, c->block));
    }
#pragma omp parallel for schedule(static) num_threads(c->threads) default(none) shared(c, row)
    for (int64_t world = 0; world < c->worlds; world++)
        fill_row(c, world, row);
    CHECK_STX(
        stx_batch_write(batch, "ctrl", STX_FLOAT64, c->row, (size_t)(c->worlds * c->nu), &error));
    return EXIT_DONE;
}

void controls_close(Controls *controls) {
    free(controls->block);
    free(controls->row);
}
