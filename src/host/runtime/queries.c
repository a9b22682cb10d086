/* Rays and Jacobians. */
#include <stiction/queries.h>

#include "host/runtime/batch.h"
#include "host/support/sized.h"

stx_status stx_batch_raycast(stx_batch *batch, const uint8_t *chosen, const stx_rays *rays,
                             stx_error *error) {
    stx_rays given = stx_rays_defaults();
    TRY(import_struct(&given, rays, error));
    if (!batch || !given.origins || !given.directions || !given.distances)
        return fail_null(error);
    if (given.count < 0 || given.count > INT32_MAX)
        return fail(error, STX_ERROR_ARGUMENT, "the count of rays is negative or too large");
    if (given.excluded_body < NONE || given.excluded_body >= batch->job.plan.count.bodies)
        return fail(error, STX_ERROR_MISMATCH, "there is no such body to exclude");
    Job job = batch->job;
    job.rays = (Rays){(int)given.count, (uint32_t)given.groups, (int)given.excluded_body,
                      given.origins,    given.directions,       given.distances,
                      given.geoms};
    size_t bytes = scalar_bytes(batch->single) * (size_t)given.count;
    Operands operands = {
        given.type,
        given.device,
        {{&job.rays.origins, 3 * bytes, false},
         {&job.rays.directions, 3 * bytes, false},
         {(const void **)&job.rays.distances, bytes, true},
         {(const void **)&job.rays.geoms, sizeof(int32_t) * (size_t)given.count, true}}};
    return batch_run_with(batch, TASK_RAYS, &job, chosen, &operands, error);
}

stx_status stx_batch_jacobian(stx_batch *batch, const uint8_t *chosen, const stx_jacobian *jacobian,
                              stx_error *error) {
    stx_jacobian given = stx_jacobian_defaults();
    TRY(import_struct(&given, jacobian, error));
    if (!batch || !given.values)
        return fail_null(error);
    ObjectKind kind = given.kind == STX_BODY   ? OBJECT_BODY
                      : given.kind == STX_SITE ? OBJECT_SITE
                                               : OBJECT_GEOM;
    if (kind == OBJECT_GEOM && given.kind != STX_GEOM)
        return fail(error, STX_ERROR_ARGUMENT, "a Jacobian is of a body, a site or a geom");
    int count = batch->model->count.objects[given.kind];
    if (given.index < 0 || given.index >= count)
        return fail(error, STX_ERROR_MISMATCH,
                    "there is no object %lld of that kind: the model has %d",
                    (long long)given.index, count);
    Job job = batch->job;
    job.jacobian = (JacobianQuery){{kind, (int)given.index}, given.points, given.values};
    size_t word = scalar_bytes(batch->single);
    Operands operands = {
        given.type,
        given.device,
        {{&job.jacobian.points, 3 * word, false},
         {(const void **)&job.jacobian.values, 6 * word * (size_t)batch->model->nv, true}}};
    return batch_run_with(batch, TASK_JACOBIAN, &job, chosen, &operands, error);
}
