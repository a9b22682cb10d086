/* Frames that ride on links, once kinematics() has run. */
#pragma once

#include "kernels/data/access.h"

/* Its pose and its link's motion are measured from `origin`, which is its tree's. */
typedef struct FrameState {
    vec3 origin;
    Pose pose;
    vec6 velocity, acceleration;
} FrameState;

STX_INLINE FrameState frame_on(const Pack *p, int link, Pose local) {
    ASSERT_HOLDS_FRAMES(p, true);
    FrameState frame_state = {zero3(), local, zero6(),
                              v6(zero3(), neg(PARAM_VEC3(p, WorldParams, 0, gravity)))};
    if (link != NONE) {
        frame_state.origin = p->origin[p->plan->links[link].tree];
        frame_state.pose = pose_compose(p->frame[link].pose, local);
        frame_state.velocity = p->link_velocity[link];
        frame_state.acceleration = p->frame[link].acceleration;
    }
    return frame_state;
}

STX_INLINE int site_link(const Pack *p, int site) {
    return p->plan->bodies[p->plan->sites[site].body].link;
}

STX_INLINE FrameState site_frame(const Pack *p, int site) {
    return frame_on(p, site_link(p, site), PARAM_POSE(p, SiteParams, site, pose));
}

STX_INLINE FrameState body_frame(const Pack *p, int body) {
    return frame_on(p, p->plan->bodies[body].link, PARAM_POSE(p, BodyParams, body, pose));
}

STX_INLINE FrameState geom_frame(const Pack *p, int geom) {
    return frame_on(p, p->plan->geoms[geom].link, PARAM_POSE(p, GeomParams, geom, pose));
}

/* A body's centre of mass and principal axes, in its link. */
STX_INLINE Pose inertial_pose(const Pack *p, int body) {
    return pose_compose(PARAM_POSE(p, BodyParams, body, pose),
                        make_pose(field_vec3(p, FIELD_body_ipos, 3 * body),
                                  field_quat(p, FIELD_body_iquat, 4 * body)));
}

STX_INLINE FrameState inertial_frame(const Pack *p, int body) {
    return frame_on(p, p->plan->bodies[body].link, inertial_pose(p, body));
}

STX_INLINE int object_link(const Pack *p, Object object) {
    return object.kind == OBJECT_SITE   ? site_link(p, object.index)
           : object.kind == OBJECT_GEOM ? p->plan->geoms[object.index].link
                                        : p->plan->bodies[object.index].link;
}

STX_NOINLINE FrameState object_frame(const Pack *p, Object object) {
    return frame_on(p, object_link(p, object),
                    object.kind == OBJECT_SITE   ? PARAM_POSE(p, SiteParams, object.index, pose)
                    : object.kind == OBJECT_GEOM ? PARAM_POSE(p, GeomParams, object.index, pose)
                    : object.kind == OBJECT_INERTIAL
                        ? inertial_pose(p, object.index)
                        : PARAM_POSE(p, BodyParams, object.index, pose));
}

STX_INLINE vec3 frame_position(const FrameState *frame_state) {
    return add(frame_state->origin, frame_state->pose.position);
}

/* The origins go first: nearby trees cancel there exactly, however far out they are. */
STX_INLINE vec3 frame_offset(const FrameState *to, const FrameState *from) {
    return add(sub(to->origin, from->origin), sub(to->pose.position, from->pose.position));
}

STX_INLINE vec3 frame_velocity(const FrameState *frame_state) {
    return velocity_at(frame_state->velocity, frame_state->pose.position);
}

/* Of the material point, with gravity taken as a lift. */
STX_INLINE vec3 frame_acceleration(const FrameState *frame_state) {
    return add_cross(velocity_at(frame_state->acceleration, frame_state->pose.position),
                     frame_state->velocity.w, frame_velocity(frame_state));
}

/* Axis times angle, in the world's axes, that would turn `from` into `to`. */
STX_INLINE vec3 frame_rotation_between(const FrameState *to, const FrameState *from) {
    return quat_log(matrix_quat(compose(to->pose.rotation, transpose(from->pose.rotation))));
}
