/* Tests every solver against closed forms, on every kind of row. */
#include "support/variants.h"

#define STEP 0.002 /* s */

static stx_batch *create_with_variant(stx_model *model, const Setup *setup,
                                      const SolverVariant *variant) {
    return create_batch(model, variant_options(setup, variant, 1));
}

/* Returns the allowed error of a velocity after a few steps. */
static double bound_of(const Setup *setup) {
    return is_single_precision(setup) ? 5e-5 : 1e-8;
}

static stx_model *cube_on_slope(double degrees) {
    double angle = degrees * M_PI / 180;
    return load_text("<option gravity='%.17g 0 %.17g'/><default><geom friction='.5'/></default>"
                     "<worldbody>" FLOOR "<body pos='0 0 .05'><freejoint/><geom " CUBE
                     "/></body></worldbody>",
                     GRAVITY * sin(angle), -GRAVITY * cos(angle));
}

Test(physics_solvers, a_cube_sticks_or_slides_and_only_the_convex_cone_lifts_it) {
    double angle = 35 * M_PI / 180, pull = sin(angle) - 0.5 * cos(angle);
    FOR_VARIANTS(variant, setup, COUNT(VARIANTS)) {
        stx_batch *stuck = create_with_variant(cube_on_slope(20), setup, variant);
        stx_batch *sliding = create_with_variant(cube_on_slope(35), setup, variant);
        step(stuck, 1);
        step(sliding, 1);
        EXPECT_NEAR(get(stuck, "qvel", 0), 0, bound_of(setup));
        /* The relaxation gives the nearest velocity that lifts by mu times the sliding speed. */
        double speed = STEP * GRAVITY * pull / (variant->cone ? 1.25 : 1);
        EXPECT_NEAR(get(sliding, "qvel", 0), speed, bound_of(setup));
        EXPECT_NEAR(get(sliding, "qvel", 2), variant->cone ? speed / 2 : 0, bound_of(setup));
        stx_batch_free(stuck);
        stx_batch_free(sliding);
    }
}

#define SLIDER(name, joint)                                                                        \
    "<body><joint name='" name "' type='slide' " joint "/><geom size='.1' mass='2' contype='0' "   \
    "conaffinity='0'/></body>"

Test(physics_solvers, limits_friction_equalities_servos_motors_and_compliance) {
    FOR_VARIANTS(variant, setup, COUNT(VARIANTS)) {
        stx_batch *batch = create_with_variant(
            load_text(
                "<worldbody>" FLOOR SLIDER("stopped", "range='0 1'") SLIDER(
                    "rubbing", "frictionloss='5'") SLIDER("held", "frictionloss='30'") SLIDER("led",
                                                                                              "")
                    SLIDER("leader", "") SLIDER("saturated", "") SLIDER("driven", "") SLIDER(
                        "stalled",
                        "") "<body pos='0 0 .1'><joint type='slide'/><geom name='soft' size='.1' "
                            "mass='2'/></body></worldbody>"
                            "<equality><joint joint1='led' joint2='leader' polycoef='0 2 0 0 0'/>"
                            "</equality><actuator><velocity joint='saturated' kv='1e5' "
                            "forcerange='-4 4'/>"
                            "<velocity name='a' joint='driven'/>"
                            "<velocity name='b' joint='stalled' forcerange='-10 10'/></actuator>"
                            "<sensor><actuatorfrc actuator='a'/></sensor>"
                            "<custom><numeric name='stiction/rigid/a' data='1'/>"
                            "<numeric name='stiction/rigid/b' data='1'/>"
                            "<numeric name='stiction/compliance/soft' data='5e5'/></custom>"),
            setup, variant);
        set(batch, "ctrl", 1, 0.3);
        step(batch, 1);
        double fall = STEP * GRAVITY;
        const double expected[] = {
            0,           STEP * 2.5 - fall, 0,
            -1.2 * fall, -0.6 * fall,       STEP * 2 - fall,
            0.3,         STEP * 5 - fall,   -fall / (1 + STEP * STEP * 5e5 / 2)};
        for (int dof = 0; dof < COUNT(expected); dof++)
            EXPECT_NEAR(get(batch, "qvel", dof), expected[dof], bound_of(setup));
        EXPECT_NEAR(get(batch, "sensordata", 0), 2 * (GRAVITY + 0.3 / STEP), 0.02);
        stx_batch_free(batch);
    }
}

