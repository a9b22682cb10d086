/* Lays out the memory of large worlds on a GPU, and launches the phases of their steps. */
#include "host/backends/cuda_large.h"

#include <stdlib.h>

/* A synchronous job checks after this many steps whether it lacks capacity. */
enum { STATUS_PERIOD = 8 };

enum { MEMORY_DIVISOR = 4 }; /* resident worlds may take the device's memory divided by this */
enum { ALIGNMENT = 256 };    /* bytes */

static int smaller(int a, int b) {
    return a < b ? a : b;
}

/* A world gets a thread for each contact where possible. Several worlds run side by side instead,
 * with one block each, when that leaves fewer threads idle. CANAL returns to the host at each
 * Newton step, so it runs one world at a time. */
static void choose_large_shape(const LargeBackend *large, const Job *job,
                               LargeLaunchConfig *shape) {
    int items = job->capacity > job->plan.count.links ? job->capacity : job->plan.count.links;
    int resident = shape->resident[KERNEL_SOLVE];
    size_t fitting = (size_t)large->cuda.base.description.memory / MEMORY_DIVISOR /
                     (shape->stride + measure_product(large, job, 1));
    size_t indexed = INT32_MAX / (product_words(job, PRODUCT_MATRIX) + 1);
    fitting = indexed < fitting ? indexed : fitting;
    shape->blocks = smaller((items - 1) / LARGE_BLOCK_THREADS + 1, resident);
    shape->worlds = smaller(job->worlds.end, fitting < (size_t)resident ? (int)fitting : resident);
    if (shape->worlds >= shape->blocks && job->options.solver != SOLVER_CANAL)
        shape->blocks = 1;
    else
        shape->worlds = 1;
}

static stx_status plan_sorting(const LargeBackend *large, const Job *job, int worlds,
                               SortRequest *sorting, stx_error *error) {
    int proxies = job->plan.count.proxies;
    *sorting = (SortRequest){.count = worlds * proxies, .key_bits = 1};
    while ((int64_t)1 << sorting->key_bits < (int64_t)worlds * count_buckets(proxies))
        sorting->key_bits++;
    return cuda_status(
        large->cuda.api->libraries->sort(large->cuda.base.device, sorting, large->cuda.stream),
        error);
}

static stx_status prepare_canal(LargeBackend *large, const Job *job, stx_error *error) {
    if (job->asynchronous)
        return fail(error, STX_ERROR_MISMATCH,
                    "in a large world canal waits for the host at each Newton step, so it cannot "
                    "be asynchronous");
    if (large->store.solver)
        return STX_OK;
    return cuda_status(large->cuda.api->libraries->create_solver(
                           large->cuda.base.device, large->cuda.stream, &large->store.solver),
                       error);
}

static stx_status reserve(Backend *backend, const Job *job, stx_error *error) {
    LargeBackend *large = (LargeBackend *)backend;
    bool has_panels = job->options.solver == SOLVER_CANAL;
    if (has_panels)
        TRY(prepare_canal(large, job, error));
    if (job->options.solver == SOLVER_COND && job->asynchronous)
        return fail(error, STX_ERROR_MISMATCH,
                    "cond launches a graph that cannot be captured in another, so it cannot be "
                    "asynchronous");
    LargeLaunchConfig shape = large->shape;
    SortRequest sorting;
    shape.stride = round_up(large->kernels->measure(job), ALIGNMENT);
    choose_large_shape(large, job, &shape);
    TRY(plan_sorting(large, job, shape.worlds, &sorting, error));
    size_t worlds = size_product(shape.stride, (size_t)shape.worlds);
    size_t column = round_up(sizeof(int) * (size_t)sorting.count, ALIGNMENT);
    size_t panel_slots =
        round_up(has_panels ? sizeof(PanelSlot) * (size_t)job->plan.count.trees : 0, ALIGNMENT);
    size_t product = measure_product(large, job, shape.worlds);
    size_t buffers = large->cuda.kernels->measure(&job->plan.count, 1).buffers *
                     (size_t)(shape.worlds * shape.blocks) * LARGE_BLOCK_THREADS;
    TRY(cuda_replace_working_memory(
        &large->cuda, job,
        size_sum(worlds, buffers + product + 4 * column + panel_slots + sorting.bytes), error));
    drop_iteration_graph(large);
    shape.buffers = large->cuda.working;
    shape.memory = shape.buffers + buffers;
    place_product(large, job, shape.memory + worlds, &shape);
    char *columns = shape.memory + worlds + product;
    shape.cell_keys = (CellKeys){(uint32_t *)columns, (uint32_t *)(columns + column),
                                 (int *)(columns + 2 * column), (int *)(columns + 3 * column)};
    shape.panels.panel_slots = (PanelSlot *)(columns + 4 * column);
    sorting.cell_keys = shape.cell_keys;
    sorting.memory = columns + 4 * column + panel_slots;
    large->shape = shape;
    large->sorting = sorting;
    return cuda_status(
        large->cuda.api->clear(backend->device, shape.memory + worlds, product, large->cuda.stream),
        error);
}

