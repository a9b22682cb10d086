/* Exports the problem of a world's next step. The world is copied into a batch of its own on the
 * reference backend, which assembles the problem. */
#include <inttypes.h>

#include "host/backends/float_mode.h"
#include "host/reference/kernels.h"
#include "host/runtime/fields.h"
#include "host/sparse/export.h"

/* The copy solves nothing, so its solver matters only for the layout that COND needs. */
static const char *solver_for_copy(const stx_batch *batch) {
    return batch->model->count.flexes || batch->job.options.solver == SOLVER_COND ? "cond" : "auto";
}

static stx_status create_copy(const stx_batch *batch, stx_batch **copy, stx_error *error) {
    stx_batch_options options = stx_batch_defaults();
    options.backend = "reference";
    options.threads = 1;
    options.timestep = batch->options.timestep;
    options.vary = batch->options.vary;
    options.integrator = batch->options.integrator;
    options.solver = solver_for_copy(batch);
    options.recovery = batch->options.recovery;
    options.compliance = batch->options.compliance;
    return stx_batch_create(batch->model, &options, copy, error);
}

static stx_status copy_world(stx_batch *batch, int64_t world, stx_batch *copy, Arena *arena,
                             stx_error *error) {
    size_t worlds = (size_t)batch_worlds(batch), width = stx_batch_state_size(batch);
    for (Field field = 0; field < FIELD_COUNT; field++) {
        size_t words = (size_t)batch->job.row_words[field];
        if (!(field_flags(field) & FIELD_PARAMETER) || !batch->job.fields[field])
            continue;
        double *rows = ARENA_ARRAY(arena, double, worlds *words);
        if (!rows)
            return fail_memory(error);
        TRY(field_read(batch, field, (HostRows){rows, STX_FLOAT64, words, worlds}, error));
        TRY(field_write(copy, field, (HostRows){ROW(rows, world, words), STX_FLOAT64, words, 1},
                        error));
    }
    double *states = ARENA_ARRAY(arena, double, worlds *width);
    if (!states)
        return fail_memory(error);
    TRY(stx_batch_get_state(batch, states, width, error));
    TRY(stx_batch_update_parameters(copy, NULL, error));
    return stx_batch_set_state(copy, NULL, ROW(states, world, width), 1, width, error);
}

/* Changes the unknown from a step's change of velocity to the velocity itself, as a public problem
 * has it. */
static void shift_unknown(Problem *p, const double *qvel) {
    add_sparse_product(p->b, p->A, qvel, 1);
    for (int row = 0; row < p->rows; row++)
        p->e[row] -= column_dot(p->Jt, row, qvel);
}

static stx_status assemble_world(stx_batch *batch, int64_t world, stx_batch **copy, Problem *p,
                                 stx_error *error) {
    TRY(create_copy(batch, copy, error));
    TRY(copy_world(batch, world, *copy, &p->arena, error));
    FloatMode callers = enter_float_mode(false);
    bool assembled = reference_problem(&(*copy)->job, p);
    if (assembled)
        shift_unknown(p, (*copy)->job.fields[FIELD_qvel]);
    leave_float_mode(callers);
    if (p->arena.exhausted)
        return fail_memory(error);
    return assembled ? STX_OK
                     : fail(error, STX_ERROR_MISMATCH,
                            "world %" PRId64 " has failed, so it has no next step", world);
}

stx_status stx_batch_problem(stx_batch *batch, int64_t world, stx_problem **problem,
                             stx_error *error) {
    if (!batch || !problem)
        return fail_null(error);
    *problem = NULL;
    if (world < 0 || world >= batch_worlds(batch))
        return fail(error, STX_ERROR_MISMATCH, "there is no world %" PRId64 " among %d", world,
                    batch_worlds(batch));
    stx_batch *copy = NULL;
    Problem assembled = {0};
    stx_status status = assemble_world(batch, world, &copy, &assembled, error);
    if (status == STX_OK)
        status = problem_export(&assembled, problem, error);
    problem_free(&assembled);
    stx_batch_free(copy);
    return status;
}
