/* Tests the reference solvers on problems whose solutions are known, and against each other. */
#include <string.h>

#include "reference/problems.h"

static const char *const VARIANTS[] = {
    "auto", "subadmm", "subadmm fixed", "canal",      "newton",     "newton minimum-map",
    "pgs",  "pgj",     "canal convex",  "pgs convex", "pgj convex", "apgd convex"};

/* The body weighs 2 kg, and each row acts along a dof of its own. Every solver must give the
 * velocities `exact`, or `relaxed` with the convex cone, in both the global and the local form. */
static void expect_velocities(stx_problem constraints, int n, const double *b, const double *exact,
                              const double *relaxed) {
    const int32_t diagonal[] = {0, 1, 2, 3, 4, 5};
    const double masses[] = {2, 2, 2, 2, 2, 2}, ones[] = {1, 1, 1, 1, 1, 1};
    const double inverses[] = {0.5, 0.5, 0.5, 0.5, 0.5, 0.5};
    double free_velocities[6];
    for (int k = 0; k < n; k++)
        free_velocities[k] = b[k] / 2 + (constraints.e ? constraints.e[k] : 0);
    stx_problem global = constraints, local = constraints;
    global.A = global.J = local.W = (stx_matrix){STX_TRIPLETS, n, n, n, ones, diagonal, diagonal};
    global.A.values = masses;
    global.b = b;
    local.W.values = inverses;
    local.e = free_velocities;
    for (int trial = 0; trial < 2 * COUNT(VARIANTS); trial++) {
        stx_solve_options options = options_named(VARIANTS[trial / 2]);
        options.tolerance = 1e-11;
        stx_solution *found = solve_with(trial % 2 ? &local : &global, options);
        cr_expect(found->converged, "%s", VARIANTS[trial / 2]);
        for (int k = 0; k < n; k++) {
            double v = trial % 2 ? (b[k] + found->impulses[k]) / 2 : found->velocities[k];
            cr_expect_float_eq(v, (options.cone ? relaxed : exact)[k], 1e-9, "%s: v[%d] is %g",
                               VARIANTS[trial / 2], k, v);
        }
        stx_solution_free(found);
    }
}

Test(reference_solvers, a_particle_separates_sticks_or_slides) {
    const struct {
        double b[3], compliance[3], exact[3], relaxed[3];
    } cases[] = {
        {{4, 3, 0}, {0}, {2, 1.5, 0}, {2, 1.5, 0}},
        {{-4, 1, 1}, {0}, {0, 0, 0}, {0, 0, 0}},
        {{-4, 3, 4}, {0}, {0, 0.9, 1.2}, {0.6, 0.72, 0.96}},
        {{-4, 3, 4}, {0.5}, {-1, 1.2, 1.6}, {-5.0 / 9, 16.0 / 15, 64.0 / 45}},
    };
    stx_problem constraints = stx_problem_defaults();
    constraints.contacts = 1;
    constraints.mu = (double[]){0.5};
    for (int i = 0; i < COUNT(cases); i++) {
        constraints.compliance = cases[i].compliance;
        expect_velocities(constraints, 3, cases[i].b, cases[i].exact, cases[i].relaxed);
    }
}

Test(reference_solvers, bounded_rows_hold_yield_or_saturate) {
    stx_problem constraints = stx_problem_defaults();
    constraints.bounded_rows = 6;
    /* The rows are an equality, a compliant one, an active limit, a distant limit, a weak motor and
     * dry friction. */
    constraints.bounds = (double[]){-INFINITY, INFINITY, -INFINITY, INFINITY, 0,  INFINITY,
                                    -INFINITY, 0,        -1,        1,        -5, 5};
    constraints.e = (double[]){1, 0, 0.5, -9, -3, 0};
    constraints.compliance = (double[]){0, 0.5, 0, 0, 0.1, 0};
    const double v[] = {-1, 1, -0.5, 2, 0.5, 0};
    expect_velocities(constraints, 6, (double[]){4, 4, -4, 4, 0, 4}, v, v);
}

Test(reference_solvers, torsion_and_rolling_are_bounded_by_the_load) {
    stx_problem constraints = stx_problem_defaults();
    constraints.contacts = constraints.spins = 1;
    constraints.mu = (double[]){0.5};
    constraints.spin_contact = (int32_t[]){0};
    constraints.spin_mu = (double[]){0.25, 0.5};
    const double turning[] = {0, 0, 0, -1, 0.9, 1.2}, still[6] = {0};
    expect_velocities(constraints, 6, (double[]){-4, 0, 1, -3, 3, 4}, turning, turning);
    expect_velocities(constraints, 6, (double[]){-4, 0, 1, 0.5, 1, -1}, still, still);
}

Test(reference_solvers, a_tangent_that_nothing_moves_carries_nothing) {
    stx_problem problem = stx_problem_defaults();
    problem.A = stx_dense_matrix(2, 2, (double[]){2, 0, 0, 2});
    problem.J = stx_dense_matrix(3, 2, (double[]){1, 0, 0, 0, 0, 0.5});
    problem.b = (double[]){-4, 5};
    problem.contacts = 1;
    problem.mu = (double[]){1};
    for (int i = 0; !strstr(VARIANTS[i], "convex"); i++) {
        stx_solution *found = solve_with(&problem, options_named(VARIANTS[i]));
        cr_expect_float_eq(found->velocities[1], 1.5, 1e-7, "%s", VARIANTS[i]);
        stx_solution_free(found);
    }
}

