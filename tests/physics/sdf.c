/* Tests non-convex shapes against closed forms, in scenes small enough for every backend. */
#include "support/support.h"

/* The groove is a prism along y, 0.2 m long, with a right-angled notch whose bottom is at the
 * origin. */
#define GROOVE                                                                                     \
    "<mesh name='groove' scale='.1 .1 .1' vertex='0 -1 0  1 -1 1  1 -1 -1  -1 -1 -1  -1 -1 1  0 "  \
    "1 0  "                                                                                        \
    "1 1 1  1 1 -1  -1 1 -1  -1 1 1' face='0 2 1 0 3 2 0 4 3  5 6 7 5 7 8 5 8 9  0 1 6 0 6 5  1 "  \
    "2 7 "                                                                                         \
    "1 7 6  2 3 8 2 8 7  3 4 9 3 9 8  4 0 5 4 5 9'/>"
#define ASSETS                                                                                     \
    "<asset>" GROOVE "<mesh name='cube' scale='.02 .02 .02' vertex='1 1 1 1 1 -1 1 -1 1 1 -1 -1 "  \
    "-1 1 1 -1 1 -1 -1 -1 1 -1 -1 -1'/></asset>"
#define SDF_CUBE "type='sdf' mesh='cube'"

Test(physics_sdf, every_shape_rests_on_both_walls_of_a_frictionless_groove) {
    const char *shapes[] = {"size='.02'",
                            "type='capsule' size='.02 .15' euler='90 0 0'",
                            "type='cylinder' size='.02 .03' euler='90 0 0'",
                            "type='ellipsoid' size='.02 .03 .02'",
                            "type='box' size='.02 .02 .02' euler='0 45 0'",
                            "type='mesh' mesh='cube' euler='0 45 0'",
                            "type='sdf' mesh='cube' euler='0 45 0'"};
    FOR_SETUPS(setup) {
        for (int shape = 0; shape < COUNT(shapes); shape++) {
            stx_batch *batch = create_world(
                load_text(ASSETS
                          "<default><geom condim='1'/></default><worldbody><frame pos='8 0 0'>"
                          "<geom type='sdf' mesh='groove'/><body pos='0 0 .0284'><freejoint/>"
                          "<geom %s/></body></frame></worldbody>",
                          shapes[shape]),
                setup);
            step(batch, 6);
            EXPECT_NEAR(get(batch, "qpos", 0), 8, 1e-5);
            EXPECT_NEAR(get(batch, "qpos", 2), 0.02 * sqrt(2), 1e-5);
            stx_batch_free(batch);
        }
    }
}

Test(physics_sdf, cubes_stack_flush_and_rest_edge_across_edge) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(ASSETS "<worldbody>" FLOOR "<body pos='0 0 .02'><freejoint/><geom " SDF_CUBE
                             "/></body><body pos='0 0 .06'><freejoint/><geom " SDF_CUBE "/></body>"
                             "<geom " SDF_CUBE " pos='1 0 1' euler='45 0 0'/>"
                             "<body pos='1.003 .007 1.0567'><joint type='slide'/><geom " SDF_CUBE
                             " euler='0 45 0'/></body></worldbody>"),
            setup);
        step(batch, 6);
        EXPECT_NEAR(get(batch, "qpos", 2), 0.02, 1e-5);
        EXPECT_NEAR(get(batch, "qpos", 9), 0.06 - SLOP, SLOP + 1e-7);
        EXPECT_NEAR(get(batch, "qpos", 14) + 0.0567, 0.04 * sqrt(2), 1e-5);
        stx_batch_free(batch);
    }
}

/* The dish's wall rises at 45 degrees, and is 2 mm thick. */
#define DISH(body)                                                                                 \
    "<worldbody><geom name='dish' type='cylinder' size='.1 .026' pos='0 0 .024'/>" body            \
    "</worldbody><custom><numeric name='stiction/dish/dish' data='.05 .002'/></custom>"

