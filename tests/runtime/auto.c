/* Tests the default solver itself, at default options: its true error, its report and its cost. */
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

enum { WORLDS = 16 };
enum { FIRST_PASS = 90 };    /* the default limit of SubADMM's iterations */
enum { FIRST_TEST = 14 };    /* the iteration from which a moving world may stop */
enum { UNDERSTATEMENT = 5 }; /* the manual's factor between the true error and the residual */

static const Setup DOUBLE = {.backend = "cpu", .precision = "double"};

static stx_batch *create_robots(const Setup *setup, const char *solver, double tolerance) {
    stx_batch_options options = options_for(setup, WORLDS);
    options.solver = solver;
    options.tolerance = tolerance;
    options.iterations = tolerance > 0 ? 200 : -1;
    stx_batch *batch = create_batch(load_file(QUADRUPED), options);
    MUST(stx_batch_reset(batch, NULL, 0, &error));
    return batch;
}

/* Takes steps with servo targets that are drawn anew every ten, about the standing pose. */
static void thrash(stx_batch *batch, int first_action, int actions) {
    const double *stance = model_numbers(stx_batch_model(batch), "key_ctrl");
    int count = (int)array_count(batch, "ctrl");
    for (int action = first_action; action < first_action + actions; action++) {
        for (int i = 0; i < count; i++)
            set(batch, "ctrl", i,
                stance[i % (count / WORLDS)] + 0.5 * noise((uint64_t)count * action + i));
        step(batch, 10);
    }
}

/* Returns the difference in the trunk's velocity, which has most of the robot's mass. */
static double trunk_difference(stx_batch *a, stx_batch *b, int world) {
    int first = world * (int)array_count(a, "qvel") / WORLDS;
    double squared = 0;
    for (int dof = first; dof < first + 3; dof++)
        squared += pow(get(a, "qvel", dof) - get(b, "qvel", dof), 2);
    return sqrt(squared);
}

Test(runtime_auto, its_residual_bounds_its_true_error_under_random_controls) {
    enum { SAMPLES = 6 };
    FOR_SETUPS(setup) {
        stx_batch *source = create_robots(&DOUBLE, "auto", -1),
                  *tested = create_robots(setup, "auto", -1);
        stx_batch *judge = create_robots(&DOUBLE, "canal", 1e-9);
        double total_error = 0, iterations = 0;
        int judged = 0, understated = 0;
        for (int sample = 0; sample < SAMPLES; sample++) {
            thrash(source, 5 * sample, 5);
            MUST(stx_batch_copy_state(tested, source, &error));
            MUST(stx_batch_copy_state(judge, source, &error));
            step(tested, 1);
            step(judge, 1);
            for (int world = 0; world < WORLDS; world++) {
                if (get(judge, "residual", world) > 1e-8)
                    continue;
                double difference = trunk_difference(tested, judge, world);
                judged++;
                total_error += difference;
                iterations += get(tested, "iterations", world);
                understated += difference > UNDERSTATEMENT * get(tested, "residual", world) + 1e-5;
            }
        }
        cr_expect_gt(judged, 0.9 * SAMPLES * WORLDS);
        EXPECT_NEAR(understated, 0, 0);
        EXPECT_NEAR(total_error / judged, 0, 2e-4);
        EXPECT_NEAR(iterations / judged, FIRST_TEST, 1);
        stx_batch_free(source);
        stx_batch_free(tested);
        stx_batch_free(judge);
    }
}

/* One iteration leaves the impulses right, which are zero, and the velocity wrong. */
Test(runtime_auto, both_residuals_see_a_wrong_velocity_under_right_impulses) {
    FOR_SETUPS(setup) {
        for (int exact = 0; exact < 2; exact++) {
            stx_batch_options options = options_for(setup, 1);
            options.solver = "auto";
            options.iterations = 1;
            options.tolerance = 0;
            options.exact_residual = exact;
            stx_batch *batch =
                create_batch(load_text("<worldbody>" FLOOR
                                       "<body pos='0 0 .012'><joint type='slide'/><replicate "
                                       "count='20' offset='.02 0 0'>"
                                       "<geom size='.01'/></replicate></body></worldbody>"),
                             options);
            step(batch, 1);
            double error = fabs(get(batch, "qvel", 0) + 0.002 * GRAVITY);
            cr_expect_gt(error, 1e-3, "%s", setup_name());
            cr_expect_geq(get(batch, "residual", 0), 0.3 * error, "%s", setup_name());
            stx_batch_free(batch);
        }
    }
}

