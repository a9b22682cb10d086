/* Tests soft constraints, moving mocap geoms and stiff springs against closed forms. */
#include "support/support.h"

#define H 0.002 /* s */

/* With a constant impedance d and the time constant t, a body rests at g t^2 (1 - d). */
#define SOFT_DEPTH (GRAVITY * 0.04 * 0.04 * 0.5)

static stx_batch *create_slider(const Setup *setup, const char *compliance, const char *joint,
                                const char *geom, const char *rest) {
    stx_batch_options options = options_for(setup, 1);
    options.compliance = compliance;
    stx_batch *batch = create_batch(
        load_text(
            "<worldbody><geom type='plane' size='1 1 1' contype='0' conaffinity='2' condim='1'/>"
            "<body name='b' pos='0 0 .05'><joint name='j' type='slide' %s/>"
            "<geom size='.05' mass='3' condim='1' %s/></body></worldbody>%s",
            joint, geom, rest),
        options);
    return batch;
}

Test(physics_softness, what_a_file_softens_rests_at_its_depth_unless_all_is_rigid) {
    const char *cases[][3] = {
        {"", "contype='2' priority='1' solref='.04 1' solimp='.5 .5'", ""},
        {"range='0 1' solreflimit='.04 1' solimplimit='.5 .5'", "", ""},
        {"", "", "<equality><joint joint1='j' solref='.04 1' solimp='.5 .5'/></equality>"}};
    FOR_SETUPS(setup) {
        for (int i = 0; i < 2 * COUNT(cases); i++) {
            const char *const *parts = cases[i / 2];
            stx_batch *batch =
                create_slider(setup, i % 2 ? "rigid" : NULL, parts[0], parts[1], parts[2]);
            step(batch, i % 2 ? 5 : 150);
            EXPECT_NEAR(get(batch, "qpos", 0), i % 2 ? 0 : -SOFT_DEPTH, 0.01 * SOFT_DEPTH);
            stx_batch_free(batch);
        }
    }
}

/* The paddle's target is written at every step, or at every tenth. */
Test(physics_softness, a_mocap_geom_pushes_at_its_own_speed) {
    FOR_SETUPS(setup) {
        for (int hold = 1; hold <= 10; hold += 9) {
            stx_batch *batch = create_world(
                load_text("<option gravity='0 0 0'/><worldbody><body mocap='true'>"
                          "<geom type='box' size='.002 .2 .2'/></body><body pos='.012 0 0'>"
                          "<joint type='slide' axis='1 0 0' frictionloss='1'/>"
                          "<geom size='.01' mass='.01'/></body></worldbody>"),
                setup);
            for (int done = 0; done < 60; done += hold) {
                set(batch, "mocap_pos", 0, 2 * H * done);
                step(batch, hold);
            }
            EXPECT_NEAR(get(batch, "qvel", 0), 2, 0.25);
            EXPECT_NEAR(get(batch, "qpos", 0), 2 * H * (60 - hold), 2 * H * hold / 2);
            stx_batch_free(batch);
        }
    }
}

Test(physics_softness, a_mocap_geom_that_is_placed_after_a_reset_has_no_velocity) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(
                "<option gravity='0 0 0'/><worldbody><body mocap='true' pos='-.1 0 0'>"
                "<geom size='.02'/></body><body><freejoint/><geom size='.02'/></body></worldbody>"),
            setup);
        step(batch, 2);
        MUST(stx_batch_reset(batch, NULL, STX_NO_KEYFRAME, &error));
        set(batch, "mocap_pos", 0, 0.1);
        step(batch, 30);
        EXPECT_NEAR(get(batch, "qpos", 0), 0, 0);
        stx_batch_free(batch);
    }
}

Test(physics_softness, a_spring_of_any_stiffness_holds_its_load) {
    const char *cases[][2] = {
        {"stiffness='1e9'", ""},
        {"", "<tendon><fixed stiffness='1e9'><joint joint='j' coef='1'/></fixed></tendon>"}};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(cases); i++) {
            stx_batch *batch = create_slider(setup, NULL, cases[i][0], "", cases[i][1]);
            step(batch, 10);
            EXPECT_NEAR(get(batch, "qpos", 0), -3 * GRAVITY / 1e9, 1e-10);
            stx_batch_free(batch);
        }
    }
}

/* No torque acts, so the body nutates at a constant rate. */
Test(physics_softness, a_rotor_does_not_spin_its_body_up) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(
                "<option gravity='0 0 0'/><worldbody><body><freejoint/>"
                "<geom type='cylinder' size='.1 .05' mass='1'/><body><joint/>"
                "<geom type='cylinder' size='.09 .002' mass='.2'/></body></body></worldbody>"),
            setup);
        set(batch, "qvel", 3, 0.2);
        set(batch, "qvel", 6, 600);
        step(batch, 40);
        EXPECT_NEAR(hypot(get(batch, "qvel", 3), get(batch, "qvel", 4)), 0.2, 1e-3);
        stx_batch_free(batch);
    }
}
