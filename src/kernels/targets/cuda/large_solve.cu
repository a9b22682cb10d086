/* Provides the kernels of a large world's solve phases. */
#include "kernels/targets/cuda/large_launch.h"

#include "kernels/pipeline/solve_large.h"
#include "kernels/targets/cuda/panels.h"
#include "solver_sources.h"

namespace PRECISION {

STX_NOINLINE void load_direction(const World *w, Panels panels) {
    RowSystem s;
    restore_system(&w->pack, w->progress, &s);
    read_panels(&s, panels, dof_vector(&s, CANAL_NEG_STEP));
}

STX_NOINLINE void request_direction(const World *w, Panels panels, bool is_first) {
    RowSystem s;
    restore_system(&w->pack, w->progress, &s);
    if (is_first)
        request_panel_slots(&s, panels.panel_slots);
    if (TEAM_LEADER)
        w->pack.job->status->needs_direction = 1;
}

LARGE_KERNEL(solve_kernel) {
    const World *w = block_world(&launch);
    if (launch.call.resumes)
        load_direction(w, launch.shape.panels);
    if (advance_solve(*w, launch.call.solves_positions, launch.call.resumes))
        request_direction(w, launch.shape.panels, !launch.call.resumes);
}

LARGE_KERNEL(panels_kernel) {
    const World *w = block_world(&launch);
    RowSystem s;
    restore_system(&w->pack, w->progress, &s);
    fill_panels(&s, launch.shape.panels, dof_vector(&s, CANAL_NEG_STEP));
    if (TEAM_LEADER)
        launch.job.status->needs_direction = 0;
}

LARGE_KERNEL(pattern_kernel) {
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

LARGE_KERNEL(iterate_kernel) {
    const World *w = block_world(&launch);
    if (iterate_nodes(w) && TEAM_LEADER)
        atomic_max(&launch.job.status->needs_iteration, 1);
}

} // namespace PRECISION
