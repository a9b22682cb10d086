/* Large worlds against the reference, which tests every pair of bodies, and against themselves. */
#include "host/runtime/batch.h"
#include "support/crowd.h"
#include "support/methods.h"

static bool has_kernels(const Setup *setup) {
    return strcmp(setup->backend, "reference") != 0;
}

/* The reference's PGS takes the rows of a bond one by one, and the kernels' two at once. */
static stx_batch *open_crowd(stx_batch_options options, int first) {
    stx_batch *batch = open_with(load_crowd(strcmp(options.solver, "pgs") != 0), options);
    cr_assert(batch->job.plan.count.is_large);
    stir(batch, first);
    return batch;
}

static stx_batch *open_reference_twin(stx_batch_options options) {
    options.backend = "reference";
    options.pipeline = NULL;
    options.simd = NULL;
    return open_crowd(options, 0);
}

static void close_both(stx_batch *a, stx_batch *b) {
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
        stx_batch *tested = open_crowd(options, 0), *judge = open_reference_twin(options);
        double bound = is_single_precision(setup) ? 1e-3 : 1e-10;
        for (int round = 0; round < 3; round++) {
            set(tested, "qvel", 8 + 6 * round, 20); /* a fast ball is on a coarser level */
            MUST(stx_batch_copy_state(judge, tested, &error));
            cr_expect(array_count(tested, "contact_geom") && array_count(judge, "contact_geom"));
            step(tested, 1);
            step(judge, 1);
            cr_expect_gt(get(judge, "ncon", 0), 2 * CROWD);
            EXPECT_NEAR(largest_difference(tested, judge, "ncon"), 0, 0);
            EXPECT_NEAR(largest_difference(tested, judge, "contact_geom"), 0, 0);
            EXPECT_NEAR(largest_difference(tested, judge, "qvel"), 0, 100 * bound);
            EXPECT_NEAR(largest_difference(tested, judge, "qpos"), 0, bound);
            EXPECT_NEAR(largest_difference(tested, judge, "sensordata"), 0, 100 * bound / 0.002);
        }
        close_both(tested, judge);
    }
}

/* The bodies that the crowd starts in overlap with are jammed, so only iterates can be compared. */
Test(runtime_large, sweeps_have_the_references_iterates) {
    FOR_SETUPS(setup) {
        if (!has_kernels(setup) || is_single_precision(setup))
            continue;
        stx_batch_options options = options_for(setup, 1);
        options.solver = "pgs";
        options.iterations = 5;
        options.tolerance = 0;
        options.threads = 2;
        stx_batch *tested = open_crowd(options, 0), *judge = open_reference_twin(options);
        step(tested, 1);
        step(judge, 1);
        EXPECT_NEAR(largest_difference(tested, judge, "qvel"), 0, 1e-8);
        close_both(tested, judge);
    }
}

/* On a GPU the twin is the CPU, whose CANAL has another library. */
Test(runtime_large, every_solver_gives_the_same_bits_on_any_team) {
    FOR_METHODS(method, setup, COUNT(METHODS)) {
        if (!has_kernels(setup))
            continue;
        bool on_gpu = strcmp(setup->backend, "cuda") == 0;
        bool factors = strcmp(method->solver, "canal") == 0;
        stx_batch_options options = method_options(setup, method, 1);
        options.iterations = factors || strcmp(method->solver, "newton") == 0 ? 1 : 12;
        options.recovery = method == METHODS ? "position" : NULL;
        options.threads = 2;
        if (on_gpu && factors)
            continue; /* physics_large has it on a smaller problem */
        stx_batch *shared = open_crowd(options, 0);
        options.backend = "cpu";
        options.pipeline = NULL;
        options.threads = 1;
        stx_batch *alone = open_crowd(options, 0);
        step(shared, on_gpu ? 1 : 3);
        step(alone, on_gpu ? 1 : 3);
        EXPECT_NEAR(largest_difference(shared, alone, "qvel"), 0, 0);
        EXPECT_NEAR(largest_difference(shared, alone, "residual"), 0, 0);
        cr_expect_eq(get(shared, "status", 0), STX_WORLD_HEALTHY);
        close_both(shared, alone);
    }
}

/* Many worlds have a thread or a block each, and one has them all. */
Test(runtime_large, neighbours_and_growth_change_nothing) {
    enum { WORLDS = 4, STEPS = 3 };
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, WORLDS);
        options.solver = "subadmm";
        options.threads = 2;
        options.contact_capacity = 0;
        stx_batch *many = open_crowd(options, 0);
        options.worlds = 1;
        options.contact_capacity = 2000;
        stx_batch *one = open_crowd(options, WORLDS - 1);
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
        close_both(many, one);
    }
}

Test(runtime_large, a_lack_of_memory_leaves_the_last_good_step) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        options.contact_capacity = 10;
        const char *scene =
            "<worldbody>" FLOOR "<frame pos='0 0 .0032'>" BYSTANDERS "</frame></worldbody>";
        stx_batch *tight = open_with(load_text("%s", scene), options);
        stx_batch *roomy = open_with(load_text("%s", scene), options);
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
        close_both(tight, roomy);
    }
}

Test(runtime_large, parameters_vary_by_world) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 2);
        options.vary = "geom_size,body_mass";
        stx_batch *batch =
            open_with(load_text("<worldbody>" FLOOR BYSTANDERS "</worldbody>"), options);
        set(batch, "geom_size", 3 * (66 + 65), 0.2); /* the last ball of the second world */
        MUST(stx_batch_update_parameters(batch, NULL, &error));
        step(batch, 1);
        EXPECT_NEAR(get(batch, "ncon", 0), 65, 0);
        EXPECT_NEAR(get(batch, "ncon", 1), 66, 0);
        stx_batch_free(batch);
    }
}
