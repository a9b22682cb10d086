/* Implements the queries for rays, Jacobians, inverse contact and constrained dynamics. */
#include <stiction/queries.h>

#include "host/runtime/scene.h"
#include "host/support/sized.h"
#include "kernels/data/pack.h"

stx_status stx_batch_raycast(stx_batch *batch, const uint8_t *chosen, const stx_rays *rays,
                             stx_error *error) {
    stx_rays given = stx_rays_defaults();
    TRY(import_struct(&given, rays, error));
    if (!batch || !given.origins || !given.directions || !given.distances)
        return fail_null(error);
    if (given.count < 0 || given.count > INT32_MAX)
        return fail(error, STX_ERROR_ARGUMENT,
                    "the count of rays must be from 0 to the limit of %d", INT32_MAX);
    if (given.excluded_body < NONE || given.excluded_body >= batch->job.plan.count.bodies)
        return fail(error, STX_ERROR_MISMATCH, "there is no such body to exclude");
    Job job = batch->job;
    job.rays =
        (Rays){(int)given.count, (uint32_t)given.groups, (int)given.excluded_body, given.origins,
               given.directions, given.excluded_bodies,  given.distances,          given.geoms,
               given.normals};
    size_t bytes = scalar_bytes(batch->single) * (size_t)given.count;
    Operands operands = {
        .type = given.type,
        .device = given.device,
        .list = {{&job.rays.origins, 3 * bytes, false},
                 {&job.rays.directions, 3 * bytes, false},
                 {&job.rays.excluded_bodies, sizeof(int32_t) * (size_t)given.count, false},
                 {(const void **)&job.rays.normals, 3 * bytes, true},
                 {(const void **)&job.rays.distances, bytes, true},
                 {(const void **)&job.rays.geoms, sizeof(int32_t) * (size_t)given.count, true}}};
    TRY(prepare_rays(batch, job.rays.groups, given.count, &job, error));
    if (!job.scene.shapes)
        return batch_run_with(batch, TASK_RAYS, &job, chosen, &operands, error);
    TRY(stage_operands(batch, &operands, chosen != NULL, error));
    TRY(trace_scene(batch, &job, NULL, chosen, error));
    return return_results(batch, &operands, error);
}

static stx_status find_frame(const stx_batch *batch, int64_t kind, int64_t index, Object *object,
                             stx_error *error) {
    if (kind != STX_BODY && kind != STX_SITE && kind != STX_GEOM)
        return fail(error, STX_ERROR_ARGUMENT, "a frame is of a body, a site or a geom");
    int count = batch->model->count.objects[kind];
    if (index < 0 || index >= count)
        return fail(error, STX_ERROR_MISMATCH,
                    "there is no object %lld of that kind: the model has %d", (long long)index,
                    count);
    *object = (Object){kind == STX_BODY   ? OBJECT_BODY
                       : kind == STX_SITE ? OBJECT_SITE
                                          : OBJECT_GEOM,
                       (int)index};
    return STX_OK;
}

stx_status stx_batch_jacobian(stx_batch *batch, const uint8_t *chosen, const stx_jacobian *jacobian,
                              stx_error *error) {
    stx_jacobian given = stx_jacobian_defaults();
    TRY(import_struct(&given, jacobian, error));
    if (!batch || !given.values)
        return fail_null(error);
    Job job = batch->job;
    job.jacobian = (JacobianQuery){.points = given.points, .values = given.values};
    TRY(find_frame(batch, given.kind, given.index, &job.jacobian.object, error));
    size_t word = scalar_bytes(batch->single);
    Operands operands = {
        .type = given.type,
        .device = given.device,
        .list = {{&job.jacobian.points, 3 * word, false},
                 {(const void **)&job.jacobian.values, 6 * word * (size_t)batch->model->nv, true}}};
    return batch_run_with(batch, TASK_JACOBIAN, &job, chosen, &operands, error);
}

stx_status stx_batch_inverse_contact(stx_batch *batch, const uint8_t *chosen,
                                     const stx_inverse_contact *query, stx_error *error) {
    stx_inverse_contact given = stx_inverse_contact_defaults();
    TRY(import_struct(&given, query, error));
    if (!batch || !given.next_qvel)
        return fail_null(error);
    if (batch->job.options.softness == 0)
        return fail(error, STX_ERROR_MISMATCH,
                    "the force of a hard contact does not follow from its motion: give the batch a "
                    "softness");
    Job job = batch->job;
    job.steps = 1;
    job.senses = true;
    job.next_qvel = given.next_qvel;
    size_t bytes = scalar_bytes(batch->single) * (size_t)batch->model->nv;
    Operands operands = {
        .type = given.type, .device = given.device, .list = {{&job.next_qvel, bytes, false}}};
    return batch_run_with(batch, TASK_SENSE, &job, chosen, &operands, error);
}

