#include "host/cli/rollout.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "host/cli/progress.h"
#include "host/cli/scenes.h"

/* Keeps the program quick to answer a signal. */
enum { MAX_STEPS_AT_ONCE = 100 };

/* In m/s: several times what robots leave under violent controls. */
#define WORRYING_RESIDUAL 0.02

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

/* The latest of the worlds', since a failed one's stands still. */
static void find_start_time(Rollout *r) {
    double *times = allocate((size_t)r->chosen.worlds, sizeof(double));
    stx_batch_read(r->batch, "time", STX_FLOAT64, times, (size_t)r->chosen.worlds, NULL);
    for (int64_t world = 0; world < r->chosen.worlds; world++)
        r->start_time = world ? fmax(r->start_time, times[world]) : times[0];
    free(times);
    r->controls.first_step = fabs(r->start_time / r->chosen.timestep) < 1e15
                                 ? llround(r->start_time / r->chosen.timestep)
                                 : 0;
}

Exit rollout_open(Rollout *rollout, const Arguments *arguments, const stx_model *model) {
    Rollout *r = rollout;
    *r = (Rollout){.arguments = arguments, .model = model, .chosen = stx_batch_defaults()};
    int keyframe = STX_NO_KEYFRAME;
    CHECK(find_keyframe(arguments, model, &keyframe));
    CHECK(input_open(arguments, model, &r->input));
    stx_batch_options options = arguments->batch;
    options.worlds = r->input.worlds;
    options.vary = r->input.vary;
    options.exact_residual = records(arguments, "residual");
    if (arguments->resume)
        CHECK_STX(stx_batch_load(model, arguments->resume, &options, &r->batch, &error));
    else
        CHECK_STX(stx_batch_create(model, &options, &r->batch, &error));
    CHECK_STX(stx_batch_chosen_options(r->batch, &r->chosen, &error));
    r->input.worlds = r->chosen.worlds;
    announce_backend(r);
    /* A reset follows each world's own qpos0, so the parameters are there before it. */
    if (*r->input.vary)
        CHECK(input_apply(&r->input, r->batch));
    if (!arguments->resume && (*r->input.vary || keyframe != STX_NO_KEYFRAME))
        CHECK_STX(stx_batch_reset(r->batch, NULL, keyframe, &error));
    CHECK(input_apply(&r->input, r->batch));
    controls_open(&r->controls, arguments, model, &r->input, keyframe, r->chosen.threads);
    find_start_time(r);
    return EXIT_DONE;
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
    int64_t steps = smaller(a->steps - step, MAX_STEPS_AT_ONCE);
    if (a->out)
        steps = smaller(steps, a->every - step % a->every);
    if (step / a->hold + 1 < r->controls.rows)
        steps = smaller(steps, a->hold - step % a->hold);
    return (int)steps;
}

/* The worlds are still whole. Their snapshot goes beside any earlier one, if there is room. */
static Exit stop_early(Rollout *r, Exit status) {
    Draft beside = {0};
    if (r->arguments->save && draft_open(&beside, r->arguments->save, NULL) == STX_OK &&
        stx_batch_save(r->batch, beside.partial, NULL) == STX_OK)
        say("the last good step is in %s", beside.partial);
    else
        draft_discard(&beside);
    r->has_stopped = true;
    return status;
}

static Exit play_steps(Rollout *r, Stepper *stepper, void *context) {
    const Arguments *a = r->arguments;
    Progress progress = progress_open(a->steps);
    for (int64_t step = 0;;) {
        if (step % a->hold == 0 && step / a->hold < r->controls.rows)
            CHECK(controls_apply(&r->controls, step / a->hold, r->batch));
        if (a->out && a->record && step == 0)
            CHECK_STX(stx_batch_forward(r->batch, NULL, &error));
        if (a->out && step % a->every == 0)
            CHECK(trajectory_record(&r->trajectory, r->batch,
                                    r->start_time + (double)step * r->chosen.timestep));
        if (step == a->steps || interrupted)
            progress_close(&progress);
        if (step == a->steps)
            return EXIT_DONE;
        if (interrupted)
            return stop_early(r,
                              complain(EXIT_FAILED, "interrupted after %" PRId64 " steps", step));
        int steps = steps_ahead(r, step);
        Exit status = stepper(r, steps, context);
        if (status != EXIT_DONE)
            return stop_early(r, status);
        step += steps;
        progress_show(&progress, step);
    }
}

