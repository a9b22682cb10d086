/* A view is what one world's camera needs: its parameters, its pose and its projection. */
#pragma once

#include "kernels/collision/scene_rays.h"

/* The ray through the point (column, row) of the image has the slopes `first + step (column, row)`
 * in the camera's frame. An orthographic camera has those offsets instead. */
typedef struct View {
    const Job *job;
    const ImageQuery *query;
    int world;
    Pose pose;
    real first[2], step[2];
} View;

/* Returns the values of a parameter that are in effect in a world. */
STX_INLINE const scalar *applied_values(const View *view, Parameter parameter) {
    const Job *job = view->job;
    if (!job->fields[parameter])
        return (const scalar *)job->plan.defaults[parameter];
    return (const scalar *)job->fields[FIELD_applied_params] +
           (size_t)view->world * (size_t)job->varied_words + job->first_applied[parameter];
}

#define APPLIED(view, name, word) (applied_values(view, PARAMETER_##name) + (word))

/* Returns the object that a parameter chooses, or NONE if it is not one of `count`. */
STX_INLINE int chosen_index(scalar value, int count) {
    return value >= 0 && value < (scalar)count ? (int)value : NONE;
}

STX_INLINE Pose placed_mount(const View *view, int mount) {
    const Scene *scene = &view->job->scene;
    Pose pose;
    splat_words(&pose, POSE_WORDS,
                scene_words(scene, view->world) +
                    scene_layout(scene, &view->job->plan.count).mounts +
                    (ptrdiff_t)POSE_WORDS * mount,
                1);
    return pose;
}

STX_INLINE Pose free_camera_pose(const View *view) {
    const Scene *scene = &view->job->scene;
    const FreeCamera *camera = &view->query->free_camera;
    Pose pose;
    UNROLLED
    for (int k = 0; k < POSE_WORDS; k++)
        ((real *)&pose)[k] = splat((scalar)(k < 3 ? camera->position[k] : camera->axes[k - 3]));
    pose.position =
        add(pose.position, splat_scalars(scene_words(scene, view->world) +
                                         scene_layout(scene, &view->job->plan.count).followed));
    return pose;
}

STX_INLINE View make_view(const Job *job, const ImageQuery *query, int world) {
    View view = {job, query, world, identity_pose(), {ZERO, ZERO}, {ZERO, ZERO}};
    int camera = query->camera;
    scalar width = (scalar)query->width, height = (scalar)query->height;
    view.pose = camera == NONE ? free_camera_pose(&view) : placed_mount(&view, camera);
    real center[2] = {ZERO, ZERO};
    if (query->pixel_size[1] > 0 && !query->is_orthographic) {
        const scalar *intrinsic = APPLIED(&view, cam_intrinsic, 4 * (ptrdiff_t)camera);
        UNROLLED
        for (int k = 0; k < 2; k++) {
            view.step[k] = splat((scalar)query->pixel_size[k] / intrinsic[k]);
            center[k] = splat((k ? -intrinsic[3] : intrinsic[2]) / intrinsic[k]);
        }
    } else {
        real fovy = splat(camera == NONE ? (scalar)query->free_camera.fovy
                                         : *APPLIED(&view, cam_fovy, camera));
        SineCosine half = sine_cosine(fovy * K(PI / 360));
        view.step[0] = view.step[1] =
            (query->is_orthographic ? fovy : 2 * half.sine / half.cosine) / height;
    }
    view.step[1] = -view.step[1];
    view.first[0] = mad(splat((1 - width) / 2), view.step[0], center[0]);
    view.first[1] = mad(splat((1 - height) / 2), view.step[1], center[1]);
    return view;
}

/* A ray's distance is planar depth, less the query's `near`. */
STX_INLINE void start_pixel_rays(const View *view, real column, real row, mask wanted,
                                 RayPacket *rays) {
    vec3 across = v3(mad(column, view->step[0], view->first[0]),
                     mad(row, view->step[1], view->first[1]), ZERO);
    vec3 start = view->pose.position, direction = neg(view->pose.rotation.z);
    if (view->query->is_orthographic)
        start = add_product(start, view->pose.rotation, across);
    else
        direction = add_product(direction, view->pose.rotation, across);
    start_rays(rays, add_scaled(start, direction, splat((scalar)view->query->near)), direction,
               wanted);
    rays->looks_out = true;
}

/* Returns the width of a pixel at a depth. */
STX_INLINE real pixel_width(const View *view, real depth) {
    return view->query->is_orthographic ? view->step[0] : view->step[0] * depth;
}
