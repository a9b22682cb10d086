/* Tests fluids, wrapping tendons, adhesion, moving surfaces and switched equalities against closed
 * forms. tests/python compares them with MuJoCo. */
#include <stdio.h>

#include "support/support.h"

#define PI 3.14159265358979323846

Test(physics_features, a_body_sinks_at_its_terminal_speed_relative_to_the_wind) {
    /* The cube's equivalent sphere has its side as a diameter. */
    const double side = 0.1, viscous = GRAVITY / (3 * PI * side * 50),
                 turbulent = sqrt(2 * GRAVITY / (20000 * side * side));
    FOR_SETUPS(setup) {
        for (int is_dense = 0; is_dense < 2; is_dense++) {
            stx_batch *batch = create_world(
                load_text("<option %s wind='0 0 1'/><worldbody><body><freejoint/><geom " CUBE
                          "/></body></worldbody>",
                          is_dense ? "density='20000'" : "viscosity='50'"),
                setup);
            step(batch, 150);
            EXPECT_NEAR(get(batch, "qvel", 2), 1 - (is_dense ? turbulent : viscous), 1e-4);
            stx_batch_free(batch);
        }
    }
}

Test(physics_features, a_wrapped_tendon_is_two_tangents_and_an_arc) {
    const double radius = 0.1, reach = 0.3,
                 length =
                     2 * sqrt(reach * reach - radius * radius) + 2 * radius * asin(radius / reach);
    FOR_SETUPS(setup) {
        for (int is_sphere = 0; is_sphere < 2; is_sphere++) {
            stx_batch *batch = create_world(
                load_text(
                    "<worldbody><site name='a' pos='-.3 0 0'/><site name='side' pos='0 .2 0'/>"
                    "<geom name='g' type='%s' size='.1 .1'/><body pos='.3 0 0'>"
                    "<joint type='slide' axis='1 0 0'/><geom size='.01'/><site name='b'/>"
                    "</body></worldbody><tendon><spatial><site site='a'/>"
                    "<geom geom='g' sidesite='side'/><site site='b'/></spatial></tendon>",
                    is_sphere ? "sphere" : "cylinder"),
                setup);
            set(batch, "qvel", 0, 1);
            EXPECT_NEAR(get(batch, "ten_length", 0), length, 1e-6);
            EXPECT_NEAR(get(batch, "ten_velocity", 0), cos(asin(radius / reach)), 1e-6);
            stx_batch_free(batch);
        }
    }
}

Test(physics_features, surfaces_carry_and_hold_up_to_their_force) {
    enum { PARCEL = 0, FLY = 6, LOAD = 12, STEPS = 50 };
    FOR_SETUPS(setup) {
        for (int is_strong = 0; is_strong < 2; is_strong++) {
            stx_batch *batch = create_world(load_file("tests/data/features/surfaces.xml"), setup);
            set(batch, "ctrl", 0, is_strong ? 0.5 : 0.48);
            step(batch, STEPS);
            EXPECT_NEAR(get(batch, "qvel", PARCEL), 0.2, REST_ALLOWANCE);
            EXPECT_NEAR(get(batch, "qvel", FLY + 2), 0, REST_ALLOWANCE);
            EXPECT_NEAR(get(batch, "qvel", LOAD + 2),
                        is_strong ? 0 : (9.6 - GRAVITY) * STEPS * 0.002, REST_ALLOWANCE);
            stx_batch_free(batch);
        }
    }
}

static void check_switches(stx_batch_options options) {
    enum { JOINED = 0, WELDED = 3, STEPS = 10 };
    stx_batch *batch = create_batch(
        load_text("<option><flag contact='disable'/></option>"
                  "<worldbody><body><joint name='j' type='slide'/><geom size='.1'/></body>"
                  "<body name='b' pos='1 0 0'><freejoint/><geom size='.1'/></body></worldbody>"
                  "<equality><joint joint1='j'/><weld body1='b' anchor='1 0 0' "
                  "active='false'/></equality>"),
        options);
    MUST(stx_batch_write(batch, "eq_active", STX_INT32, (int32_t[]){1, 0, 0, 1}, 4, &error));
    step(batch, STEPS);
    for (int world = 0; world < 2; world++) {
        double falling = -GRAVITY * STEPS * 0.002;
        EXPECT_NEAR(get(batch, "qvel", 7 * world + JOINED), world ? falling : 0, REST_ALLOWANCE);
        EXPECT_NEAR(get(batch, "qvel", 7 * world + WELDED), world ? 0 : falling, REST_ALLOWANCE);
    }
    MUST(stx_batch_reset(batch, NULL, STX_NO_KEYFRAME, &error));
    EXPECT_NEAR(get(batch, "eq_active", 2), 1, 0);
    stx_batch_free(batch);
}

Test(physics_features, each_world_switches_its_own_equalities_under_every_solver) {
    static const char *const SOLVERS[] = {"auto", "subadmm", "canal", "newton",
                                          "pgs",  "pgj",     "cond",  "kkt"};
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 2);
        for (int i = 0; i < (setup->solver ? 1 : COUNT(SOLVERS)); i++) {
            options.solver = setup->solver ? setup->solver : SOLVERS[i];
            note_variant(options.solver, 0);
            check_switches(options);
        }
    }
}

Test(physics_features, every_array_of_every_feature_agrees_with_the_reference) {
    static const char *const MODELS[] = {"fluid", "muscles", "controllers", "distances"};
    static const char *const ARRAYS[] = {"qpos",
                                         "act",
                                         "sensordata",
                                         "ximat",
                                         "subtree_com",
                                         "cvel",
                                         "cinert",
                                         "cam_xpos",
                                         "cam_xmat",
                                         "ten_length",
                                         "actuator_velocity",
                                         "actuator_force",
                                         "qfrc_actuator",
                                         "qfrc_bias",
                                         "qfrc_passive",
                                         "cfrc_ext"};
    const Setup reference = {"reference", "double", .solver = "canal"};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(MODELS); i++) {
            char path[64];
            snprintf(path, sizeof path, "tests/data/features/%s.xml", MODELS[i]);
            stx_batch *batches[2] = {create_batch(load_file(path), options_for(setup, 3)),
                                     create_batch(load_file(path), options_for(&reference, 3))};
            for (int k = 0; k < 2; k++) {
                for (int array = 0; array < COUNT(ARRAYS); array++)
                    array_count(batches[k], ARRAYS[array]);
                randomize_worlds(batches[k], 0);
                step(batches[k], 5);
            }
            for (int array = 0; array < COUNT(ARRAYS); array++) {
                note_variant(ARRAYS[array], i);
                EXPECT_NEAR(largest_difference(batches[0], batches[1], ARRAYS[array]), 0,
                            is_single_precision(setup) ? 1e-3 : 1e-5);
            }
            stx_batch_free(batches[0]);
            stx_batch_free(batches[1]);
        }
    }
}