Test(physics_solvers, torsion_and_rolling_resist_up_to_their_bounds) {
    FOR_VARIANTS(variant, setup, EXACT_VARIANTS) {
        stx_batch *batch = create_with_variant(
            load_text("<default><geom condim='6' friction='1 .01 .002'/></default><worldbody>" FLOOR
                      "<body pos='0 0 .1'><freejoint/><geom size='.1' mass='1'/></body>"
                      "</worldbody>"),
            setup, variant);
        set(batch, "qvel", 0, 0.1);
        set(batch, "qvel", 4, 1);
        set(batch, "qvel", 5, 2);
        step(batch, 1);
        EXPECT_NEAR(get(batch, "qvel", 4), 1 - STEP * GRAVITY * 0.002 / 0.014,
                    10 * bound_of(setup));
        EXPECT_NEAR(get(batch, "qvel", 5), 2 - STEP * GRAVITY * 0.01 / 0.004, 10 * bound_of(setup));
        stx_batch_free(batch);
    }
}

/* Returns a puck that cannot rotate, with friction 0.8 along y and 0.2 along x. */
static stx_model *anisotropic_puck(void) {
    return load_text("<worldbody>" FLOOR "<body pos='0 0 .1'><joint type='slide' axis='1 0 0'/>"
                     "<joint type='slide' axis='0 1 0'/><joint type='slide'/>"
                     "<geom name='puck' size='.1' mass='1'/></body></worldbody><contact>"
                     "<pair geom1='floor' geom2='puck' friction='.8 .2 0 0 0'/></contact>");
}

/* The impulse is the point of the ellipse whose outward normal opposes the final velocity. */
static void expect_maximal_dissipation(stx_batch *batch, double bound) {
    set(batch, "qvel", 0, 0.06);
    set(batch, "qvel", 1, 0.03);
    step(batch, 1);
    double x = get(batch, "qvel", 0), y = get(batch, "qvel", 1);
    double load = STEP * GRAVITY / hypot(0.2 * x, 0.8 * y);
    EXPECT_NEAR(x, 0.06 - 0.04 * x * load, bound);
    EXPECT_NEAR(y, 0.03 - 0.64 * y * load, bound);
    set(batch, "qvel", 0, 0.002);
    set(batch, "qvel", 1, -0.012);
    step(batch, 1);
    EXPECT_NEAR(hypot(get(batch, "qvel", 0), get(batch, "qvel", 1)), 0, bound);
    stx_batch_free(batch);
}

Test(physics_solvers, anisotropic_friction_dissipates_the_most) {
    FOR_VARIANTS(variant, setup, EXACT_VARIANTS) {
        expect_maximal_dissipation(create_with_variant(anisotropic_puck(), setup, variant),
                                   bound_of(setup));
    }
    FOR_SETUPS(setup) {
        expect_maximal_dissipation(create_world(anisotropic_puck(), setup), 5e-5);
    }
}

Test(physics_solvers, post_stabilisation_ends_an_overlap_and_leaves_no_speed) {
    FOR_VARIANTS(variant, setup, COUNT(VARIANTS)) {
        stx_batch_options options = variant_options(setup, variant, 1);
        options.recovery = "position";
        stx_batch *batch = create_batch(
            load_text("<worldbody>" FLOOR SLIDER(
                "sunk", "range='.0025 1'") "<body pos='0 0 .0475'><freejoint/><geom " CUBE
                                           "/></body></worldbody>"),
            options);
        step(batch, 1);
        EXPECT_NEAR(get(batch, "qpos", 3), 0.0485, 1e-6);
        step(batch, 2);
        EXPECT_NEAR(get(batch, "qpos", 0), 0.0025, 1e-6);
        EXPECT_NEAR(get(batch, "qpos", 3), 0.05, 1e-6);
        EXPECT_NEAR(get(batch, "qvel", 0), 0, bound_of(setup));
        EXPECT_NEAR(get(batch, "qvel", 3), 0, bound_of(setup));
        stx_batch_free(batch);
    }
}

