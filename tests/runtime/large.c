/* Tests large worlds against the reference, which checks every pair of bodies, and against
 * themselves. */
#include "host/runtime/batch.h"
#include "support/crowd.h"
#include "support/variants.h"

static bool has_kernels(const Setup *setup) {
    return strcmp(setup->backend, "reference") != 0;
}

/* PGS gets no connect, since the reference takes its rows one by one and the kernels take two at
 * once. */
static stx_batch *create_crowd(stx_batch_options options, int first) {
    stx_batch *batch = create_batch(load_crowd(strcmp(options.solver, "pgs") != 0), options);
    cr_assert(batch->job.plan.count.is_large);
    randomize_worlds(batch, first);
    return batch;
}

static stx_batch *create_reference_twin(stx_batch_options options) {
    options.backend = "reference";
    options.pipeline = NULL;
    options.simd = NULL;
    return create_crowd(options, 0);
}

static void free_both(stx_batch *a, stx_batch *b) {
    stx_batch_free(a);
    stx_batch_free(b);
}

Test(runtime_large, the_grid_finds_the_contacts_of_all_pairs_in_their_order) {
    FOR_SETUPS(setup) {
        if (!has_kernels(setup))
            continue;
        stx_batch_options options = options_for(setup, 1);
        options.solver = "subadmm";
        options.tolerance = 0;
        options.listed_contacts = 1000;
        stx_batch *tested = create_crowd(options, 0), *baseline = create_reference_twin(options);
        double bound = is_single_precision(setup) ? 1e-3 : 1e-10;
        for (int round = 0; round < 3; round++) {
            set(tested, "qvel", 8 + 6 * round, 20); /* a fast ball is on a coarser level */
            MUST(stx_batch_copy_state(baseline, tested, &error));
            cr_expect(array_count(tested, "contact_geom") && array_count(baseline, "contact_geom"));
            step(tested, 1);
            step(baseline, 1);
            cr_expect_gt(get(baseline, "ncon", 0), 2 * CROWD);
            EXPECT_NEAR(largest_difference(tested, baseline, "ncon"), 0, 0);
            EXPECT_NEAR(largest_difference(tested, baseline, "contact_geom"), 0, 0);
            EXPECT_NEAR(largest_difference(tested, baseline, "qvel"), 0, 100 * bound);
            EXPECT_NEAR(largest_difference(tested, baseline, "qpos"), 0, bound);
            EXPECT_NEAR(largest_difference(tested, baseline, "sensordata"), 0, 100 * bound / 0.002);
        }
        free_both(tested, baseline);
    }
}

/* The crowd starts in overlap and is jammed, so only iterates can be compared. */
Test(runtime_large, sweeps_have_the_references_iterates) {
    FOR_SETUPS(setup) {
        if (!has_kernels(setup) || is_single_precision(setup))
            continue;
        stx_batch_options options = options_for(setup, 1);
        options.solver = "pgs";
        options.iterations = 5;
        options.tolerance = 0;
        options.threads = 2;
        stx_batch *tested = create_crowd(options, 0), *baseline = create_reference_twin(options);
        step(tested, 1);
        step(baseline, 1);
        EXPECT_NEAR(largest_difference(tested, baseline, "qvel"), 0, 1e-8);
        free_both(tested, baseline);
    }
}

/* A GPU is compared with the CPU, whose CANAL factors with another library. */
Test(runtime_large, every_solver_gives_the_same_bits_on_any_team) {
    FOR_VARIANTS(variant, setup, COUNT(VARIANTS)) {
        if (!has_kernels(setup))
            continue;
        bool on_gpu = strcmp(setup->backend, "cuda") == 0;
        bool factors = strcmp(variant->solver, "canal") == 0;
        stx_batch_options options = variant_options(setup, variant, 1);
        options.iterations = factors || strcmp(variant->solver, "newton") == 0 ? 1 : 12;
        options.recovery = variant == VARIANTS ? "position" : NULL;
        options.threads = 2;
        if (on_gpu && factors)
            continue; /* physics_large tests this on a smaller problem */
        stx_batch *shared = create_crowd(options, 0);
        options.backend = "cpu";
        options.pipeline = NULL;
        options.threads = 1;
        stx_batch *alone = create_crowd(options, 0);
        step(shared, on_gpu ? 1 : 3);
        step(alone, on_gpu ? 1 : 3);
        EXPECT_NEAR(largest_difference(shared, alone, "qvel"), 0, 0);
        EXPECT_NEAR(largest_difference(shared, alone, "residual"), 0, 0);
        cr_expect_eq(get(shared, "status", 0), STX_WORLD_HEALTHY);
        free_both(shared, alone);
    }
}

/* In a batch of many worlds each has one thread or block, while a lone world has them all. */
Test(runtime_large, neighbours_and_growth_change_nothing) {
    enum { WORLDS = 4, STEPS = 3 };
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, WORLDS);
        options.solver = "subadmm";
        options.threads = 2;
        options.contact_capacity = 0;
        stx_batch *many = create_crowd(options, 0);
        options.worlds = 1;
        options.contact_capacity = 2000;
        stx_batch *one = create_crowd(options, WORLDS - 1);
        int dofs = (int)array_count(one, "qvel");
        set(many, "qvel", dofs, NAN);
        step(many, STEPS);
        step(one, STEPS);
        double *all = read_all(many, "qvel"), *own = read_all(one, "qvel");
        cr_expect_arr_eq(all + (ptrdiff_t)(WORLDS - 1) * dofs, own, sizeof(double) * (size_t)dofs,
                         "%s", setup_name());
        cr_expect_eq(get(many, "status", 1), STX_WORLD_BAD_STATE);
        EXPECT_NEAR(get(many, "time", 0), get(one, "time", 0), 0);
        free(all);
        free(own);
        free_both(many, one);
    }
}

Test(runtime_large, a_lack_of_memory_leaves_the_last_good_step) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        options.contact_capacity = 10;
        const char *scene =
            "<worldbody>" FLOOR "<frame pos='0 0 .0032'>" BYSTANDERS "</frame></worldbody>";
        stx_batch *tight = create_batch(load_text("%s", scene), options);
        stx_batch *roomy = create_batch(load_text("%s", scene), options);
        int64_t memory = tight->backend->description.memory;
        stx_error lack;
        tight->backend->description.memory = 1;
        cr_expect_eq(stx_batch_step(tight, 10, &lack), STX_ERROR_MEMORY);
        cr_expect(strstr(lack.message, "GB"), "%s", lack.message);
        int taken = (int)lround(get(tight, "time", 0) / 0.002);
        cr_expect(taken > 0 && taken < 10, "%d steps", taken);
        step(roomy, taken);
        EXPECT_NEAR(largest_difference(tight, roomy, "qpos"), 0, 0);
        tight->backend->description.memory = memory;
        step(tight, 10 - taken);
        step(roomy, 10 - taken);
        EXPECT_NEAR(largest_difference(tight, roomy, "qvel"), 0, 0);
        free_both(tight, roomy);
    }
}

Test(runtime_large, parameters_vary_by_world) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 2);
        options.vary = "geom_size,body_mass";
        stx_batch *batch =
            create_batch(load_text("<worldbody>" FLOOR BYSTANDERS "</worldbody>"), options);
        set(batch, "geom_size", 3 * (66 + 65), 0.2); /* the last ball of the second world */
        MUST(stx_batch_update_parameters(batch, NULL, &error));
        step(batch, 1);
        EXPECT_NEAR(get(batch, "ncon", 0), 65, 0);
        EXPECT_NEAR(get(batch, "ncon", 1), 66, 0);
        stx_batch_free(batch);
    }
}
