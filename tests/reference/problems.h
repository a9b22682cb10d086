/* Problems of rigid bodies and point contacts, built by hand for stx_solve(). */
#pragma once

#include "support/support.h"

#define STEP (1.0 / 240)
enum { MAX_BODIES = 50, MAX_CONTACTS = 300, GROUND = -1 };

typedef struct Scene {
    int bodies, contacts;
    double position[MAX_BODIES][3];
    double mass[MAX_BODIES][6]; /* the diagonal of A */
    double b[6 * MAX_BODIES];
    double J[3 * MAX_CONTACTS][6 * MAX_BODIES];
    double e[3 * MAX_CONTACTS], mu[MAX_CONTACTS];
} Scene;

/* Each is to be freed, and its seed gives it a small random load on top of its weight. */
Scene *cube_on_incline(double degrees, double speed, int seed);
Scene *stack_under(double top_mass, int seed);
Scene *nut_on_bolt(int seed);

/* For stx_problem_free(). It frees the scene. */
stx_problem *problem_of(Scene *scene);

/* The same, of bundled or generated models, a step after they have settled and been pushed. */
stx_problem *pushed_quadruped(int seed);
stx_problem *pile_of_spheres(int seed);

/* A solver's name, then any of "convex", "fixed" and "minimum-map". */
stx_solve_options options_named(const char *description);

stx_solution *solve_with(const stx_problem *problem, stx_solve_options options);