static stx_model *pendulum_on_a_pin(const char *more) {
    return load_text("<worldbody><body name='bob' pos='.5 0 0'><freejoint/><geom size='.001' "
                     "mass='1'/></body></worldbody><equality><connect body1='bob' anchor='-.5 0 "
                     "0'/><connect body1='bob' anchor='-.5 0 0'/></equality>%s",
                     more);
}

Test(physics_solvers, kkt_takes_redundant_rows_and_refuses_bounds) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        options.solver = "kkt";
        stx_batch *batch = create_batch(pendulum_on_a_pin(""), options), *refused = NULL;
        step(batch, 1);
        EXPECT_NEAR(get(batch, "qvel", 2), -STEP * GRAVITY / (1 + 0.4e-6 / 0.25), bound_of(setup));
        EXPECT_NEAR(get(batch, "missed_steps", 0), 0, 0);
        stx_batch_free(batch);

        stx_error error;
        stx_model *model =
            pendulum_on_a_pin("<worldbody>" SLIDER("j", "range='0 1'") "</worldbody>");
        cr_expect_eq(stx_batch_create(model, &options, &refused, &error), STX_ERROR_MISMATCH);
        cr_expect(strstr(error.message, "limits"));
        stx_model_free(model);
    }
}

/* Returns how far the pin has opened after 20 steps of a fast swing. */
static double pin_opening(const Setup *setup, const char *relinearize) {
    stx_batch_options options = options_for(setup, 1);
    options.solver = "newton";
    options.relinearize = relinearize;
    options.timestep = 0.02;
    stx_batch *batch = create_batch(
        load_text("<worldbody><body name='bob' pos='.5 0 0'><freejoint/><geom size='.2' mass='1'/>"
                  "<site pos='-.5 0 0'/></body></worldbody><equality><connect body1='bob' "
                  "anchor='-.5 0 0'/></equality>"),
        options);
    set(batch, "qvel", 2, -4);
    set(batch, "qvel", 4, 8);
    step(batch, 20);
    MUST(stx_batch_forward(batch, NULL, &error));
    double opening = hypot(get(batch, "site_xpos", 0), get(batch, "site_xpos", 2));
    stx_batch_free(batch);
    return opening;
}

Test(physics_solvers, newton_closes_a_loop_at_the_steps_end_and_not_only_to_second_order) {
    FOR_SETUPS(setup) {
        EXPECT_NEAR(pin_opening(setup, "equalities"), 0, is_single_precision(setup) ? 2e-6 : 1e-9);
        cr_expect_gt(pin_opening(setup, "none"), 2e-5, "%s", setup_name());
    }
}

/* A swinging rod's tip follows an arc, so a linearised contact would miss the floor's height after
 * one long step. */
Test(physics_solvers, newton_can_follow_a_contact_along_its_arc) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        options.solver = "newton";
        options.relinearize = "contacts";
        options.timestep = 0.05;
        stx_batch *batch =
            create_batch(load_text("<worldbody>" FLOOR "<body pos='0 0 .6'><joint axis='0 1 0'/>"
                                   "<geom size='1e-6' mass='1' pos='1 0 -.3'/></body></worldbody>"),
                         options);
        set(batch, "qvel", 0, 10);
        step(batch, 1);
        EXPECT_NEAR(get(batch, "qpos", 0), asin(0.6 / hypot(1, 0.3)) - atan(0.3), 2e-5);
        stx_batch_free(batch);
    }
}