Test(physics_sdf, a_ball_at_20_metres_a_second_stops_at_a_thin_base) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(DISH("<body pos='.01 0 .1'><freejoint/><geom size='.005'/></body>")), setup);
        set(batch, "qvel", 2, -20);
        step(batch, 5);
        EXPECT_NEAR(get(batch, "qpos", 2), 0.005, 1e-6);
        stx_batch_free(batch);
    }
}

Test(physics_sdf, a_fast_ball_passes_close_by_a_rim) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(DISH("<body pos='.1055 0 .11'><freejoint/><geom size='.005'/></body>")),
            setup);
        set(batch, "qvel", 2, -20);
        step(batch, 6);
        EXPECT_NEAR(get(batch, "qvel", 0), 0, 0);
        EXPECT_NEAR(get(batch, "qvel", 2), -20 - 6 * 0.002 * GRAVITY, 1e-4);
        stx_batch_free(batch);
    }
}

Test(physics_sdf, a_ray_reaches_the_bottom_of_a_groove) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(ASSETS "<worldbody><geom type='sdf' mesh='groove'/><body pos='.03 0 1'>"
                             "<site name='eye' zaxis='0 0 -1'/></body></worldbody>"
                             "<sensor><rangefinder site='eye'/></sensor>"),
            setup);
        EXPECT_NEAR(get(batch, "sensordata", 0), 0.97, 1e-6);
        stx_batch_free(batch);
    }
}

/* The nut has no friction and a large armature, so it keeps its angular velocity. Once its play is
 * gone, it advances one pitch in each revolution. */
Test(physics_sdf, a_short_nut_follows_its_thread) {
    const double angular_velocity = 30, lead = 0.005 / (2 * M_PI);
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text("<default><geom type='cylinder' condim='1'/></default><worldbody>"
                      "<geom name='bolt' size='.024 .01'/><body><joint type='slide'/>"
                      "<joint armature='100'/><geom name='nut' size='.04 .002'/></body></worldbody>"
                      "<custom><numeric name='stiction/bolt/bolt' data='.005'/>"
                      "<numeric name='stiction/nut/nut' data='.005 .024 0'/></custom>"),
            setup);
        set(batch, "qvel", 1, angular_velocity);
        step(batch, 2);
        EXPECT_NEAR(get(batch, "qvel", 0), angular_velocity * lead, 0.01 * angular_velocity * lead);
        stx_batch_free(batch);
    }
}

/* The thread turns 200 N m into thousands of times the nut's weight, and its contacts change as the
 * nut seats. */
Test(physics_sdf, a_nut_that_is_tightened_at_once_stays_on) {
    FOR_SETUPS(setup) {
        if (strcmp(setup->backend, "cpu") != 0)
            continue;
        stx_batch *batch = create_world(
            load_text("<default><geom type='cylinder' density='7850' friction='.15'/></default>"
                      "<worldbody><geom type='plane' size='1 1 1'/>"
                      "<geom name='bolt' pos='0 0 .08' size='.024 .08'/><body pos='0 0 .02'>"
                      "<freejoint/><geom name='nut' size='.0415 .019'/></body></worldbody>"
                      "<custom><numeric name='stiction/bolt/bolt' data='.005'/>"
                      "<numeric name='stiction/nut/nut' data='.005 .024 .0002'/></custom>"),
            setup);
        set(batch, "qfrc_applied", 5, -0.3);
        for (int i = 0; i < 200 && get(batch, "qpos", 2) > 0.0191; i++)
            step(batch, 1);
        set(batch, "qfrc_applied", 5, -200);
        step(batch, 40);
        EXPECT_NEAR(get(batch, "qpos", 2), 0.019, 0.001);
        EXPECT_NEAR(get(batch, "qvel", 5), 0, 1e-3);
        stx_batch_free(batch);
    }
}
