/* `stiction compare` checks one backend against another. Round-off alone makes whole trajectories
 * diverge, so the second backend restarts from the first one's state at every step. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/cli/commands.h"
#include "host/cli/rollout.h"

/* A Comparison gathers statistics of the largest difference in qvel, over the steps of healthy
 * worlds. */
typedef struct Comparison {
    stx_batch *second;
    size_t worlds, nv;
    double *qvel[2];
    int32_t *status[2];
    int64_t step, count, identical, disagreements;
    double sum, worst;
    int64_t worst_world, worst_step;
} Comparison;

static void add_world(Comparison *c, size_t world) {
    if (c->status[0][world] || c->status[1][world]) {
        c->disagreements += c->status[0][world] != c->status[1][world];
        return;
    }
    double difference = 0;
    for (size_t i = world * c->nv; i < (world + 1) * c->nv; i++)
        difference = fmax(difference, fabs(c->qvel[0][i] - c->qvel[1][i]));
    c->count++;
    c->identical += difference == 0;
    c->sum += difference;
    if (difference > c->worst) {
        c->worst = difference;
        c->worst_world = (int64_t)world;
        c->worst_step = c->step;
    }
}

static Exit step_both(Rollout *rollout, int steps, void *context) {
    Comparison *c = context;
    for (int step = 0; step < steps; step++, c->step++) {
        CHECK_STX(stx_batch_copy_state(c->second, rollout->batch, &error));
        CHECK(rollout_step(rollout, 1, NULL));
        CHECK_STX(stx_batch_step(c->second, 1, &error));
        for (int i = 0; i < 2; i++) {
            stx_batch *batch = i ? c->second : rollout->batch;
            CHECK_STX(
                stx_batch_read(batch, "qvel", STX_FLOAT64, c->qvel[i], c->worlds * c->nv, &error));
            CHECK_STX(stx_batch_read(batch, "status", STX_INT32, c->status[i], c->worlds, &error));
        }
        for (size_t world = 0; world < c->worlds; world++)
            add_world(c, world);
    }
    return EXIT_DONE;
}

static Exit create_second_batch(Comparison *c, const Rollout *rollout, stx_batch_options *options) {
    const Arguments *arguments = rollout->arguments;
    *options = rollout->chosen;
    options->backend = arguments->against ? arguments->against : "reference";
    if (strcmp(options->backend, "reference") != 0 && strcmp(options->backend, "cpu") != 0)
        return fail_with(EXIT_USAGE, "unknown --against '%s'; known: reference, cpu",
                         options->backend);
    options->simd = options->pipeline = NULL;
    options->device = options->contact_capacity = -1;
    options->exact_residual = 0;
    if (arguments->against_solver) {
        options->solver = arguments->against_solver;
        options->penalty = options->complementarity = options->relinearize = options->step_rule =
            NULL;
        options->softness = options->overrelaxation = options->underrelaxation = -1;
        options->linear_iterations = -1;
        options->relative_tolerance = -1;
        options->iterations = -1;
        options->tolerance = -1;
    }
    CHECK_STX(stx_batch_create(rollout->model, options, &c->second, &error));
    CHECK_STX(stx_batch_chosen_options(c->second, options, &error));
    CHECK(input_apply(&rollout->input, c->second));
    c->worlds = (size_t)options->worlds;
    c->nv = (size_t)stx_model_size(rollout->model, "nv");
    for (int i = 0; i < 2; i++) {
        c->qvel[i] = allocate(c->worlds * c->nv, sizeof(double));
        c->status[i] = allocate(c->worlds, sizeof(int32_t));
    }
    return EXIT_DONE;
}

static Exit compare(Comparison *c, Rollout *rollout, cJSON *summary) {
    stx_batch_options second;
    CHECK(create_second_batch(c, rollout, &second));
    CHECK(rollout_play(rollout, step_both, c));
    Exit status = rollout_summarize(rollout, summary);
    double count = fmax((double)c->count, 1);
    cJSON_AddStringToObject(summary, "against", second.backend);
    cJSON_AddStringToObject(summary, "against_solver", second.solver);
    cJSON_AddNumberToObject(summary, "identical_fraction", (double)c->identical / count);
    cJSON_AddNumberToObject(summary, "qvel_difference_mean", c->sum / count);
    cJSON_AddNumberToObject(summary, "qvel_difference_max", c->worst);
    cJSON_AddNumberToObject(summary, "worst_world", (double)c->worst_world);
    cJSON_AddNumberToObject(summary, "worst_step", (double)c->worst_step);
    cJSON_AddNumberToObject(summary, "status_disagreements", (double)c->disagreements);
    if (status == EXIT_DONE && c->disagreements)
        return fail_with(EXIT_WORLD_FAILED, "a world failed on %s alone", second.backend);
    return status;
}

Exit compare_command(const Arguments *arguments, const stx_model *model) {
    Rollout rollout;
    Comparison comparison = {0};
    cJSON *summary = cJSON_CreateObject();
    Exit status = rollout_open(&rollout, arguments, model);
    if (status == EXIT_DONE)
        status = compare(&comparison, &rollout, summary);
    if (status == EXIT_DONE || status == EXIT_WORLD_FAILED)
        print_result(summary, arguments->json);
    for (int i = 0; i < 2; i++) {
        free(comparison.qvel[i]);
        free(comparison.status[i]);
    }
    stx_batch_free(comparison.second);
    cJSON_Delete(summary);
    rollout_close(&rollout);
    return status;
}