static bool is_read(const Rollout *r, const char *path) {
    for (int i = 0; stx_model_file(r->model, i); i++)
        if (is_same_file(path, stx_model_file(r->model, i)))
            return true;
    return is_same_file(path, r->arguments->input);
}

/* A snapshot that could not be written is found now, not after the run. */
static Exit check_outputs(const Rollout *r) {
    const Arguments *a = r->arguments;
    if (is_read(r, a->out) || is_same_file(a->out, a->resume))
        return complain(EXIT_FAILED, "%s: --out would replace a file that this run reads", a->out);
    if (is_read(r, a->save) || is_same_file(a->save, a->out))
        return complain(EXIT_FAILED, "%s: --save would replace a file that this run uses", a->save);
    Draft trial = {0};
    if (a->save)
        CHECK_STX(draft_open(&trial, a->save, &error));
    draft_discard(&trial);
    return EXIT_DONE;
}

Exit rollout_play(Rollout *rollout, Stepper *stepper, void *context) {
    const Arguments *a = rollout->arguments;
    CHECK(check_outputs(rollout));
    if (a->record && !a->out && !records(a, "residual"))
        say("warning: nothing is recorded without --out");
    CHECK(trajectory_open(&rollout->trajectory, a, rollout->batch));
    if (!a->out && !a->save)
        return play_steps(rollout, stepper, context);
    /* The first signal ends the files in good order; a second ends the program. */
    struct sigaction action = {.sa_handler = note_interruption,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as it is under nohup */
        sigaction(SIGHUP, &action, NULL);
    Exit status = play_steps(rollout, stepper, context);
    bool is_whole = status == EXIT_DONE;
    /* Neither file waits on the other's success. */
    stx_error error;
    if (is_whole && a->save && stx_batch_save(rollout->batch, a->save, &error) != STX_OK)
        status = complain(EXIT_FAILED, "%s", error.message);
    if (a->out && (is_whole || rollout->has_stopped))
        CHECK(trajectory_finish(&rollout->trajectory, rollout->batch, is_whole));
    return status;
}

static void explain_failures(const Rollout *r, int64_t failed) {
    static const char *const REASONS[] = {
        [STX_WORLD_BAD_STATE] = "it was given a non-finite or absurd state",
        [STX_WORLD_BAD_CONTROL] = "it was given a non-finite or absurd control",
        [STX_WORLD_DIVERGED] = "it diverged",
        [STX_WORLD_BAD_PARAMETER] =
            "a parameter is out of range: non-finite, negative, or leaving a joint no mass"};
    int32_t *status = allocate((size_t)r->chosen.worlds, sizeof(int32_t));
    stx_batch_read(r->batch, "status", STX_INT32, status, (size_t)r->chosen.worlds, NULL);
    int64_t first = 0;
    while (first + 1 < r->chosen.worlds && status[first] == STX_WORLD_HEALTHY)
        first++;
    say("%" PRId64 " of %" PRId64 " worlds failed and were frozen; the first is world %" PRId64
        ": %s",
        failed, r->chosen.worlds,
        first + (r->arguments->first_world > 0 ? r->arguments->first_world : 0),
        status[first] > 0 && status[first] < LENGTH(REASONS) ? REASONS[status[first]]
                                                             : "see its status");
    free(status);
}

static void add_choice(cJSON *summary, const char *key, const char *choice) {
    if (choice)
        cJSON_AddStringToObject(summary, key, choice);
}

static double count_unconverged_worlds(const Rollout *r) {
    size_t worlds = (size_t)r->chosen.worlds, count = 0;
    int32_t *missed = allocate(worlds, sizeof(int32_t));
    stx_batch_read(r->batch, "missed_steps", STX_INT32, missed, worlds, NULL);
    for (size_t world = 0; world < worlds; world++)
        count += missed[world] > 0;
    free(missed);
    return (double)count;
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
        {"unconverged_worlds", count_unconverged_worlds(r)},
        {"unconverged_fraction", world_steps > 0 ? (double)s.unconverged_steps / world_steps : 0},
        {"iterations_mean", s.iterations_mean},
        {"residual_mean", s.residual_mean},
        {"residual_max", s.residual_max},
    };
    for (int i = 0; i < LENGTH(figures); i++)
        cJSON_AddNumberToObject(summary, figures[i].key, figures[i].value);
    if (s.residual_mean > WORRYING_RESIDUAL && s.unconverged_steps * 100 > s.world_steps)
        say("warning: the mean residual is %.2g, so contacts and limits may give or jitter; try "
            "more --iterations than %d, or another --solver",
            s.residual_mean, (int)r->chosen.iterations);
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
