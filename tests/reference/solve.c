/* Tests the contract of stx_solve(), and problems taken from batches. */
#include <string.h>

#include "reference/problems.h"

static const double MASSES[] = {2, 1, 0, 1, 2, 0, 0, 0, 2}, B[] = {-4, 3, 4}, MU[] = {0.5};
static const double ROWS[] = {1, 0, 0, 0.5, 1, 0, 0, 0, 1};

static stx_problem small_problem(void) {
    stx_problem problem = stx_problem_defaults();
    problem.A = stx_dense_matrix(3, 3, MASSES);
    problem.J = stx_dense_matrix(3, 3, ROWS);
    problem.b = B;
    problem.contacts = 1;
    problem.mu = MU;
    return problem;
}

static bool have_same_impulses(const stx_solution *a, const stx_solution *b) {
    bool same = a->rows == b->rows;
    for (int64_t row = 0; same && row < a->rows; row++)
        same = a->impulses[row] == b->impulses[row];
    return same;
}

Test(reference_solve, every_layout_gives_the_same_bits) {
    const stx_matrix layouts[] = {
        {STX_TRIPLETS, 3, 3, 5, (double[]){1, 0.25, 1, 1, 0.25}, (int32_t[]){2, 1, 1, 0, 1},
         (int32_t[]){2, 0, 1, 0, 0}},
        {STX_COMPRESSED_ROWS, 3, 3, 4, (double[]){1, 1, 0.5, 1}, (int32_t[]){0, 1, 3, 4},
         (int32_t[]){0, 1, 0, 2}},
        {STX_COMPRESSED_COLUMNS, 3, 3, 4, (double[]){1, 0.5, 1, 1}, (int32_t[]){0, 1, 1, 2},
         (int32_t[]){0, 2, 3, 4}},
    };
    stx_problem problem = small_problem();
    stx_solution *dense = solve_with(&problem, stx_solve_defaults());
    for (int i = 0; i < COUNT(layouts); i++) {
        problem.J = layouts[i];
        stx_solution *sparse = solve_with(&problem, stx_solve_defaults());
        cr_expect(have_same_impulses(dense, sparse), "layout %d", i);
        stx_solution_free(sparse);
    }
    stx_solution_free(dense);
}

static void expect_refusal(stx_problem problem, stx_solve_options options, const char *words) {
    stx_solution *solution = NULL;
    stx_error error = {0};
    cr_expect_neq(stx_solve(&problem, &options, &solution, &error), STX_OK, "%s", words);
    cr_expect(!solution && strstr(error.message, words), "'%s' lacks '%s'", error.message, words);
}

#define EXPECT_REFUSED(words, ...)                                                                 \
    do {                                                                                           \
        stx_problem p = small_problem();                                                           \
        stx_solve_options o = stx_solve_defaults();                                                \
        __VA_ARGS__;                                                                               \
        expect_refusal(p, o, words);                                                               \
    } while (0)

Test(reference_solve, bad_problems_are_refused_by_name) {
    const double skewed[] = {2, 1, 0, 0, 2, 0, 0, 0, 2}, indefinite[] = {1, 2, 0, 2, 1, 0, 0, 0, 1};
    const int32_t inside[] = {0, 1, 2}, outside[] = {0, 1, 3}, falling[] = {0, 2, 1, 3};
    EXPECT_REFUSED("A is not symmetric", p.A.values = skewed);
    EXPECT_REFUSED("A is not positive definite", p.A.values = indefinite);
    EXPECT_REFUSED("J must be 3 by 3, not 2 by 3", p.J = stx_dense_matrix(2, 3, ROWS));
    EXPECT_REFUSED("J[2, 3] is outside",
                   p.J = (stx_matrix){STX_TRIPLETS, 3, 3, 3, B, inside, outside});
    EXPECT_REFUSED("starts of J",
                   p.J = (stx_matrix){STX_COMPRESSED_ROWS, 3, 3, 3, B, falling, inside});
    EXPECT_REFUSED("an array of J is NULL", p.J.layout = STX_TRIPLETS);
    EXPECT_REFUSED("unknown layout", p.J.layout = 9);
    EXPECT_REFUSED("b is NULL", p.b = NULL);
    EXPECT_REFUSED("e[1] is nan", p.e = (double[]){0, NAN, 0});
    EXPECT_REFUSED("mu[0] is -4", p.mu = B);
    EXPECT_REFUSED("compliance[1] is on a row of friction", p.compliance = MASSES);
    EXPECT_REFUSED("not both", p.W = p.A);
    EXPECT_REFUSED("must each number", p.contacts = -1);
    EXPECT_REFUSED("spin_contact[0]", p.spins = 1, p.spin_mu = ROWS, p.spin_contact = inside + 1);
    EXPECT_REFUSED("bounds[0]", p.bounded_rows = 1, p.bounds = MASSES);
    EXPECT_REFUSED("defaults function", p.size = 0);
}

