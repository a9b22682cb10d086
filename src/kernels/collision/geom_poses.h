/* Computes the poses of geoms and the bounding spheres of links for a step, and reads them back as
 * shapes. Positions are measured from the origin of the link's tree. */
#pragma once

#include "kernels/collision/strikes.h"
#include "kernels/data/access.h"
#include "kernels/geometry/shape.h"

/* Stores a geom's centre, and only as many axes as its shape needs. */
STX_INLINE void place_geom(const Pack *p, int index, const Pose *link) {
    const Geom *geom = &p->plan->geoms[index];
    Pose local = PARAM_POSE(p, GeomPose, index, pose);
    vec3 *pose = p->geom_pose + geom->pose;
    pose[0] = add_product(link->position, link->rotation, local.position);
    if (geom->type != GEOM_SPHERE)
        pose[1] = rotate(link->rotation, local.rotation.z);
    if (geom->type != GEOM_SPHERE && geom->type != GEOM_CAPSULE)
        pose[2] = rotate(link->rotation, local.rotation.x);
}

STX_INLINE void place_link_geoms(const Pack *p, int link) {
    const Pose *pose = &p->frame[link].pose;
    vec6 velocity = p->link_velocity[link];
    vec3 center =
        add_product(pose->position, pose->rotation, PARAM_VEC3(p, BoundParams, link, center));
    real radius = PARAM(p, BoundParams, link, radius);
    real motion_bound =
        p->timestep * mad(norm(velocity.w), radius, norm(velocity_at(velocity, center)));
    LinkBound bound = {center, {motion_bound}, radius + motion_bound};
    p->bound[link] = bound;
    for (int geom = p->plan->links[link].first_geom; geom != NONE; geom = p->plan->geoms[geom].next)
        place_geom(p, geom, pose);
}

STX_STAGE void place_geoms(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        place_link_geoms(p, link);
    }
    clear_strikes(p);
    if (TEAM_LEADER)
        *p->constraint_count = 0;
}

STX_INLINE vec3 geom_center(const Pack *p, int index) {
    ASSERT_HOLDS_FRAMES(p, true);
    const Geom *geom = &p->plan->geoms[index];
    if (geom->link == NONE)
        return PARAM_VEC3(p, GeomPose, index, pose.position);
    return p->geom_pose[geom->pose];
}

/* Returns a geom's z axis. */
STX_INLINE vec3 geom_axis(const Pack *p, int index) {
    const Geom *geom = &p->plan->geoms[index];
    if (geom->link == NONE)
        return PARAM_VEC3(p, GeomPose, index, pose.rotation.z);
    return p->geom_pose[geom->pose + 1];
}

STX_INLINE Shape load_shape(const Pack *p, int index, vec3 center) {
    const Geom *geom = &p->plan->geoms[index];
    Shape shape = {center, identity3(), PARAM_VEC3(p, SizeParams, index, size)};
    if (geom->link == NONE) {
        shape.axes = PARAM_POSE(p, GeomPose, index, pose).rotation;
    } else if (geom->type != GEOM_SPHERE) {
        shape.axes.z = p->geom_pose[geom->pose + 1];
        if (geom->type != GEOM_CAPSULE) {
            shape.axes.x = p->geom_pose[geom->pose + 2];
            shape.axes.y = cross(shape.axes.z, shape.axes.x);
        }
    }
    return shape;
}

/* Returns the shape of a sphere or capsule on a link. A sphere is a capsule with a zero axis. */
STX_INLINE Shape load_sphere_swept(const Pack *p, int index) {
    const Geom *geom = &p->plan->geoms[index];
    const vec3 *pose = p->geom_pose + geom->pose;
    Shape shape = {pose[0], m3(zero3(), zero3(), geom->type == GEOM_CAPSULE ? pose[1] : zero3()),
                   PARAM_VEC3(p, SizeParams, index, size)};
    return shape;
}
