/* Differentiates a step by central differences. For one world at a time, a second batch holds two
 * copies of it for each entry of the state and the controls, perturbed in opposite directions. */
#include <float.h>
#include <stiction/queries.h>
#include <string.h>

#include "host/model/positions.h"
#include "host/runtime/fields.h"
#include "host/support/dense.h"
#include "host/support/sized.h"

typedef struct Differencer {
    stx_batch *batch, *copies;
    stx_derivatives given;
    int states, columns; /* n, and n + nu */
    size_t width;
    double *rows;       /* every world's state */
    double *parameters; /* every world's applied_params */
    double *spans, *change;
} Differencer;

static double *copy_row(const Differencer *d, Field field, int copy) {
    return ROW((double *)d->copies->job.fields[field], copy, d->copies->job.row_words[field]);
}

static void perturb_position(const stx_model *model, double *qpos, int dof, double amount) {
    const ModelJoint *joint = &model->joints[model->plan.dofs[dof].joint];
    double change[6] = {0};
    change[dof - joint->dof] = amount;
    integrate_joint(joint, qpos, change);
}

static const Bounds *control_bounds(const stx_model *model, int control) {
    const ModelActuator *actuator = model->actuators;
    while (actuator->control + count_controls(&actuator->law) <= control)
        actuator++;
    return &actuator->ctrl[control - actuator->control];
}

/* Returns the perturbation that the control's range allows. A control at a limit may lie just
 * beyond it after rounding to a float, and still counts as at the limit. */
static double perturb_ctrl(const Bounds *bounds, double *ctrl, double amount) {
    double clamped = clamp(*ctrl, bounds->range[0], bounds->range[1]);
    if (bounds->limited && fabs(*ctrl - clamped) <= FLT_EPSILON * fabs(clamped)) {
        *ctrl = clamped;
        amount = clamp(amount, bounds->range[0] - clamped, bounds->range[1] - clamped);
    }
    *ctrl += amount;
    return amount;
}

/* Perturbs one entry of a copy, and returns the amount that was applied. */
static double perturb(const Differencer *d, int column, int copy, double amount) {
    const stx_model *model = d->batch->model;
    if (column < model->nv) {
        perturb_position(model, copy_row(d, FIELD_qpos, copy), column, amount);
    } else if (column < 2 * model->nv) {
        copy_row(d, FIELD_qvel, copy)[column - model->nv] += amount;
    } else if (column < d->states) {
        copy_row(d, FIELD_act, copy)[column - 2 * model->nv] += amount;
    } else {
        int control = column - d->states;
        return perturb_ctrl(control_bounds(model, control), copy_row(d, FIELD_ctrl, copy) + control,
                            amount);
    }
    return amount;
}

/* Sets `change` to the state of copy `to` minus that of copy `from`. */
static void subtract_states(const Differencer *d, int to, int from) {
    const stx_model *model = d->batch->model;
    subtract_positions(model, d->change, copy_row(d, FIELD_qpos, from),
                       copy_row(d, FIELD_qpos, to));
    double *next = d->change + model->nv;
    const Field linear[] = {FIELD_qvel, FIELD_act};
    for (int i = 0; i < LENGTH(linear); i++)
        for (int k = 0; k < d->copies->job.row_words[linear[i]]; k++)
            *next++ = copy_row(d, linear[i], to)[k] - copy_row(d, linear[i], from)[k];
}

static void store_column(const Differencer *d, int world, int column) {
    const int32_t *status = ROW((int32_t *)d->copies->job.fields[FIELD_status], column, 2);
    bool by_state = column < d->states;
    int width = by_state ? d->states : d->columns - d->states;
    double *matrix = by_state ? d->given.by_state : d->given.by_ctrl;
    subtract_states(d, 2 * column, 2 * column + 1);
    for (int row = 0; row < d->states; row++)
        ROW(matrix, (ptrdiff_t)world * d->states + row, width)
    [by_state ? column : column - d->states] =
        status[0] || status[1] ? NAN : d->change[row] / d->spans[column];
}

