#include "host/runtime/cpu_backend.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "host/runtime/float_mode.h"

/* Keeps the threads' packs on pages of their own. */
enum { PAGE_BYTES = 4096 };

typedef struct CpuBackend {
    Backend base;
    const CpuKernels *kernels;
    bool single;
    int threads;
    char *packs; /* one for each thread */
    size_t pack_bytes;
} CpuBackend;

static stx_status allocate(Backend *backend, size_t bytes, void **memory, stx_error *error) {
    (void)backend;
    *memory = calloc(bytes ? bytes : 1, 1);
    return *memory ? STX_OK : fail_memory(error);
}

static void release(Backend *backend, void *memory) {
    (void)backend;
    free(memory);
}

static stx_status copy(Backend *backend, void *to, const void *from, size_t bytes,
                       stx_error *error) {
    (void)backend, (void)error;
    if (bytes)
        memcpy(to, from, bytes);
    return STX_OK;
}

static stx_status queue_rows(Backend *backend, RowCopy c, stx_error *error) {
    (void)backend, (void)error;
    for (size_t row = 0; c.bytes && row < c.rows; row++)
        memcpy((char *)c.to + row * c.to_pitch, (const char *)c.from + row * c.from_pitch, c.bytes);
    return STX_OK;
}

static stx_status wait_for_work(Backend *backend, stx_error *error) {
    (void)backend, (void)error;
    return STX_OK;
}

static int count_packs(const CpuBackend *cpu, const Job *job) {
    return (job->worlds.end - job->worlds.first + cpu->kernels->lanes - 1) / cpu->kernels->lanes;
}

static stx_status reserve(Backend *backend, const Job *job, stx_error *error) {
    CpuBackend *cpu = (CpuBackend *)backend;
    if (cpu->threads > count_packs(cpu, job))
        cpu->threads = count_packs(cpu, job);
    size_t pack_bytes = round_up(cpu->kernels->pack_bytes(job), PAGE_BYTES);
    if (pack_bytes > UINT32_MAX)
        return fail(error, STX_ERROR_MEMORY, "a pack of worlds passes the limit of 4 GiB");
    size_t bytes = size_product(pack_bytes, (size_t)cpu->threads);
    char *packs = aligned_alloc(PAGE_BYTES, bytes);
    if (!packs)
        return fail_memory(error);
    free(cpu->packs);
    cpu->packs = packs;
    cpu->pack_bytes = pack_bytes;
    backend->working_bytes = bytes;
    return STX_OK;
}

static void run_pack(const CpuBackend *cpu, const Job *job, int thread, int pack) {
    FloatMode callers = enter_float_mode(cpu->single);
    cpu->kernels->run(job, cpu->packs + cpu->pack_bytes * (size_t)thread,
                      job->worlds.first + pack * cpu->kernels->lanes);
    leave_float_mode(callers);
}

static stx_status run(Backend *backend, const Job *given, Demand *demand, stx_error *error) {
    const CpuBackend *cpu = (CpuBackend *)backend;
    Job job = *given;
    int packs = count_packs(cpu, &job);
    *demand = (Demand){0};
    job.demand = demand;
    if (cpu->threads == 1) { /* OpenMP would allocate a team even for this */
        for (int pack = 0; pack < packs; pack++)
            run_pack(cpu, &job, 0, pack);
    } else {
#pragma omp parallel for schedule(dynamic) num_threads(cpu->threads) default(none)                 \
    shared(cpu, job, packs)
        for (int pack = 0; pack < packs; pack++)
            run_pack(cpu, &job, omp_get_thread_num(), pack);
    }
    return demand->out_of_memory ? fail_memory(error) : STX_OK;
}

static void close_backend(Backend *backend) {
    free(((CpuBackend *)backend)->packs);
    free(backend);
}

stx_status cpu_backend_open(const CpuKernels *kernels, bool single, int threads, Backend **backend,
                            stx_error *error) {
    static const BackendOps OPS = {allocate,      release, copy, queue_rows,
                                   wait_for_work, reserve, run,  close_backend};
    CpuBackend *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return fail_memory(error);
    *cpu =
        (CpuBackend){{&OPS, STX_HOST, stx_device_defaults(), 0}, kernels, single, threads, NULL, 0};
    describe_host(&cpu->base.description);
    *backend = &cpu->base;
    return STX_OK;
}