/* The top dish is pushed sideways, from a cold start. */
Test(physics_solvers, the_adaptive_penalty_converges_on_a_tight_fit) {
    const Setup setup = {.backend = "cpu", .precision = "double", .solver = "canal"};
    if (strcmp(next_setup(SETUPS)->backend, "cuda") == 0)
        cr_skip_test("a GPU gives the same bits as the CPU");
    stx_batch *settled = create_world(load_file("scenes/dishes.xml"), &setup);
    step(settled, 50);
    stx_batch_options options = variant_options(&setup, &VARIANTS[0], 1);
    options.iterations = 5000;
    options.exact_residual = true;
    stx_batch *batch = create_batch(load_file("scenes/dishes.xml"), options);
    for (int i = 0; i < (int)array_count(batch, "qpos"); i++)
        set(batch, "qpos", i, get(settled, "qpos", i));
    set(batch, "xfrc_applied", (int)array_count(batch, "xfrc_applied") - 6, 15);
    step(batch, 1);
    EXPECT_NEAR(get(batch, "residual", 0), 0, 1e-4);
    stx_batch_free(settled);
    stx_batch_free(batch);
}

static stx_model *heavy_on_light(int more_cubes) {
    char others[8192] = "";
    for (int i = 0; i < more_cubes; i++)
        snprintf(others + strlen(others), sizeof others - strlen(others),
                 "<body pos='%d 0 .05'><freejoint/><geom " CUBE "/></body>", i + 1);
    return load_text("<worldbody>" FLOOR "<body pos='0 0 .15'><freejoint/><geom type='box' "
                     "size='.05 .05 .05' mass='1000'/></body><body pos='0 0 .05'><freejoint/>"
                     "<geom " CUBE "/></body>%s</worldbody>",
                     others);
}

/* With 70 more cubes the world is large. */
Test(physics_solvers, auto_holds_a_tonne_on_a_kilogram_and_subadmm_reports_that_it_does_not) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        for (int trial = 0; trial < 3; trial++) {
            options.solver = trial < 2 ? "auto" : "subadmm";
            stx_batch *batch = create_batch(heavy_on_light(trial == 1 ? 70 : 0), options);
            step(batch, 5);
            double sinking = 0.15 - get(batch, "qpos", 2);
            if (trial < 2)
                EXPECT_NEAR(sinking, 0, 2e-6);
            else
                cr_expect_gt(sinking, 2e-5, "%s", setup_name());
            EXPECT_NEAR(get(batch, "missed_steps", 0), trial < 2 ? 0 : 5, 0);
            stx_batch_free(batch);
        }
    }
}

/* The joint carries a light fan, or a wheel as heavy as its base. Neither moves a contact. */
Test(physics_solvers, a_spinning_joint_does_not_loosen_the_tolerance_under_a_heavy_load) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        options.solver = "auto";
        for (int heavy = 0; heavy < 2; heavy++) {
            stx_batch *batch = create_batch(
                load_text("<worldbody>" FLOOR "<body pos='0 0 .15'><freejoint/><geom type='box' "
                          "size='.05 .05 .05' mass='1000'/></body><body pos='0 0 .05'><freejoint/>"
                          "<geom " CUBE "/><body><joint/><geom %s contype='0' conaffinity='0'/>"
                          "</body></body></worldbody>",
                          heavy ? "size='.1' mass='1'" : "size='.01' mass='.001'"),
                options);
            set(batch, "qvel", 12, 100);
            step(batch, 20);
            EXPECT_NEAR(get(batch, "qpos", 2), 0.15, 1e-5);
            stx_batch_free(batch);
        }
    }
}

Test(physics_solvers, kkt_holds_a_joint_that_an_equality_locks) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        options.solver = "kkt";
        stx_batch *batch = create_batch(
            load_text("<worldbody><body><joint name='j' axis='0 1 0'/><geom size='.1' pos='1 0 0'/>"
                      "</body></worldbody><equality><joint joint1='j'/></equality>"),
            options);
        step(batch, 5);
        EXPECT_NEAR(get(batch, "qvel", 0), 0, bound_of(setup));
        stx_problem *problem = NULL;
        MUST(stx_batch_problem(batch, 0, &problem, &error));
        cr_expect(problem->bounds[0] == -INFINITY && problem->bounds[1] == INFINITY);
        stx_problem_free(problem);
        stx_batch_free(batch);
    }
}
