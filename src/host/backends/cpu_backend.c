/* Distributes a job's packs over OpenMP threads, each of which steals work once its own is done. */
#include "host/backends/cpu_backend.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "host/backends/float_mode.h"

enum { PAGE_BYTES = 4096 };        /* each thread's pack has pages of its own */
enum { MIN_HUGE_BYTES = 1 << 23 }; /* smallest allocation for which huge pages are requested */

/* A thread in a large world's team needs this many links, or it would mostly wait at barriers. */
enum { LINKS_PER_THREAD = 32 };

/* A PackQueue holds the packs that a thread starts with. The padding gives it its own cache
 * line. */
typedef struct PackQueue {
    char padding[120];
    atomic_int next;
    int end;
} PackQueue;

typedef struct CpuBackend {
    Backend base;
    const CpuKernels *kernels;
    const CpuKernels *tracing; /* The lanes of these kernels are rays. */
    bool single;
    int tracing_threads;
    int threads, team_size; /* team_size is 1, unless all threads share one world at a time */
    char *packs;            /* one pack for each team */
    size_t pack_bytes;
    PackQueue queues[]; /* one queue for each thread */
} CpuBackend;

/* A large world touches more memory in a step than the TLB covers with small pages. */
static void ask_for_huge_pages(char *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
    size_t skipped = -(uintptr_t)memory & (PAGE_BYTES - 1);
    if (memory && bytes >= MIN_HUGE_BYTES)
        madvise(memory + skipped, (bytes - skipped) / PAGE_BYTES * PAGE_BYTES, MADV_HUGEPAGE);
#else
    (void)memory, (void)bytes;
#endif
}

