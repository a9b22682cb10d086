/* This pass copies the cameras. One that tracks keeps the offset and the orientation that it has at
 * qpos0. */
#include "host/model/compile/plan_build.h"
#include "host/model/compile/single_world.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/sensors/subtree_centers.h"

static Pose tracked_pose(const Pack *p, const Camera *camera, Pose local) {
    FrameState body = body_frame(p, camera->body);
    Pose pose = pose_compose(body.pose, local);
    pose.position =
        sub(pose.position,
            tracked_point(p, camera->body, camera->mode == CAMERA_TRACK_COM, body.origin));
    return pose;
}

stx_status plan_cameras(Planner *planner) {
    Plan *plan = planner->plan;
    plan->count.cameras = MODEL_COUNT(planner, STX_CAMERA);
    if (!plan->count.cameras)
        return STX_OK;
    NEW_TABLE(planner, cameras, plan->count.cameras);
    NEW_PARAMS(planner, CameraParams, plan->count.cameras);
    const Pack *p = single_world(planner->model, plan, 0, &planner->scratch);
    if (!p || planner->arena->exhausted)
        return fail_memory(planner->error);
    noinline_kinematics(p);
    sum_link_subtrees(p);
    for (int index = 0; index < plan->count.cameras; index++) {
        const ModelCamera *source = &planner->model->cameras[index];
        Pose local = make_pose(source->position, source->rotation);
        plan->cameras[index] = source->camera;
        PARAMS(plan, CameraParams)
        [index] = (CameraParams){local, tracked_pose(p, &source->camera, local)};
    }
    return STX_OK;
}
