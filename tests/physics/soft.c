/* Tests soft bodies and COND on every backend. */
#include "support/crowd.h"

/* The soft cube measures 4 cm and weighs 64 g. The arguments are its name, more attributes, and
 * more children. */
#define SOFT_CUBE(name, more, children)                                                            \
    "<flexcomp name='" name "' type='grid' dim='3' count='3 3 3' mass='.064' radius='0' " more     \
    "><elasticity young='2e4' poisson='.3'/>" children "</flexcomp>"

static bool is_on_gpu(const Setup *setup) {
    return strcmp(setup->backend, "cuda") == 0;
}

static stx_batch_options soft_options(const Setup *setup, const char *solver) {
    stx_batch_options options = options_for(setup, 1);
    options.solver = solver;
    options.timestep = 0.01;
    return options;
}

/* Returns the momentum of the last `nodes` bodies along one axis. */
static double momentum(stx_batch *batch, int nodes, int axis) {
    const stx_model *model = stx_batch_model(batch);
    const double *mass = model_numbers(model, "body_mass") + stx_model_size(model, "nbody") - nodes;
    double *qvel = read_all(batch, "qvel"), sum = 0;
    for (int node = 0; node < nodes; node++)
        sum += mass[node] * qvel[stx_model_size(model, "nv") - 3 * (nodes - node) + axis];
    free(qvel);
    return sum;
}

Test(physics_soft, two_bodies_keep_their_momentum_in_flight_and_in_collision) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            create_batch(load_text("<option gravity='0 0 0'/><worldbody>" SOFT_CUBE(
                             "a", "pos='.005 0 .043'", "") SOFT_CUBE("b", "", "") "</worldbody>"),
                         soft_options(setup, "cond"));
        for (int node = 0; node < 27; node++)
            set(batch, "qvel", 3 * node + 2, -0.2 + 0.02 * noise((uint64_t)node));
        double before = momentum(batch, 54, 2);
        step(batch, 3);
        EXPECT_NEAR(momentum(batch, 54, 2), before, 2e-5);
        cr_expect_lt(momentum(batch, 27, 2), 0.4 * before, "%s", setup_name());
        stx_batch_free(batch);
    }
}

/* The reference solves the same linear problem by factoring it. The cone is the convex one, since
 * Coulomb's law has many solutions for a node in a corner. */
Test(physics_soft, each_step_rule_gives_the_solution_of_the_references_canal) {
    const char *rules[] = {"chebyshev", "frobenius", "barzilai-borwein"};
    const char *scene =
        "<default><geom friction='.3'/></default><worldbody>" FLOOR
        "<geom type='box' pos='.03 0 .01' size='.01 .1 .01'/>"
        "<body pos='0 0 .0499'><joint type='slide' range='-.001 1'/><joint axis='0 1 0'/>"
        "<geom type='box' size='.015 .03 .01' mass='.2'/></body>" SOFT_CUBE("a", "pos='0 0 .02'",
                                                                            "") "</worldbody>";
    FOR_SETUPS(setup) {
        for (int i = 0; i < (is_on_gpu(setup) ? 1 : COUNT(rules)); i++) {
            stx_batch_options options = soft_options(setup, "cond");
            options.step_rule = rules[i];
            options.cone = "convex";
            options.iterations = 20000;
            options.tolerance = 1e-5;
            stx_batch *tested = create_batch(load_text("%s", scene), options);
            options = soft_options(&(Setup){.backend = "reference"}, "canal");
            options.cone = "convex";
            stx_batch *baseline = create_batch(load_text("%s", scene), options);
            step(tested, 1);
            step(baseline, 1);
            cr_expect_eq(get(tested, "missed_steps", 0), 0, "%s %s", setup_name(), rules[i]);
            EXPECT_NEAR(largest_difference(tested, baseline, "qvel"), 0, 3e-4);
            stx_batch_free(tested);
            stx_batch_free(baseline);
        }
    }
}

