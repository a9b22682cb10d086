/* Overlaps assembly on the CPU with transfers and solves on the GPU, chunk by chunk. */
#include "host/backends/host_pipeline.h"

#include <stdlib.h>

#include "host/backends/cuda_backend.h"
#include "host/backends/field_info.h"
#include "host/backends/plan_image.h"
#include "kernels/pipeline/handoff.h"

typedef struct Chunk {
    Range worlds;
    void *stream;
    int steps_left;
} Chunk;

typedef struct HostPipeline {
    Backend base;
    CudaBackend *cuda;
    Backend *cpu;
    PlanImage host_plan;
    bool single;
    Chunk chunks[CHUNKS];
    int chunk_worlds;
    char *mirrors[FIELD_COUNT]; /* host copies of the arrays that assembly reads */
    Block per_world_tables;     /* the host's copy, in the CPU's tiles */
    size_t mirror_bytes;
    char *staged, *uploaded; /* the chunks' handoffs, on the host and on the device */
    size_t handoff_bytes;    /* size of one chunk's handoff */
} HostPipeline;

static Backend *device_of(Backend *backend) {
    return &((HostPipeline *)backend)->cuda->base;
}

static stx_status allocate(Backend *backend, size_t bytes, void **memory, stx_error *error) {
    return device_of(backend)->ops->allocate(device_of(backend), bytes, memory, error);
}

static void release(Backend *backend, void *memory) {
    device_of(backend)->ops->release(device_of(backend), memory);
}

static stx_status copy(Backend *backend, void *to, const void *from, size_t bytes,
                       stx_error *error) {
    return device_of(backend)->ops->copy(device_of(backend), to, from, bytes, error);
}

static stx_status queue_rows(Backend *backend, RowCopy rows, stx_error *error) {
    return device_of(backend)->ops->queue_rows(device_of(backend), rows, error);
}

static stx_status wait_for_work(Backend *backend, stx_error *error) {
    return device_of(backend)->ops->wait(device_of(backend), error);
}

static stx_status order_after(Backend *backend, void *stream, stx_error *error) {
    return device_of(backend)->ops->order_after(device_of(backend), stream, error);
}

/* Returns the size of a chunk's handoff, if its fullest world has that many contacts. */
static size_t handoff_bytes(const HostPipeline *h, const Job *job, int contacts) {
    size_t words = words_before_constraints(job, pack_layout(&job->plan.count, 1).problem_words) +
                   (size_t)contacts * HANDOFF_CONSTRAINT_WORDS;
    return size_product(words * scalar_bytes(h->single), (size_t)h->chunk_worlds);
}

static stx_status cut_into_chunks(HostPipeline *h, const Job *job, stx_error *error) {
    int worlds = job->worlds.end;
    /* Chunks start at the boundaries of packs. Large worlds share their working memory, so they
     * use only one chunk. */
    h->chunk_worlds = job->plan.count.is_large
                          ? worlds
                          : (int)round_up((size_t)(worlds + CHUNKS - 1) / CHUNKS, WARP);
    for (int i = 0; i < CHUNKS; i++) {
        int first = i * h->chunk_worlds, end = first + h->chunk_worlds;
        h->chunks[i].worlds = (Range){first, end < worlds ? end : worlds};
        TRY(cuda_status(h->cuda->api->create_stream(h->base.device, &h->chunks[i].stream), error));
    }
    size_t own = scalar_bytes(h->single) * (size_t)job->per_world.words_per_world;
    return block_allocate(h->cpu, &h->per_world_tables,
                          size_product(own, round_up((size_t)worlds, MAX_WORLD_GROUP)), error);
}

static stx_status add_mirrors(HostPipeline *h, const Job *job, stx_error *error) {
    for (int field = 0; field < FIELD_COUNT; field++) {
        FieldInfo info = field_info(job, h->single, (Field)field);
        bool needed =
            (info.flags & (FIELD_ASSEMBLED | FIELD_PARAMETER)) || field == FIELD_parameter_status;
        if (!needed || !job->fields[field] || h->mirrors[field])
            continue;
        void *mirror = NULL;
        TRY(cuda_allocate(h->cuda, info.bytes * (size_t)job->worlds.end, true, &mirror, error));
        h->mirrors[field] = mirror;
        h->mirror_bytes += info.bytes * (size_t)job->worlds.end;
    }
    return STX_OK;
}

