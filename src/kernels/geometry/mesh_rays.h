/* Casts rays at the triangles of a mesh, in its frame.
 *
 * The corners are projected across each ray, and the ray is tested against the edges there (Woop,
 * Benthin and Wald, "Watertight ray/triangle intersection", 2013). Two triangles get opposite
 * values for the edge that they share, so no ray passes between them. */
#pragma once

#include "kernels/geometry/box_rays.h"
#include "kernels/model/visuals.h"

typedef struct MeshHit {
    real distance, triangle;
} MeshHit;

/* A RayFrame has a ray's start at its origin, and measures distances along that ray by z. */
typedef struct RayFrame {
    mat3 axes;
    vec3 shift;
} RayFrame;

STX_INLINE RayFrame frame_of_rays(vec3 start, vec3 direction) {
    RayFrame frame;
    frame.axes = basis_around(normalized(direction));
    frame.axes.z = mul(direction, ONE / dot(direction, direction));
    frame.shift = neg(unrotate(frame.axes, start));
    return frame;
}

STX_INLINE mat3 triangle_corners(const MeshTriangle *triangle) {
    return m3(splat_floats(triangle->corner[0]), splat_floats(triangle->corner[1]),
              splat_floats(triangle->corner[2]));
}

STX_INLINE vec3 project_corners(mat3 corners, vec3 axis, real shift) {
    return v3(add_dot(shift, corners.x, axis), add_dot(shift, corners.y, axis),
              add_dot(shift, corners.z, axis));
}

/* A hit is no nearer than its leaf's box, and the first triangle wins a tie. The result is then the
 * same in whichever order the leaves are visited. */
STX_INLINE void hit_triangle(const TriangleMesh *mesh, int index, const RayFrame *frame, real entry,
                             mask sees_backs, mask lanes, MeshHit *hit) {
    mat3 corners = triangle_corners(&mesh->triangles[index]);
    vec3 x = project_corners(corners, frame->axes.x, frame->shift.x),
         y = project_corners(corners, frame->axes.y, frame->shift.y);
    vec3 areas = v3(x.y * y.z - y.y * x.z, x.z * y.x - y.z * x.x, x.x * y.y - y.x * x.y);
    lanes &= at_most(rmax(rmax(areas.x, areas.y), areas.z), ZERO) |
             (sees_backs & at_most(ZERO, rmin(rmin(areas.x, areas.y), areas.z)));
    if (!any_lane(lanes))
        return;
    real distance = dot(areas, project_corners(corners, frame->axes.z, frame->shift.z)) /
                    (areas.x + areas.y + areas.z);
    lanes &= at_most(ZERO, distance);
    distance = rmax(distance, entry);
    lanes &= less(distance, hit->distance) |
             (at_most(distance, hit->distance) & less(splat((scalar)index), hit->triangle));
    hit->distance = sel(lanes, distance, hit->distance);
    hit->triangle = sel(lanes, splat((scalar)index), hit->triangle);
}

/* Returns the nearest hits up to a `limit`. A miss has the distance UNBOUNDED. Rays that `look_out`
 * pass through the backs of triangles if they start within the mesh's box. */
STX_NOINLINE MeshHit ray_to_mesh(const TriangleMesh *shared, vec3 start, vec3 direction, real limit,
                                 bool looks_out, mask lanes) {
    const TriangleMesh mesh = *shared;
    MeshHit hit = {limit, splat(UNBOUNDED)}, miss = {splat(UNBOUNDED), ZERO};
    if (!mesh.node_count)
        return miss;
    BoxRays boxes = prepare_box_rays(start, direction, splat(K(RAY_BOUND_PADDING) * mesh.radius));
    Interval root =
        cross_box(&boxes, splat_floats(mesh.nodes->low), splat_floats(mesh.nodes->high), limit);
    lanes &= at_most(root.low, root.high);
    if (!any_lane(lanes))
        return miss;
    mask sees_backs = looks_out ? less(ZERO, root.low) : all_lanes();
    RayFrame frame = frame_of_rays(start, direction);
    int lane = first_lane(lanes), stack[MAX_MESH_DEPTH + 1], depth = 0;
    int descends = (LANE(direction.x, lane) < 0) | (LANE(direction.y, lane) < 0) << 1 |
                   (LANE(direction.z, lane) < 0) << 2;
    (void)lane; /* A build with one lane does not use `lane`. */
    for (int index = 0;;) {
        const MeshNode node = mesh.nodes[index];
        Interval inside =
            cross_box(&boxes, splat_floats(node.low), splat_floats(node.high), hit.distance);
        mask enters = lanes & at_most(inside.low, inside.high);
        if (any_lane(enters) && node.count < 0) {
            int nearer = descends >> (-1 - node.count) & 1;
            stack[depth++] = node.first + 1 - nearer;
            index = node.first + nearer;
            continue;
        }
        ROLLED
        for (int k = 0, count = any_lane(enters) ? node.count : 0; k < count; k++)
            hit_triangle(&mesh, node.first + k, &frame, inside.low, sees_backs, enters, &hit);
        if (!depth)
            break;
        index = stack[--depth];
    }
    hit.distance = sel(less(hit.triangle, splat(UNBOUNDED)), hit.distance, miss.distance);
    return hit;
}

/* Returns the triangle that a lane has hit. A float rounds the last indices of a huge mesh. */
STX_INLINE int triangle_of_lane(const TriangleMesh *mesh, real triangles, int lane) {
    (void)lane; /* A build with one lane does not use `lane`. */
    int index = (int)LANE(triangles, lane);
    return index < mesh->triangle_count ? index : mesh->triangle_count - 1;
}

STX_INLINE mat3 gather_corners(const TriangleMesh *mesh, real triangles, mask lanes) {
    mat3 corners = identity3();
    FOR_LANES(lane, lanes_of(lanes)) {
        const MeshTriangle *own = &mesh->triangles[triangle_of_lane(mesh, triangles, lane)];
        UNROLLED
        for (int k = 0; k < WORDS(mat3); k++)
            LANE(((real *)&corners)[k], lane) = own->corner[k / 3][k % 3];
    }
    return corners;
}

/* Returns a normal whose length is twice the triangle's area. */
STX_INLINE vec3 area_normal(mat3 corners) {
    return cross(sub(corners.y, corners.x), sub(corners.z, corners.x));
}
