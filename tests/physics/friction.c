/* Tests Coulomb's law against closed forms. The time step is 2 ms. */
#include "support/support.h"

static stx_batch *on_slope(const Setup *setup, double degrees, double mu, const char *geom) {
    double angle = degrees * M_PI / 180;
    return create_world(
        load_text("<option gravity='%.17g 0 %.17g'/><default><geom friction='%g'/></default>"
                  "<worldbody>" FLOOR
                  "<body pos='0 0 .05'><freejoint/><geom %s/></body></worldbody>",
                  GRAVITY * sin(angle), -GRAVITY * cos(angle), mu, geom),
        setup);
}

Test(physics_friction, a_cube_just_inside_the_cone_does_not_creep) {
    FOR_SETUPS(setup) {
        stx_batch *batch = on_slope(setup, 25, 0.5, CUBE);
        step(batch, 500);
        EXPECT_NEAR(get(batch, "qpos", 0), 0, 1e-6);
        EXPECT_NEAR(get(batch, "qvel", 0), 0, 1e-6);
        stx_batch_free(batch);
    }
}

Test(physics_friction, a_cube_outside_the_cone_slides_without_lifting) {
    double angle = 35 * M_PI / 180;
    FOR_SETUPS(setup) {
        stx_batch *batch = on_slope(setup, 35, 0.5, CUBE);
        double acceleration = GRAVITY * (sin(angle) - 0.5 * cos(angle));
        step(batch, 1); /* The first step has no warm start. */
        double first = get(batch, "qvel", 0);
        EXPECT_NEAR(first, 0.002 * acceleration, REST_ALLOWANCE + 0.05 * first);
        step(batch, 250);
        EXPECT_NEAR(get(batch, "qvel", 0) - first, 0.5 * acceleration, 1e-4);
        EXPECT_NEAR(get(batch, "qpos", 2), 0.05, 1e-6);
        stx_batch_free(batch);
    }
}

Test(physics_friction, sliding_stops_at_one_distance_in_every_direction_and_place) {
    FOR_SETUPS(setup) {
        for (int trial = 0; trial < 3; trial++) {
            double heading = 0.4 * trial, start = trial == 2 ? 128 : 0;
            stx_batch *batch = on_slope(setup, 0, 0.5, CUBE);
            set(batch, "qpos", 0, start);
            set(batch, "qvel", 0, 0.981 * cos(heading));
            set(batch, "qvel", 1, 0.981 * sin(heading));
            step(batch, 1); /* The first step has no warm start. */
            double speed = hypot(get(batch, "qvel", 0), get(batch, "qvel", 1));
            EXPECT_NEAR(speed, 0.981 - 0.001 * GRAVITY, REST_ALLOWANCE + 0.05 * 0.001 * GRAVITY);
            double distance = speed * speed / GRAVITY + speed * 0.002 / 2;
            step(batch, 109);
            EXPECT_NEAR(get(batch, "qpos", 0) - start, distance * cos(heading), 2e-5);
            EXPECT_NEAR(get(batch, "qpos", 1), distance * sin(heading), 2e-5);
            stx_batch_free(batch);
        }
    }
}

Test(physics_friction, a_ball_rolls_unless_its_contact_has_one_dimension) {
    double free_fall = 0.2 * GRAVITY * sin(10 * M_PI / 180);
    FOR_SETUPS(setup) {
        stx_batch *frictional = on_slope(setup, 10, 1, "size='.05'");
        stx_batch *frictionless = on_slope(setup, 10, 1, "size='.05' condim='1' priority='1'");
        step(frictional, 100);
        step(frictionless, 100);
        EXPECT_NEAR(get(frictional, "qvel", 0), free_fall * 5 / 7, 1e-5);
        EXPECT_NEAR(get(frictionless, "qvel", 0), free_fall, 1e-5);
        stx_batch_free(frictional);
        stx_batch_free(frictionless);
    }
}

static stx_batch *pinch(const Setup *setup, double force) {
    stx_batch *batch = create_world(
        load_text("<default><geom type='box' size='.01 .1 .2' mass='.2' friction='.5'/><joint "
                  "type='slide'/></default>"
                  "<worldbody><body pos='-.06 0 0'><joint name='a' axis='1 0 0'/><geom/></body>"
                  "<body pos='.06 0 0'><joint name='b' axis='-1 0 0'/><geom/></body>"
                  "<body><freejoint/><geom " CUBE "/></body></worldbody>"
                  "<actuator><motor joint='a'/><motor joint='b'/></actuator>"),
        setup);
    set(batch, "ctrl", 0, force);
    set(batch, "ctrl", 1, force);
    step(batch, 100);
    return batch;
}

Test(physics_friction, a_pinch_holds_exactly_when_it_is_strong_enough) {
    FOR_SETUPS(setup) {
        stx_batch *firm = pinch(setup, 1.2 * GRAVITY), *weak = pinch(setup, 0.8 * GRAVITY);
        EXPECT_NEAR(get(firm, "qpos", 4), 0, 2e-6);
        EXPECT_NEAR(get(weak, "qvel", 4), -0.2 * 0.2 * GRAVITY, 1e-3);
        stx_batch_free(firm);
        stx_batch_free(weak);
    }
}

Test(physics_friction, dry_joint_friction_resists_up_to_its_bound) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(
                "<default><joint type='slide'/><geom size='.1' mass='1'/></default><worldbody>"
                "<body><joint frictionloss='5'/><geom/></body>"
                "<body pos='1 0 0'><joint frictionloss='10'/><geom/></body></worldbody>"),
            setup);
        step(batch, 100);
        EXPECT_NEAR(get(batch, "qvel", 0), -0.2 * (GRAVITY - 5), 1e-5);
        EXPECT_NEAR(get(batch, "qpos", 1), 0, 1e-7);
        stx_batch_free(batch);
    }
}
