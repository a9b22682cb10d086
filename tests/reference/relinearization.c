/* Tests Newton's method with relinearised rows, on a planar chain of point masses on rods with a
 * heavy end. The tension makes the chain stiff sideways, and frozen rows would treat that stiffness
 * explicitly. */
#include "host/sparse/solvers.h"
#include "support/support.h"

#define STEP (1.0 / 240) /* s */
#define ROD 0.1          /* m, the length of a rod */
enum { LINKS = 10 };     /* rods, each with a mass at its end */
enum { DOFS = 2 * LINKS };

typedef struct Chain {
    double position[DOFS], velocity[DOFS], tension[LINKS];
    double end_mass;
} Chain;

/* Returns a rod's length after a step at the velocity v. `along` gets its vector from the mass
 * above, or from the origin. */
static double measure_rod(const Chain *chain, const double *v, int link, double along[2]) {
    for (int k = 0, dof = 2 * link; k < 2; k++, dof++) {
        along[k] = chain->position[dof] + STEP * v[dof];
        along[k] -= link ? chain->position[dof - 2] + STEP * v[dof - 2] : 0;
    }
    return hypot(along[0], along[1]);
}

static void evaluate_rods(const Chain *chain, const double *v, Problem *problem) {
    for (int link = 0; link < LINKS; link++) {
        double along[2], row[DOFS] = {0}, length = measure_rod(chain, v, link, along);
        for (int k = 0; k < 2; k++) {
            row[2 * link + k] = along[k] / length;
            if (link)
                row[2 * link + k - 2] = -along[k] / length;
        }
        problem_set_row(problem, link, row);
        problem->e[link] = (length - ROD) / STEP - dense_dot(row, v, DOFS);
    }
}

static void relinearize_rods(void *context, Problem *problem) {
    evaluate_rods(context, problem->v, problem);
}

static void build_step(Chain *chain, Problem *p) {
    cr_assert(problem_init(p, DOFS, LINKS, LINKS));
    p->A = sparse_identity(&p->arena, DOFS);
    p->Jt = sparse_create(&p->arena, DOFS, LINKS, (size_t)4 * LINKS);
    for (int dof = 0; dof < DOFS; dof++) {
        p->A->x[dof] = dof < DOFS - 2 ? 1 : chain->end_mass;
        p->b[dof] = p->A->x[dof] * (chain->velocity[dof] - (dof % 2 ? STEP * GRAVITY : 0));
        p->v[dof] = chain->velocity[dof];
    }
    for (int link = 0; link < LINKS; link++) {
        Constraint *rod = problem_add(p, SET_BOX, 1);
        rod->low = -INFINITY;
        rod->high = INFINITY;
        p->lambda[link] = chain->tension[link];
        sparse_add_column(p->Jt);
        for (int dof = link ? 2 * link - 2 : 0; dof < 2 * link + 2; dof++)
            sparse_add_entry(p->Jt, dof, 0);
    }
    evaluate_rods(chain, (double[DOFS]){0}, p);
    p->relinearize = relinearize_rods;
    p->context = chain;
    cr_assert(problem_prepare(p));
}

/* Returns the largest relative error of a rod's length over two seconds of swinging. */
static double worst_length_error(double end_mass, SolverOptions options) {
    Chain chain = {.end_mass = end_mass};
    double worst = 0;
    for (int dof = 0; dof < DOFS; dof++) {
        int link = dof / 2;
        chain.position[dof] = ROD * (link + 1) * (dof % 2 ? -cos(0.5) : sin(0.5));
    }
    for (int i = 0; i < 480 && worst < 1; i++) {
        Problem problem = {0};
        build_step(&chain, &problem);
        solve_problem(&problem, &options);
        for (int link = 0; link < LINKS; link++)
            worst =
                fmax(worst, fabs(measure_rod(&chain, problem.v, link, (double[2]){0}) / ROD - 1));
        dense_copy(chain.velocity, problem.v, DOFS);
        dense_copy(chain.tension, problem.lambda, LINKS);
        dense_add_scaled(chain.position, problem.v, STEP, DOFS);
        problem_free(&problem);
    }
    return worst;
}

Test(reference_relinearization, rods_keep_their_length_to_the_tolerance) {
    SolverOptions options = {.solver = SOLVER_NEWTON, .iterations = 100, .tolerance = 1e-9};
    cr_expect_lt(worst_length_error(1, options), 1e-9);
    options.relinearized = RELINEARIZE_NONE;
    cr_expect_gt(worst_length_error(1, options), 1e-5);
}

/* Without the geometric stiffness, this chain flies apart. */
Test(reference_relinearization, geometric_stiffness_holds_a_heavy_end_in_eight_iterations) {
    SolverOptions options = {.solver = SOLVER_NEWTON, .iterations = 8};
    cr_expect_lt(worst_length_error(1000, options), 1e-3);
}
