/* The reference solvers on problems whose answers are known, and against each other. */
#include <stdlib.h>

#include "host/reference/canal.h"
#include "host/reference/subadmm.h"
#include "support/support.h"

typedef enum Method { CANAL, FIXED, ADAPTIVE, METHODS } Method;

/* A particle of 2 kg against a wall, with mu = 0.5. `b` is the impulse on it, normal first. */
static void solve_particle(Method method, const double b[3], double compliance, double v[3]) {
    static double memory[1024];
    ProblemSize size = {3, 1, 3, 1, 3};
    Carver carver = {(char *)memory, 0};
    dense_zero(memory, COUNT(memory));
    Problem p = problem_open(&carver, size);
    Canal canal = canal_open(&carver, size);
    SubAdmm subadmm = subadmm_open(&carver, size);
    p.size = size;
    p.tree_mass = p.side_mass = 2;
    p.constraints[0] = (Constraint){.set = SET_CONE, .rows = 3, .friction = 0.5, .sides = 1};
    p.sides[0] = (ConstraintSide){.coefficient = 1, .penalty = 3, .invweight = 0.5};
    p.R[0] = compliance;
    for (int k = 0; k < 3; k++) {
        ROW(p.A, k, 3)[k] = 2;
        ROW(p.side_J, k, 3)[k] = 1;
        p.b[k] = b[k];
    }
    cr_assert(problem_prepare(&p));
    SolverLimits limits = {500, 1e-11};
    SolverResult result = method == CANAL   ? canal_solve(&p, &canal, limits)
                          : method == FIXED ? subadmm_solve_fixed(&p, &subadmm, limits)
                                            : subadmm_solve_adaptive(&p, &subadmm, limits);
    cr_expect(result.converged && problem_residual(&p) < 1e-10, "method %d", method);
    dense_copy(v, p.v, 3);
}

Test(reference_solvers, a_particle_parts_sticks_or_slides) {
    const struct {
        double b[3], compliance, v[3];
    } cases[] = {
        {{4, 3, 0}, 0, {2, 1.5, 0}},
        {{-4, 1, 1}, 0, {0, 0, 0}},
        {{-4, 3, 4}, 0, {0, 0.9, 1.2}},
        {{-4, 3, 4}, 0.5, {-1, 1.2, 1.6}},
    };
    for (int trial = 0; trial < METHODS * COUNT(cases); trial++) {
        double v[3];
        solve_particle((Method)(trial % METHODS), cases[trial / METHODS].b,
                       cases[trial / METHODS].compliance, v);
        for (int k = 0; k < 3; k++)
            EXPECT_NEAR(v[k], cases[trial / METHODS].v[k], 1e-9);
    }
}

static stx_batch *heavy_stack(const char *solver, const char *penalty) {
    stx_batch_options options = options_for(
        &(Setup){
            .backend = "reference", .precision = "double", .solver = solver, .penalty = penalty},
        1);
    options.iterations = 2000;
    options.tolerance = 1e-8;
    stx_batch *batch = open_with(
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

/* On point feet the answer is unique, which it is not where a face slides on redundant contacts. */
Test(reference_solvers, the_kernels_converge_to_canals_answer) {
    stx_model *model = load_file(QUADRUPED);
    stx_batch_options options = options_for(&(Setup){.backend = "cpu", .precision = "double"}, 4);
    options.iterations = 20000;
    options.tolerance = 1e-10;
    stx_batch *kernels = NULL;
    MUST(stx_batch_create(model, &options, &kernels, &error));
    options.backend = "reference";
    options.solver = "canal";
    options.iterations = 300;
    stx_batch *canal = open_with(model, options);
    MUST(stx_batch_reset(kernels, NULL, 0, &error));
    stir(kernels, 0);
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