stx_status launch_large(const LargeBackend *large, const Job *job, KernelCall call,
                        stx_error *error) {
    return cuda_status(large->kernels->launch(large->cuda.base.device, job, &large->shape, call,
                                              large->cuda.stream),
                       error);
}

static stx_status read_status(LargeBackend *large, JobStatus *job_status, stx_error *error) {
    Backend *backend = &large->cuda.base;
    return backend->ops->copy(backend, job_status, large->cuda.job_status, sizeof *job_status,
                              error);
}

static stx_status solve(LargeBackend *large, const Job *job, bool solves_positions,
                        stx_error *error) {
    for (bool resumes = false;; resumes = true) {
        JobStatus job_status = {0};
        TRY(launch_large(large, job, (KernelCall){KERNEL_SOLVE, false, solves_positions, resumes},
                         error));
        if (job->options.solver == SOLVER_CANAL)
            TRY(read_status(large, &job_status, error));
        if (!job_status.needs_direction)
            return STX_OK;
        if (!resumes)
            TRY(arrange_panels(large, job, error));
        TRY(solve_panels(large, job, error));
    }
}

static stx_status assemble_phase(LargeBackend *large, const Job *job, bool is_first,
                                 stx_error *error) {
    return launch_large(large, job, (KernelCall){.kernel = KERNEL_ASSEMBLE, .is_first = is_first},
                        error);
}

static stx_status collide_phase(LargeBackend *large, const Job *job, bool is_first,
                                stx_error *error) {
    (void)is_first;
    const CudaBackend *cuda = &large->cuda;
    SortRequest sorting = large->sorting;
    sorting.count = (job->worlds.end - job->worlds.first) * job->plan.count.proxies;
    TRY(cuda_status(cuda->api->libraries->sort(cuda->base.device, &sorting, cuda->stream), error));
    return launch_large(large, job, (KernelCall){.kernel = KERNEL_COLLIDE}, error);
}

static stx_status import_phase(LargeBackend *large, const Job *job, bool is_first,
                               stx_error *error) {
    (void)is_first;
    return launch_large(large, job, (KernelCall){.kernel = KERNEL_IMPORT}, error);
}

static stx_status solve_phase(LargeBackend *large, const Job *job, bool is_first,
                              stx_error *error) {
    (void)is_first;
    TRY(solve(large, job, false, error));
    return job->options.solver == SOLVER_COND ? iterate_on_device(large, job, error) : STX_OK;
}

static stx_status solve_positions_phase(LargeBackend *large, const Job *job, bool is_first,
                                        stx_error *error) {
    (void)is_first;
    return solve(large, job, true, error);
}

static stx_status finish_phase(LargeBackend *large, const Job *job, bool is_first,
                               stx_error *error) {
    (void)is_first;
    return launch_large(large, job, (KernelCall){.kernel = KERNEL_FINISH}, error);
}

