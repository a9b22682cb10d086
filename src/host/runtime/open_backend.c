/* Chooses where a batch runs, and opens that backend. */
#include "host/backends/cpu_backend.h"
#include "host/backends/cuda_large.h"
#include "host/backends/host_pipeline.h"
#include "host/reference/kernels.h"
#include "host/runtime/options.h"

/* An option that only one backend has selects that backend. Otherwise a GPU is chosen if it can run
 * the kernels. */
static const char *choose_backend(const stx_batch_options *o) {
    if (needs_cuda(o))
        return "cuda";
    Backend *trial = NULL;
    if ((o->simd && !is(o->simd, "auto")) ||
        cuda_backend_open(0, is_single(o), NULL, &trial, NULL) != STX_OK)
        return "cpu";
    trial->ops->close(trial);
    return "cuda";
}

static stx_status open_simd_backend(const Plan *plan, stx_batch_options *o, Backend **backend,
                                    stx_error *error) {
    SimdChoice simd;
    int worlds_per_thread = (int)((o->worlds + o->threads - 1) / o->threads);
    TRY(choose_simd(o->simd ? o->simd : "auto", is_single(o), worlds_per_thread, &simd, error));
    o->simd = simd.name;
    return cpu_backend_open(plan->count.is_large ? simd.kernels->large : simd.kernels, is_single(o),
                            (int)o->threads, backend, error);
}

static stx_status open_cuda(const Plan *plan, stx_batch_options *o, Backend **backend,
                            stx_error *error) {
    Backend *cuda = NULL, *cpu = NULL;
    o->device = o->device < 0 ? 0 : o->device;
    TRY(cuda_backend_open((int)o->device, is_single(o), o->stream, &cuda, error));
    if (plan->count.is_large)
        TRY(cuda_large_open(cuda, is_single(o), &cuda, error));
    if (!is(o->pipeline, "host")) {
        o->pipeline = "device";
        o->simd = NULL;
        *backend = cuda;
        return STX_OK;
    }
    stx_status status = open_simd_backend(plan, o, &cpu, error);
    if (status == STX_OK)
        return host_pipeline_open(cuda, cpu, plan, is_single(o), backend, error);
    cuda->ops->close(cuda);
    return status;
}

stx_status open_backend(const Plan *plan, stx_batch_options *options, Backend **backend,
                        stx_error *error) {
    stx_batch_options *o = options;
    if (o->threads < 0) {
        stx_device host;
        describe_host(&host);
        o->threads = host.processors < MAX_THREADS ? host.processors : MAX_THREADS;
    }
    if (!o->backend || is(o->backend, "auto"))
        o->backend = choose_backend(o);
    if (is(o->backend, "cuda"))
        return open_cuda(plan, o, backend, error);
    o->pipeline = NULL;
    o->device = STX_HOST;
    if (is(o->backend, "cpu"))
        return open_simd_backend(plan, o, backend, error);
    o->simd = NULL;
    o->exact_residual = 1;
    return cpu_backend_open(&reference_kernels, false, (int)o->threads, backend, error);
}
