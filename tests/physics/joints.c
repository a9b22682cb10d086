/* Tests joints and actuators against closed forms. */
#include "support/support.h"

#define H 0.002 /* s, the time step */

/* Returns a world with a mass of 2 kg on a slide joint, without gravity. */
static stx_batch *slider(const Setup *setup, const char *joint, const char *actuators) {
    return create_world(
        load_text("<option gravity='0 0 0'/><worldbody><body><joint name='j' type='slide' %s/>"
                  "<geom size='.1' mass='2'/></body></worldbody><actuator>%s</actuator>",
                  joint, actuators),
        setup);
}

Test(physics_joints, a_spring_swings_about_its_reference) {
    FOR_SETUPS(setup) {
        stx_batch *batch = slider(setup, "stiffness='493.48022' springref='.1'", "");
        step(batch, 100); /* half a period */
        EXPECT_NEAR(get(batch, "qpos", 0), 0.2, 1e-4);
        stx_batch_free(batch);
    }
}

Test(physics_joints, damping_is_implicit) {
    FOR_SETUPS(setup) {
        stx_batch *batch = slider(setup, "damping='1e4' armature='3'", "");
        set(batch, "qvel", 0, 1);
        step(batch, 2);
        EXPECT_NEAR(get(batch, "qvel", 0), pow(5 / (5 + H * 1e4), 2), 1e-7);
        stx_batch_free(batch);
    }
}

Test(physics_joints, a_servo_takes_a_backward_euler_step) {
    const double kp = 1e6, kv = 100, target = 0.001;
    const char *servos[] = {"<position joint='j' kp='1e6' kv='100'/>",
                            "<position joint='j' kp='1e6' kv='100' forcerange='-900 900'/>"};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(servos); i++) {
            stx_batch *batch = slider(setup, "", servos[i]);
            set(batch, "ctrl", 0, target);
            step(batch, 1);
            EXPECT_NEAR(get(batch, "qvel", 0), H * kp * target / (2 + H * kv + H * H * kp), 2e-6);
            stx_batch_free(batch);
        }
    }
}

Test(physics_joints, a_saturated_servo_gives_its_limit_and_then_settles_without_chatter) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            slider(setup, "", "<velocity joint='j' kv='1e5' gear='2' forcerange='-10 10'/>");
        set(batch, "ctrl", 0, 1.01);
        step(batch, 20);
        EXPECT_NEAR(get(batch, "qvel", 0), 20 * H * 20 / 2, 1e-5);
        step(batch, 10);
        for (int i = 0; i < 3; i++, step(batch, 1))
            EXPECT_NEAR(get(batch, "qvel", 0), 0.505, 1e-5);
        stx_batch_free(batch);
    }
}

Test(physics_joints, controls_and_forces_are_clamped) {
    const struct {
        const char *joint, *actuators;
        double force;
    } cases[] = {
        {"", "<motor joint='j' gear='3' ctrlrange='-1 2'/>", 6},
        {"", "<motor joint='j' gear='-3' forcerange='-1 4'/>", -12},
        {"actuatorfrcrange='-1 5'", "<motor joint='j'/>", 5},
        {"actuatorfrcrange='-1 5'",
         "<motor joint='j' forcerange='0 1'/><general joint='j' biastype='affine' biasprm='3'/>",
         4},
    };
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(cases); i++) {
            stx_batch *batch = slider(setup, cases[i].joint, cases[i].actuators);
            set(batch, "ctrl", 0, 100);
            step(batch, 1);
            EXPECT_NEAR(get(batch, "qvel", 0), H * cases[i].force / 2, 1e-8);
            stx_batch_free(batch);
        }
    }
}

Test(physics_joints, limits_stop_a_fast_joint_at_either_end) {
    const char *joints[] = {"range='-.3 .2'", "range='-.003 .002'"};
    FOR_SETUPS(setup) {
        for (int i = 0; i < 2 * COUNT(joints); i++) {
            stx_batch *batch = slider(setup, joints[i / 2], "<motor joint='j'/>");
            set(batch, "ctrl", 0, i % 2 ? 1 : -1);
            set(batch, "qvel", 0, i % 2 ? 13 : -13);
            step(batch, 20);
            /* The impact is solved to a ten-thousandth of its speed. */
            EXPECT_NEAR(get(batch, "qpos", 0), (i % 2 ? 0.2 : -0.3) * (i / 2 ? 0.01 : 1),
                        1e-4 * 13 * 20 * H);
            step(batch, 60);
            EXPECT_NEAR(get(batch, "qpos", 0), (i % 2 ? 0.2 : -0.3) * (i / 2 ? 0.01 : 1), SLOP);
            stx_batch_free(batch);
        }
    }
}

Test(physics_joints, a_ball_joint_stops_at_its_angle) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            create_world(load_text("<worldbody><body><joint type='ball' range='0 30'/><geom "
                                   "size='.05' pos='.1 .1 0'/></body></worldbody>"),
                         setup);
        step(batch, 100);
        EXPECT_NEAR(2 * acos(get(batch, "qpos", 0)), M_PI / 6, 1e-5);
        stx_batch_free(batch);
    }
}

Test(physics_joints, a_free_body_falls_and_rotates_about_its_own_axis) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            create_world(load_text("<worldbody><body euler='90 0 0'><freejoint/><geom "
                                   "type='box' size='.1 .2 .3'/></body></worldbody>"),
                         setup);
        set(batch, "qvel", 5, 3);
        step(batch, 100);
        EXPECT_NEAR(get(batch, "qpos", 2), -GRAVITY * H * H * 100 * 101 / 2, 1e-6);
        EXPECT_NEAR(get(batch, "qpos", 5), -sqrt(0.5) * sin(0.3), 1e-5);
        EXPECT_NEAR(get(batch, "qpos", 6), sqrt(0.5) * sin(0.3), 1e-5);
        EXPECT_NEAR(get(batch, "time", 0), 100 * H, 1e-12);
        stx_batch_free(batch);
    }
}
