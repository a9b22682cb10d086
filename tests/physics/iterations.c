/* The work that each method needs for one step from zero impulses, at 240 Hz and under a random
 * load. The figures are those of plain implementations of the papers' methods; three times as many
 * iterations is a regression. */
#include <stdlib.h>

#include "support/methods.h"

typedef enum Scene { STICK, SLIDE, RATIO_50, RATIO_1000, LEGS, SCENES } Scene;

enum { LOADS = 5, ALLOWANCE = 3, NEVER = 0 };

/* Methods with cheap iterations look at their residual only this often. */
enum { CHECK_PERIOD = 5 };

/* To a residual of 1e-8, in the order of METHODS. */
static const int EXPECTED[][SCENES] = {
    {16, 30, 450, 490, 14},  {5, 9, 8, 10, 6},           {14, 14, 12, 12, 15},
    {21, 13, 12, 12, 14},    {26, 12, NEVER, NEVER, 10}, {152, 57, NEVER, NEVER, 210},
    {4, 5, 8, 10, 5},        {37, 18, NEVER, NEVER, 45}, {220, 124, NEVER, NEVER, 260},
    {35, 20, 780, 3430, 28},
};

#define BOX(height, mass)                                                                          \
    "<body pos='0 0 " height "'><freejoint/><geom type='box' size='.05 .05 .05' mass='" mass       \
    "'/></body>"
#define SURFACES "<default><geom friction='.5'/></default><worldbody>" FLOOR

static stx_model *load_scene(Scene scene) {
    double angle = (scene == STICK ? 20 : 35) * M_PI / 180;
    if (scene == LEGS)
        return load_file(QUADRUPED);
    if (scene <= SLIDE)
        return load_text(
            "<option gravity='%.17g 0 %.17g'/>" SURFACES BOX(".05", "1") "</worldbody>",
            GRAVITY * sin(angle), -GRAVITY * cos(angle));
    return load_text(SURFACES BOX(".05", ".1") BOX(".15", ".1") BOX(".25", ".1")
                         BOX(".35", "%d") "</worldbody>",
                     scene == RATIO_50 ? 5 : 100);
}

/* A push of up to a twentieth of its weight on the last body of a stack, or on the first. */
static void push(stx_batch *batch, Scene scene) {
    const stx_model *model = stx_batch_model(batch);
    int bodies = stx_model_size(model, "nbody"), body = scene == LEGS ? 1 : bodies - 1;
    double weight = GRAVITY * model_numbers(model, "body_mass")[body];
    for (int world = 0; world < LOADS; world++)
        for (int axis = 0; axis < 2; axis++)
            set(batch, "xfrc_applied", 6 * (world * bodies + body) + axis,
                weight / 20 * noise((uint64_t)2 * world + axis));
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_iterations(const Setup *setup, const TestedMethod *method, Scene scene,
                                int cap) {
    stx_batch_options options = method_options(setup, method, LOADS);
    options.timestep = 1.0 / 240;
    options.tolerance = 1e-8;
    options.iterations = cap;
    stx_batch *batch = open_with(load_scene(scene), options);
    MUST(stx_batch_reset(batch, NULL, scene == LEGS ? 0 : STX_NO_KEYFRAME, &error));
    push(batch, scene);
    for (int world = 0; scene == SLIDE && world < LOADS; world++)
        set(batch, "qvel", 6 * world, 1);
    step(batch, 1);
    cr_expect_geq(get(batch, "ncon", 0), 4);
    double *counts = read_all(batch, "iterations");
    qsort(counts, LOADS, sizeof *counts, ascending);
    double median = counts[LOADS / 2];
    free(counts);
    stx_batch_free(batch);
    return median;
}

Test(physics_iterations, each_method_is_as_quick_as_it_should_be) {
    FOR_SETUPS(setup) {
        /* A GPU has the bits of the CPU, and so its counts. */
        if (is_single_precision(setup) || !setup->simd)
            continue;
        for (const TestedMethod *method = METHODS; method < METHODS + COUNT(METHODS); method++) {
            note_method(method->solver, method - METHODS);
            for (Scene scene = STICK; scene < SCENES; scene++) {
                int most = ALLOWANCE * EXPECTED[method - METHODS][scene];
                if (method->iterations > 100)
                    most = (most + CHECK_PERIOD - 1) / CHECK_PERIOD * CHECK_PERIOD;
                double count = most ? median_iterations(setup, method, scene, 2 * most) : 0;
                cr_expect_leq(count, most, "%s takes %g iterations on scene %d", setup_name(),
                              count, scene);
            }
        }
    }
}
