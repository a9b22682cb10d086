/* Tests loops, tendons, activations, mocap bodies and applied forces against closed forms. */
#include "support/support.h"

#define H 0.002 /* s, the time step */
#define WEIGHT(name, x, mass)                                                                      \
    "<body name='" name "' pos='" x " 0 0'><joint name='" name                                     \
    "' type='slide'/><geom size='.1' mass='" mass "'/><site name='" name "'/></body>"
#define WEIGHTS                                                                                    \
    "<worldbody><site name='top' pos='0 0 1'/><site name='far' pos='1 0 1'/>" WEIGHT(              \
        "a", "0", "3") WEIGHT("b", "1", "1") "</worldbody>"

/* The scene is Atwood's machine, built in four ways. */
Test(physics_mechanisms, two_weights_on_one_string) {
    const char *ways[] = {
        "<equality><joint joint1='a' joint2='b' polycoef='0 -1 0 0 0'/></equality>",
        "<tendon><fixed range='0 1'><joint joint='a' coef='1'/><joint joint='b' "
        "coef='1'/></fixed></tendon>",
        "<tendon><spatial range='0 2'><site site='a'/><site site='top'/><pulley divisor='1'/><site "
        "site='far'/><site site='b'/></spatial></tendon>",
        "<tendon><spatial name='t'><site site='a'/><site site='top'/><site site='far'/><site "
        "site='b'/></spatial></tendon><equality><tendon tendon1='t'/></equality>"};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(ways); i++) {
            stx_batch *batch = create_world(load_text(WEIGHTS "%s", ways[i]), setup);
            step(batch, 50);
            EXPECT_NEAR(get(batch, "qvel", 0), -0.1 * GRAVITY / 2, 1e-4);
            EXPECT_NEAR(get(batch, "qpos", 0) + get(batch, "qpos", 1), 0, 1e-6);
            stx_batch_free(batch);
        }
    }
}

Test(physics_mechanisms, a_fast_four_bar_with_redundant_rows_stays_closed) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text("<default><joint axis='0 1 0'/><geom type='capsule' size='.01' contype='0' "
                      "conaffinity='0'/></default><worldbody>"
                      "<body><joint armature='.05'/><geom fromto='0 0 0 0 0 .1'/><body name='rod' "
                      "pos='0 0 .1'><joint/>"
                      "<geom fromto='0 0 0 .4 0 .2'/><site name='a' pos='.4 0 .2'/></body></body>"
                      "<body pos='.4 0 0'><joint/><geom fromto='0 0 0 0 0 .3'/><site name='b' "
                      "pos='0 0 .3'/></body></worldbody>"
                      "<equality><connect site1='a' site2='b'/><connect site1='b' "
                      "site2='a'/></equality>"),
            setup);
        set(batch, "qvel", 0, 20);
        step(batch, 10);
        for (int i = 0; i < 15; i++) {
            step(batch, 10);
            MUST(stx_batch_forward(batch, NULL, &error));
            EXPECT_NEAR(hypot(get(batch, "site_xpos", 0) - get(batch, "site_xpos", 3),
                              get(batch, "site_xpos", 2) - get(batch, "site_xpos", 5)),
                        0, 5e-5);
        }
        cr_expect_gt(get(batch, "qpos", 0), 5);
        stx_batch_free(batch);
    }
}

Test(physics_mechanisms, a_welded_body_follows_its_mocap_body) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        options.compliance = "rigid";
        stx_batch *batch =
            create_batch(load_text("<worldbody><body name='hand' mocap='true'/><body name='tool' "
                                   "pos='.1 0 0'><freejoint/><geom " CUBE "/></body></worldbody>"
                                   "<equality><weld body1='hand' body2='tool'/></equality>"),
                         options);
        set(batch, "mocap_pos", 2, 0.05);
        set(batch, "mocap_quat", 3, 1);
        step(batch, 120);
        EXPECT_NEAR(get(batch, "qpos", 1), 0.1, 1e-5);
        EXPECT_NEAR(get(batch, "qpos", 2), 0.05, 1e-5);
        EXPECT_NEAR(get(batch, "qpos", 6), sqrt(0.5), 1e-5);
        stx_batch_free(batch);
    }
}

Test(physics_mechanisms, activations_integrate_and_filter) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(WEIGHTS "<actuator><general joint='a' dyntype='integrator' actrange='-1 "
                              ".15'/><general joint='a' dyntype='filter' dynprm='.1'/>"
                              "<general joint='b' dyntype='filterexact' dynprm='.1'/></actuator>"),
            setup);
        MUST(stx_batch_write(batch, "ctrl", STX_FLOAT64, ((double[]){2, 2, 2}), 3, &error));
        step(batch, 50);
        EXPECT_NEAR(get(batch, "act", 0), 0.15, 1e-7);
        EXPECT_NEAR(get(batch, "act", 1), 2 * (1 - pow(0.98, 50)), 1e-6);
        EXPECT_NEAR(get(batch, "act", 2), 2 * (1 - exp(-1)), 1e-6);
        stx_batch_free(batch);
    }
}

Test(physics_mechanisms, applied_forces_and_gravity_compensation) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            create_world(load_text("<worldbody><body gravcomp='.75'><freejoint/><geom "
                                   "size='.5' mass='2'/></body></worldbody>"),
                         setup);
        set(batch, "qfrc_applied", 0, 4);
        set(batch, "xfrc_applied", 7, 6);
        set(batch, "xfrc_applied", 11, 1);
        step(batch, 10);
        const double expected[] = {2, 3, -GRAVITY / 4, 0, 0, 5};
        for (int dof = 0; dof < 6; dof++)
            EXPECT_NEAR(get(batch, "qvel", dof), 10 * H * expected[dof], 1e-6);
        MUST(stx_batch_reset(batch, NULL, STX_NO_KEYFRAME, &error));
        EXPECT_NEAR(get(batch, "xfrc_applied", 7), 0, 0);
        stx_batch_free(batch);
    }
}

Test(physics_mechanisms, a_tumbling_body_keeps_its_energy_at_any_speed) {
    FOR_SETUPS(setup) {
        for (int scale = 1; scale <= 100; scale *= 100) {
            stx_batch *batch = create_world(
                load_text("<worldbody><body><freejoint/><inertial pos='0 0 0' mass='1' "
                          "diaginertia='1 3 3.9'/></body></worldbody>"),
                setup);
            for (int k = 3; k < 6; k++)
                set(batch, "qvel", k, scale * (k == 4 ? 20 : 5));
            step(batch, 300);
            double energy = pow(get(batch, "qvel", 3), 2) + 3 * pow(get(batch, "qvel", 4), 2) +
                            3.9 * pow(get(batch, "qvel", 5), 2);
            EXPECT_NEAR(energy / (1322.5 * scale * scale), 1, 1e-4);
            stx_batch_free(batch);
        }
    }
}