Test(reference_solvers, a_cube_on_an_incline_follows_coulomb) {
    for (int trial = 0; !strstr(VARIANTS[trial / 2], "convex"); trial++) {
        double degrees = trial % 2 ? 35 : 20, angle = degrees * M_PI / 180;
        stx_problem *problem = problem_of(cube_on_incline(degrees, 0, 0));
        stx_solve_options options = options_named(VARIANTS[trial / 2]);
        options.tolerance = 1e-10;
        stx_solution *found = solve_with(problem, options);
        double speed = STEP * GRAVITY * fmax(sin(angle) - 0.5 * cos(angle), 0);
        for (int dof = 0; dof < 6; dof++)
            cr_expect_float_eq(found->velocities[dof], dof ? 0 : speed, 1e-8, "%s at %g degrees",
                               VARIANTS[trial / 2], degrees);
        stx_solution_free(found);
        stx_problem_free(problem);
    }
}

/* Each cube is pinned to the one below at four corners: twelve rows for six dofs. */
Test(reference_solvers, kkt_takes_redundant_rows) {
    double bounds[48][2];
    for (int row = 0; row < COUNT(bounds); row++) {
        bounds[row][0] = -INFINITY;
        bounds[row][1] = INFINITY;
    }
    stx_problem *stack = problem_of(stack_under(0.1, 1)), pinned = *stack;
    pinned.contacts = 0;
    pinned.bounded_rows = COUNT(bounds);
    pinned.bounds = (double *)bounds;
    stx_solve_options options = options_named("kkt");
    options.tolerance = 1e-13;
    stx_solution *found = solve_with(&pinned, options);
    cr_expect(found->converged && found->iterations <= 4);
    for (int dof = 0; dof < found->dofs; dof++)
        EXPECT_NEAR(found->velocities[dof], 0, 1e-11);
    stx_solution_free(found);
    cr_expect_eq(stx_solve(stack, &options, &found, NULL), STX_ERROR_MISMATCH);
    stx_problem_free(stack);
}

Test(reference_solvers, kkt_splits_the_difference_between_rows_that_disagree) {
    stx_problem problem = stx_problem_defaults();
    problem.A = stx_dense_matrix(1, 1, (double[]){2});
    problem.J = stx_dense_matrix(2, 1, (double[]){1, 1});
    problem.b = (double[]){7};
    problem.e = (double[]){-1, -2};
    problem.bounded_rows = 2;
    problem.bounds = (double[]){-INFINITY, INFINITY, -INFINITY, INFINITY};
    stx_solution *found = solve_with(&problem, options_named("kkt"));
    cr_expect_not(found->converged);
    EXPECT_NEAR(found->velocities[0], 1.5, 1e-7);
    stx_solution_free(found);
}

Test(reference_solvers, a_tolerance_of_zero_runs_every_iteration) {
    stx_problem *problem = problem_of(cube_on_incline(20, 0, 1));
    for (int i = 0; i < COUNT(VARIANTS); i++) {
        stx_solve_options options = options_named(VARIANTS[i]);
        options.tolerance = 0;
        options.iterations = 300;
        stx_solution *found = solve_with(problem, options);
        cr_expect(found->iterations == 300 && found->residual < 1e-8, "%s", VARIANTS[i]);
        stx_solution_free(found);
    }
    stx_problem_free(problem);
}

static stx_batch *heavy_stack(const char *solver, const char *penalty) {
    stx_batch_options options = options_for(
        &(Setup){
            .backend = "reference", .precision = "double", .solver = solver, .penalty = penalty},
        1);
    options.iterations = 2000;
    options.tolerance = 1e-8;
    stx_batch *batch = create_batch(
        load_text(
            "<default><geom type='box' size='.05 .05 .05' mass='.1'/></default><worldbody>" FLOOR
            "<body pos='0 0 .05'><freejoint/><geom/></body><body pos='0 0 "
            ".15'><freejoint/><geom/></body>"
            "<body pos='0 0 .25'><freejoint/><geom mass='100'/></body></worldbody>"),
        options);
    step(batch, 1);
    return batch;
}

Test(reference_solvers, canal_and_the_adaptive_penalty_hold_a_thousand_to_one) {
    stx_batch *canal = heavy_stack("canal", NULL), *adaptive = heavy_stack("subadmm", "adaptive");
    EXPECT_NEAR(get(canal, "qvel", 14), 0, 1e-7);
    EXPECT_NEAR(get(adaptive, "qvel", 14), 0, 1e-7);
    cr_expect_leq(get(canal, "residual", 0), 1e-8);
    cr_expect_leq(get(canal, "iterations", 0), 15);
    stx_batch_free(canal);
    stx_batch_free(adaptive);
}

/* On point feet the solution is unique. It would not be where a face slides on redundant
 * contacts. */
Test(reference_solvers, the_kernels_converge_to_canals_solution) {
    stx_model *model = load_file(QUADRUPED);
    stx_batch_options options = options_for(&(Setup){.backend = "cpu", .precision = "double"}, 4);
    options.iterations = 20000;
    options.tolerance = 1e-10;
    stx_batch *kernels = NULL;
    MUST(stx_batch_create(model, &options, &kernels, &error));
    options.backend = "reference";
    options.solver = "canal";
    options.iterations = 300;
    stx_batch *canal = create_batch(model, options);
    MUST(stx_batch_reset(kernels, NULL, 0, &error));
    randomize_worlds(kernels, 0);
    for (int i = 0; i < 10; i++) {
        step(kernels, 3);
        MUST(stx_batch_copy_state(canal, kernels, &error));
        step(kernels, 1);
        step(canal, 1);
        EXPECT_NEAR(largest_difference(kernels, canal, "qvel"), 0, 1e-6);
    }
    stx_batch_free(kernels);
    stx_batch_free(canal);
}
