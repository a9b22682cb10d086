/* The phases of a large world's step, as a kernel each. blockIdx.y picks the world, and a row of
 * blocks is its team. The build sets the precision. */
#define STX_LARGE

#include "kernels/queries/run_query.h"
#include "kernels/targets/cuda/device_scope.h"
#include "kernels/targets/cuda/panels.h"
#include "kernels/pipeline/step_large.h"

/* Named, so that profiles tell the precisions apart. */
#define PRECISION BY_PRECISION(large_single_precision, large_double_precision)

namespace PRECISION {

/* NOLINTNEXTLINE(misc-use-internal-linkage): its name is part of the kernels' in a profile. */
struct Launch {
    Job job;
    Layout layout;
    LargeShape shape;
    PhaseCall call;
};

STX_INLINE World own_world(const Launch *launch) {
    int place = static_cast<int>(blockIdx.y), proxies = launch->job.plan.count.proxies;
    ptrdiff_t first = static_cast<ptrdiff_t>(place) * proxies;
    CellKeys all = launch->shape.cell_keys;
    Product product = launch->shape.product;
    for (int part = 0; part < PRODUCT_PARTS; part++)
        product.part[part] =
            static_cast<real *>(product.part[part]) + product_words(&launch->job, part) * place;
    World w = make_world(
        &launch->job, &launch->layout, launch->shape.memory + launch->shape.stride * place,
        launch->job.worlds.first + place,
        {all.keys + first, all.sorted_keys + first, all.geoms + first, all.sorted_geoms + first},
        product);
    w.pack.large.first_key = static_cast<uint32_t>(place * count_buckets(proxies));
    return w;
}

/* Two blocks to a multiprocessor: these kernels mostly wait for memory. */
#define PHASE_KERNEL(name)                                                                         \
    static __global__ void __launch_bounds__(LARGE_BLOCK_THREADS, 2)                               \
        name(const __grid_constant__ Launch launch)

PHASE_KERNEL(query_kernel) {
    World w = own_world(&launch);
    run_query(&w.pack);
}

PHASE_KERNEL(open_kernel) {
    World w = own_world(&launch);
    open_step(&w, launch.call.is_first);
}

PHASE_KERNEL(contacts_kernel) {
    World w = own_world(&launch);
    pose_contacts(&w);
}

PHASE_KERNEL(receive_kernel) {
    World w = own_world(&launch);
    receive_problem(&w);
}

STX_NOINLINE void take_direction(World w, Panels panels) {
    RowSystem s;
    restore_system(&w, &s);
    read_panels(&s, panels, dof_vector(&s, CANAL_NEG_STEP));
}

STX_NOINLINE void ask_for_direction(World w, Panels panels, bool is_first) {
    RowSystem s;
    restore_system(&w, &s);
    if (is_first)
        ask_for_seats(&s, panels.seats);
    if (TEAM_LEADER)
        w.pack.job->status->direction = 1;
}

PHASE_KERNEL(solve_kernel) {
    World w = own_world(&launch);
    if (launch.call.resumes)
        take_direction(w, launch.shape.panels);
    if (solve_problem(w, launch.call.solves_positions, launch.call.resumes))
        ask_for_direction(w, launch.shape.panels, !launch.call.resumes);
}

PHASE_KERNEL(panels_kernel) {
    World w = own_world(&launch);
    RowSystem s;
    restore_system(&w, &s);
    fill_panels(&s, launch.shape.panels, dof_vector(&s, CANAL_NEG_STEP));
    if (TEAM_LEADER)
        launch.job.status->direction = 0;
}

PHASE_KERNEL(pattern_kernel) {
    const Plan *plan = &launch.job.plan;
    Pattern pattern = launch.shape.pattern;
    int nodes_before = static_cast<int>(blockIdx.y) * plan->count.soft_nodes;
    int blocks_before = static_cast<int>(blockIdx.y) * plan->count.columns;
    TEAM_FOR(row, 3 * plan->count.soft_nodes) {
        Range blocks = plan->soft_nodes[row / 3].blocks;
        int length = 3 * (blocks.end - blocks.first);
        int first = 9 * (blocks_before + blocks.first) + row % 3 * length;
        pattern.row_starts[3 * nodes_before + row + 1] = first + length;
        for (int k = 0; k < length; k++)
            pattern.columns[first + k] =
                4 * (nodes_before + plan->columns[blocks.first + k / 3]) + k % 3;
    }
}

PHASE_KERNEL(iterate_kernel) {
    World w = own_world(&launch);
    if (iterate_nodes(&w) && TEAM_LEADER)
        atomic_max(&launch.job.status->iterates, 1);
}

PHASE_KERNEL(close_kernel) {
    World w = own_world(&launch);
    close_step(&w);
}

static void (*const KERNELS[PHASE_COUNT])(Launch) = {
    query_kernel,  open_kernel,    contacts_kernel, receive_kernel, solve_kernel,
    panels_kernel, pattern_kernel, iterate_kernel,  close_kernel};

static CudaFault count_resident(int device, Phase phase, int *per_multiprocessor) {
    return on_device(device, [=] {
        return cudaOccupancyMaxActiveBlocksPerMultiprocessor(per_multiprocessor, KERNELS[phase],
                                                             LARGE_BLOCK_THREADS, 0);
    });
}

static CudaFault launch(int device, const Job *job, const LargeShape *shape, PhaseCall call,
                        void *stream) {
    Launch launch = {*job, large_layout(job), *shape, call};
    int resident = shape->resident[call.phase];
    dim3 blocks(shape->blocks < resident ? shape->blocks : resident,
                job->worlds.end - job->worlds.first);
    void *arguments[] = {&launch};
    return on_device(device, [&] {
        const auto *kernel = reinterpret_cast<const void *>(KERNELS[call.phase]);
        auto *queue = static_cast<cudaStream_t>(stream);
        auto **given = static_cast<void **>(arguments);
        return blocks.x == 1
                   ? cudaLaunchKernel(kernel, blocks, LARGE_BLOCK_THREADS, given, 0, queue)
                   : cudaLaunchCooperativeKernel(kernel, blocks, LARGE_BLOCK_THREADS, given, 0,
                                                 queue);
    });
}

} // namespace PRECISION

const LargeKernels BY_PRECISION(cuda_single_large_kernels, cuda_double_large_kernels) = {
    world_bytes, PRECISION::count_resident, PRECISION::launch};
