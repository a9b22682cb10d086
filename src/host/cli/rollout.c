#include "host/cli/rollout.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "host/cli/scenes.h"

/* Keeps the program quick to answer a signal. */
enum { MOST_STEPS_AT_ONCE = 100 };

static volatile sig_atomic_t interrupted;

static void note_interruption(int signal_number) {
    interrupted = signal_number;
}

static void announce_backend(const Rollout *r) {
    const char *asked = r->arguments->batch.backend;
    if (asked && strcmp(asked, "auto") != 0)
        return;
    stx_error absence;
    int devices = 0;
    bool explained = strcmp(r->chosen.backend, "cpu") == 0 &&
                     stx_cuda_device_count(&devices, &absence) != STX_OK;
    say("running on %s: %s%s%s", r->chosen.backend, stx_batch_device_name(r->batch),
        explained ? "; " : "", explained ? absence.message : "");
}

static Exit set_start(Rollout *r, InputArray array, const char *name) {
    if (!r->input.arrays[array].id)
        return EXIT_DONE;
    size_t count = (size_t)input_worlds(&r->input, array) * r->input.arrays[array].shape[2];
    double *values = allocate(count, sizeof(double));
    stx_error error;
    Exit status = input_read(&r->input, array, 0, 1, values);
    if (status == EXIT_DONE &&
        stx_batch_write(r->batch, name, STX_FLOAT64, values, count, &error) != STX_OK)
        status = complain(EXIT_FAILED, "%s", error.message);
    free(values);
    return status;
}

