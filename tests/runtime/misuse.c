/* Tests that wrong calls get a status and a message. */
#include <stddef.h>
#include <string.h>

#include "support/support.h"

static void expect_failure(stx_status found, const stx_error *error, stx_status status,
                           const char *words) {
    cr_assert_eq(found, status, "status %d for '%s'", found, words);
    cr_expect(error->status == status && strstr(error->message, words), "%s", error->message);
}

static void expect_refusal(stx_batch_options options, stx_status status, const char *words) {
    stx_model *model = load_file(QUADRUPED);
    stx_batch *batch = NULL;
    stx_error error;
    expect_failure(stx_batch_create(model, &options, &batch, &error), &error, status, words);
    cr_expect_null(batch);
    cr_expect_eq(stx_batch_create(model, &options, &batch, NULL), status);
    stx_model_free(model);
}

#define EXPECT_REFUSAL(option, value, status, words)                                               \
    do {                                                                                           \
        stx_batch_options options = options_for(next_setup(SETUPS), 1);                            \
        options.option = value;                                                                    \
        expect_refusal(options, status, words);                                                    \
    } while (0)

Test(runtime_misuse, options) {
    EXPECT_REFUSAL(backend, "gpu", STX_ERROR_ARGUMENT, "known: auto, cuda, cpu, reference");
    EXPECT_REFUSAL(solver, "apgd", STX_ERROR_ARGUMENT, "convex cone");
    EXPECT_REFUSAL(worlds, 0, STX_ERROR_ARGUMENT, "worlds");
    EXPECT_REFUSAL(worlds, 1 << 30, STX_ERROR_MEMORY, "worlds");
    EXPECT_REFUSAL(timestep, NAN, STX_ERROR_ARGUMENT, "time step");
    EXPECT_REFUSAL(iterations, 0, STX_ERROR_ARGUMENT, "iterations");
    EXPECT_REFUSAL(size, 0, STX_ERROR_ARGUMENT, "defaults function");
    EXPECT_REFUSAL(size, 4096, STX_ERROR_ARGUMENT, "later version");
}

Test(runtime_misuse, a_shorter_struct_of_an_earlier_version_keeps_the_later_defaults) {
    stx_batch_options options = options_for(next_setup(SETUPS), 2), chosen = stx_batch_defaults();
    options.size = offsetof(stx_batch_options, iterations);
    options.iterations = 0;
    stx_batch *batch = create_batch(load_file(QUADRUPED), options);
    MUST(stx_batch_chosen_options(batch, &chosen, &error));
    cr_expect(chosen.worlds == 2 && chosen.iterations > 0);
    stx_batch_free(batch);
}

Test(runtime_misuse, calls) {
    stx_batch *batch = create_batch(load_file(QUADRUPED), options_for(next_setup(SETUPS), 2));
    stx_batch *other = create_world(load_file(ZOO), next_setup(SETUPS));
    stx_error e;
    stx_array array;
    double values[40] = {0};
    expect_failure(stx_batch_array(batch, "pos", &array, &e), &e, STX_ERROR_MISMATCH,
                   "known: time, qpos");
    expect_failure(stx_batch_read(batch, "qpos", STX_FLOAT64, values, 19, &e), &e,
                   STX_ERROR_MISMATCH, "19 numbers for each of 2");
    expect_failure(stx_batch_read(batch, "status", STX_FLOAT64, values, 2, &e), &e,
                   STX_ERROR_MISMATCH, "integers");
    expect_failure(stx_batch_write(batch, "ncon", STX_INT32, values, 2, &e), &e, STX_ERROR_MISMATCH,
                   "cannot be written");
    expect_failure(stx_batch_step(batch, -1, &e), &e, STX_ERROR_ARGUMENT, "negative");
    expect_failure(stx_batch_step(NULL, 1, &e), &e, STX_ERROR_ARGUMENT, "NULL");
    expect_failure(stx_batch_reset(batch, NULL, 1, &e), &e, STX_ERROR_MISMATCH, "keyframe 1");
    expect_failure(stx_batch_copy_state(batch, other, &e), &e, STX_ERROR_MISMATCH, "differ");
    stx_batch_free(batch);
    stx_batch_free(other);
}
