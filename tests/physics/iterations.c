/* Tests the iterations that each solver needs for one step from zero impulses, at 240 Hz and under
 * a random load. The expected counts are those of plain implementations of the papers' methods, and
 * three times as many is a regression. */
#include <stdlib.h>

#include "support/variants.h"

typedef enum Scene { STICK, SLIDE, RATIO_50, RATIO_1000, LEGS, SCENES } Scene;

enum { LOADS = 5 };     /* random loads, over which the median is taken */
enum { ALLOWANCE = 3 }; /* factor on the expected iterations */
enum { NEVER = 0 };     /* marks a scene on which a solver is not expected to converge */

/* Solvers with cheap iterations test their residual only once in this many. */
enum { CHECK_PERIOD = 5 };

/* These are the iterations to a residual of 1e-8, in the order of VARIANTS. The first row is the
 * reference's adaptive SubADMM, which has the paper's rule and a batch's penalties. */
static const int EXPECTED[][SCENES] = {
    {16, 30, 1300, 1600, 60}, {5, 9, 8, 10, 6},           {14, 14, 12, 12, 15},
    {21, 13, 12, 12, 14},     {26, 12, NEVER, NEVER, 10}, {152, 57, NEVER, NEVER, 210},
    {4, 5, 8, 10, 5},         {37, 18, NEVER, NEVER, 45}, {220, 124, NEVER, NEVER, 260},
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
    if (scene == STICK || scene == SLIDE)
        return load_text(
            "<option gravity='%.17g 0 %.17g'/>" SURFACES BOX(".05", "1") "</worldbody>",
            GRAVITY * sin(angle), -GRAVITY * cos(angle));
    return load_text(SURFACES BOX(".05", ".1") BOX(".15", ".1") BOX(".25", ".1")
                         BOX(".35", "%d") "</worldbody>",
                     scene == RATIO_50 ? 5 : 100);
}

/* Applies a force of up to a twentieth of its weight to the top of a stack, or to the robot's
 * trunk. */
static void apply_load(stx_batch *batch, Scene scene) {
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

static stx_batch *step_once(stx_batch_options options, Scene scene) {
    options.timestep = 1.0 / 240;
    stx_batch *batch = create_batch(load_scene(scene), options);
    MUST(stx_batch_reset(batch, NULL, scene == LEGS ? 0 : STX_NO_KEYFRAME, &error));
    apply_load(batch, scene);
    for (int world = 0; scene == SLIDE && world < LOADS; world++)
        set(batch, "qvel", 6 * world, 1);
    step(batch, 1);
    cr_expect_geq(get(batch, "ncon", 0), 4);
    return batch;
}

static double median_iterations(const Setup *setup, const SolverVariant *variant, Scene scene,
                                int cap) {
    stx_batch_options options = variant_options(setup, variant, LOADS);
    options.tolerance = 1e-8;
    options.iterations = cap;
    stx_batch *batch = step_once(options, scene);
    double *counts = read_all(batch, "iterations");
    qsort(counts, LOADS, sizeof *counts, ascending);
    double median = counts[LOADS / 2];
    free(counts);
    stx_batch_free(batch);
    return median;
}

/* Auto runs at its default options here, so these are its own counts, with room for one more test.
 */
Test(physics_iterations, auto_converges_from_a_cold_start) {
    const int limits[SCENES] = {18, 18, 98, 98, 18};

    FOR_SETUPS(setup) {
        for (Scene scene = STICK; scene < SCENES; scene++) {
            stx_batch_options options = options_for(setup, LOADS);
            options.solver = "auto";
            stx_batch *batch = step_once(options, scene);
            for (int world = 0; world < LOADS; world++) {
                cr_expect_leq(get(batch, "iterations", world), limits[scene],
                              "%s takes %g on scene %d", setup_name(),
                              get(batch, "iterations", world), scene);
                EXPECT_NEAR(get(batch, "missed_steps", world), 0, 0);
            }
            stx_batch_free(batch);
        }
    }
}

Test(physics_iterations, each_solver_converges_within_its_expected_iterations) {
    FOR_SETUPS(setup) {
        /* A GPU gives the same bits as the CPU, and so the same counts. */
        if (is_single_precision(setup) || !setup->simd)
            continue;
        for (const SolverVariant *variant = VARIANTS; variant < VARIANTS + COUNT(VARIANTS);
             variant++) {
            note_variant(variant->solver, variant - VARIANTS);
            for (Scene scene = STICK; scene < SCENES; scene++) {
                int limit = ALLOWANCE * EXPECTED[variant - VARIANTS][scene];
                if (variant->iterations > 100)
                    limit = (limit + CHECK_PERIOD - 1) / CHECK_PERIOD * CHECK_PERIOD;
                double count = limit ? median_iterations(setup, variant, scene, 2 * limit) : 0;
                cr_expect_leq(count, limit, "%s takes %g iterations on scene %d", setup_name(),
                              count, scene);
            }
        }
    }
}
