/* Tests resting contact, impact and depenetration against closed forms. */
#include "support/support.h"

Test(physics_contact, every_shape_comes_to_rest_on_every_other) {
    const struct {
        const char *geom;
        double height;
    } shapes[] = {
        {"size='.05'", 0.05}, {"type='capsule' size='.02 .06' euler='0 90 0'", 0.02}, {CUBE, 0.05}};
    const char *supports[] = {
        FLOOR,
        "<geom size='1' pos='0 0 -1'/>",
        "<geom type='capsule' size='.5 1' pos='0 0 -.5' euler='90 0 0'/>",
        "<geom type='box' size='.03 1 .1' pos='0 0 -.1'/>",
    };
    FOR_SETUPS(setup) {
        for (int pairing = 0; pairing < COUNT(shapes) * COUNT(supports); pairing++) {
            int above = pairing % COUNT(shapes), below = pairing / COUNT(shapes);
            stx_batch *batch = create_world(
                load_text(
                    "<worldbody>%s<body pos='0 0 %g'><freejoint/><geom %s/></body></worldbody>",
                    supports[below], shapes[above].height + 0.005, shapes[above].geom),
                setup);
            step(batch, 40);
            EXPECT_NEAR(get(batch, "qpos", 2), shapes[above].height, 2e-6);
            EXPECT_NEAR(get(batch, "qvel", 2), 0, 1e-4);
            stx_batch_free(batch);
        }
    }
}

Test(physics_contact, a_tower_of_rotated_cubes_stands) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(
                "<default><geom " CUBE "/></default><worldbody>" FLOOR
                "<body pos='0 0 .05'><freejoint/><geom/></body>"
                "<body pos='.01 0 .15' euler='0 0 45'><freejoint/><geom/></body>"
                "<body pos='0 .01 .25' euler='0 0 10'><freejoint/><geom/></body></worldbody>"),
            setup);
        step(batch, 150);
        EXPECT_NEAR(get(batch, "qpos", 14), 0, 1e-5);
        EXPECT_NEAR(get(batch, "qpos", 15), 0.01, 1e-5);
        EXPECT_NEAR(get(batch, "qpos", 16), 0.25 - 1.5 * SLOP, 1.5 * SLOP + 1e-7);
        stx_batch_free(batch);
    }
}

/* An impact is checked to more digits than auto's allowance, which a given tolerance turns off. */
static stx_batch *create_exact_world(stx_model *model, const Setup *setup) {
    stx_batch_options options = options_for(setup, 1);
    options.tolerance = 1e-6;
    return create_batch(model, options);
}

Test(physics_contact, a_fast_ball_stops_at_a_thin_wall) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_exact_world(
            load_text("<option timestep='.005' gravity='0 0 0'/><worldbody><geom type='box' "
                      "size='.001 1 1'/>"
                      "<body pos='-.53 0 0'><freejoint/><geom size='.01'/></body></worldbody>"),
            setup);
        set(batch, "qvel", 0, 30);
        step(batch, 8);
        EXPECT_NEAR(get(batch, "qpos", 0), -0.011, 1e-6);
        stx_batch_free(batch);
    }
}

Test(physics_contact, an_overlap_ends_gently) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            create_world(load_text("<worldbody>" FLOOR "<body pos='0 0 .03'><freejoint/><geom " CUBE
                                   "/></body></worldbody>"),
                         setup);
        step(batch, 50);
        /* Recovery pushes with up to 10.25 times the weight, which therefore slows it. */
        EXPECT_NEAR(get(batch, "qvel", 2), (1 - 1 / 10.25) * (0.1 - 0.2 * SLOP / 0.002), 1e-4);
        step(batch, 150);
        EXPECT_NEAR(get(batch, "qpos", 2), 0.05 - SLOP, 1e-6);
        stx_batch_free(batch);
    }
}

static stx_batch *two_balls(const Setup *setup, const char *custom) {
    stx_batch *batch = create_exact_world(
        load_text("<option gravity='0 0 0'/><worldbody><body><freejoint/><geom name='a' "
                  "size='.05' mass='1'/></body>"
                  "<body pos='.113 0 0'><freejoint/><geom size='.05' "
                  "mass='3'/></body></worldbody><custom>%s</custom>",
                  custom),
        setup);
    set(batch, "qvel", 0, 2);
    step(batch, 10);
    return batch;
}

Test(physics_contact, balls_separate_at_their_restitution_and_keep_their_momentum) {
    const struct {
        const char *custom;
        double restitution;
    } cases[] = {{"", 0},
                 {"<numeric name='stiction/restitution' data='.8'/>", 0.8},
                 {"<numeric name='stiction/restitution' data='.8'/><numeric "
                  "name='stiction/restitution/a' data='.3'/>",
                  0.3}};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(cases); i++) {
            stx_batch *batch = two_balls(setup, cases[i].custom);
            double first = get(batch, "qvel", 0), second = get(batch, "qvel", 6);
            EXPECT_NEAR(second - first, 2 * cases[i].restitution, 1e-4);
            EXPECT_NEAR(first + 3 * second, 2, 1e-4);
            stx_batch_free(batch);
        }
    }
}

Test(physics_contact, soft_geoms_sink_as_springs_in_series) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text("<worldbody>" FLOOR "<body pos='0 0 .05'><freejoint/><geom name='ball' "
                      "size='.05' mass='2'/></body></worldbody>"
                      "<custom><numeric name='stiction/compliance/ball' data='30000 600'/>"
                      "<numeric name='stiction/compliance/floor' data='15000 300'/></custom>"),
            setup);
        step(batch, 200);
        EXPECT_NEAR(get(batch, "qpos", 2), 0.05 - 2 * GRAVITY / 10000, 1e-7);
        stx_batch_free(batch);
    }
}

Test(physics_contact, margins_add_and_hold_geoms_apart) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text("<default><geom margin='.01'/></default><worldbody>" FLOOR
                      "<body pos='0 0 .08'><freejoint/><geom size='.05'/></body></worldbody>"),
            setup);
        step(batch, 50);
        EXPECT_NEAR(get(batch, "qpos", 2), 0.07, 1e-6);
        stx_batch_free(batch);
    }
}

/* Most such pairs are culled along the line between their centres. That bound is exact tip to tip,
 * loose in the other cases, and undefined in the last, where the centres coincide. */
Test(physics_contact, capsules_meet_within_the_speculative_distance_wherever_their_centres_are) {
    const struct {
        const char *pose;
        int contacts;
    } cases[] = {{"pos='0 0 .442'", 1},
                 {"pos='0 0 .444'", 0},
                 {"pos='.242 0 .19' zaxis='1 0 0'", 1},
                 {"pos='.244 0 .19' zaxis='1 0 0'", 0},
                 {"pos='.19 .042 .19' zaxis='1 0 0'", 1},
                 {"zaxis='1 0 0'", 1}};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(cases); i++) {
            stx_batch *batch = create_world(
                load_text("<option gravity='0 0 0'/><default><geom type='capsule' size='.02 .2'/>"
                          "</default><worldbody><body><freejoint/><geom/></body>"
                          "<body %s><freejoint/><geom/></body></worldbody>",
                          cases[i].pose),
                setup);
            step(batch, 1);
            cr_expect_eq(get(batch, "ncon", 0), cases[i].contacts, "%s with %s", setup_name(),
                         cases[i].pose);
            stx_batch_free(batch);
        }
    }
}
