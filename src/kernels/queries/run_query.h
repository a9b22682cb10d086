/* The tasks that solve no contact problem. */
#pragma once

#include "kernels/queries/derive.h"
#include "kernels/queries/constrained_dynamics.h"
#include "kernels/queries/reset.h"
#include "kernels/queries/jacobian.h"
#include "kernels/queries/poses.h"
#include "kernels/collision/rays.h"

STX_INLINE void run_query(const Pack *p) {
    Task task = p->job->task;
    LaneSet chosen = chosen_lanes(p);
    if (!pack_any(lanes_mask(chosen)))
        return;
    if (task == TASK_DERIVE) {
        update_parameters(*p, chosen);
        return;
    }
    if (task == TASK_RESET)
        reset_worlds(p, chosen);
    gather_state(p);
    noinline_kinematics(*p);
    if (task == TASK_RAYS)
        cast_rays(p, chosen);
    else if (task == TASK_JACOBIAN)
        write_jacobian(p, chosen);
    else if (task == TASK_DYNAMICS)
        constrained_dynamics(*p, chosen);
    else
        write_poses(p, chosen);
}