static stx_status reserve(Backend *backend, const Job *job, stx_error *error) {
    HostPipeline *h = (HostPipeline *)backend;
    const CudaApi *api = h->cuda->api;
    if (!h->chunk_worlds)
        TRY(cut_into_chunks(h, job, error));
    TRY(add_mirrors(h, job, error));
    TRY(h->cpu->ops->reserve(h->cpu, job, error));
    TRY(device_of(backend)->ops->reserve(device_of(backend), job, error));
    size_t chunks = (size_t)((job->worlds.end + h->chunk_worlds - 1) / h->chunk_worlds);
    size_t bytes = size_product(handoff_bytes(h, job, job->capacity), chunks);
    void *staged = NULL, *uploaded = NULL;
    TRY(cuda_allocate(h->cuda, bytes, true, &staged, error));
    stx_status status = cuda_allocate(h->cuda, bytes, false, &uploaded, error);
    api->release(backend->device, true, status == STX_OK ? h->staged : staged);
    TRY(status);
    api->release(backend->device, false, h->uploaded);
    h->staged = staged;
    h->uploaded = uploaded;
    h->handoff_bytes = bytes / chunks;
    backend->working_bytes = 2 * bytes + h->mirror_bytes + h->per_world_tables.bytes +
                             h->cpu->working_bytes + device_of(backend)->working_bytes;
    return STX_OK;
}

static stx_status start_download(const HostPipeline *h, const Job *job, const Chunk *chunk,
                                 int flag, stx_error *error) {
    for (int field = 0; field < FIELD_COUNT; field++) {
        FieldInfo info = field_info(job, h->single, (Field)field);
        size_t start = info.bytes * (size_t)chunk->worlds.first;
        if ((info.flags & flag) && job->fields[field] && info.bytes)
            TRY(cuda_status(
                h->cuda->api->copy(
                    h->base.device, h->mirrors[field] + start, (char *)job->fields[field] + start,
                    info.bytes * (size_t)(chunk->worlds.end - chunk->worlds.first), chunk->stream),
                error));
    }
    return STX_OK;
}

static Job on_host(const HostPipeline *h, Job job) {
    job.plan = h->host_plan.plan;
    job.per_world.words = job.per_world.words ? h->per_world_tables.memory : NULL;
    for (int field = 0; field < FIELD_COUNT; field++)
        job.fields[field] = job.fields[field] ? h->mirrors[field] : NULL;
    return job;
}

static Job chunk_job(const HostPipeline *h, const Job *whole, const Chunk *chunk, Task task) {
    Job job = *whole;
    char *handoffs = task == TASK_ASSEMBLE ? h->staged : h->uploaded;
    job.task = task;
    job.steps = 1;
    job.senses = whole->senses && chunk->steps_left == 1;
    job.worlds = chunk->worlds;
    job.handoff =
        (Handoff){handoffs + h->handoff_bytes * (size_t)(chunk - h->chunks), h->chunk_worlds};
    return task == TASK_ASSEMBLE ? on_host(h, job) : job;
}

/* The host derives its own tables, from the same parameters and for the same worlds. */
static stx_status derive_on_host(HostPipeline *h, const Job *job, JobStatus *job_status,
                                 stx_error *error) {
    Job own = on_host(h, *job);
    uint8_t *chosen = job->chosen ? malloc((size_t)job->worlds.end) : NULL;
    if (job->chosen && !chosen)
        return fail_memory(error);
    own.chosen = chosen;
    stx_status status =
        start_download(h, job, &(Chunk){job->worlds, h->cuda->stream, 0}, FIELD_PARAMETER, error);
    if (status == STX_OK)
        status = cuda_status(h->cuda->api->wait(h->base.device, h->cuda->stream), error);
    if (status == STX_OK && chosen)
        status = copy(&h->base, chosen, job->chosen, (size_t)job->worlds.end, error);
    if (status == STX_OK)
        status = h->cpu->ops->run(h->cpu, &own, job_status, error);
    free(chosen);
    return status;
}

static stx_status start_solving(HostPipeline *h, const Job *job, const Chunk *chunk,
                                stx_error *error) {
    const CudaBackend *cuda = h->cuda;
    int device = h->base.device;
    if (!job->plan.count.is_large) {
        Job own = *job;
        LaunchConfig shape = cuda->shape;
        own.status = cuda->job_status;
        shape.chunk = (int)(chunk - h->chunks);
        return cuda_status(cuda->kernels->launch(device, &own, &shape, chunk->stream), error);
    }
    JobStatus none;
    TRY(cuda_status(cuda->api->wait(device, chunk->stream), error));
    return device_of(&h->base)->ops->run(device_of(&h->base), job, &none, error);
}

/* Steps a chunk once. If the chunk needs more capacity, it takes no step and `job_status` says
 * so. */
