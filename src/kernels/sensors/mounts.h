/* Finds the poses of cameras and lights, in each of MuJoCo's modes. */
#pragma once

#include "kernels/collision/scene_tree.h"
#include "kernels/sensors/subtree_centers.h"

/* sum_link_subtrees() must have run. */
STX_INLINE Pose mount_pose(const Pack *p, int index) {
    const Camera *camera = &p->plan->mounts[index];
    FrameState body = body_frame(p, camera->body);
    Pose local = PARAM_POSE(p, MountPose, index, pose), pose = pose_compose(body.pose, local);
    if (camera->mode == CAMERA_TRACK || camera->mode == CAMERA_TRACK_COM) {
        pose = pose_compose(PARAM_POSE(p, MountParams, index, tracking), local);
        pose.position =
            add(pose.position,
                tracked_point(p, camera->body, camera->mode == CAMERA_TRACK_COM, body.origin));
    } else if (camera->mode != CAMERA_FIXED && camera->target != NONE) {
        vec3 seen =
            tracked_point(p, camera->target, camera->mode == CAMERA_TARGET_BODY_COM, body.origin);
        vec3 back = normalized(sub(pose.position, seen)), right = cross(unit3(2), back);
        right = sel3(less(splat(K(1e-20)), dot(right, right)), normalized(right), unit3(0));
        pose.rotation = m3(right, cross(back, right), back);
    }
    pose.position = add(body.origin, pose.position);
    return pose;
}

/* Writes the poses of the mounts to the scene, and the centre of the body that it follows. */
STX_NOINLINE void place_mounts(const Pack *p, LaneSet lanes) {
    const Scene *scene = &p->job->scene;
    if (!scene->places_mounts)
        return;
    SceneLayout at = scene_layout(scene, &p->plan->count);
    sum_link_subtrees(p);
    TEAM_FOR(mount, p->plan->count.mounts) {
        Pose pose = mount_pose(p, mount);
        put_in_scene(p, at.mounts + POSE_WORDS * (size_t)mount, &pose, POSE_WORDS, lanes);
    }
    if (!TEAM_LEADER)
        return;
    vec3 followed =
        scene->followed_body == NONE ? zero3() : subtree_center(p, scene->followed_body, zero3());
    put_in_scene(p, at.followed, &followed, WORDS(vec3), lanes);
}
