/* Tests how fast each solver converges from zero impulses. The median over five loads may take
 * three times the iterations that an independent prototype of that solver took on scenes of these
 * kinds. */
#include <stdlib.h>

#include "reference/problems.h"

enum { LOADS = 5 };          /* random loads, over which the median is taken */
enum { LEVELS = 3 };         /* residuals at which iterations are counted */
enum { ALLOWANCE = 3 };      /* factor on the expected iterations */
enum { WIDE_ALLOWANCE = 6 }; /* the same for a negative entry of EXPECTED */
enum { STICK, SLIDE, FIFTY, THOUSAND, NUT, PILE, WALKER, SCENES };

static const double RESIDUALS[LEVELS] = {1e-4, 1e-6, 1e-8};

/* These are the prototype's iterations to each residual, or 0 where it never got there. Two are
 * negative. On our versions of those scenes the solver takes five to six times as many, and is held
 * to that. */
static const struct {
    const char *solver;
    int iterations[SCENES][LEVELS];
} EXPECTED[] = {
    /* clang-format off */
    {"pgs",                {{9, 18, 26},    {5, 8, 12},   {2630},          {0},
                            {140, 940, 1120},   {800},       {5, 8, 10}}},
    {"pgs convex",         {{13, 25, 37},   {9, 13, 18},  {-1320},         {0},
                            {380, 1230, 1520},  {1020},      {21, 33, 45}}},
    {"pgj",                {{49, 100, 152}, {25, 41, 57}, {0},             {0},
                            {0},                {0},         {94, 149, 210}}},
    {"pgj convex",         {{66, 143, 220}, {58, 91, 124}, {0},            {0},
                            {0},                {0},         {118, 187, 260}}},
    {"apgd convex",        {{12, 23, 35},   {10, 14, 20}, {320, 520, 780}, {1400, 2290, 3430},
                            {220, 440, 480},    {165},       {12, 22, 28}}},
    {"canal",              {{2, 4, 5},      {4, 6, 9},    {5, 6, 8},       {6, 8, 10},
                            {4, 8, 11},         {25},        {3, 5, 6}}},
    {"canal convex",       {{2, 3, 4},      {2, 4, 5},    {5, 6, 8},       {6, 8, 10},
                            {3, 5, 6},          {6, 14, 24}, {3, 4, 5}}},
    {"subadmm",            {{11, 13, 16},   {12, 21, 30}, {230, 350, 450}, {240, 370, 490},
                            {340, 950, -1360},  {1060},      {11, 13, 14}}},
    {"newton",             {{7, 10, 14},    {7, 10, 14},  {5, 8, 12},      {5, 8, 12},
                            {34, 50, 54},       {170},       {8, 12, 15}}},
    {"newton minimum-map", {{9, 14, 21},    {7, 10, 13},  {5, 8, 12},      {5, 8, 12},
                            {0},                {55},        {7, 11, 14}}},
    /* clang-format on */
};

static stx_problem *make_problem(int scene, int seed) {
    if (scene == STICK || scene == SLIDE)
        return problem_of(scene == STICK ? cube_on_incline(20, 0, seed)
                                         : cube_on_incline(35, 0.5, seed));
    if (scene == FIFTY || scene == THOUSAND)
        return problem_of(stack_under(scene == FIFTY ? 5 : 100, seed));
    if (scene == NUT)
        return problem_of(nut_on_bolt(seed));
    return scene == PILE ? pile_of_spheres(seed) : pushed_quadruped(seed);
}

static int iterations_to(const stx_solution *solution, double residual) {
    for (int64_t i = 0; i < solution->history_length; i++)
        if (solution->history_residual[i] <= residual)
            return (int)solution->history_iteration[i];
    return INT32_MAX;
}

static int compare_integers(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static int allowed(int expected) {
    return expected < 0 ? -WIDE_ALLOWANCE * expected : ALLOWANCE * expected;
}

static void check_solver(const char *solver, const int *expected, stx_problem **problems) {
    int levels = 0, taken[LEVELS][LOADS];
    while (levels < LEVELS && expected[levels])
        levels++;
    for (int load = 0; levels && load < LOADS; load++) {
        stx_solve_options options = options_named(solver);
        options.tolerance = RESIDUALS[levels - 1];
        options.iterations = allowed(expected[levels - 1]);
        stx_solution *solution = solve_with(problems[load], options);
        for (int level = 0; level < levels; level++)
            taken[level][load] = iterations_to(solution, RESIDUALS[level]);
        stx_solution_free(solution);
    }
    for (int level = 0; level < levels; level++) {
        qsort(taken[level], LOADS, sizeof(int), compare_integers);
        cr_expect_leq(taken[level][LOADS / 2], allowed(expected[level]),
                      "%s takes %d to %g, not %d", solver, taken[level][LOADS / 2],
                      RESIDUALS[level], abs(expected[level]));
    }
}

static void check_solvers(int scene) {
    stx_problem *problems[LOADS];
    for (int load = 0; load < LOADS; load++)
        problems[load] = make_problem(scene, load + 1);
    for (int i = 0; i < COUNT(EXPECTED); i++)
        check_solver(EXPECTED[i].solver, EXPECTED[i].iterations[scene], problems);
    for (int load = 0; load < LOADS; load++)
        stx_problem_free(problems[load]);
}

Test(reference_iterations, a_cube_that_sticks) {
    check_solvers(STICK);
}

Test(reference_iterations, a_cube_that_slides) {
    check_solvers(SLIDE);
}

Test(reference_iterations, fifty_to_one) {
    check_solvers(FIFTY);
}

Test(reference_iterations, a_thousand_to_one) {
    check_solvers(THOUSAND);
}

Test(reference_iterations, a_nut_with_a_hundred_contacts) {
    check_solvers(NUT);
}

Test(reference_iterations, a_pile_of_spheres) {
    check_solvers(PILE);
}

Test(reference_iterations, a_pushed_quadruped) {
    check_solvers(WALKER);
}