static stx_status difference_world(const Differencer *d, int world, stx_error *error) {
    double *values = ROW(d->parameters, world, d->batch->job.varied_words);
    for (int field = 0; field < PARAMETER_COUNT; field++) {
        if (!d->batch->job.fields[field])
            continue;
        size_t words = (size_t)d->batch->job.row_words[field];
        TRY(field_write(d->copies, (Field)field, (HostRows){values, STX_FLOAT64, words, 1}, error));
        values += words;
    }
    TRY(stx_batch_update_parameters(d->copies, NULL, error));
    TRY(stx_batch_set_state(d->copies, NULL, ROW(d->rows, world, d->width), 1, d->width, error));
    for (int column = 0; column < d->columns; column++)
        d->spans[column] = perturb(d, column, 2 * column, d->given.epsilon) -
                           perturb(d, column, 2 * column + 1, -d->given.epsilon);
    TRY(stx_batch_step(d->copies, (int)d->given.steps, error));
    for (int column = 0; column < d->columns; column++)
        store_column(d, world, column);
    return STX_OK;
}

static stx_status create_copies(Differencer *d, stx_error *error) {
    stx_batch_options options = d->batch->options;
    bool on_reference = strcmp(options.backend, "reference") == 0;
    options.backend = on_reference ? "reference" : "cpu";
    options.precision = "double";
    options.pipeline = options.simd = NULL;
    options.stream = NULL;
    options.device = options.contact_capacity = -1;
    options.asynchronous = options.exact_residual = 0;
    options.worlds = 2 * (int64_t)d->columns;
    options.tolerance = 0;
    options.iterations = d->given.iterations == -1
                             ? (int64_t)fmin(4 * (double)options.iterations, MAX_ITERATIONS)
                             : d->given.iterations;
    return stx_batch_create(d->batch->model, &options, &d->copies, error);
}

static stx_status difference(Differencer *d, const uint8_t *chosen, Arena *arena,
                             stx_error *error) {
    size_t worlds = (size_t)batch_worlds(d->batch);
    d->width = stx_batch_state_size(d->batch);
    d->rows = ARENA_ARRAY(arena, double, worlds * d->width);
    size_t varied = (size_t)d->batch->job.varied_words;
    d->parameters = ARENA_ARRAY(arena, double, worlds *varied);
    d->spans = ARENA_ARRAY(arena, double, d->columns);
    d->change = ARENA_ARRAY(arena, double, d->states);
    if (arena->exhausted)
        return fail_memory(error);
    TRY(stx_batch_get_state(d->batch, d->rows, d->width, error));
    TRY(field_read(d->batch, FIELD_applied_params,
                   (HostRows){d->parameters, STX_FLOAT64, varied, worlds}, error));
    TRY(batch_host_mask(d->batch, &chosen, arena, error));
    TRY(create_copies(d, error));
    for (size_t world = 0; world < worlds; world++)
        if (!chosen || chosen[world])
            TRY(difference_world(d, (int)world, error));
    return STX_OK;
}

stx_status stx_batch_derivatives(stx_batch *batch, const uint8_t *chosen,
                                 const stx_derivatives *derivatives, stx_error *error) {
    Differencer d = {.batch = batch, .given = stx_derivatives_defaults()};
    TRY(import_struct(&d.given, derivatives, error));
    if (!batch || !d.given.by_state || !d.given.by_ctrl)
        return fail_null(error);
    if (!(d.given.epsilon > 0 && d.given.epsilon < 1) || d.given.steps < 1 ||
        d.given.steps > INT32_MAX)
        return fail(error, STX_ERROR_ARGUMENT,
                    "epsilon must be between 0 and 1, and steps at least 1");
    d.states = 2 * batch->model->nv + batch->model->na;
    d.columns = d.states + batch->model->nu;
    Arena arena = {0};
    stx_status status = d.states ? difference(&d, chosen, &arena, error) : STX_OK;
    stx_batch_free(d.copies);
    arena_free(&arena);
    return status;
}
