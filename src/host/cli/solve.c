/* `stiction solve` reads an FCLIB problem, solves it, and writes its impulses. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/cli/commands.h"
#include "host/support/disk.h"

/* An output that is a pipe or a device is written directly, and any other through a TempFile. */
typedef struct Output {
    const char *path; /* NULL if the output was not requested */
    TempFile temp;
    FILE *stream;
} Output;

typedef struct SolveRun {
    const Arguments *arguments;
    stx_problem *problem;
    int dimension;
    stx_solution *solution;
    Output impulses, history;
} SolveRun;

static Exit open_output(Output *output) {
    struct stat earlier;
    if (!output->path)
        return EXIT_DONE;
    if (stat(output->path, &earlier) != 0 || S_ISREG(earlier.st_mode))
        CHECK_STX(temp_file_create(&output->temp, output->path, &error));
    output->stream = fopen(*output->temp.partial ? output->temp.partial : output->path, "w");
    CHECK_STX(output->stream ? STX_OK : fail_writing(output->path, errno, &error));
    return EXIT_DONE;
}

static Exit close_output(Output *output, Exit status) {
    if (!output->stream)
        return status;
    bool failed = ferror(output->stream);
    if ((fclose(output->stream) != 0 || failed) && status == EXIT_DONE)
        CHECK_STX(fail_writing(output->path, errno, &error));
    return status;
}

static Exit commit_output(Output *output, Exit status) {
    stx_error error;
    if (*output->temp.partial && status == EXIT_DONE &&
        temp_file_commit(&output->temp, &error) != STX_OK)
        status = fail_with(EXIT_FAILED, "%s", error.message);
    temp_file_discard(&output->temp);
    return status;
}

static void write_outputs(const SolveRun *s) {
    const stx_solution *solution = s->solution;
    for (int64_t row = 0; s->impulses.stream && row < solution->rows; row++)
        if (row % 3 < s->dimension)
            fprintf(s->impulses.stream, "%.17g\n", solution->impulses[row]);
    if (!s->history.stream)
        return;
    fputs("iteration,seconds,residual,error\n", s->history.stream);
    for (int64_t i = 0; i < solution->history_length; i++)
        fprintf(s->history.stream, "%" PRId64 ",%.6g,%.6g,%.6g\n", solution->history_iteration[i],
                solution->history_seconds[i], solution->history_residual[i],
                solution->history_error[i]);
}

static Exit solve_problem(SolveRun *s) {
    const stx_batch_options *given = &s->arguments->batch;
    stx_solve_options options = stx_solve_defaults();
    options.solver = given->solver;
    options.cone = given->cone;
    options.penalty = given->penalty;
    options.complementarity = given->complementarity;
    options.measure = "error";
    options.tolerance = given->tolerance;
    options.iterations = given->iterations;
    options.time_limit = s->arguments->time_limit;
    stx_error error;
    if (stx_solve(s->problem, &options, &s->solution, &error) == STX_OK)
        return EXIT_DONE;
    if (error.status == STX_ERROR_ARGUMENT)
        return fail_with(EXIT_USAGE, "%s", error.message);
    bool is_about_A = strncmp(error.message, "A ", 2) == 0;
    return fail_with(EXIT_FAILED, "%s: %s%s", s->arguments->problem,
                     is_about_A ? "/fclib_global/M: " : "", error.message);
}

static Exit solve_file(SolveRun *s) {
    const Arguments *a = s->arguments;
    if (is_same_file(a->out, a->problem) || is_same_file(a->history, a->problem) ||
        is_same_file(a->out, a->history))
        return fail_with(EXIT_USAGE, "the problem, --out and --history must be different files");
    CHECK_STX(stx_problem_load_fclib(a->problem, &s->problem, &s->dimension, &error));
    CHECK(solve_problem(s));
    CHECK(open_output(&s->impulses));
    CHECK(open_output(&s->history));
    write_outputs(s);
    return EXIT_DONE;
}

static void print_summary(const SolveRun *s) {
    const stx_solution *solution = s->solution;
    cJSON *summary = cJSON_CreateObject();
    cJSON_AddStringToObject(summary, "form", s->problem->b ? "global" : "local");
    cJSON_AddNumberToObject(summary, "contacts", (double)s->problem->contacts);
    cJSON_AddStringToObject(summary, "solver", solution->solver);
    cJSON_AddStringToObject(summary, "cone", solution->cone);
    cJSON_AddNumberToObject(summary, "iterations", (double)solution->iterations);
    cJSON_AddNumberToObject(summary, "seconds", solution->seconds);
    cJSON_AddNumberToObject(summary, "error", solution->error);
    cJSON_AddNumberToObject(summary, "residual", solution->residual);
    cJSON_AddBoolToObject(summary, "converged", solution->converged != 0);
    print_result(summary, s->arguments->json);
    cJSON_Delete(summary);
}

Exit solve_command(const Arguments *arguments, const stx_model *model) {
    (void)model;
    SolveRun s = {.arguments = arguments,
                  .impulses.path = arguments->out,
                  .history.path = arguments->history};
    Exit status = solve_file(&s);
    status = close_output(&s.history, close_output(&s.impulses, status));
    status = commit_output(&s.impulses, commit_output(&s.history, status));
    if (status == EXIT_DONE && s.solution) {
        print_summary(&s);
        if (!s.solution->converged && arguments->batch.tolerance != 0)
            status = fail_with(EXIT_WORLD_FAILED, "%s: the error of %.3g misses the tolerance",
                               arguments->problem, s.solution->error);
    }
    stx_solution_free(s.solution);
    stx_problem_free(s.problem);
    return status;
}