static stx_status add_held_frame(const stx_batch *batch, const stx_held_frame *given,
                                 DynamicsQuery *query, stx_error *error) {
    const Plan *plan = &batch->model->plan;
    HeldFrame *frame = &query->frame[query->frames++];
    TRY(find_frame(batch, given->kind, given->index, &frame->object, error));
    if (given->rows != 3 && given->rows != 6)
        return fail(error, STX_ERROR_ARGUMENT, "a held frame has 3 rows or 6, not %lld",
                    (long long)given->rows);
    int index = frame->object.index;
    int body = given->kind == STX_BODY   ? index
               : given->kind == STX_SITE ? plan->sites[index].body
                                         : plan->geoms[index].body;
    if (moving_link(plan, plan->bodies[body].link) == NONE)
        return fail(error, STX_ERROR_MISMATCH, "frame %d cannot be held: no joint moves it",
                    query->frames - 1);
    frame->holds_orientation = given->rows == 6;
    query->rows += (int)given->rows;
    return STX_OK;
}

static stx_status build_dynamics_query(const stx_batch *batch,
                                       const stx_constrained_dynamics *given, DynamicsQuery *query,
                                       stx_error *error) {
    if (given->frame_count < 0 || given->frame_count > MAX_HELD_FRAMES)
        return fail(error, STX_ERROR_ARGUMENT, "from 0 to the limit of %d frames can be held",
                    MAX_HELD_FRAMES);
    if (given->damping != -1 && !(given->damping > 0 && given->damping <= 1))
        return fail(error, STX_ERROR_ARGUMENT, "the damping must be above 0, and at most 1");
    if (given->iterations < 1 || given->iterations > MAX_ITERATIONS)
        return fail(error, STX_ERROR_ARGUMENT, "iterations must be from 1 to the limit of %d",
                    MAX_ITERATIONS);
    if (batch->model->count.flexes)
        return fail(error, STX_ERROR_MISMATCH, "constrained dynamics is for rigid bodies alone");
    for (int i = 0; i < batch->model->count.objects[STX_ACTUATOR]; i++)
        if (batch->model->actuators[i].rigid)
            return fail(error, STX_ERROR_MISMATCH,
                        "actuator '%s' is rigid: it prescribes a speed for the end of a step, and "
                        "has no force at an instant",
                        batch->model->actuators[i].label.name);
    double default_damping = batch->single ? 1e-5 : 1e-10;
    *query = (DynamicsQuery){.iterations = (int)given->iterations,
                             .damping = given->damping == -1 ? default_damping : given->damping,
                             .removes_damping = batch->single && given->damping == -1,
                             .targets = given->targets,
                             .qacc = given->qacc,
                             .forces = given->forces,
                             .inertia = given->inertia,
                             .inverse_inertia = given->inverse_inertia,
                             .residual = given->residual};
    for (int64_t i = 0; i < given->frame_count; i++)
        TRY(add_held_frame(batch, &given->frames[i], query, error));
    return STX_OK;
}

static stx_status reserve_frames(stx_batch *batch, int frames, stx_error *error) {
    if (frames <= batch->job.max_frames)
        return STX_OK;
    Job larger = batch->job;
    larger.max_frames = frames;
    TRY(batch->backend->ops->reserve(batch->backend, &larger, error));
    batch->job.max_frames = frames;
    return STX_OK;
}

stx_status stx_batch_constrained_dynamics(stx_batch *batch, const uint8_t *chosen,
                                          const stx_constrained_dynamics *dynamics,
                                          stx_error *error) {
    stx_constrained_dynamics given = stx_constrained_dynamics_defaults();
    TRY(import_struct(&given, dynamics, error));
    if (!batch || (given.frame_count && !given.frames))
        return fail_null(error);
    DynamicsQuery query;
    TRY(build_dynamics_query(batch, &given, &query, error));
    TRY(reserve_frames(batch, query.frames, error));
    Job job = batch->job;
    job.dynamics = query;
    size_t word = scalar_bytes(batch->single), row = word * (size_t)query.rows;
    Operands operands = {
        .type = given.type,
        .device = given.device,
        .list = {{&job.dynamics.targets, row, false},
                 {(const void **)&job.dynamics.qacc, word * (size_t)batch->model->nv, true},
                 {(const void **)&job.dynamics.forces, row, true},
                 {(const void **)&job.dynamics.inertia, row * (size_t)query.rows, true},
                 {(const void **)&job.dynamics.inverse_inertia, row * (size_t)query.rows, true},
                 {(const void **)&job.dynamics.residual, word, true}}};
    return batch_run_with(batch, TASK_DYNAMICS, &job, chosen, &operands, error);
}