static stx_status step(LargeBackend *large, const Job *job, bool is_first, stx_error *error) {
#define X(name, condition)                                                                         \
    if (condition)                                                                                 \
        TRY(name##_phase(large, job, is_first, error));
    STEP_PHASES(X)
#undef X
    return STX_OK;
}

static stx_status count_steps_left(LargeBackend *large, const Job *job, int *max_steps,
                                   stx_error *error) {
    Backend *backend = &large->cuda.base;
    size_t worlds = (size_t)(job->worlds.end - job->worlds.first);
    int32_t *left = calloc(worlds, sizeof *left);
    if (!left)
        return fail_memory(error);
    stx_status status = backend->ops->copy(
        backend, left, (int32_t *)job->fields[FIELD_steps_left] + job->worlds.first,
        worlds * sizeof *left, error);
    *max_steps = 0;
    for (size_t world = 0; world < worlds; world++)
        *max_steps = left[world] > *max_steps ? left[world] : *max_steps;
    free(left);
    return status;
}

/* Runs a job on the worlds that are resident at once. */
static stx_status run_worlds(LargeBackend *large, const Job *job, stx_error *error) {
    if (is_query(job->task))
        return launch_large(large, job, (KernelCall){.kernel = KERNEL_QUERY}, error);
    int steps = job->steps;
    JobStatus job_status = {0};
    if (job->task == TASK_RESUME)
        TRY(count_steps_left(large, job, &steps, error));
    for (int taken = 0; taken < steps && !job_status.capacity;) {
        TRY(step(large, job, taken++ == 0, error));
        if (!job->asynchronous && taken % STATUS_PERIOD == 0)
            TRY(read_status(large, &job_status, error));
    }
    return STX_OK;
}

static stx_status run(Backend *backend, const Job *given, JobStatus *job_status, stx_error *error) {
    LargeBackend *large = (LargeBackend *)backend;
    const CudaBackend *cuda = &large->cuda;
    Job job = *given;
    job.status = cuda->job_status;
    *job_status = (JobStatus){0};
    if (!job.asynchronous) /* A job that failed may have left its status behind. */
        TRY(cuda_status(
            cuda->api->clear(backend->device, job.status, sizeof *job_status, cuda->stream),
            error));
    for (int first = given->worlds.first; first < given->worlds.end; first = job.worlds.end) {
        job.worlds =
            (Range){first, first + smaller(large->shape.worlds, given->worlds.end - first)};
        if (job.task == TASK_SOLVE)
            job.handoff.words = (char *)given->handoff.words +
                                scalar_bytes(large->single) * (size_t)(first - given->worlds.first);
        TRY(run_worlds(large, &job, error));
    }
    return job.asynchronous ? STX_OK : read_status(large, job_status, error);
}

static void close_backend(Backend *backend) {
    close_panels((LargeBackend *)backend);
    drop_iteration_graph((LargeBackend *)backend);
    cuda_backend_close(backend);
}

static stx_status count_resident(LargeBackend *large, stx_error *error) {
    for (int kernel = 0; kernel < LARGE_KERNEL_COUNT; kernel++) {
        int each = 0;
        TRY(cuda_status(
            large->kernels->count_resident(large->cuda.base.device, (LargeKernel)kernel, &each),
            error));
        large->shape.resident[kernel] =
            smaller(each * large->cuda.limits.multiprocessors, MAX_REDUCERS);
    }
    return STX_OK;
}

stx_status cuda_large_open(Backend *cuda, bool single, Backend **backend, stx_error *error) {
    LargeBackend *large = calloc(1, sizeof *large);
    if (!large) {
        cuda->ops->close(cuda);
        return fail_memory(error);
    }
    large->cuda = *(CudaBackend *)cuda;
    large->kernels = large->cuda.kernels->large;
    large->single = single;
    large->ops = *cuda->ops;
    large->ops.reserve = reserve;
    large->ops.run = run;
    large->ops.close = close_backend;
    large->cuda.base.ops = &large->ops;
    free(cuda);
    stx_status status = count_resident(large, error);
    if (status == STX_OK)
        *backend = &large->cuda.base;
    else
        close_backend(&large->cuda.base);
    return status;
}
