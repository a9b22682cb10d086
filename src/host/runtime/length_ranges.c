/* A muscle's length range is found as MuJoCo's compiler finds it. A force along its transmission
 * pushes the mechanism each way, against MuJoCo's soft limits and equalities and nothing else,
 * while the velocities decay. The force gives the acceleration in <lengthrange>. Each way of each
 * muscle is one world of a batch. */
#include "host/runtime/length_ranges.h"

#include <stdlib.h>
#include <string.h>

#include "host/runtime/batch.h"
#include "host/support/dense.h"
#include "kernels/model/constants.h"

/* A search takes at most this many steps. */
enum { MAX_SEARCH_STEPS = 100000 };

typedef struct Search {
    stx_model *copy;
    stx_batch *batch;
    int *muscles, count;
    double (*seen)[2]; /* each world's least and greatest length in the last interval */
    double *controls, *response;
} Search;

static bool lacks_range(const ModelActuator *a) {
    return is_muscle(&a->law) && !a->disabled && !(a->length_range[0] < a->length_range[1]);
}

/* Makes a model that shares the tables of the given one. Its muscles are plain motors, and no other
 * force acts. */
static stx_status copy_as_mechanism(const stx_model *model, stx_model **result, stx_error *error) {
    stx_model *copy = *result = malloc(sizeof *copy);
    if (!copy)
        return fail_memory(error);
    memcpy(copy, model, sizeof *copy);
    copy->arena = (Arena){0};
    int actuators = model->count.objects[STX_ACTUATOR], joints = model->count.objects[STX_JOINT];
    copy->actuators =
        arena_copy(&copy->arena, model->actuators, (size_t)actuators, sizeof(ModelActuator));
    copy->joints = arena_copy(&copy->arena, model->joints, (size_t)joints, sizeof(ModelJoint));
    if (copy->arena.exhausted)
        return fail_memory(error);
    for (ModelActuator *a = copy->actuators; a < copy->actuators + actuators; a++) {
        a->disabled = !lacks_range(a);
        a->law = (ActuatorLaw){.gain = {1}};
        a->act = NONE;
        a->damping_ratio = RATIO_NONE;
        a->ctrl[0].limited = a->force.limited = a->rigid = false;
    }
    for (int j = 0; j < joints; j++)
        copy->joints[j].force.limited = false;
    Switches *off = &copy->disabled;
    off->frictionloss = off->contact = off->spring = off->damper = off->gravity = off->sensor =
        true;
    off->actuation = false;
    copy->solver = NULL;
    copy->iterations = -1;
    copy->tolerance = -1;
    return model_finish(copy, error);
}

static double *world_row(const Search *s, Field field, int world) {
    return ROW((double *)s->batch->job.fields[field], world, s->batch->job.row_words[field]);
}

static stx_status aim_force(const Search *s, int world, stx_error *error) {
    const LengthSearch *settings = &s->copy->length_search;
    int control = s->copy->actuators[s->muscles[world / 2]].control;
    stx_model_state state = stx_model_state_defaults();
    state.qpos = world_row(s, FIELD_qpos, world);
    state.ctrl = s->controls;
    dense_zero(s->controls, s->copy->nu);
    s->controls[control] = 1;
    size_t dofs = (size_t)s->copy->nv;
    TRY(stx_model_evaluate(s->copy, &state, "qacc_unconstrained", s->response, dofs, error));
    double force = settings->acceleration /
                   fmax(sqrt(dense_dot(s->response, s->response, s->copy->nv)), 1e-15);
    if (settings->max_force > 0) {
        TRY(stx_model_evaluate(s->copy, &state, "actuator_force", s->response, dofs, error));
        force = fmin(force,
                     settings->max_force / sqrt(dense_dot(s->response, s->response, s->copy->nv)));
    }
    world_row(s, FIELD_ctrl, world)[control] = (world % 2 ? 1 : -1) * fmin(force, MAX_CONTROL / 2);
    return STX_OK;
}

static stx_status simulate(const Search *s, stx_error *error) {
    const LengthSearch *settings = &s->copy->length_search;
    double h = s->batch->options.timestep, decay = exp(-h / fmax(settings->time_constant, 0.01));
    int steps = (int)fmin(ceil(settings->duration / h), MAX_SEARCH_STEPS), worlds = 2 * s->count;
    for (int step = 0; step < steps; step++) {
        for (int world = 0; world < worlds; world++) {
            TRY(aim_force(s, world, error));
            for (int dof = 0; dof < s->copy->nv; dof++)
                world_row(s, FIELD_qvel, world)[dof] *= decay;
        }
        TRY(stx_batch_step(s->batch, 1, error));
        bool is_late = (steps - step) * h < settings->interval;
        for (int world = 0; world < worlds; world++) {
            double length = world_row(s, FIELD_actuator_length, world)[s->muscles[world / 2]];
            s->seen[world][0] = is_late ? fmin(s->seen[world][0], length) : length;
            s->seen[world][1] = is_late ? fmax(s->seen[world][1], length) : length;
        }
    }
    return STX_OK;
}

static stx_status store_range(const Search *s, int index, ModelActuator *muscle, stx_error *error) {
    const double *low = s->seen[2 * (ptrdiff_t)index], *high = s->seen[2 * index + 1];
    const int32_t *status = ROW((const int32_t *)s->batch->job.fields[FIELD_status], index, 2);
    double width = high[1] - low[0], allowed = s->copy->length_search.tolerance * width;
    if (status[0] || status[1] || !(width > 0) ||
        fmax(low[1] - low[0], high[1] - high[0]) > allowed)
        return fail_at(error, STX_ERROR_MODEL, muscle->label.source,
                       "the length of this muscle settles at no range; give it a lengthrange, or "
                       "limit the joints that it crosses");
    muscle->length_range[0] = low[0];
    muscle->length_range[1] = high[1];
    return STX_OK;
}

static stx_status search(stx_model *model, Search *s, Arena *arena, stx_error *error) {
    s->muscles = ARENA_ARRAY(arena, int, s->count);
    s->seen = arena_allocate(arena, 2 * (size_t)s->count, sizeof *s->seen);
    s->controls = ARENA_ARRAY(arena, double, model->nu);
    s->response = ARENA_ARRAY(arena, double, model->nv);
    if (arena->exhausted)
        return fail_memory(error);
    for (int a = 0, found = 0; found < s->count; a++)
        if (lacks_range(&model->actuators[a]))
            s->muscles[found++] = a;
    TRY(copy_as_mechanism(model, &s->copy, error));
    stx_batch_options options = stx_batch_defaults();
    options.worlds = 2 * (int64_t)s->count;
    options.backend = "cpu";
    options.precision = "double";
    options.threads = 1;
    options.compliance = "mujoco";
    options.timestep = model->length_search.timestep > 0 ? model->length_search.timestep : -1;
    TRY(stx_batch_create(s->copy, &options, &s->batch, error));
    TRY(stx_batch_array(s->batch, "actuator_length", &(stx_array){0}, error));
    TRY(simulate(s, error));
    for (int index = 0; index < s->count; index++)
        TRY(store_range(s, index, &model->actuators[s->muscles[index]], error));
    return STX_OK;
}

stx_status find_length_ranges(stx_model *model, stx_error *error) {
    Search s = {0};
    for (int a = 0; a < model->count.objects[STX_ACTUATOR]; a++)
        s.count += lacks_range(&model->actuators[a]);
    Arena arena = {0};
    stx_status status = s.count ? search(model, &s, &arena, error) : STX_OK;
    stx_batch_free(s.batch);
    stx_model_free(s.copy);
    arena_free(&arena);
    return status;
}