static stx_status step_chunk(HostPipeline *h, const Job *job, Chunk *chunk, JobStatus *job_status,
                             stx_error *error) {
    const CudaBackend *cuda = h->cuda;
    int device = h->base.device;
    Job assembly = chunk_job(h, job, chunk, TASK_ASSEMBLE),
        solution = chunk_job(h, job, chunk, TASK_SOLVE);
    TRY(cuda_status(cuda->api->wait(device, chunk->stream), error));
    TRY(h->cpu->ops->run(h->cpu, &assembly, job_status, error));
    if (job_status->capacity)
        return STX_OK;
    TRY(cuda_status(cuda->api->copy(device, solution.handoff.words, assembly.handoff.words,
                                    handoff_bytes(h, job, job_status->handoff_contacts),
                                    chunk->stream),
                    error));
    TRY(start_solving(h, &solution, chunk, error));
    return --chunk->steps_left ? start_download(h, job, chunk, FIELD_ASSEMBLED, error) : STX_OK;
}

static stx_status step_chunks(HostPipeline *h, const Job *job, JobStatus *job_status,
                              stx_error *error) {
    *job_status = (JobStatus){0};
    for (Chunk *chunk = h->chunks; chunk < h->chunks + CHUNKS; chunk++) {
        if (job->task == TASK_STEP)
            chunk->steps_left = chunk->worlds.end > chunk->worlds.first ? job->steps : 0;
        if (chunk->steps_left)
            TRY(start_download(h, job, chunk, FIELD_ASSEMBLED, error));
    }
    for (int i = 0, finished = 0; finished < CHUNKS && !job_status->capacity;
         i = (i + 1) % CHUNKS) {
        finished = h->chunks[i].steps_left ? 0 : finished + 1;
        if (!finished)
            TRY(step_chunk(h, job, &h->chunks[i], job_status, error));
    }
    return STX_OK;
}

static stx_status run(Backend *backend, const Job *job, JobStatus *job_status, stx_error *error) {
    HostPipeline *h = (HostPipeline *)backend;
    if (job->task == TASK_DERIVE)
        TRY(derive_on_host(h, job, job_status, error));
    if (job->task != TASK_STEP && job->task != TASK_RESUME)
        return device_of(backend)->ops->run(device_of(backend), job, job_status, error);
    TRY(wait_for_work(backend, error)); /* The chunks have streams of their own. */
    stx_status status = step_chunks(h, job, job_status, error);
    for (int i = 0; i < CHUNKS; i++) {
        CudaFault fault = h->cuda->api->wait(backend->device, h->chunks[i].stream);
        if (status == STX_OK)
            status = cuda_status(fault, error);
    }
    return status;
}

static stx_status install(Backend *backend, void **memory, const void *from, size_t bytes,
                          stx_error *error) {
    return device_of(backend)->ops->install(device_of(backend), memory, from, bytes, error);
}

static stx_status trace(Backend *backend, const Job *job, const ImageQuery *images,
                        stx_error *error) {
    return device_of(backend)->ops->trace(device_of(backend), job, images, error);
}

static void close_backend(Backend *backend) {
    HostPipeline *h = (HostPipeline *)backend;
    const CudaApi *api = h->cuda->api;
    for (int i = 0; i < CHUNKS; i++)
        api->destroy_stream(backend->device, h->chunks[i].stream);
    for (int field = 0; field < FIELD_COUNT; field++)
        api->release(backend->device, true, h->mirrors[field]);
    api->release(backend->device, true, h->staged);
    api->release(backend->device, false, h->uploaded);
    block_release(h->cpu, &h->host_plan.block);
    block_release(h->cpu, &h->per_world_tables);
    h->cpu->ops->close(h->cpu);
    device_of(backend)->ops->close(device_of(backend));
    free(h);
}

stx_status host_pipeline_open(Backend *cuda, Backend *cpu, const Plan *plan, bool single,
                              Backend **backend, stx_error *error) {
    static const BackendOps OPS = {allocate,      release,     copy,         queue_rows,
                                   wait_for_work, order_after, reserve,      run,
                                   install,       trace,       close_backend};
    HostPipeline *h = malloc(sizeof *h);
    if (!h) {
        cuda->ops->close(cuda);
        cpu->ops->close(cpu);
        return fail_memory(error);
    }
    *h = (HostPipeline){.base = *cuda, .cuda = (CudaBackend *)cuda, .cpu = cpu, .single = single};
    h->base.ops = &OPS;
    h->cuda->runs_chunks = true;
    stx_status status = plan_upload(cpu, plan, (ImageRequest){.single = single, .varies = true},
                                    &h->host_plan, error);
    if (status == STX_OK)
        *backend = &h->base;
    else
        close_backend(&h->base);
    return status;
}
