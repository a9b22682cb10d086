/* Finds the state of frames that are fixed to links. kinematics() must have run. */
#pragma once

#include "kernels/data/access.h"

/* A frame's pose and its link's spatial motion are relative to `origin`, the origin of its tree. */
typedef struct FrameState {
    vec3 origin;
    Pose pose;
    vec6 velocity, acceleration;
} FrameState;

STX_INLINE FrameState frame_on(const Pack *p, int link, Pose local) {
    ASSERT_HOLDS_FRAMES(p, true);
    FrameState frame = {zero3(), local, zero6(),
                        v6(zero3(), neg(PARAM_VEC3(p, WorldParams, 0, gravity)))};
    if (link != NONE) {
        frame.origin = p->origin[p->plan->links[link].tree];
        frame.pose = pose_compose(p->frame[link].pose, local);
        frame.velocity = p->link_velocity[link];
        frame.acceleration = p->frame[link].acceleration;
    }
    return frame;
}

STX_INLINE int site_link(const Pack *p, int site) {
    return p->plan->bodies[p->plan->sites[site].body].link;
}

STX_INLINE FrameState site_frame(const Pack *p, int site) {
    return frame_on(p, site_link(p, site), PARAM_POSE(p, SiteParams, site, pose));
}

STX_INLINE FrameState body_frame(const Pack *p, int body) {
    return frame_on(p, p->plan->bodies[body].link, PARAM_POSE(p, BodyPose, body, pose));
}

STX_INLINE FrameState geom_frame(const Pack *p, int geom) {
    return frame_on(p, p->plan->geoms[geom].link, PARAM_POSE(p, GeomPose, geom, pose));
}

/* Returns a body's centre of mass and principal axes, in its link's frame. */
STX_INLINE Pose inertial_pose(const Pack *p, int body) {
    return pose_compose(PARAM_POSE(p, BodyPose, body, pose),
                        make_pose(field_vec3(p, FIELD_body_ipos, 3 * body),
                                  field_quat(p, FIELD_body_iquat, 4 * body)));
}

STX_INLINE FrameState inertial_frame(const Pack *p, int body) {
    return frame_on(p, p->plan->bodies[body].link, inertial_pose(p, body));
}

/* Returns a body's inertia about its centre of mass, given its inertial_frame(). */
STX_INLINE sym3 central_inertia(const Pack *p, int body, const FrameState *center) {
    return sym3_rotate(center->pose.rotation,
                       sym3_diagonal(field_vec3(p, FIELD_body_inertia, 3 * body)));
}

STX_INLINE int object_link(const Pack *p, Object object) {
    switch (object.kind) {
    case OBJECT_SITE:
        return site_link(p, object.index);
    case OBJECT_GEOM:
        return p->plan->geoms[object.index].link;
    case OBJECT_INERTIAL:
    case OBJECT_BODY:
    case OBJECT_SUBTREE:
    case OBJECT_NONE:
    case OBJECT_JOINT:
    case OBJECT_ACTUATOR:
    case OBJECT_TENDON:
    case OBJECT_NAMED:
        break;
    }
    return p->plan->bodies[object.index].link;
}

/* Returns an object's pose in its link's frame. */
STX_INLINE Pose object_local_pose(const Pack *p, Object object) {
    switch (object.kind) {
    case OBJECT_SITE:
        return PARAM_POSE(p, SiteParams, object.index, pose);
    case OBJECT_GEOM:
        return PARAM_POSE(p, GeomPose, object.index, pose);
    case OBJECT_INERTIAL:
        return inertial_pose(p, object.index);
    case OBJECT_BODY:
    case OBJECT_SUBTREE:
    case OBJECT_NONE:
    case OBJECT_JOINT:
    case OBJECT_ACTUATOR:
    case OBJECT_TENDON:
    case OBJECT_NAMED:
        break;
    }
    return PARAM_POSE(p, BodyPose, object.index, pose);
}

STX_NOINLINE FrameState object_frame(const Pack *p, Object object) {
    return frame_on(p, object_link(p, object), object_local_pose(p, object));
}

STX_INLINE vec3 frame_position(const FrameState *frame) {
    return add(frame->origin, frame->pose.position);
}

/* Returns the vector between two frames. The origins are subtracted first, since those of nearby
 * trees cancel exactly however far out they are. */
STX_INLINE vec3 frame_offset(const FrameState *to, const FrameState *from) {
    return add(sub(to->origin, from->origin), sub(to->pose.position, from->pose.position));
}

STX_INLINE vec3 frame_velocity(const FrameState *frame) {
    return velocity_at(frame->velocity, frame->pose.position);
}

/* Returns the acceleration of the material point minus gravity, as an accelerometer feels it. */
STX_INLINE vec3 frame_acceleration(const FrameState *frame) {
    return add_cross(velocity_at(frame->acceleration, frame->pose.position), frame->velocity.w,
                     frame_velocity(frame));
}

/* Returns the rotation vector, in world axes, that turns `from` into `to`. */
STX_INLINE vec3 frame_rotation_between(const FrameState *to, const FrameState *from) {
    return quat_log(matrix_quat(compose(to->pose.rotation, transpose(from->pose.rotation))));
}