Test(runtime_auto, a_reset_needs_no_second_pass_and_a_robot_at_rest_misses_no_step) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_robots(setup, "auto", -1),
                  *settled = create_robots(&DOUBLE, "auto", -1);
        for (int i = 0; i < 3; i++) {
            step(batch, 1);
            cr_expect_lt(get(batch, "iterations", 0), FIRST_PASS / 2.0, "%s", setup_name());
        }
        step(settled, 2000);
        EXPECT_NEAR(get(settled, "missed_steps", 0), 0, 0);
        MUST(stx_batch_copy_state(batch, settled, &error));
        step(batch, 3);
        EXPECT_NEAR(get(batch, "missed_steps", 0), 0, 0);
        cr_expect_leq(get(batch, "iterations", 0), FIRST_TEST);
        stx_batch_free(batch);
        stx_batch_free(settled);
    }
}

/* The stopping rule is compared too. Rounding can make one side stop a test later, so the bound in
 * single precision is an error that the test allows. */
Test(runtime_auto, agrees_with_the_reference_in_every_world_and_dof) {
    const Setup reference = {.backend = "reference", .precision = "double"};
    FOR_SETUPS(setup) {
        if (strcmp(setup->backend, "reference") == 0)
            continue;
        stx_batch *source = create_robots(&DOUBLE, "auto", -1),
                  *tested = create_robots(setup, "auto", -1);
        stx_batch *baseline = create_robots(&reference, "auto", -1);
        for (int sample = 0; sample < 3; sample++) {
            thrash(source, 8 * sample, 8);
            MUST(stx_batch_copy_state(tested, source, &error));
            MUST(stx_batch_copy_state(baseline, tested, &error));
            step(tested, 1);
            step(baseline, 1);
            EXPECT_NEAR(largest_difference(tested, baseline, "qvel"), 0,
                        is_single_precision(setup) ? REST_ALLOWANCE : 1e-10);
            EXPECT_NEAR(largest_difference(tested, baseline, "iterations"), 0,
                        is_single_precision(setup) ? 4 : 0);
        }
        stx_batch_free(source);
        stx_batch_free(tested);
        stx_batch_free(baseline);
    }
}

/* In the odd worlds, a heavy cube falls fast on a light one, which needs the second pass and a
 * second round of collision detection. A third cube slides alone. */
static stx_batch *loaded_cubes(stx_batch_options options, int first) {
    options.solver = "auto";
    options.vary = "body_mass";
    stx_batch *batch =
        create_batch(load_text("<default><geom " CUBE "/></default><worldbody>" FLOOR
                               "<body pos='0 0 .05'><freejoint/><geom/></body>"
                               "<body pos='.01 0 .15'><joint type='slide'/><geom/></body><body "
                               "pos='1 0 .05'><freejoint/><geom/></body></worldbody>"),
                     options);
    for (int world = 0; world < options.worlds; world++) {
        bool is_loaded = (first + world) % 2;
        set(batch, "body_mass", 4 * world + 2, is_loaded ? 30000 + first + world : 1);
        set(batch, "qvel", 13 * world + 6, is_loaded ? -3 : 0);
        set(batch, "qvel", 13 * world + 7, 0.1 * (first + world));
    }
    MUST(stx_batch_update_parameters(batch, NULL, &error));
    step(batch, 1);
    return batch;
}

Test(runtime_auto, a_world_takes_the_second_pass_alone_and_with_the_same_bits) {
    FOR_SETUPS(setup) {
        stx_batch *whole = loaded_cubes(options_for(setup, 11), 0);
        stx_batch_options options = options_for(setup, 1);
        options.backend = setup->pipeline ? "cpu" : options.backend;
        options.pipeline = NULL;
        for (int world = 9; world < 11; world++) {
            stx_batch *alone = loaded_cubes(options, world);
            cr_expect_eq(get(whole, "iterations", world) > FIRST_PASS, world % 2, "%s takes %g",
                         setup_name(), get(whole, "iterations", world));
            EXPECT_NEAR(get(whole, "residual", world), get(alone, "residual", 0), 0);
            for (int dof = 0; dof < 13; dof++)
                EXPECT_NEAR(get(whole, "qvel", 13 * world + dof), get(alone, "qvel", dof), 0);
            stx_batch_free(alone);
        }
        stx_batch_free(whole);
    }
}
