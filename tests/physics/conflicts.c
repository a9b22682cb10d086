/* Tests constraints that cannot all be met. Each must give a bounded, steady force, and add neither
 * momentum nor energy. */
#include <stdlib.h>

#include "support/support.h"

#define H 0.002 /* s */

/* Recovery pushes with this acceleration times the island's mass. */
#define RECOVERY (10 * GRAVITY)

static stx_batch *create_auto(stx_model *model, const Setup *setup) {
    stx_batch_options options = options_for(setup, 1);
    options.solver = "auto";
    return create_batch(model, options);
}

/* Returns the sum of the magnitudes of the contact forces, after some steps. */
static double total_force(stx_batch *batch, int steps) {
    size_t count = array_count(batch, "contact_force");
    step(batch, steps);
    double *forces = read_all(batch, "contact_force"), total = 0;
    for (size_t i = 0; i < count; i += 3)
        total += hypot(hypot(forces[i], forces[i + 1]), forces[i + 2]);
    free(forces);
    return total;
}

Test(physics_conflicts, an_overlap_that_no_joint_can_remove_has_no_force) {
    const struct {
        const char *bodies;
        double inertia;
    } cases[] = {
        {FLOOR "<body pos='0 0 .048'><joint type='slide' axis='1 0 0'/><geom " CUBE "/></body>", 1},
        {"<geom type='cylinder' size='.06 .05'/><body pos='0 0 .098'><joint/><geom " CUBE
         "/></body>",
         0.01 / 6},
        {"<geom size='.05' pos='.099 0 0'/><body><joint/><geom size='.05' mass='1'/></body>",
         0.001}};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(cases); i++) {
            stx_batch *batch =
                create_auto(load_text("<worldbody>%s</worldbody>", cases[i].bodies), setup);
            set(batch, "qfrc_applied", 0, cases[i].inertia);
            EXPECT_NEAR(total_force(batch, 10), 0, 0);
            cr_expect_gt(get(batch, "ncon", 0), 0);
            EXPECT_NEAR(get(batch, "qvel", 0), 10 * H, REST_ALLOWANCE);
            stx_batch_free(batch);
        }
    }
}

/* Nearly all of the motion that a force on the caster can cause is its own spin. */
Test(physics_conflicts, a_light_caster_carries_a_heavy_frame) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_auto(
            load_text(
                "<worldbody>" FLOOR
                "<body pos='0 0 .02'><joint type='slide'/><geom size='.1' pos='0 0 1' mass='1e3'/>"
                "<body><joint axis='0 1 0'/><geom size='.02' "
                "mass='.01'/></body></body></worldbody>"),
            setup);
        step(batch, 20);
        EXPECT_NEAR(get(batch, "qpos", 0), 0, SLOP);
        stx_batch_free(batch);
    }
}

/* A heavy body elsewhere, and the number of shapes, change nothing. */
Test(physics_conflicts, a_wedged_body_is_pressed_by_a_multiple_of_its_weight) {
    const char *with_bystander =
        "<body><freejoint/><geom " CUBE "/></body>"
        "<body pos='0 0 5'><freejoint/><geom size='.1' mass='1e4'/></body>";
    const char *in_halves = "<body><freejoint/><replicate count='2' offset='0 .05 0'>"
                            "<geom type='box' size='.05 .025 .05' pos='0 -.025 0' mass='.5'/>"
                            "</replicate></body>";
    const char *whole = "<body><freejoint/><geom " CUBE "/></body>";
    const char *bodies[] = {whole, with_bystander, in_halves};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(bodies); i++) {
            stx_batch *batch = create_auto(
                load_text(
                    "<option gravity='0 0 0'/><worldbody><geom type='plane' size='0 0 1' pos='0 0 "
                    "-.049'/>"
                    "<geom type='plane' size='0 0 1' pos='0 0 .049' zaxis='0 0 -1'/>%s</worldbody>",
                    bodies[i]),
                setup);
            double early = total_force(batch, 30);
            EXPECT_NEAR(early, RECOVERY, 0.01 * RECOVERY);
            EXPECT_NEAR(total_force(batch, 20), early, 1e-3 * RECOVERY);
            EXPECT_NEAR(get(batch, "qvel", 2), 0, 1e-5);
            EXPECT_NEAR(get(batch, "missed_steps", 0), 0, 0);
            stx_batch_free(batch);
        }
    }
}

/* The ball overlaps the floor, and its limit keeps it from rising. Its other joint is frictionless
 * and free. */
