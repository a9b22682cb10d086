/* Finds the outward normals of the surfaces that a packet of rays has hit. */
#pragma once

#include "kernels/collision/ray_hits.h"

/* Returns how far a point is beyond each pair of a box's faces. A ray cannot have crossed a face
 * that it runs along, as it does in a seam, so that face comes out far away. */
STX_INLINE vec3 beyond_faces(vec3 point, vec3 direction, vec3 size) {
    vec3 beyond = sub(abs3(point), size);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        mask runs_along =
            at_most(rabs(component(direction, k)), K(RAY_BOUND_PADDING) * max_abs3(direction));
        set_component(&beyond, k, sel(runs_along, splat(-UNBOUNDED), component(beyond, k)));
    }
    return beyond;
}

/* Returns the normal of the face that a point is farthest beyond. */
STX_INLINE vec3 face_normal(vec3 point, vec3 beyond) {
    mask is_x = at_most(rmax(beyond.y, beyond.z), beyond.x), is_y = at_most(beyond.z, beyond.y);
    return sel3(is_x, v3(sign_of(point.x), ZERO, ZERO),
                sel3(is_y, v3(ZERO, sign_of(point.y), ZERO), v3(ZERO, ZERO, sign_of(point.z))));
}

STX_INLINE vec3 mesh_normal(const Job *job, real meshes, real triangles, mask lanes) {
    vec3 normal = zero3();
    while (any_lane(lanes)) {
        mask same;
        const TriangleMesh *mesh = &job->meshes[take_index(meshes, &lanes, &same)];
        normal = sel3(same, area_normal(gather_corners(mesh, triangles, same)), normal);
    }
    return normal;
}

/* A point is on the nearest of the ground, the walls and the faces of the base. Only a ray from
 * within can hit the top of the base. */
STX_INLINE vec3 hfield_normal(const Plan *plan, int asset, vec3 size, vec3 point, vec3 direction,
                              mask lanes) {
    HfieldView hfield;
    open_hfield(&hfield, plan, asset);
    place_hfield(&hfield, size, zero3());
    Triangle ground = triangle_at(&hfield, point, lanes);
    vec3 below = v3(point.x, point.y, rmin(point.z, ZERO));
    vec3 beyond = beyond_faces(below, direction, v3(size.x, size.y, hfield.base));
    real to_ground = rabs(height_above(&ground, point)), to_base = rabs(point.z);
    vec3 upward = sel3(less(to_base, to_ground), unit3(2), ground.normal);
    mask faces_up = at_most(rmax(rmax(beyond.x, beyond.y), beyond.z), -rmin(to_ground, to_base));
    return sel3(faces_up, upward, face_normal(below, beyond));
}

STX_INLINE vec3 sdf_normal_by_lane(const Plan *plan, int geom, vec3 point, mask lanes) {
    vec3 normal = zero3();
    FOR_LANES(lane, lanes_of(lanes)) {
        scalar words[WORDS(vec3)];
        extract_lane(words, &point, WORDS(vec3), lane);
        SCALAR_NAME(sdf_normal)(plan, geom, words);
        normal = sel3(lanes_mask(1U << lane), splat_scalars(words), normal);
    }
    return normal;
}

/* Returns a vector along the normal at a point of a rigid shape. Both are in the shape's frame. */
STX_INLINE vec3 local_normal(const Job *job, const RayPacket *rays, SceneShape shape,
                             const RayTarget *target, vec3 point, mask lanes) {
    vec3 size = target->size, direction = unrotate(target->pose.rotation, rays->direction);
    switch (shape.type) {
    case GEOM_SPHERE:
        return point;
    case GEOM_CAPSULE:
        return v3(point.x, point.y, point.z - clamp(point.z, -size.y, size.y));
    case GEOM_ELLIPSOID:
        return v3(point.x / square(size.x), point.y / square(size.y), point.z / square(size.z));
    case GEOM_CYLINDER:
        return sel3(less(norm(flattened(point)) - size.x,
                         beyond_faces(point, direction, v3(ZERO, ZERO, size.y)).z),
                    v3(ZERO, ZERO, sign_of(point.z)), flattened(point));
    case GEOM_BOX:
        return face_normal(point, beyond_faces(point, direction, size));
    case GEOM_MESH:
        return mesh_normal(job, target->mesh, rays->triangle, lanes);
    case GEOM_HFIELD:
        return hfield_normal(&job->plan, shape.asset, size, point, direction, lanes);
    case GEOM_SDF:
        return sdf_normal_by_lane(&job->plan, shape.id, point, lanes);
    case GEOM_PLANE:
        break;
    }
    return unit3(2);
}

/* Returns where the rays have hit, measured from a target along the world's axes. */
STX_INLINE vec3 hit_from_target(const RayPacket *rays, const RayTarget *target) {
    return add_scaled(offset_from_target(rays, target), rays->direction, rays->distance);
}

/* Returns the unit normals of the `lanes` that have hit a shape. */
STX_NOINLINE vec3 hit_normal(const Job *job, const RayPacket *rays, SceneShape shape,
                             const RayTarget *target, mask lanes) {
    mat3 axes = target->pose.rotation;
    vec3 point = hit_from_target(rays, target);
    if (shape.triangle != NONE)
        return normalized(rounded_triangle_normal(measured_from(axes, point), target->radius));
    return rotate(axes,
                  normalized(local_normal(job, rays, shape, target, unrotate(axes, point), lanes)));
}
