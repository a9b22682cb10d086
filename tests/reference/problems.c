/* Builds the scenes and problems that the tests of the reference solvers share. */
#include "reference/problems.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/support/dense.h"
#include "kernels/model/solver_options.h"

static Scene *empty_scene(void) {
    Scene *scene = calloc(1, sizeof *scene);
    cr_assert_not_null(scene);
    return scene;
}

/* `load` is the largest random force, as a fraction of the weight. */
static int add_body(Scene *scene, double height, double mass, double inertia, double load,
                    int seed) {
    int body = scene->bodies++;
    scene->position[body][2] = height;
    for (int k = 0; k < 6; k++)
        scene->mass[body][k] = k < 3 ? mass : inertia;
    for (int k = 0; k < 3; k++)
        scene->b[6 * body + k] =
            STEP * GRAVITY * mass * (load * noise(100U * seed + 3U * body + k) - (k == 2));
    return body;
}

static void cross_into(const double *a, const double *b, double *product) {
    for (int k = 0; k < 3; k++)
        product[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
}

/* The normal, which pushes `first` away, must not be along y. */
static void add_contact(Scene *scene, int first, int second, const double point[3],
                        const double normal[3], double mu) {
    double across = hypot(normal[0], normal[2]);
    double axes[3][3] = {{normal[0], normal[1], normal[2]},
                         {normal[2] / across, 0, -normal[0] / across}};
    cross_into(axes[0], axes[1], axes[2]);
    int contact = scene->contacts++;
    scene->mu[contact] = mu;
    for (int side = 0; side < (second == GROUND ? 1 : 2); side++) {
        int body = side ? second : first;
        double lever[3] = {point[0], point[1], point[2]}, moment[3];
        dense_add_scaled(lever, scene->position[body], -1, 3);
        for (int k = 0; k < 3; k++) {
            double *entries = ROW(scene->J[3 * contact + k], body, 6);
            cross_into(lever, axes[k], moment);
            dense_add_scaled(entries, axes[k], side ? -1 : 1, 3);
            dense_add_scaled(entries + 3, moment, side ? -1 : 1, 3);
        }
    }
}

/* Adds a cube of 10 cm on top of the last one. */
static void add_cube(Scene *scene, double mass, double load, int seed) {
    double bottom = 0.1 * scene->bodies;
    int cube = add_body(scene, bottom + 0.05, mass, mass * 0.01 / 6, load, seed);
    for (int corner = 0; corner < 4; corner++)
        add_contact(scene, cube, cube - 1,
                    (double[]){corner & 1 ? 0.05 : -0.05, corner & 2 ? 0.05 : -0.05, bottom},
                    (double[]){0, 0, 1}, 0.5);
}

Scene *cube_on_incline(double degrees, double speed, int seed) {
    Scene *scene = empty_scene();
    add_cube(scene, 1, seed ? 0.05 : 0, seed);
    scene->b[0] += speed + STEP * GRAVITY * sin(degrees * M_PI / 180);
    scene->b[2] += STEP * GRAVITY * (1 - cos(degrees * M_PI / 180));
    return scene;
}

Scene *stack_under(double top_mass, int seed) {
    Scene *scene = empty_scene();
    for (int cube = 0; cube < 4; cube++)
        add_cube(scene, cube < 3 ? 0.1 : top_mass, 0.02, seed);
    return scene;
}

/* The thread is M48 with a pitch of 5 mm, and flanks at 30 degrees. The contacts run over five
 * turns and alternate between the two flanks, of which the upper has some play. A torque screws the
 * nut down. */
Scene *nut_on_bolt(int seed) {
    const double radius = 0.0225, lead = 0.005 / (2 * M_PI), flank = tan(M_PI / 6);
    Scene *scene = empty_scene();
    int nut = add_body(scene, 0, 0.9, 7e-4, 0.3, seed);
    scene->b[5] = -STEP * 0.1;
    for (int i = 0; i < 100; i++) {
        double angle = (i - 49.5) * 0.31, c = cos(angle), s = sin(angle), up = i % 2 ? -1 : 1;
        double normal[3] = {flank * c + up * lead / radius * s, flank * s - up * lead / radius * c,
                            up};
        double length = sqrt(dense_dot(normal, normal, 3));
        for (int k = 0; k < 3; k++)
            normal[k] /= length;
        add_contact(scene, nut, GROUND, (double[]){radius * c, radius * s, lead * angle}, normal,
                    0.2);
        *ROW(scene->e, i, 3) = i % 2 ? 1e-5 / STEP : 0;
    }
    return scene;
}

stx_problem *problem_of(Scene *scene) {
    int32_t diagonal[6 * MAX_BODIES];
    int64_t dofs = 6 * (int64_t)scene->bodies, rows = 3 * (int64_t)scene->contacts;
    for (int dof = 0; dof < dofs; dof++)
        diagonal[dof] = dof;
    double *J = (double *)scene->J;
    for (int row = 0; row < rows; row++)
        memmove(ROW(J, row, dofs), scene->J[row], (size_t)dofs * sizeof *J);
    stx_problem view = stx_problem_defaults(), *problem = NULL;
    view.A =
        (stx_matrix){STX_TRIPLETS, dofs, dofs, dofs, (double *)scene->mass, diagonal, diagonal};
    view.b = scene->b;
    view.J = stx_dense_matrix(rows, dofs, J);
    view.e = scene->e;
    view.contacts = scene->contacts;
    view.mu = scene->mu;
    MUST(stx_problem_copy(&view, &problem, &error));
    free(scene);
    return problem;
}

/* Steps a batch, perturbs its first `pushed` velocities, and frees it. Returns its next problem,
 * without a guess. */
static stx_problem *pushed_world(stx_batch *batch, int steps, int pushed, double speed, int seed) {
    stx_problem *problem = NULL;
    step(batch, steps);
    for (int dof = 0; dof < pushed; dof++)
        set(batch, "qvel", dof, get(batch, "qvel", dof) + speed * noise(1000U * seed + dof));
    MUST(stx_batch_problem(batch, 0, &problem, &error));
    stx_batch_free(batch);
    problem->guess = NULL;
    return problem;
}

static stx_batch *create_on_cpu(stx_model *model) {
    stx_batch_options options =
        options_for(&(Setup){.backend = "cpu", .precision = "double", .solver = "subadmm"}, 1);
    options.timestep = STEP;
    return create_batch(model, options);
}

stx_problem *pushed_quadruped(int seed) {
    stx_batch *batch = create_on_cpu(load_file(QUADRUPED));
    MUST(stx_batch_reset(batch, NULL, 0, &error));
    return pushed_world(batch, 120, 2, 0.02, seed);
}

/* The pile is stored, since settling is chaotic and some piles are far harder than others. */
stx_problem *pile_of_spheres(int seed) {
    return pushed_world(create_on_cpu(load_file("tests/data/pile.xml")), 0, 300, 0.002, seed);
}

stx_solve_options options_named(const char *description) {
    static const char *const NAMES[] = {SOLVER_NAMES};
    stx_solve_options options = stx_solve_defaults();
    for (int i = 0; i < COUNT(NAMES); i++)
        if (strstr(description, NAMES[i]))
            options.solver = NAMES[i];
    options.cone = strstr(description, "convex") ? "convex" : NULL;
    options.penalty = strstr(description, "fixed") ? "fixed" : NULL;
    options.complementarity = strstr(description, "minimum-map") ? "minimum-map" : NULL;
    return options;
}

stx_solution *solve_with(const stx_problem *problem, stx_solve_options options) {
    stx_solution *solution = NULL;
    MUST(stx_solve(problem, &options, &solution, &error));
    return solution;
}
