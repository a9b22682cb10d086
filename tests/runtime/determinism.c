/* Tests that a world's bits depend on its own inputs alone. */
#include <fenv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

enum { WORLDS = 37 }; /* not a multiple of any number of lanes */
enum { STEPS = 12 };  /* steps before worlds are compared */

static stx_batch *play(const Setup *setup, int first, int worlds, int threads, int steps) {
    stx_batch_options options = options_for(setup, worlds);
    options.threads = threads;

    stx_batch *batch = create_batch(load_file(ZOO), options);
    randomize_worlds(batch, first);
    step(batch, steps);
    return batch;
}

static void expect_part_of(stx_batch *whole, int first, stx_batch *part) {
    double *all = read_all(whole, "qvel"), *some = read_all(part, "qvel");
    size_t width = array_count(whole, "qvel") / WORLDS;
    cr_expect_arr_eq(all + (size_t)first * width, some, sizeof(double) * array_count(part, "qvel"),
                     "%s from world %d", setup_name(), first);
    free(all);
    free(some);
    stx_batch_free(part);
}

Test(runtime_determinism, threads_batch_size_and_world_index_change_nothing) {
    FOR_SETUPS(setup) {
        stx_batch *whole = play(setup, 0, WORLDS, 3, STEPS);
        expect_part_of(whole, 3, play(setup, 3, 18, 1, STEPS));
        expect_part_of(whole, 36, play(setup, 36, 1, 1, STEPS));
        stx_batch_free(whole);
    }
}

Test(runtime_determinism, a_nan_neighbour_and_the_callers_rounding_mode_change_nothing) {
    FOR_SETUPS(setup) {
        stx_batch *clean = play(setup, 0, 2, 1, STEPS), *poisoned = play(setup, 0, 2, 1, 0);
        set(poisoned, "qpos", 0, NAN);
        fesetround(FE_UPWARD);
        step(poisoned, STEPS);
        cr_expect_eq(fegetround(), FE_UPWARD);
        fesetround(FE_TONEAREST);
        int width = (int)array_count(clean, "qvel") / 2;
        for (int dof = width; dof < 2 * width; dof++)
            EXPECT_NEAR(get(poisoned, "qvel", dof), get(clean, "qvel", dof), 0);
        stx_batch_free(clean);
        stx_batch_free(poisoned);
    }
}

static uint64_t hash_of(stx_batch *batch) {
    double *qpos = read_all(batch, "qpos");
    const uint8_t *bytes = (const uint8_t *)qpos;
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < sizeof(double) * array_count(batch, "qpos"); i++)
        hash = (hash ^ bytes[i]) * 0x100000001B3U;
    free(qpos);
    stx_batch_free(batch);
    return hash;
}

static bool fuses_multiply_adds(const Setup *setup) {
#ifdef __x86_64__
    return !setup->simd || strncmp(setup->simd, "avx", 3) == 0 ||
           strcmp(setup->simd, "scalar") == 0;
#else
    (void)setup;
    return true;
#endif
}

/* The hashes say nothing about the physics. They only make compilers, instruction sets and GPUs
 * agree, and a change to the step's arithmetic gives new ones. */
Test(runtime_determinism, a_chaotic_scene_ends_with_the_same_bits_on_every_target) {
    const uint64_t pinned[2][2] = {
        /* unfused: double, single */ {0x951205CAD0392767U, 0xF8BA4DCAAB14A46BU},
        /* fused */ {0x0F4A3A36E4DD4208U, 0x3B02D5DE9141A2D9U}};
    FOR_SETUPS(setup) {
        if (strcmp(setup->backend, "reference") == 0)
            continue;
        uint64_t hash = hash_of(play(setup, 0, 4, 1, 100));
        cr_expect_eq(hash, pinned[fuses_multiply_adds(setup)][is_single_precision(setup)],
                     "%s gave 0x%016" PRIX64, setup_name(), hash);
    }
}
