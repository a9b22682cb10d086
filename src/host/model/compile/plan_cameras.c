/* This pass copies the cameras and the lights. One that tracks keeps the offset and the orientation
 * that it has at qpos0. */
#include "host/model/compile/plan_build.h"
#include "host/model/compile/single_world.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/sensors/subtree_centers.h"

static Pose tracking_frame(const Pack *p, const Camera *camera) {
    FrameState body = body_frame(p, camera->body);
    vec3 tracked = tracked_point(p, camera->body, camera->mode == CAMERA_TRACK_COM, body.origin);
    return (Pose){sub(body.pose.position, tracked), body.pose.rotation};
}

stx_status plan_cameras(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    const Counts *n = &plan->count;
    NEW_TABLE(planner, mounts, n->mounts);
    NEW_TABLE(planner, projections, n->projections);
    NEW_PARAMS(planner, MountParams, n->mounts);
    TRY(check_memory(planner));
    for (int index = 0; index < n->cameras; index++)
        plan->projections[index] = model->cameras[index].lens.projection;
    bool any_tracks = false;
    for (int index = 0; index < n->mounts; index++) {
        Camera own = plan->mounts[index] = index < n->cameras
                                               ? model->cameras[index].camera
                                               : model->lights[index - n->cameras].camera;
        any_tracks |= own.mode == CAMERA_TRACK || own.mode == CAMERA_TRACK_COM;
    }
    if (!any_tracks)
        return STX_OK;
    const Pack *p = single_world(model, plan, 0, &planner->scratch);
    if (!p)
        return fail_memory(planner->error);
    noinline_kinematics(p);
    sum_link_subtrees(p);
    for (int index = 0; index < n->mounts; index++)
        PARAMS(plan, MountParams)[index].tracking = tracking_frame(p, &plan->mounts[index]);
    return STX_OK;
}
