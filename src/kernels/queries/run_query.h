/* Dispatches the queries, which are the tasks that solve no contact problem. */
#pragma once

#include "kernels/collision/scene_tree.h"
#include "kernels/queries/constrained_dynamics.h"
#include "kernels/queries/derive.h"
#include "kernels/queries/jacobian.h"
#include "kernels/queries/raycast.h"
#include "kernels/queries/reset.h"
#include "kernels/sensors/poses.h"

STX_INLINE void run_query(const Pack *p) {
    Task task = p->job->task;
    LaneSet chosen = chosen_lanes(p);
    if (!pack_any(lanes_mask(chosen)))
        return;
    if (task == TASK_DERIVE) {
        update_parameters(in_memory(p), chosen);
        return;
    }
    if (task == TASK_RESET)
        reset_worlds(p, chosen);
    gather_state(p);
    noinline_kinematics(in_memory(p));
    switch (task) {
    case TASK_RAYS:
        cast_rays(p, chosen);
        break;
    case TASK_SCENE:
        place_scene(in_memory(p), chosen);
        place_mounts(in_memory(p), chosen);
        break;
    case TASK_JACOBIAN:
        write_jacobian(p, chosen);
        break;
    case TASK_DYNAMICS:
        constrained_dynamics(in_memory(p), chosen);
        break;
    case TASK_POSES:
    case TASK_RESET:
        write_poses(p, chosen);
        break;
    case TASK_DERIVE:
    case TASK_STEP:
    case TASK_RESUME:
    case TASK_SENSE:
    case TASK_ASSEMBLE:
    case TASK_SOLVE:
    case TASK_RECORD:
    case TASK_REPLAY:
    case TASK_ADJOINT:
        STX_ASSERT(false);
    }
}
