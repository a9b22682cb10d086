/* The tasks that solve no contact problem. */
#pragma once

#include "kernels/derive.h"
#include "kernels/dynamics/constrained.h"
#include "kernels/reset.h"
#include "kernels/sensors/jacobian.h"
#include "kernels/sensors/poses.h"
#include "kernels/sensors/rays.h"

FN void do_chore(const Pack *p) {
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
    outlined_kinematics(*p);
    if (task == TASK_RAYS)
        cast_rays(p, chosen);
    else if (task == TASK_JACOBIAN)
        write_jacobian(p, chosen);
    else if (task == TASK_DYNAMICS)
        constrained_dynamics(*p, chosen);
    else
        write_poses(p, chosen);
}
