/* Implements the uses of the library that the tests of faults run. */
#include "faults/uses.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_NUMBERS = 1 << 16 }; /* doubles in each buffer */

/* The buffers are not on the heap, where only the library's allocations are to fail. */
static _Thread_local double numbers[MAX_NUMBERS], others[MAX_NUMBERS];

static void add_to_checksum(const double *values, size_t count, double *sum) {
    for (size_t i = 0; i < count; i++)
        *sum += values[i] * (double)(1 + i % 7);
}

static stx_status add_array(stx_batch *batch, const char *name, double *sum, stx_error *error) {
    stx_array array;
    TRY(stx_batch_array(batch, name, &array, error));
    if (array.count > MAX_NUMBERS)
        return fail(error, STX_ERROR_ARGUMENT, "the test has no room for %s", name);
    TRY(stx_batch_read(batch, name, STX_FLOAT64, numbers, array.count, error));
    add_to_checksum(numbers, array.count, sum);
    return STX_OK;
}

stx_status load_for(const Use *use, stx_model **model, stx_error *error) {
    stx_load_options options = stx_load_defaults();
    options.skip_unsupported = 1;
    return *use->model == '<' ? stx_model_from_string(use->model, &options, model, error)
                              : stx_model_load(use->model, &options, model, error);
}

static stx_status use_batch(const Use *use, stx_batch *batch, double *sum, stx_error *error) {
    if (stx_model_size(stx_batch_model(batch), "nkey") > 0)
        TRY(stx_batch_reset(batch, NULL, 0, error));
    TRY(stx_batch_step(batch, 2, error));
    TRY(add_array(batch, "qvel", sum, error));
    return use->ask ? use->ask(batch, sum, error) : STX_OK;
}

stx_status run_use(const Use *use, const stx_model *model, int worlds, int threads, double *sum,
                   stx_error *error) {
    stx_batch_options options = stx_batch_defaults();
    options.backend = use->backend;
    options.solver = use->solver;
    options.pipeline = use->pipeline;
    options.precision = "double";
    options.worlds = worlds;
    options.threads = threads;
    options.iterations = 3;
    options.contact_capacity = 0;
    options.listed_contacts = 4;
    options.vary = use->ask ? "gravity,body_mass" : NULL;
    stx_batch *batch = NULL;
    TRY(stx_batch_create(model, &options, &batch, error));
    stx_status status = use_batch(use, batch, sum, error);
    stx_batch_free(batch);
    return status;
}

static stx_status ask_geometry(stx_batch *batch, double *sum, stx_error *error) {
    stx_rays rays = stx_rays_defaults();
    stx_jacobian jacobian = stx_jacobian_defaults();
    stx_constrained_dynamics dynamics = stx_constrained_dynamics_defaults();
    for (int i = 0; i < MAX_NUMBERS; i++)
        others[i] = i % 3 == 2 ? -1 : 0;
    rays.type = jacobian.type = dynamics.type = STX_FLOAT64;
    rays.count = jacobian.index = dynamics.frame_count = 1;
    rays.origins = rays.directions = others;
    rays.distances = jacobian.values = dynamics.qacc = numbers;
    dynamics.frames = &(stx_held_frame){STX_BODY, 1, 3};
    TRY(stx_batch_raycast(batch, NULL, &rays, error));
    add_to_checksum(numbers, 1, sum);
    stx_images images = stx_images_defaults();
    images.camera = STX_FREE_CAMERA;
    images.width = images.height = 4;
    images.depth = (float *)numbers;
    images.rgb = (uint8_t *)(numbers + MAX_NUMBERS / 2);
    TRY(stx_batch_render(batch, NULL, &images, error));
    add_to_checksum(numbers, 8, sum);
    TRY(stx_batch_jacobian(batch, NULL, &jacobian, error));
    add_to_checksum(numbers, 6, sum);
    TRY(stx_batch_constrained_dynamics(batch, NULL, &dynamics, error));
    add_to_checksum(numbers, 6, sum);
    return STX_OK;
}

