#include "host/runtime/batch.h"
#include "host/runtime/numbers.h"
#include "host/support/sized.h"

enum { RAY_WORDS = 8 }; /* origin, direction, distance, geom */

static stx_status check_rays(const stx_batch *batch, const stx_rays *rays, stx_error *error) {
    if (!rays->origins || !rays->directions || !rays->distances)
        return fail_null(error);
    if (rays->count < 0 || rays->count > INT32_MAX)
        return fail(error, STX_ERROR_ARGUMENT, "the count of rays is negative or too large");
    if (rays->type != scalar_type(batch->single))
        return fail(error, STX_ERROR_MISMATCH, "the rays of this batch are in %s precision",
                    batch->options.precision);
    if (rays->device != STX_HOST && rays->device != batch->backend->device)
        return fail(error, STX_ERROR_MISMATCH,
                    "the rays must be on the host or on the batch's device");
    if (rays->excluded_body < NONE || rays->excluded_body >= batch->job.plan.count.bodies)
        return fail(error, STX_ERROR_MISMATCH, "there is no such body to exclude");
    return STX_OK;
}

static stx_status cast_through_device(stx_batch *batch, Job *job, const stx_rays *rays,
                                      const uint8_t *chosen, stx_error *error) {
    Backend *backend = batch->backend;
    size_t count = (size_t)batch_worlds(batch) * (size_t)rays->count,
           bytes = size_product(count, scalar_bytes(batch->single));
    if (batch->rays.bytes < size_product(bytes, RAY_WORDS)) {
        block_release(backend, &batch->rays);
        TRY(block_allocate(backend, &batch->rays, size_product(bytes, RAY_WORDS), error));
    }
    char *staged = batch->rays.memory, *distances = staged + 6 * bytes, *geoms = staged + 7 * bytes;
    size_t geom_bytes = rays->geoms ? count * sizeof(int32_t) : 0;
    job->rays = (Rays){job->rays.count,    job->rays.groups, job->rays.excluded_body, staged,
                       staged + 3 * bytes, distances,        (int32_t *)geoms};
    TRY(backend->ops->copy(backend, staged, rays->origins, 3 * bytes, error));
    TRY(backend->ops->copy(backend, staged + 3 * bytes, rays->directions, 3 * bytes, error));
    if (chosen) { /* the other worlds' results are kept */
        TRY(backend->ops->copy(backend, distances, rays->distances, bytes, error));
        TRY(backend->ops->copy(backend, geoms, rays->geoms, geom_bytes, error));
    }
    TRY(batch_run(batch, TASK_RAYS, job, chosen, error));
    TRY(backend->ops->copy(backend, rays->distances, distances, bytes, error));
    return backend->ops->copy(backend, rays->geoms, geoms, geom_bytes, error);
}

stx_status stx_batch_raycast(stx_batch *batch, const uint8_t *chosen, const stx_rays *rays,
                             stx_error *error) {
    if (!batch || !rays)
        return fail_null(error);
    stx_rays given = stx_rays_defaults();
    TRY(import_struct(&given, rays, error));
    TRY(check_rays(batch, &given, error));
    if (!given.count)
        return STX_OK;
    Job job = batch->job;
    job.rays = (Rays){(int)given.count, (uint32_t)given.groups, (int)given.excluded_body,
                      given.origins,    given.directions,       given.distances,
                      given.geoms};
    return given.device == batch->backend->device
               ? batch_run(batch, TASK_RAYS, &job, chosen, error)
               : cast_through_device(batch, &job, &given, chosen, error);
}