Test(reference_solve, bad_options_are_refused_by_name) {
    EXPECT_REFUSED("canal", o.solver = "simplex");
    EXPECT_REFUSED("residual", o.measure = "energy");
    EXPECT_REFUSED("convex cone", o.solver = "apgd");
    EXPECT_REFUSED("time limit", o.time_limit = 0);
    EXPECT_REFUSED("tolerance", o.tolerance = NAN);
}

Test(reference_solve, a_problem_may_have_no_rows) {
    stx_problem problem = small_problem();
    problem.contacts = 0;
    problem.J = (stx_matrix){0};
    stx_solution *found = solve_with(&problem, stx_solve_defaults());
    cr_expect(found->converged && found->iterations == 0);
    EXPECT_NEAR(found->velocities[2], 2, 1e-14);
    stx_solution_free(found);
}

Test(reference_solve, the_history_runs_from_the_guess_to_the_solution) {
    stx_problem *problem = problem_of(stack_under(100, 1));
    stx_solve_options options = options_named("pgs");
    options.tolerance = 0;
    options.iterations = 40001;
    stx_solution *found = solve_with(problem, options);
    int64_t last = found->history_length - 1;
    cr_expect(last > 1000 && last < 20000);
    cr_expect(found->history_iteration[0] == 0 && found->history_iteration[last] == 40001);
    cr_expect(found->history_error[0] > found->error && found->history_error[last] == found->error);
    for (int64_t i = 0; i < last; i++)
        cr_assert(found->history_iteration[i] < found->history_iteration[i + 1] &&
                  found->history_seconds[i] <= found->history_seconds[i + 1]);
    stx_solution_free(found);
    stx_problem_free(problem);
}

Test(reference_solve, a_solution_given_as_the_guess_needs_no_iteration) {
    stx_problem *problem = problem_of(nut_on_bolt(1));
    stx_solution *first = solve_with(problem, stx_solve_defaults());
    problem->guess = first->impulses;
    stx_solution *second = solve_with(problem, options_named("canal"));
    cr_expect(first->converged && second->iterations == 0 && have_same_impulses(first, second));
    stx_solution_free(first);
    stx_solution_free(second);
    stx_problem_free(problem);
}

Test(reference_solve, a_time_limit_ends_a_solve_that_cannot_converge) {
    const char *const solvers[] = {"auto", "subadmm", "canal", "newton", "pgs", "pgj"};
    stx_problem squeezed = stx_problem_defaults();
    squeezed.W = stx_dense_matrix(2, 2, (double[]){1, -1, -1, 1});
    squeezed.e = (double[]){-1, -1};
    squeezed.bounded_rows = 2;
    squeezed.bounds = (double[]){0, INFINITY, 0, INFINITY};
    for (int i = 0; i < COUNT(solvers); i++) {
        stx_solve_options options = options_named(solvers[i]);
        options.time_limit = 0.02;
        stx_solution *found = solve_with(&squeezed, options);
        cr_expect(!found->converged && isfinite(found->impulses[0]), "%s", solvers[i]);
        stx_solution_free(found);
    }
}

Test(reference_solve, a_huge_impulse_does_not_hide_a_violation) {
    stx_problem stuck = stx_problem_defaults();
    stuck.W = stx_dense_matrix(1, 1, (double[]){0});
    stuck.e = (double[]){-1};
    stuck.guess = (double[]){1e20};
    stuck.bounded_rows = 1;
    stuck.bounds = (double[]){0, INFINITY};
    stx_solution *found = solve_with(&stuck, options_named("pgs"));
    cr_expect(!found->converged && found->residual == 1 && found->error == 1);
    stx_solution_free(found);
}

/* Scaling by powers of two changes no rounding. */
Test(reference_solve, the_portfolio_takes_the_same_path_in_any_units) {
    Scene *scaled = stack_under(100, 2);
    for (int dof = 0; dof < 6 * scaled->bodies; dof++) {
        scaled->mass[dof / 6][dof % 6] *= 0x1p40;
        scaled->b[dof] *= 0x1p20;
    }
    stx_problem *problems[] = {problem_of(stack_under(100, 2)), problem_of(scaled)};
    stx_solve_options options = stx_solve_defaults();
    stx_solution *plain = solve_with(problems[0], options);
    options.tolerance = 1e-8 * 0x1p-20;
    stx_solution *other = solve_with(problems[1], options);
    cr_expect(plain->converged && plain->iterations == other->iterations);
    EXPECT_NEAR(other->impulses[0] * 0x1p-20, plain->impulses[0], 1e-12);
    for (int i = 0; i < 2; i++) {
        stx_solution_free(i ? other : plain);
        stx_problem_free(problems[i]);
    }
}