Exit rollout_open(Rollout *rollout, const Arguments *arguments, const stx_model *model) {
    Rollout *r = rollout;
    *r = (Rollout){.arguments = arguments, .model = model, .chosen = stx_batch_defaults()};
    int keyframe = STX_NO_KEYFRAME;
    CHECK(find_keyframe(arguments, model, &keyframe));
    CHECK(input_open(arguments, model, &r->input));
    stx_batch_options options = arguments->batch;
    options.worlds = r->input.worlds;
    options.exact_residual = records(arguments, "residual");
    CHECK_STX(stx_batch_create(model, &options, &r->batch, &error));
    CHECK_STX(stx_batch_chosen_options(r->batch, &r->chosen, &error));
    announce_backend(r);
    if (keyframe != STX_NO_KEYFRAME) {
        CHECK_STX(stx_batch_reset(r->batch, NULL, keyframe, &error));
        r->start_time = ((const double *)model_data(model, "key_time"))[keyframe];
    }
    CHECK(set_start(r, INPUT_QPOS, "qpos"));
    CHECK(set_start(r, INPUT_QVEL, "qvel"));
    controls_open(&r->controls, arguments, model, &r->input, keyframe);
    return EXIT_DONE;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

Exit rollout_step(Rollout *rollout, int steps, void *context) {
    (void)context;
    double start = now();
    CHECK_STX(stx_batch_step(rollout->batch, steps, &error));
    rollout->seconds += now() - start;
    return EXIT_DONE;
}

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* As many as come before the next frame or the next controls. */
static int steps_ahead(const Rollout *r, int64_t step) {
    const Arguments *a = r->arguments;
    int64_t steps = smaller(a->steps - step, MOST_STEPS_AT_ONCE);
    if (a->out)
        steps = smaller(steps, a->every - step % a->every);
    if (step / a->hold + 1 < r->controls.rows)
        steps = smaller(steps, a->hold - step % a->hold);
    return (int)steps;
}

static Exit play_steps(Rollout *r, Stepper *stepper, void *context) {
    const Arguments *a = r->arguments;
    for (int64_t step = 0;;) {
        if (step % a->hold == 0 && step / a->hold < r->controls.rows)
            CHECK(controls_apply(&r->controls, step / a->hold, r->batch));
        if (a->out && step % a->every == 0)
            CHECK(trajectory_record(&r->trajectory, r->batch,
                                    r->start_time + (double)step * r->chosen.timestep));
        if (step == a->steps)
            return EXIT_DONE;
        if (interrupted)
            return complain(EXIT_FAILED, "interrupted after %" PRId64 " steps", step);
        int steps = steps_ahead(r, step);
        CHECK(stepper(r, steps, context));
        step += steps;
    }
}

Exit rollout_play(Rollout *rollout, Stepper *stepper, void *context) {
    CHECK(trajectory_open(&rollout->trajectory, rollout->arguments, rollout->batch));
    if (!rollout->arguments->out)
        return play_steps(rollout, stepper, context);
    /* The first signal ends the file in good order; a second ends the program. */
    struct sigaction action = {.sa_handler = note_interruption,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    Exit status = play_steps(rollout, stepper, context);
    if (status == EXIT_DONE || interrupted)
        CHECK(trajectory_finish(&rollout->trajectory, rollout->batch, status == EXIT_DONE));
    return status;
}

static void explain_failures(const Rollout *r, int64_t failed) {
    static const char *const REASONS[] = {
        [STX_WORLD_BAD_STATE] = "it was given a non-finite or absurd state",
        [STX_WORLD_BAD_CONTROL] = "it was given a non-finite or absurd control",
        [STX_WORLD_DIVERGED] = "it diverged"};
    int32_t *status = allocate((size_t)r->chosen.worlds, sizeof(int32_t));
    stx_batch_read(r->batch, "status", STX_INT32, status, (size_t)r->chosen.worlds, NULL);
    int64_t first = 0;
    while (first + 1 < r->chosen.worlds && status[first] == STX_WORLD_HEALTHY)
        first++;
    say("%" PRId64 " of %" PRId64 " worlds failed and were frozen; the first is world %" PRId64
        ": %s",
        failed, r->chosen.worlds, first,
        status[first] > 0 && status[first] < LENGTH(REASONS) ? REASONS[status[first]]
                                                             : "see its status");
    free(status);
}

static void add_choice(cJSON *summary, const char *key, const char *choice) {
    if (choice)
        cJSON_AddStringToObject(summary, key, choice);
}

Exit rollout_summarize(Rollout *rollout, cJSON *summary) {
    const Rollout *r = rollout;
    stx_statistics s = stx_statistics_defaults();
    CHECK_STX(stx_batch_statistics(r->batch, &s, &error));
    add_choice(summary, "backend", r->chosen.backend);
    add_choice(summary, "device", stx_batch_device_name(r->batch));
    add_choice(summary, "pipeline", r->chosen.pipeline);
    add_choice(summary, "simd", r->chosen.simd);
    add_choice(summary, "solver", r->chosen.solver);
    add_choice(summary, "precision", r->chosen.precision);
    double world_steps = (double)s.world_steps;
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"worlds", (double)r->chosen.worlds},
        {"steps", (double)r->arguments->steps},
        {"seconds", r->seconds},
        {"steps_per_second", r->seconds > 0 ? world_steps / r->seconds : 0},
        {"bytes_per_world", (double)s.bytes / (double)r->chosen.worlds},
        {"failed_worlds", (double)s.failed_worlds},
        {"unconverged_fraction", world_steps > 0 ? (double)s.unconverged_steps / world_steps : 0},
        {"iterations_mean", s.iterations_mean},
        {"residual_mean", s.residual_mean},
        {"residual_max", s.residual_max},
    };
    for (int i = 0; i < LENGTH(figures); i++)
        cJSON_AddNumberToObject(summary, figures[i].key, figures[i].value);
    if (!s.failed_worlds)
        return EXIT_DONE;
    explain_failures(r, s.failed_worlds);
    return EXIT_WORLD_FAILED;
}

void rollout_close(Rollout *rollout) {
    trajectory_close(&rollout->trajectory);
    controls_close(&rollout->controls);
    input_close(&rollout->input);
    stx_batch_free(rollout->batch);
}