stx_status ask_queries(stx_batch *batch, double *sum, stx_error *error) {
    static const uint8_t FIRST[64] = {1};
    stx_statistics statistics = stx_statistics_defaults();
    stx_rollout rollout = stx_rollout_defaults();
    stx_array qpos;
    TRY(ask_geometry(batch, sum, error));
    TRY(add_array(batch, "contact_force", sum, error));
    TRY(stx_batch_array(batch, "qpos", &qpos, error));
    rollout.frames = rollout.output_count = 1;
    rollout.outputs = &(stx_track){"qpos", others, qpos.count * sizeof(double)};
    TRY(stx_batch_rollout(batch, &rollout, error));
    TRY(stx_batch_copy_state(batch, batch, error));
    TRY(stx_batch_vary(batch, "jnt_range", error));
    TRY(stx_batch_reset(batch, FIRST, STX_NO_KEYFRAME, error));
    TRY(stx_batch_statistics(batch, &statistics, error));
    *sum += statistics.residual_mean;
    TRY(stx_model_evaluate(stx_batch_model(batch), NULL, "qacc_unconstrained", numbers,
                           (size_t)stx_model_size(stx_batch_model(batch), "nv"), error));
    add_to_checksum(numbers, 6, sum);
    return add_array(batch, "xpos", sum, error);
}

stx_status ask_derivatives(stx_batch *batch, double *sum, stx_error *error) {
    stx_derivatives derivatives = stx_derivatives_defaults();
    derivatives.by_state = numbers;
    derivatives.by_ctrl = others;
    derivatives.iterations = 1;
    TRY(stx_batch_derivatives(batch, NULL, &derivatives, error));
    add_to_checksum(numbers, 100, sum);
    return STX_OK;
}

stx_status ask_gradients(stx_batch *batch, double *sum, stx_error *error) {
    stx_analytic_derivatives derivatives = stx_analytic_derivatives_defaults();
    stx_rollout rollout = stx_rollout_defaults();
    stx_backward backward = stx_backward_defaults();
    derivatives.type = backward.type = STX_FLOAT64;
    derivatives.by_state = backward.by_state = numbers;
    derivatives.by_ctrl = others;
    TRY(stx_batch_analytic_derivatives(batch, NULL, &derivatives, error));
    add_to_checksum(numbers, 1000, sum);
    for (int i = 0; i < MAX_NUMBERS; i++)
        others[i] = 1;
    backward.qvel = others;
    backward.by_ctrl = numbers + MAX_NUMBERS / 4;
    backward.by_params = numbers + MAX_NUMBERS / 2;
    rollout.frames = 3;
    TRY(stx_tape_create(batch, rollout.frames, rollout.hold, &rollout.tape, error));
    stx_status status = stx_batch_rollout(batch, &rollout, error);
    if (status == STX_OK)
        status = stx_batch_backward(batch, rollout.tape, &backward, error);
    stx_tape_free(rollout.tape);
    add_to_checksum(numbers, 30, sum);
    return status;
}

stx_status ask_for_solutions(stx_batch *batch, double *sum, stx_error *error) {
    static const char *const NAMES[] = {"auto", "subadmm", "canal", "newton", "pgs", "pgj", "apgd"};
    stx_problem *problem = NULL;
    stx_status status = stx_batch_problem(batch, 0, &problem, error);
    for (int i = 0; i < LENGTH(NAMES) && status == STX_OK; i++) {
        stx_solve_options options = stx_solve_defaults();
        options.solver = NAMES[i];
        options.cone = i == LENGTH(NAMES) - 1 ? "convex" : NULL;
        options.iterations = i ? 3 : 100;
        stx_solution *solution = NULL;
        status = stx_solve(problem, &options, &solution, error);
        if (status == STX_OK)
            add_to_checksum(solution->impulses, (size_t)solution->rows, sum);
        stx_solution_free(solution);
    }
    stx_problem_free(problem);
    return status;
}

stx_status ask_for_snapshot(stx_batch *batch, double *sum, stx_error *error) {
    char path[] = "/tmp/stiction-snapshot-XXXXXX";
    int file = mkstemp(path);
    if (file < 0 || close(file) != 0)
        return fail(error, STX_ERROR_FILE, "the test cannot make %s", path);
    stx_batch_options options = stx_batch_defaults();
    options.backend = "cpu";
    options.threads = 1;
    stx_batch *loaded = NULL;
    stx_status status = stx_batch_save(batch, path, error);
    if (status == STX_OK)
        status = stx_batch_load(stx_batch_model(batch), path, &options, &loaded, error);
    if (status == STX_OK)
        status = add_array(loaded, "qpos", sum, error);
    stx_batch_free(loaded);
    unlink(path);
    return status;
}