Test(reference_solve, the_portfolio_solves_a_pile_under_coulombs_law) {
    stx_problem *pile = pile_of_spheres(1);
    stx_solution *found = solve_with(pile, stx_solve_defaults());
    cr_expect(found->converged && pile->contacts > 100);
    stx_solution_free(found);
    stx_problem_free(pile);
}

/* Returns a batch with two balls, a pinned pendulum, and a servo on a limited joint. It has every
 * kind of row, and a unique solution. The pendulum is damped, so that its step needs no correction
 * of the velocity products. */
static stx_batch *create_mixed_batch(const char *backend) {
    stx_batch_options options =
        options_for(&(Setup){.backend = backend, .precision = "double", .solver = "subadmm"}, 3);
    options.vary = "body_mass";
    options.iterations = 20000;
    options.tolerance = 1e-11;
    stx_batch *batch = create_batch(
        load_text(
            "<worldbody><geom type='plane' size='0 0 1' condim='1'/>"
            "<body pos='0 0 .1'><freejoint/><geom size='.1' condim='6' friction='.5 .01 "
            ".01'/></body>"
            "<body pos='1 0 .1'><freejoint/><geom size='.1' condim='1'/></body>"
            "<body pos='2 0 1'><joint name='arm' axis='0 1 0' range='-9 0' frictionloss='.1'/>"
            "<geom size='.05' pos='.2 0 0'/></body>"
            "<body name='bob' pos='3 0 1'><joint type='free' damping='.1'/><geom size='.1'/>"
            "</body></worldbody>"
            "<equality><connect body1='bob' anchor='.2 0 .2'/></equality>"
            "<actuator><position joint='arm' kp='9' forcerange='-.2 .2'/></actuator>"),
        options);
    set(batch, "body_mass", 2 * 5 + 3, 7);
    MUST(stx_batch_update_parameters(batch, NULL, &error));
    for (int dof = 0; dof < 19; dof++)
        set(batch, "qvel", 2 * 19 + dof, dof % 6 == 2 ? 0 : noise(dof));
    step(batch, 60);
    return batch;
}

Test(reference_solve, the_solution_of_a_worlds_problem_is_its_next_step) {
    for (int on_cpu = 0; on_cpu < 2; on_cpu++) {
        stx_batch *batch = create_mixed_batch(on_cpu ? "cpu" : "reference");
        stx_batch *twin = create_mixed_batch(on_cpu ? "cpu" : "reference");
        stx_problem *problem = NULL;
        MUST(stx_batch_problem(batch, 2, &problem, &error));
        cr_expect(problem->contacts == 1 && problem->spins == 1 && problem->bounded_rows >= 7);
        stx_solution *found = solve_with(problem, stx_solve_defaults());
        step(batch, 1);
        step(twin, 1);
        EXPECT_NEAR(largest_difference(batch, twin, "qvel"), 0, 0);
        for (int dof = 0; dof < found->dofs; dof++)
            EXPECT_NEAR(found->velocities[dof], get(batch, "qvel", 2 * (int)found->dofs + dof),
                        1e-6);
        stx_solution_free(found);
        stx_problem_free(problem);
        stx_batch_free(batch);
        stx_batch_free(twin);
    }
}

Test(reference_solve, a_world_that_is_absent_or_has_failed_has_no_problem) {
    stx_batch *batch = create_mixed_batch("cpu");
    stx_problem *problem = NULL;
    set(batch, "qvel", 0, NAN);
    cr_expect_eq(stx_batch_problem(batch, 0, &problem, NULL), STX_ERROR_MISMATCH);
    cr_expect_eq(stx_batch_problem(batch, 3, &problem, NULL), STX_ERROR_MISMATCH);
    cr_expect_null(problem);
    stx_batch_free(batch);
}

Test(reference_solve, a_world_has_a_problem_whichever_solver_its_model_names) {
    stx_batch_options options = stx_batch_defaults();
    options.backend = "cpu";
    options.cone = "convex";
    stx_batch *batch =
        create_batch(load_text("<worldbody><geom type='plane' size='0 0 1'/>"
                               "<body pos='0 0 .1'><freejoint/><geom size='.1'/></body></worldbody>"
                               "<custom><text name='stiction/solver' data='apgd'/></custom>"),
                     options);
    stx_problem *problem = NULL;
    MUST(stx_batch_problem(batch, 0, &problem, &error));
    cr_expect_eq(problem->contacts, 1);
    stx_problem_free(problem);
    stx_batch_free(batch);
}
