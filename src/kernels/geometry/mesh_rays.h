/* Casts rays at the triangles of a mesh, in its frame.
 *
 * The corners are projected across each ray, and the ray is tested against the edges there (Woop,
 * Benthin and Wald, "Watertight ray/triangle intersection", 2013). Two triangles get opposite
 * values for the edge that they share, so no ray passes between them.
 *
 * The rays of a packet enter each node together. They part near the leaves, so in a node of
 * few triangles the lanes are those triangles, and the rays take turns. */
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

/* Returns a triangle in each lane, from `first` on. */
STX_INLINE mat3 load_triangles(const MeshTriangle *first) {
    mat3 corners;
    real *words = (real *)&corners;
#if LANES > 1 && defined STX_SINGLE
    real by_axis[3][3];
    UNROLLED
    for (int k = 0; k < WORDS(mat3); k++)
        by_axis[k % 3][k / 3] =
            every_third((const float *)first + (ptrdiff_t)(k / 3) * 3 * LANES, k % 3);
    UNROLLED
    for (int k = 0; k < WORDS(mat3); k++)
        words[k] = every_third((const scalar *)by_axis[k % 3], k / 3);
#else
    for (int lane = 0; lane < LANES; lane++) {
        UNROLLED
        for (int k = 0; k < WORDS(mat3); k++)
            LANE(words[k], lane) = first[lane].corner[k / 3][k % 3];
    }
#endif
    return corners;
}

STX_INLINE vec3 project_corners(mat3 corners, vec3 axis, real shift) {
    return v3(add_dot(shift, corners.x, axis), add_dot(shift, corners.y, axis),
              add_dot(shift, corners.z, axis));
}

/* Tests one lane's ray against the triangles from `first` on, which are in the `present` lanes. The
 * first triangle wins a tie, so the order in which leaves are visited does not matter. */
STX_INLINE void hit_triangles(mat3 corners, int first, mask present, const RayFrame *frames,
                              int ray, bool sees_backs, MeshHit *hit) {
    RayFrame frame;
    UNROLLED
    for (int k = 0; k < WORDS(RayFrame); k++)
        ((real *)&frame)[k] = splat(((const scalar *)frames)[k * LANES + ray]);
    vec3 x = project_corners(corners, frame.axes.x, frame.shift.x),
         y = project_corners(corners, frame.axes.y, frame.shift.y);
    vec3 areas = v3(x.y * y.z - y.y * x.z, x.z * y.x - y.z * x.x, x.x * y.y - y.x * x.y);
    present &= at_most(rmax(rmax(areas.x, areas.y), areas.z), ZERO) |
               at_most(splat(sees_backs ? 0 : UNBOUNDED), rmin(rmin(areas.x, areas.y), areas.z));
    if (!any_lane(present))
        return;
    real distances = dot(areas, project_corners(corners, frame.axes.z, frame.shift.z)) /
                     (areas.x + areas.y + areas.z);
    distances = sel(present & at_most(ZERO, distances), distances, splat(2 * UNBOUNDED));
    real nearest = -max_over_lanes(-distances),
         triangle = splat((scalar)(first + first_lane(at_most(distances, nearest))));
    mask is_nearer =
        lanes_mask(1U << ray) & (less(nearest, hit->distance) |
                                 (at_most(nearest, hit->distance) & less(triangle, hit->triangle)));
    hit->distance = sel(is_nearer, nearest, hit->distance);
    hit->triangle = sel(is_nearer, triangle, hit->triangle);
}

/* A node with at most this many triangles is searched as a leaf. */
enum { TRIANGLES_AT_ONCE = 2 * LANES > MAX_LEAF_TRIANGLES ? 2 * LANES : MAX_LEAF_TRIANGLES };

typedef struct Subtree {
    int node, first_triangle;
} Subtree;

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
    LaneSet sees_backs = lanes_of(looks_out ? less(ZERO, root.low) : all_lanes());
    RayFrame frames = frame_of_rays(start, direction);
    int descends = 0, depth = 0;
    UNROLLED
    for (int k = 0; k < 3; k++)
        descends |= (int)(lanes_of(less(component(direction, k), ZERO)) >> first_lane(lanes) & 1)
                    << k;
    Subtree stack[MAX_MESH_DEPTH];
    for (Subtree at = {0, 0};;) {
        const MeshNode node = mesh.nodes[at.node];
        int count = (int)node.triangles;
        Interval inside =
            cross_box(&boxes, splat_floats(node.low), splat_floats(node.high), hit.distance);
        mask enters = lanes & at_most(inside.low, inside.high);
        if (any_lane(enters) && count > TRIANGLES_AT_ONCE) {
            int lower = (int)mesh.nodes[node.children].triangles,
                nearer = descends >> node.axis & 1;
            Subtree later = {node.children + 1 - nearer, at.first_triangle + (nearer ? 0 : lower)};
            stack[depth++] = later;
            at.node = node.children + nearer;
            at.first_triangle += nearer ? lower : 0;
            continue;
        }
        ROLLED
        for (int done = 0, end = any_lane(enters) ? count : 0; done < end; done += LANES) {
            mat3 corners = load_triangles(mesh.triangles + at.first_triangle + done);
            FOR_LANES(ray, lanes_of(enters)) {
                hit_triangles(corners, at.first_triangle + done,
                              less(lane_numbers(), splat((scalar)(count - done))), &frames, ray,
                              sees_backs >> ray & 1, &hit);
            }
        }
        if (!depth)
            break;
        at = stack[--depth];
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