Test(physics_conflicts, an_overlap_against_a_limit_is_steady) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_auto(
            load_text(
                "<option gravity='0 0 0'/><default><geom condim='1'/></default><worldbody>" FLOOR
                "<body pos='0 0 .045'><joint type='slide' range='-1 0'/><joint type='slide' "
                "axis='1 0 0'/>"
                "<geom size='.05' mass='2'/></body></worldbody>"),
            setup);
        set(batch, "qvel", 1, 1);
        EXPECT_NEAR(total_force(batch, 30), 2 * RECOVERY, 0.02 * RECOVERY);
        EXPECT_NEAR(get(batch, "qpos", 0), 0, SLOP);
        EXPECT_NEAR(get(batch, "qvel", 1), 1, 1e-4);
        stx_batch_free(batch);
    }
}

/* Two connects hold a ball at points that are 2 mm too far apart. */
Test(physics_conflicts, equalities_that_disagree_meet_halfway) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            create_auto(load_text("<option gravity='0 0 0'/><worldbody><site name='left' "
                                  "pos='-.101 0 0'/><site name='right' pos='.101 0 0'/>"
                                  "<body><freejoint/><geom size='.1' mass='1'/><site name='a' "
                                  "pos='-.1 0 0'/><site name='b' pos='.1 0 0'/></body></worldbody>"
                                  "<equality><connect site1='a' site2='left'/><connect site1='b' "
                                  "site2='right'/></equality>"),
                        setup);
        set(batch, "qvel", 3, 2);
        step(batch, 30);
        stx_problem *problem = NULL;
        MUST(stx_batch_problem(batch, 0, &problem, &error));
        EXPECT_NEAR(fabs(problem->guess[0]) / H, RECOVERY, 0.01 * RECOVERY);
        EXPECT_NEAR(get(batch, "qpos", 0), 0, 1e-6);
        EXPECT_NEAR(get(batch, "qvel", 3), 2, 1e-3);
        EXPECT_NEAR(get(batch, "missed_steps", 0), 0, 0);
        stx_problem_free(problem);
        stx_batch_free(batch);
    }
}

Test(physics_conflicts, a_joint_equality_beyond_a_limit_is_steady) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_auto(
            load_text("<option gravity='0 0 0'/><worldbody><body><joint name='j' type='slide' "
                      "range='-1 0'/><geom size='.1' mass='1'/></body></worldbody>"
                      "<equality><joint joint1='j' polycoef='.1 0 0 0 "
                      "0'/></equality><sensor><jointlimitfrc joint='j'/></sensor>"),
            setup);
        step(batch, 30);
        EXPECT_NEAR(fabs(get(batch, "sensordata", 0)), RECOVERY, 0.01 * RECOVERY);
        EXPECT_NEAR(get(batch, "qpos", 0), 0, 2 * SLOP);
        stx_batch_free(batch);
    }
}

/* The load is ten thousand times the ball's weight, and the ball starts 0.02 mm into the floor. */
Test(physics_conflicts, a_load_far_beyond_the_recovery_force_does_not_sink) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_auto(
            load_text(
                "<worldbody>" FLOOR
                "<body pos='0 0 .05'><joint type='slide'/><geom size='.05' mass='.01'/></body>"
                "<body name='held' pos='1 0 1'><joint type='slide'/><geom size='.05' "
                "mass='.01'/></body></worldbody>"
                "<equality><connect body1='held' anchor='0 0 0'/></equality>"),
            setup);
        for (int dof = 0; dof < 2; dof++) {
            set(batch, "qpos", dof, -2e-5);
            set(batch, "qfrc_applied", dof, -1000);
        }
        step(batch, 30);
        EXPECT_NEAR(get(batch, "qpos", 0), 0, 5e-5);
        EXPECT_NEAR(get(batch, "qpos", 1), 0, 1e-6);
        stx_batch_free(batch);
    }
}

