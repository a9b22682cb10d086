#include "host/backends/cuda_large.h"

#include <stdlib.h>

/* A job that waits for its end also hears this often whether it lacks capacity. */
enum { STEPS_BETWEEN_LOOKS = 8 };

/* Worlds side by side may take this share of the device's memory. */
enum { MEMORY_SHARES = 4, ALIGNMENT = 256 };

static int smaller(int a, int b) {
    return a < b ? a : b;
}

/* A world has a thread for each contact, if it can. Worlds go side by side instead, with one block
 * each, when that leaves fewer threads idle. CANAL's turns with the host are for one at a time. */
static void choose_large_shape(const LargeBackend *large, const Job *job, LargeShape *shape) {
    int items = job->capacity > job->plan.count.links ? job->capacity : job->plan.count.links;
    int resident = shape->resident[KERNEL_SOLVE];
    size_t fitting = (size_t)large->cuda.base.description.memory / MEMORY_SHARES /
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
                               Sorting *sorting, stx_error *error) {
    int proxies = job->plan.count.proxies;
    *sorting = (Sorting){.count = worlds * proxies, .key_bits = 1};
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
    return cuda_status(large->cuda.api->libraries->open_solver(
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
    LargeShape shape = large->shape;
    Sorting sorting;
    shape.stride = round_up(large->kernels->measure(job), ALIGNMENT);
    choose_large_shape(large, job, &shape);
    TRY(plan_sorting(large, job, shape.worlds, &sorting, error));
    size_t worlds = size_product(shape.stride, (size_t)shape.worlds);
    size_t column = round_up(sizeof(int) * (size_t)sorting.count, ALIGNMENT);
    size_t seats =
        round_up(has_panels ? sizeof(Seat) * (size_t)job->plan.count.trees : 0, ALIGNMENT);
    size_t product = measure_product(large, job, shape.worlds);
    TRY(cuda_replace_working_memory(
        &large->cuda, job, size_sum(worlds, product + 4 * column + seats + sorting.bytes), error));
    forget_iterations(large);
    shape.memory = large->cuda.working;
    place_product(large, job, shape.memory + worlds, &shape);
    char *columns = shape.memory + worlds + product;
    shape.cell_keys = (CellKeys){(uint32_t *)columns, (uint32_t *)(columns + column),
                                 (int *)(columns + 2 * column), (int *)(columns + 3 * column)};
    shape.panels.seats = (Seat *)(columns + 4 * column);
    sorting.cell_keys = shape.cell_keys;
    sorting.memory = columns + 4 * column + seats;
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

static stx_status read_demand(LargeBackend *large, JobStatus *demand, stx_error *error) {
    Backend *backend = &large->cuda.base;
    return backend->ops->copy(backend, demand, large->cuda.demand, sizeof *demand, error);
}

static stx_status solve(LargeBackend *large, const Job *job, bool solves_positions,
                        stx_error *error) {
    for (bool resumes = false;; resumes = true) {
        JobStatus demand = {0};
        TRY(launch_large(large, job, (KernelCall){KERNEL_SOLVE, false, solves_positions, resumes},
                         error));
        if (job->options.solver == SOLVER_CANAL)
            TRY(read_demand(large, &demand, error));
        if (!demand.direction)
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
    Sorting sorting = large->sorting;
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

static stx_status count_steps_left(LargeBackend *large, const Job *job, int *most,
                                   stx_error *error) {
    Backend *backend = &large->cuda.base;
    size_t worlds = (size_t)(job->worlds.end - job->worlds.first);
    int32_t *left = calloc(worlds, sizeof *left);
    if (!left)
        return fail_memory(error);
    stx_status status = backend->ops->copy(
        backend, left, (int32_t *)job->fields[FIELD_steps_left] + job->worlds.first,
        worlds * sizeof *left, error);
    *most = 0;
    for (size_t world = 0; world < worlds; world++)
        *most = left[world] > *most ? left[world] : *most;
    free(left);
    return status;
}

/* Of the worlds that are on the device at once. */
static stx_status run_worlds(LargeBackend *large, const Job *job, stx_error *error) {
    if (is_query(job->task))
        return launch_large(large, job, (KernelCall){.kernel = KERNEL_QUERY}, error);
    int steps = job->steps;
    JobStatus demand = {0};
    if (job->task == TASK_RESUME)
        TRY(count_steps_left(large, job, &steps, error));
    for (int taken = 0; taken < steps && !demand.capacity;) {
        TRY(step(large, job, taken++ == 0, error));
        if (!job->asynchronous && taken % STEPS_BETWEEN_LOOKS == 0)
            TRY(read_demand(large, &demand, error));
    }
    return STX_OK;
}

static stx_status run(Backend *backend, const Job *given, JobStatus *demand, stx_error *error) {
    LargeBackend *large = (LargeBackend *)backend;
    const CudaBackend *cuda = &large->cuda;
    Job job = *given;
    job.status = cuda->demand;
    *demand = (JobStatus){0};
    if (!job.asynchronous) /* a job that failed may have left one */
        TRY(cuda_status(cuda->api->clear(backend->device, job.status, sizeof *demand, cuda->stream),
                        error));
    for (int first = given->worlds.first; first < given->worlds.end; first = job.worlds.end) {
        job.worlds =
            (Range){first, first + smaller(large->shape.worlds, given->worlds.end - first)};
        if (job.task == TASK_SOLVE)
            job.handoff.words = (char *)given->handoff.words +
                                scalar_bytes(large->single) * (size_t)(first - given->worlds.first);
        TRY(run_worlds(large, &job, error));
    }
    return job.asynchronous ? STX_OK : read_demand(large, demand, error);
}

static void close_backend(Backend *backend) {
    close_panels((LargeBackend *)backend);
    forget_iterations((LargeBackend *)backend);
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
