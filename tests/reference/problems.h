/* Builds problems of rigid bodies and point contacts for stx_solve(). */
#pragma once

#include "support/support.h"

#define STEP (1.0 / 240)     /* s */
enum { MAX_BODIES = 50 };    /* bodies in a Scene */
enum { MAX_CONTACTS = 300 }; /* contacts in a Scene */
enum { GROUND = -1 };        /* stands for the second body of a contact with the world */

typedef struct Scene {
    int bodies, contacts;
    double position[MAX_BODIES][3];
    double mass[MAX_BODIES][6]; /* the diagonal of A */
    double b[6 * MAX_BODIES];
    double J[3 * MAX_CONTACTS][6 * MAX_BODIES];
    double e[3 * MAX_CONTACTS], mu[MAX_CONTACTS];
} Scene;

/* The caller frees each scene. Its seed adds a small random load to its weight. */
Scene *cube_on_incline(double degrees, double speed, int seed);
Scene *stack_under(double top_mass, int seed);
Scene *nut_on_bolt(int seed);

/* Converts a scene, and frees it. The caller frees the problem with stx_problem_free(). */
stx_problem *problem_of(Scene *scene);

/* These two return the next step's problem of a model that has come to rest and then been
 * pushed. */
stx_problem *pushed_quadruped(int seed);
stx_problem *pile_of_spheres(int seed);

/* Returns the options for a description, which is a solver's name and then any of "convex", "fixed"
 * and "minimum-map". */
stx_solve_options options_named(const char *description);

stx_solution *solve_with(const stx_problem *problem, stx_solve_options options);