Test(physics_soft, worlds_of_a_batch_are_solved_independently) {
    FOR_SETUPS(setup) {
        const char *scene = "<worldbody>" FLOOR SOFT_CUBE(
            "a", "pos='0 0 .02'", "<contact friction='.3'/>") "</worldbody>";
        stx_batch_options options = soft_options(setup, "cond");
        stx_batch *alone = create_batch(load_text("%s", scene), options);
        options.worlds = 3;
        stx_batch *many = create_batch(load_text("%s", scene), options);
        stx_batch *calm = create_batch(load_text("%s", scene), options);
        set(many, "qvel", 2, -1);
        step(alone, 1);
        step(many, 1);
        step(calm, 1);
        cr_expect_neq(get(many, "iterations", 0), get(many, "iterations", 2));
        /* The order of cuSPARSE's sums depends on a world's place, but not on the other worlds. */
        stx_batch *twin = is_on_gpu(setup) ? calm : alone;
        int world = is_on_gpu(setup) ? 2 : 0;
        EXPECT_NEAR(get(many, "iterations", 2), get(twin, "iterations", world), 0);
        EXPECT_NEAR(get(many, "qvel", 3 * 81 - 1), get(twin, "qvel", 81 * world + 80), 0);
        EXPECT_NEAR(get(many, "qvel", 3 * 81 - 1), get(alone, "qvel", 80), 1e-5);
        stx_batch_free(alone);
        stx_batch_free(calm);
        stx_batch_free(many);
    }
}

/* The marble lies on a face of the sheet, and the cube's edges lie on a rod.
 * Neither touches a node. */
Test(physics_soft, faces_and_edges_give_the_references_step) {
    const char *scene =
        "<worldbody><flexcomp name='sheet' type='grid' dim='2' count='3 3 1' spacing='.04 .04 .04' "
        "mass='.05' radius='.001'><elasticity young='1e5' poisson='.3' thickness='.002' "
        "elastic2d='both'/><pin id='0 1 2 3 5 6 7 8'/></flexcomp>"
        "<body pos='.02 .008 .006'><freejoint/><geom size='.005' mass='.02'/></body>"
        "<geom type='capsule' size='.002' fromto='.51 -.1 -.022 .51 .1 -.022'/>" SOFT_CUBE(
            "a", "pos='.5 0 0'", "") "</worldbody>";
    FOR_SETUPS(setup) {
        stx_batch_options options = soft_options(setup, "cond");
        options.tolerance = 1e-5;
        stx_batch *tested = create_batch(load_text("%s", scene), options);
        options = soft_options(&(Setup){.backend = "reference"}, "canal");
        stx_batch *baseline = create_batch(load_text("%s", scene), options);
        step(tested, 1);
        step(baseline, 1);
        cr_expect_geq(get(tested, "ncon", 0), 4, "%s", setup_name());
        EXPECT_NEAR(get(tested, "ncon", 0), get(baseline, "ncon", 0), 0);
        cr_expect_gt(get(tested, "qvel", 5), -0.8 * GRAVITY * 0.01, "%s", setup_name());
        EXPECT_NEAR(get(tested, "qvel", 5), get(baseline, "qvel", 5), 1e-4);
        EXPECT_NEAR(momentum(tested, 27, 2), momentum(baseline, 27, 2), 0.064 * 1e-4);
        cr_expect_gt(momentum(tested, 27, 2), -0.8 * 0.064 * GRAVITY * 0.01, "%s", setup_name());
        stx_batch_free(tested);
        stx_batch_free(baseline);
    }
}

#define PAPERS_BOX                                                                                 \
    "<default><geom friction='.2'/></default><worldbody>" FLOOR "<body pos='0 0 .1'><freejoint/>"  \
    "<geom name='box' type='box' size='.1 .1 .1' mass='.5'/></body></worldbody>"