static stx_status allocate(Backend *backend, size_t bytes, void **memory, stx_error *error) {
    (void)backend;
    *memory = calloc(bytes ? bytes : 1, 1);
    ask_for_huge_pages(*memory, bytes);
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

/* Threads do best with worlds of their own, so they form a team only if there are too few
 * worlds. */
static void form_teams(CpuBackend *cpu, const Job *job) {
    const Counts *n = &job->plan.count;
    int packs = count_packs(cpu, job);
    int useful = n->is_large && !job->on_reference ? n->links / LINKS_PER_THREAD : 1;
    if (cpu->threads > packs && useful > packs)
        cpu->threads = cpu->team_size = cpu->threads < useful ? cpu->threads : useful;
    else if (cpu->threads > packs)
        cpu->threads = packs;
}

static stx_status reserve(Backend *backend, const Job *job, stx_error *error) {
    CpuBackend *cpu = (CpuBackend *)backend;
    form_teams(cpu, job);
    size_t pack_bytes = round_up(cpu->kernels->pack_bytes(job), PAGE_BYTES);
    if (pack_bytes > UINT32_MAX && !job->plan.count.is_large)
        return fail(error, STX_ERROR_MEMORY, "a pack of worlds passes the limit of 4 GiB");
    size_t bytes = size_product(pack_bytes, (size_t)(cpu->threads / cpu->team_size));
    /* The host would overcommit, and kill the process later. */
    if (bytes > (size_t)backend->description.memory)
        return fail_memory(error);
    char *packs = aligned_alloc(PAGE_BYTES, bytes);
    if (!packs)
        return fail_memory(error);
    ask_for_huge_pages(packs, bytes);
    free(cpu->packs);
    cpu->packs = packs;
    cpu->pack_bytes = pack_bytes;
    backend->working_bytes = bytes;
    return STX_OK;
}

static void run_pack(const CpuBackend *cpu, const Job *job, int team, ThreadRank rank, int pack) {
    FloatMode callers = enter_float_mode(cpu->single);
    cpu->kernels->run(job, cpu->packs + cpu->pack_bytes * (size_t)team,
                      job->worlds.first + pack * cpu->kernels->lanes, rank);
    leave_float_mode(callers);
}

static void divide_packs(CpuBackend *cpu, int64_t packs) {
    for (int thread = 0; thread < cpu->threads; thread++) {
        cpu->queues[thread].next = (int)(packs * thread / cpu->threads);
        cpu->queues[thread].end = (int)(packs * (thread + 1) / cpu->threads);
    }
}

/* A thread starts on the same worlds in each call. Its cache still holds them, and they lie far
 * from the other threads' worlds in the batch's arrays. Only then does it steal from the other
 * queues. */
static void run_queues(CpuBackend *cpu, const Job *job, int thread) {
    for (int offset = 0; offset < cpu->threads; offset++) {
        PackQueue *queue = &cpu->queues[(thread + offset) % cpu->threads];
        while (queue->next < queue->end) {
            int pack = queue->next++;
            if (pack < queue->end)
                run_pack(cpu, job, thread, (ThreadRank){0, 1}, pack);
        }
    }
}

static stx_status run(Backend *backend, const Job *given, JobStatus *job_status, stx_error *error) {
    CpuBackend *cpu = (CpuBackend *)backend;
    Job job = *given;
    int packs = count_packs(cpu, &job);
    *job_status = (JobStatus){0};
    job.status = job_status;
    if (cpu->threads == 1) { /* OpenMP would allocate a team even for one thread. */
        for (int pack = 0; pack < packs; pack++)
            run_pack(cpu, &job, 0, (ThreadRank){0, 1}, pack);
    } else if (cpu->team_size > 1) {
#pragma omp parallel num_threads(cpu->threads) default(none) shared(cpu, job, packs)
        for (int pack = 0; pack < packs; pack++)
            run_pack(cpu, &job, 0, (ThreadRank){omp_get_thread_num(), omp_get_num_threads()}, pack);
    } else {
        divide_packs(cpu, packs);
#pragma omp parallel num_threads(cpu->threads) default(none) shared(cpu, job)
        run_queues(cpu, &job, omp_get_thread_num());
    }
    return job_status->out_of_memory ? fail_memory(error) : STX_OK;
}

static stx_status install(Backend *backend, void **memory, const void *from, size_t bytes,
                          stx_error *error) {
    if (!*memory)
        TRY(allocate(backend, bytes, memory, error));
    return from ? copy(backend, *memory, from, bytes, error) : STX_OK;
}

/* A thread takes this many pieces of tracing at a time. */
enum { PIECES_AT_ONCE = 8 };

static void trace_pieces(const CpuBackend *cpu, const Job *job, const ImageQuery *images,
                         int64_t first) {
    int64_t in_world = count_trace_pieces(job, images);
    FloatMode callers = enter_float_mode(cpu->single);
    for (int64_t piece = first;
         piece < first + PIECES_AT_ONCE && piece < in_world * job->worlds.end; piece++)
        if (!job->chosen || job->chosen[piece / in_world])
            cpu->tracing->trace(job, images, (int)(piece / in_world), (int)(piece % in_world));
    leave_float_mode(callers);
}

static stx_status trace(Backend *backend, const Job *job, const ImageQuery *images,
                        stx_error *error) {
    (void)error;
    const CpuBackend *cpu = (CpuBackend *)backend;
    int64_t pieces = count_trace_pieces(job, images) * job->worlds.end;
    if (cpu->tracing_threads == 1 || pieces <= PIECES_AT_ONCE) {
        for (int64_t first = 0; first < pieces; first += PIECES_AT_ONCE)
            trace_pieces(cpu, job, images, first);
        return STX_OK;
    }
#pragma omp parallel for num_threads(cpu->tracing_threads) schedule(dynamic) default(none)         \
    shared(cpu, job, images, pieces)
    for (int64_t first = 0; first < pieces; first += PIECES_AT_ONCE)
        trace_pieces(cpu, job, images, first);
    return STX_OK;
}

static void close_backend(Backend *backend) {
    free(((CpuBackend *)backend)->packs);
    free(backend);
}

/* A forked child has none of OpenMP's idle threads, and would wait for them for ever. They are
 * ended before a fork, and each process starts its own again. */
static void end_idle_threads(void) {
    omp_pause_resource_all(omp_pause_soft);
}

static void watch_forks(void) {
    pthread_atfork(end_idle_threads, NULL, NULL);
}

stx_status cpu_backend_open(const CpuKernels *kernels, const CpuKernels *tracing, bool single,
                            int threads, Backend **backend, stx_error *error) {
    static const BackendOps OPS = {allocate, release, copy,    queue_rows, wait_for_work, NULL,
                                   reserve,  run,     install, trace,      close_backend};
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    pthread_once(&watching, watch_forks);
    CpuBackend *cpu = malloc(sizeof *cpu + (size_t)threads * sizeof(PackQueue));
    if (!cpu)
        return fail_memory(error);
    *cpu = (CpuBackend){{&OPS, STX_HOST, stx_device_defaults(), 0, 0, kernels->lanes},
                        kernels,
                        tracing,
                        single,
                        threads,
                        threads,
                        1,
                        NULL,
                        0};
    describe_host(&cpu->base.description);
    *backend = &cpu->base;
    return STX_OK;
}
