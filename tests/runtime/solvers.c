/* Tests each solver's kernels against the reference, and against themselves in other batches. */
#include <stdlib.h>

#include "support/variants.h"

enum { WORLDS = 11 };

/* Returns legged robots that have been pushed, with sticking and sliding contacts, limits and
 * servos. */
static stx_batch *pushed_robots(stx_batch_options options) {
    stx_model *model = load_file(QUADRUPED);
    stx_batch *batch = NULL;
    MUST(stx_batch_create(model, &options, &batch, &error));
    Setup cpu = {.backend = "cpu", .precision = "double", .solver = "subadmm"};
    stx_batch *source = create_batch(model, options_for(&cpu, (int)options.worlds));
    MUST(stx_batch_reset(source, NULL, 0, &error));
    step(source, 20);
    double *stance = read_all(source, "ctrl");
    randomize_worlds(source, 0);
    MUST(stx_batch_write(source, "ctrl", STX_FLOAT64, stance, array_count(source, "ctrl"), &error));
    free(stance);
    step(source, 5);
    MUST(stx_batch_copy_state(batch, source, &error));
    stx_batch_free(source);
    return batch;
}

Test(runtime_solvers, all_agree_with_the_references_canal) {
    const Setup reference = {.backend = "reference", .precision = "double"};
    FOR_VARIANTS(variant, setup, COUNT(VARIANTS)) {
        const SolverVariant canal = {"canal", variant->cone, .iterations = 200};
        stx_batch *tested = pushed_robots(variant_options(setup, variant, 3));
        stx_batch *baseline = pushed_robots(variant_options(&reference, &canal, 3));
        step(tested, 1);
        step(baseline, 1);
        cr_expect_gt(get(baseline, "ncon", 0) + get(baseline, "ncon", 1) + get(baseline, "ncon", 2),
                     3);
        EXPECT_NEAR(largest_difference(tested, baseline, "qvel"), 0,
                    is_single_precision(setup) ? 1e-3 : 1e-7);
        stx_batch_free(tested);
        stx_batch_free(baseline);
    }
}

static stx_batch *short_run_of_the_zoo(stx_batch_options options, int first) {
    options.iterations = 6;
    options.tolerance = 1e-2;
    options.recovery = "position";
    stx_batch *batch = create_batch(load_file(ZOO), options);
    randomize_worlds(batch, first);
    step(batch, 2);
    return batch;
}

/* A GPU must give the same bits as the CPU, and a batch's last world the same bits as that world
 * alone. */
Test(runtime_solvers, bits_depend_on_neither_the_neighbours_nor_the_target) {
    FOR_VARIANTS(variant, setup, COUNT(VARIANTS)) {
        bool on_gpu = strcmp(setup->backend, "cuda") == 0;
        int worlds = on_gpu ? 2 : WORLDS;
        stx_batch *whole = short_run_of_the_zoo(variant_options(setup, variant, worlds), 0);
        stx_batch_options options = variant_options(setup, variant, 1);
        options.backend = on_gpu ? "cpu" : options.backend;
        options.pipeline = NULL;
        stx_batch *alone = short_run_of_the_zoo(options, worlds - 1);
        int dofs = (int)array_count(alone, "qvel");
        EXPECT_NEAR(get(alone, "status", 0), 0, 0);
        for (int dof = 0; dof < dofs; dof++)
            EXPECT_NEAR(get(whole, "qvel", (worlds - 1) * dofs + dof), get(alone, "qvel", dof), 0);
        stx_batch_free(whole);
        stx_batch_free(alone);
    }
}

Test(runtime_solvers, a_combination_that_cannot_work_is_refused_with_its_reason) {
    const struct {
        SolverVariant variant;
        const char *reason;
    } cases[] = {{{"apgd", .iterations = 1}, "convex"},
                 {{"newton", "convex", .iterations = 1}, "Coulomb"},
                 {{"subadmm", "convex", .iterations = 1}, "Coulomb"},
                 {{"subadmm", "convex", .iterations = 1}, "is for canal, pgs, "},
                 {{"pgs", .penalty = "adaptive", .iterations = 1}, "option of subadmm"},
                 {{"kkt", .iterations = 1}, "can touch"}};
    stx_model *model = load_file(QUADRUPED);
    for (int i = 0; i < COUNT(cases); i++) {
        stx_batch_options options = variant_options(next_setup(SETUPS), &cases[i].variant, 1);
        stx_batch *batch = NULL;
        stx_error error = {0};
        cr_expect_neq(stx_batch_create(model, &options, &batch, &error), STX_OK);
        cr_expect(strstr(error.message, cases[i].reason), "%s", error.message);
    }
    stx_model_free(model);
}
