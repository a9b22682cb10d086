/* Steps a batch through a run, records it, and stops cleanly on a signal. */
#include "host/cli/rollout.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "host/cli/progress.h"
#include "host/cli/scenes.h"

/* One call takes at most this many steps, and about this long, so that the program responds quickly
 * to a signal. */
enum { MAX_STEPS_PER_CALL = 100 };
#define SECONDS_PER_CALL 0.5

/* A mean residual above this gets a warning. It is several times what robots leave under violent
 * controls. */
#define WARNING_RESIDUAL 0.02 /* m/s */

static volatile sig_atomic_t interrupted;

static void note_interruption(int signal_number) {
    interrupted = signal_number;
}

static void announce_backend(const Rollout *r) {
    const char *asked = r->arguments->batch.backend;
    if (asked && strcmp(asked, "auto") != 0)
        return;
    const char *reason = stx_batch_backend_reason(r->batch, NULL);
    print_message("running on %s: %s%s%s", r->chosen.backend, stx_batch_device_name(r->batch),
                  reason ? "; " : "", reason ? reason : "");
}

/* Sets the start time to the latest of the worlds' times, since a flagged world's time stands
 * still. */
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
    options.keyframe = arguments->resume ? STX_OPEN_KEYFRAME : keyframe;
    options.exact_residual = records(arguments, "residual");
    if (arguments->resume)
        CHECK_STX(stx_batch_load(model, arguments->resume, &options, &r->batch, &error));
    else
        CHECK_STX(stx_batch_create(model, &options, &r->batch, &error));
    CHECK_STX(stx_batch_chosen_options(r->batch, &r->chosen, &error));
    stx_error change;
    if (arguments->resume && stx_snapshot_check(model, arguments->resume, &change) != STX_OK)
        print_message("warning: %s", change.message);
    r->input.worlds = r->chosen.worlds;
    announce_backend(r);
    /* A reset uses each world's own qpos0, so the parameters are written before it. */
    if (*r->input.vary)
        CHECK(input_apply(&r->input, r->batch));
    if (!arguments->resume && *r->input.vary)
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

static int64_t min_int64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Returns how many steps can be taken before the next frame or the next controls. */
static int steps_ahead(const Rollout *r, int64_t step, int64_t in_time) {
    const Arguments *a = r->arguments;
    int64_t steps = min_int64(a->steps - step, in_time);
    if (a->out)
        steps = min_int64(steps, a->every - step % a->every);
    if (step / a->hold + 1 < r->controls.rows)
        steps = min_int64(steps, a->hold - step % a->hold);
    return (int)steps;
}

/* Ends a run whose worlds are still intact. If the disk has space, their snapshot is saved under a
 * temporary name, so that it replaces no earlier one. */
static Exit stop_early(Rollout *r, Exit status) {
    TempFile snapshot = {0};
    if (r->arguments->save && temp_file_create(&snapshot, r->arguments->save, NULL) == STX_OK &&
        stx_batch_save(r->batch, snapshot.partial, NULL) == STX_OK)
        print_message("the last good step is in %s", snapshot.partial);
    else
        temp_file_discard(&snapshot);
    r->has_stopped = true;
    return status;
}

static Exit play_steps(Rollout *r, Stepper *stepper, void *context) {
    const Arguments *a = r->arguments;
    Progress progress = make_progress(a->steps);
    for (int64_t step = 0, in_time = 1;;) {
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
                              fail_with(EXIT_FAILED, "interrupted after %" PRId64 " steps", step));
        int steps = steps_ahead(r, step, in_time);
        double start = now();
        Exit status = stepper(r, steps, context);
        in_time =
            (int64_t)fmax(fmin(steps * SECONDS_PER_CALL / (now() - start), MAX_STEPS_PER_CALL), 1);
        if (status != EXIT_DONE)
            return stop_early(r, status);
        step += steps;
        progress_show(&progress, step);
    }
}

static bool is_input_file(const Rollout *r, const char *path) {
    for (int i = 0; stx_model_file(r->model, i); i++)
        if (is_same_file(path, stx_model_file(r->model, i)))
            return true;
    return is_same_file(path, r->arguments->input);
}

/* Checks the output paths, so that an unwritable snapshot is reported before the run and not
 * after. */
static Exit check_outputs(const Rollout *r) {
    const Arguments *a = r->arguments;
    if (is_input_file(r, a->out) || is_same_file(a->out, a->resume))
        return fail_with(EXIT_FAILED, "%s: --out would replace a file that this run reads", a->out);
    if (is_input_file(r, a->save) || is_same_file(a->save, a->out))
        return fail_with(EXIT_FAILED, "%s: --save would replace a file that this run uses",
                         a->save);
    TempFile trial = {0};
    if (a->save)
        CHECK_STX(temp_file_create(&trial, a->save, &error));
    temp_file_discard(&trial);
    return EXIT_DONE;
}

Exit rollout_play(Rollout *rollout, Stepper *stepper, void *context) {
    const Arguments *a = rollout->arguments;
    CHECK(check_outputs(rollout));
    if (a->record && !a->out && !records(a, "residual"))
        print_message("warning: nothing is recorded without --out");
    CHECK(trajectory_open(&rollout->trajectory, a, rollout->batch));
    if (!a->out && !a->save)
        return play_steps(rollout, stepper, context);
    /* The first signal closes the files cleanly, and a second ends the program. */
    struct sigaction action = {.sa_handler = note_interruption,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* SIGHUP stays ignored under nohup. */
        sigaction(SIGHUP, &action, NULL);
    Exit status = play_steps(rollout, stepper, context);
    bool is_complete = status == EXIT_DONE;
    /* Each file is written even if the other fails. */
    stx_error error;
    if (is_complete && a->save && stx_batch_save(rollout->batch, a->save, &error) != STX_OK)
        status = fail_with(EXIT_FAILED, "%s", error.message);
    if (a->out && (is_complete || rollout->has_stopped))
        CHECK(trajectory_finish(&rollout->trajectory, rollout->batch, is_complete));
    return status;
}

static void explain_failures(const Rollout *r, int64_t failed) {
    static const char *const REASONS[] = {
        [STX_WORLD_BAD_STATE] = "it was given a state that is non-finite or out of range",
        [STX_WORLD_BAD_CONTROL] = "it was given a control that is non-finite or out of range",
        [STX_WORLD_DIVERGED] = "it diverged",
        [STX_WORLD_BAD_PARAMETER] =
            "a parameter is out of range: non-finite, negative, or leaving a joint no mass"};
    int32_t *status = allocate((size_t)r->chosen.worlds, sizeof(int32_t));
    stx_batch_read(r->batch, "status", STX_INT32, status, (size_t)r->chosen.worlds, NULL);
    int64_t first = 0;
    while (first + 1 < r->chosen.worlds && status[first] == STX_WORLD_HEALTHY)
        first++;
    print_message("%" PRId64 " of %" PRId64
                  " worlds failed and were frozen; the first is world %" PRId64 ": %s",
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
    bool most_miss = r->chosen.tolerance > 0 && s.unconverged_steps * 2 > s.world_steps;
    if (most_miss ||
        (s.residual_mean > WARNING_RESIDUAL && s.unconverged_steps * 100 > s.world_steps))
        print_message("warning: %.0f %% of the steps missed the tolerance and the mean residual is "
                      "%.2g, so contacts and limits may give or jitter; try more --iterations than "
                      "%d, or another --solver",
                      100 * (double)s.unconverged_steps / world_steps, s.residual_mean,
                      (int)r->chosen.iterations);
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
