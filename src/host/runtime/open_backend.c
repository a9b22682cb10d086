/* Chooses where a batch runs, and opens that backend. */
#include <limits.h>
#include <stdio.h>

#include "host/backends/cpu_backend.h"
#include "host/backends/cuda_large.h"
#include "host/backends/host_pipeline.h"
#include "host/reference/kernels.h"
#include "host/runtime/options.h"

/* A GPU's step takes about as long with few worlds as with a thousand. A CPU's thread steps about
 * this many worlds in that time, or this many trees of large worlds. docs/benchmarks.md has the
 * figures. */
enum { BREAK_EVEN_WORLDS = 64, BREAK_EVEN_TREES = 512 };

/* Returns the number of worlds from which a GPU is faster than some threads. */
static int64_t break_even(const Counts *counts, int64_t threads) {
    int64_t worlds = BREAK_EVEN_WORLDS * threads;
    if (!counts->is_large || !counts->trees)
        return worlds;
    int64_t by_trees = (BREAK_EVEN_TREES * threads - 1) / counts->trees + 1;
    return by_trees < worlds ? by_trees : worlds;
}

/* This many multiprocessors match a CPU's thread, or half of a core. */
enum { MULTIPROCESSORS_PER_THREAD = 2 };

/* A card whose double precision is at least this much slower steps about this much slower in it. */
enum { SLOW_DOUBLES = 8 };

/* Returns a number of threads that is faster than a GPU, in a batch of any size. */
static int outrunning_threads(const CudaLimits *limits, bool single) {
    bool is_slow = !single && limits->double_slowdown >= SLOW_DOUBLES;
    return limits->multiprocessors / (MULTIPROCESSORS_PER_THREAD * (is_slow ? SLOW_DOUBLES : 1)) +
           1;
}

/* Fails with the reason unless the current GPU is to be taken. */
static stx_status try_gpu(const stx_batch_options *o, BackendChoice *choice) {
    const CudaApi *api = NULL;
    stx_device description = stx_device_defaults();
    CudaLimits limits;
    int device = -1;
    stx_status status = cuda_choose_device(NULL, &device, &choice->reason);
    if (status == STX_OK)
        status = cuda_load_device(device, &api, &description, &limits, &choice->reason);
    if (status != STX_OK) {
        choice->gpu_is_unusable = has_nvidia_gpu();
        return status;
    }
    if (o->threads >= outrunning_threads(&limits, is_single(o)))
        return fail(&choice->reason, STX_ERROR_MISMATCH,
                    "%lld threads are faster than %s in %s precision", (long long)o->threads,
                    description.name, o->precision);
    Backend *trial = NULL;
    status = cuda_backend_open(device, is_single(o), NULL, &trial, &choice->reason);
    choice->gpu_is_unusable = status != STX_OK;
    if (status == STX_OK)
        trial->ops->close(trial);
    return status;
}

/* An option that only one backend has selects that backend. Otherwise a GPU is chosen if it would
 * be faster, and can run the kernels. */
static const char *choose_backend(const Plan *plan, const stx_batch_options *o,
                                  BackendChoice *choice) {
    int64_t least = break_even(&plan->count, o->threads);
    char *reason = choice->reason.message;
    size_t size = sizeof choice->reason.message;
    if (needs_cuda(o))
        return "cuda";
    if (o->simd && !is(o->simd, "auto"))
        snprintf(reason, size, "simd is an option of the CPU");
    else if (o->worlds < least)
        snprintf(reason, size, "a GPU would be faster only from %lld worlds on", (long long)least);
    else if (try_gpu(o, choice) == STX_OK)
        return "cuda";
    return "cpu";
}

/* Rays fill the widest vectors however few the worlds are. */
static stx_status open_cpu(const CpuKernels *kernels, const char *wanted, bool single, int threads,
                           Backend **backend, stx_error *error) {
    SimdChoice tracing;
    TRY(choose_simd(wanted, single, INT_MAX, &tracing, error));
    return cpu_backend_open(kernels, tracing.kernels, single, threads, backend, error);
}

static stx_status open_simd_backend(const Plan *plan, stx_batch_options *o, Backend **backend,
                                    stx_error *error) {
    SimdChoice simd;
    int worlds_per_thread = (int)((o->worlds + o->threads - 1) / o->threads);
    const char *wanted = o->simd ? o->simd : "auto";
    TRY(choose_simd(wanted, is_single(o), worlds_per_thread, &simd, error));
    o->simd = simd.name;

    return open_cpu(plan->count.is_large ? simd.kernels->large : simd.kernels, wanted, is_single(o),
                    (int)o->threads, backend, error);
}

static stx_status open_cuda(const Plan *plan, stx_batch_options *o, Backend **backend,
                            stx_error *error) {
    Backend *cuda = NULL, *cpu = NULL;
    int device = (int)o->device;
    TRY(cuda_choose_device(o->stream, &device, error));
    o->device = device;
    TRY(cuda_backend_open(device, is_single(o), o->stream, &cuda, error));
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

stx_status open_backend(const Plan *plan, stx_batch_options *options, BackendChoice *choice,
                        Backend **backend, stx_error *error) {
    stx_batch_options *o = options;
    if (o->threads < 0) {
        stx_device host;
        describe_host(&host);
        o->threads = host.processors < MAX_THREADS ? host.processors : MAX_THREADS;
    }
    if (!o->backend || is(o->backend, "auto"))
        o->backend = choose_backend(plan, o, choice);
    if (is(o->backend, "cuda"))
        return open_cuda(plan, o, backend, error);
    o->pipeline = NULL;
    o->device = STX_HOST;
    if (is(o->backend, "cpu"))
        return open_simd_backend(plan, o, backend, error);
    o->simd = NULL;
    o->exact_residual = 1;
    return open_cpu(&reference_kernels, "auto", false, (int)o->threads, backend, error);
}
