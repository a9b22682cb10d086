/* Frames that ride on links, once kinematics() has run. */
#pragma once

#include "kernels/access.h"

/* Its pose and its link's motion are measured from `origin`, which is its tree's. */
typedef struct Spot {
    vec3 origin;
    Pose pose;
    vec6 velocity, acceleration;
} Spot;

FN Spot spot_on(const Pack *p, int link, Pose local) {
    Spot spot = {zero3(), local, zero6(), v6(zero3(), neg(PARAM_VEC3(p, WorldParams, 0, gravity)))};
    if (link != NONE) {
        spot.origin = p->origin[p->plan->links[link].tree];
        spot.pose = pose_compose(p->frame[link].pose, local);
        spot.velocity = p->velocity[link];
        spot.acceleration = p->frame[link].acceleration;
    }
    return spot;
}

FN int site_link(const Pack *p, int site) {
    return p->plan->bodies[p->plan->sites[site].body].link;
}

FN Spot site_spot(const Pack *p, int site) {
    return spot_on(p, site_link(p, site), PARAM_POSE(p, SiteParams, site, pose));
}

FN Spot body_spot(const Pack *p, int body) {
    return spot_on(p, p->plan->bodies[body].link, PARAM_POSE(p, BodyParams, body, pose));
}

FN Spot geom_spot(const Pack *p, int geom) {
    return spot_on(p, p->plan->geoms[geom].link, PARAM_POSE(p, GeomParams, geom, pose));
}

/* A body's centre of mass and principal axes, in its link. */
FN Pose inertial_pose(const Pack *p, int body) {
    return pose_compose(PARAM_POSE(p, BodyParams, body, pose),
                        make_pose(field_vec3(p, FIELD_body_ipos, 3 * body),
                                  field_quat(p, FIELD_body_iquat, 4 * body)));
}

FN Spot inertial_spot(const Pack *p, int body) {
    return spot_on(p, p->plan->bodies[body].link, inertial_pose(p, body));
}

FN int object_link(const Pack *p, Object object) {
    return object.kind == OBJECT_SITE   ? site_link(p, object.index)
           : object.kind == OBJECT_GEOM ? p->plan->geoms[object.index].link
                                        : p->plan->bodies[object.index].link;
}

OUTLINED Spot object_spot(const Pack *p, Object object) {
    return spot_on(p, object_link(p, object),
                   object.kind == OBJECT_SITE   ? PARAM_POSE(p, SiteParams, object.index, pose)
                   : object.kind == OBJECT_GEOM ? PARAM_POSE(p, GeomParams, object.index, pose)
                   : object.kind == OBJECT_INERTIAL
                       ? inertial_pose(p, object.index)
                       : PARAM_POSE(p, BodyParams, object.index, pose));
}

FN vec3 spot_position(const Spot *spot) {
    return add(spot->origin, spot->pose.position);
}

/* The origins go first: nearby trees cancel there exactly, however far out they are. */
FN vec3 spot_offset(const Spot *to, const Spot *from) {
    return add(sub(to->origin, from->origin), sub(to->pose.position, from->pose.position));
}

FN vec3 spot_velocity(const Spot *spot) {
    return velocity_at(spot->velocity, spot->pose.position);
}

/* Of the material point, with gravity taken as a lift. */
FN vec3 spot_acceleration(const Spot *spot) {
    return add_cross(velocity_at(spot->acceleration, spot->pose.position), spot->velocity.w,
                     spot_velocity(spot));
}

/* Axis times angle, in the world's axes, that would turn `from` into `to`. */
FN vec3 spot_turn(const Spot *to, const Spot *from) {
    return quat_log(matrix_quat(compose(to->pose.rotation, transpose(from->pose.rotation))));
}