/* A motor stalls a joint against its limit, through a gear of 1000 to 1. */
Test(physics_conflicts, a_gear_multiplies_a_load_and_does_not_slip) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_auto(
            load_text(
                "<option gravity='0 0 0'/><default><geom size='.01' mass='.01' contype='0' "
                "conaffinity='0'/></default><worldbody>"
                "<body><joint name='out' range='-1 0' armature='1'/><geom/></body><body><joint "
                "name='in' armature='1e-6'/><geom/></body></worldbody>"
                "<equality><joint joint1='out' joint2='in' polycoef='0 .001 0 0 "
                "0'/></equality><sensor><jointlimitfrc joint='out'/></sensor>"),
            setup);
        set(batch, "qpos", 1, 0.01);
        set(batch, "qfrc_applied", 1, 0.1);
        step(batch, 30);
        EXPECT_NEAR(get(batch, "qpos", 1) * 0.001 - get(batch, "qpos", 0), 0, 1e-7);
        EXPECT_NEAR(fabs(get(batch, "sensordata", 0)), 100, 0.1);
        stx_batch_free(batch);
    }
}

/* The balls overlap, a connect keeps them so, and they roll on each other. */
Test(physics_conflicts, a_conflict_in_motion_keeps_a_bounded_force) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_auto(
            load_text("<option gravity='0 0 0'/><worldbody><body name='a'><freejoint/><geom "
                      "size='.05' mass='1'/></body>"
                      "<body name='b' pos='.095 0 0'><freejoint/><geom size='.05' "
                      "mass='1'/></body></worldbody>"
                      "<equality><connect body1='a' body2='b' anchor='.05 0 0'/></equality>"),
            setup);
        set(batch, "qvel", 1, 0.5);
        cr_expect_leq(total_force(batch, 100), 15 * 2 * RECOVERY, "%s", setup_name());
        stx_batch_free(batch);
    }
}

/* The balls overlap, and a connect keeps them so. Two iterations are far from converged. */
Test(physics_conflicts, a_free_island_keeps_its_momentum_however_early_the_solver_stops) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        options.solver = "auto";
        options.iterations = 2;
        options.tolerance = 0;
        stx_batch *batch = create_batch(
            load_text("<option gravity='0 0 0'/><worldbody><body name='a'><freejoint/><geom "
                      "size='.05' mass='1'/></body>"
                      "<body name='b' pos='.09 0 0'><freejoint/><geom size='.05' "
                      "mass='3'/></body></worldbody>"
                      "<equality><connect body1='a' body2='b' anchor='.04 .03 0'/></equality>"),
            options);
        set(batch, "qvel", 1, 0.3);
        step(batch, 20);
        double spin = 0.001 * get(batch, "qvel", 5) + 0.003 * get(batch, "qvel", 11),
               momentum[2] = {0, 0};
        for (int body = 0; body < 2; body++) {
            double mass = 1 + 2 * body, x = mass * get(batch, "qvel", 6 * body),
                   y = mass * get(batch, "qvel", 6 * body + 1);
            momentum[0] += x;
            momentum[1] += y;
            spin += get(batch, "qpos", 7 * body) * y - get(batch, "qpos", 7 * body + 1) * x;
        }
        cr_expect_gt(get(batch, "residual", 0), 1e-4, "%s", setup_name());
        EXPECT_NEAR(momentum[0], 0, 2e-6);
        EXPECT_NEAR(momentum[1], 0.3, 2e-6);
        EXPECT_NEAR(spin, 0, 2e-7);
        stx_batch_free(batch);
    }
}

Test(physics_conflicts, a_shallow_ramp_stops_a_slider) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_auto(
            load_text("<worldbody><geom type='plane' size='1 1 1' euler='0 -.4 0' condim='1'/>"
                      "<body pos='-.01 0 .05'><joint type='slide' axis='1 0 0'/>"
                      "<geom size='.05' mass='1' condim='1'/></body></worldbody>"),
            setup);
        set(batch, "qvel", 0, 0.5);
        step(batch, 20);
        EXPECT_NEAR(get(batch, "qpos", 0), 0.01 - 0.05 * tan(0.2 * M_PI / 180), 1e-3);
        stx_batch_free(batch);
    }
}

/* The links weigh 10 g, so their weight says nothing about what resists the recovery. */
Test(physics_conflicts, dry_friction_and_armature_are_no_conflict) {
    const char *resistances[] = {"armature='.001' frictionloss='5'", "armature='1'"};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(resistances); i++) {
            stx_batch *batch = create_auto(
                load_text(
                    "<worldbody><body><joint name='a' %s/><geom size='.01' mass='.01'/></body>"
                    "</worldbody><equality><joint joint1='a' polycoef='.01 0 0 0 0'/></equality>",
                    resistances[i]),
                setup);
            step(batch, 40);
            EXPECT_NEAR(get(batch, "qpos", 0), 0.01, 1e-4);
            stx_batch_free(batch);
        }
    }
}