/* The paper has no position bias, so the test puts the box back on the floor after each step. */
Test(physics_soft, virtual_springs_deflect_as_in_the_papers_first_table) {
    const double stiffnesses[] = {1e3, 1e4, 1e5}, y_mm[] = {0.1226, 0.0123, 0.0012},
                 z_mm[] = {0.6131, 0.0613, 0.0061};
    FOR_SETUPS(setup) {
        for (int i = 0; !is_on_gpu(setup) && !is_single_precision(setup) && i < COUNT(stiffnesses);
             i++) {
            stx_batch_options options = soft_options(setup, "cond");
            options.integrator = "midpoint";
            options.softness = 1 / stiffnesses[i];
            options.tolerance = 1e-10;
            options.iterations = 100000;
            stx_batch *batch = create_batch(load_text(PAPERS_BOX), options);
            double sunk = 0, y_error = 0, z_error = 0;
            set(batch, "qfrc_applied", 1, 2);
            for (int sample = 1; sample <= 100; sample++) {
                step(batch, 1);
                sunk += 0.1 - get(batch, "qpos", 2);
                z_error += sunk / 101;
                y_error += fabs(get(batch, "qpos", 1) -
                                (2 / 0.5 - 0.2 * GRAVITY) * pow(0.01 * sample, 2) / 2) /
                           101;
                for (int k = 2; k < 7; k++)
                    set(batch, "qpos", k, k == 2 ? 0.1 : k == 3);
            }
            EXPECT_NEAR(1e3 * z_error, z_mm[i], 0.02 * z_mm[i]);
            EXPECT_NEAR(1e3 * y_error, y_mm[i], 0.02 * y_mm[i] + 5e-5); /* the table's last digit */
            stx_batch_free(batch);
        }
    }
}

/* Maximal dissipation slows a box by g mu_k^2 v_k / |mu v| along each axis, at the step's end. */
Test(physics_soft, anisotropic_friction_bends_a_path) {
    FOR_SETUPS(setup) {
        stx_batch_options options = soft_options(setup, "cond");
        options.tolerance = 1e-6;
        stx_batch *batch = create_batch(
            load_text("<worldbody>" FLOOR "<body pos='0 0 .1'><joint type='slide' axis='1 0 "
                      "0'/><joint type='slide' axis='0 1 0'/>"
                      "<joint type='slide'/><geom name='ball' size='.1'/></body></worldbody>"
                      "<contact><pair geom1='floor' geom2='ball' friction='.1 .4'/></contact>"),
            options);
        double v[2] = {1, 1};
        set(batch, "qvel", 0, 1);
        set(batch, "qvel", 1, 1);
        for (int k = 0; k < (is_on_gpu(setup) ? 2 : 20); k++) {
            step(batch, 1);
            double next[2] = {get(batch, "qvel", 0), get(batch, "qvel", 1)};
            const double mu[2] = {0.4, 0.1}; /* a plane's first tangent is y */
            for (int axis = 0; axis < 2; axis++) {
                double loss = 0.01 * GRAVITY * mu[axis] * mu[axis] * next[axis] /
                              hypot(mu[0] * next[0], mu[1] * next[1]);
                EXPECT_NEAR(v[axis] - next[axis], loss, 2e-5);
                v[axis] = next[axis];
            }
        }
        stx_batch_free(batch);
    }
}

Test(physics_soft, the_inverse_gives_back_the_forces_of_a_step) {
    FOR_SETUPS(setup) {
        if (is_single_precision(setup))
            continue;
        const char *scene = "<worldbody>" FLOOR SOFT_CUBE("a", "pos='0 0 .02'", "") "</worldbody>";
        stx_batch_options options = soft_options(setup, "cond");
        options.cone = "convex";
        options.softness = 1e-3;
        options.tolerance = 1e-9;
        stx_batch *forward = create_batch(load_text("%s", scene), options);
        stx_batch *inverse = create_batch(load_text("%s", scene), options);
        cr_assert(array_count(forward, "contact_force") && array_count(inverse, "contact_force"));
        step(forward, 1);
        double *next = read_all(forward, "qvel");
        stx_inverse_contact query = stx_inverse_contact_defaults();
        query.next_qvel = next;
        query.type = STX_FLOAT64;
        set(inverse, "qvel", 80, 1); /* spoils its current forces */
        MUST(stx_batch_forward(inverse, NULL, &error));
        set(inverse, "qvel", 80, 0);
        cr_expect_gt(largest_difference(forward, inverse, "contact_force"), 1e-3);
        MUST(stx_batch_inverse_contact(inverse, NULL, &query, &error));
        EXPECT_NEAR(largest_difference(forward, inverse, "contact_force"), 0, 1e-5);
        free(next);
        stx_batch_free(forward);
        stx_batch_free(inverse);
    }
}
