/* Casts rays at soft bodies. A surface triangle is rounded by its nodes' radius, and a hit is
 * reported on the geom of the node that owns the triangle. */
#pragma once

#include "kernels/collision/ray_hits.h"

#include "kernels/soft/surface_points.h"

#ifdef MAY_HAVE_SOFT_BODIES
#include "kernels/geometry/triangle.h"

/* The corners are measured from the ray's start. */
STX_NOINLINE real ray_to_rounded_triangle(mat3 corners, real radius, vec3 direction) {
    vec3 normal = normalized(cross(sub(corners.y, corners.x), sub(corners.z, corners.x)));
    real rate = dot(direction, normal),
         nearest = (dot(corners.x, normal) - radius * sign_of(rate)) / rate;
    vec3 hit = mul(direction, nearest);
    vec3 areas =
        signed_areas(m3(sub(corners.x, hit), sub(corners.y, hit), sub(corners.z, hit)), normal);
    bool is_inside =
        rmin(rmin(areas.x, areas.y), areas.z) >= K(-RELATIVE_SLOP) * (areas.x + areas.y + areas.z);
    nearest = nearest >= 0 && is_inside ? nearest : UNBOUNDED;
    for (int k = 0; k < 3 && radius > 0; k++) {
        vec3 from = column_of(corners, k), delta = sub(column_of(corners, next_corner(k)), from);
        mat3 axes = basis_around(normalized(delta));
        Interval inside = primitive_interval(GEOM_CAPSULE, v3(radius, norm(delta) / 2, ZERO),
                                             unrotate(axes, neg(add_scaled(from, delta, K(0.5)))),
                                             unrotate(axes, direction));
        nearest =
            inside.low >= 0 && inside.low <= inside.high ? rmin(nearest, inside.low) : nearest;
    }
    return nearest;
}

STX_INLINE mat3 corners_from_point(const Pack *p, int triangle, vec3 point) {
    const int *node = p->plan->surface_triangles[triangle].node;
    return m3(sub(node_position(p, node[0]), point), sub(node_position(p, node[1]), point),
              sub(node_position(p, node[2]), point));
}

STX_NOINLINE void cast_at_soft_bodies(const Pack *p, RayPacket *ray, uint32_t groups) {
    const Plan *plan = p->plan;
    mat3 axes = basis_around(normalized(ray->direction));
    for (const Flex *flex = plan->flexes; ray->wanted && flex < plan->flexes + plan->count.flexes;
         flex++) {
        if (flex->group == NONE || !(groups >> flex->group & 1))
            continue;
        FOR_RANGE(triangle, flex->triangles) {
            int geom = plan->soft_nodes[plan->surface_triangles[triangle].node[0]].geom;
            mat3 corners = corners_from_point(p, triangle, ray->start);
            vec3 x = unrotate(corners, axes.x), y = unrotate(corners, axes.y);
            real radius = PARAM(p, SizeParams, geom, radius);
            real beside = rmax(rmax(rmin(rmin(x.x, x.y), x.z), -rmax(rmax(x.x, x.y), x.z)),
                               rmax(rmin(rmin(y.x, y.y), y.z), -rmax(rmax(y.x, y.y), y.z)));
            if (beside > mad(K(RAY_BOUND_PADDING), max_abs3(corners.x), radius))
                continue;
            real distance = ray_to_rounded_triangle(corners, radius, ray->direction);
            if (distance < ray->distance)
                ray->distance = distance, ray->geom = (scalar)geom;
        }
    }
}

/* Returns the normal at a ray's hit on a node's patch. */
STX_NOINLINE vec3 patch_normal(const Pack *p, int geom, const RayPacket *ray) {
    vec3 point = add_scaled(ray->start, ray->direction, ray->distance), normal = zero3();
    real nearest = UNBOUNDED, radius = PARAM(p, SizeParams, geom, radius);
    FOR_RANGE(triangle, p->plan->soft_nodes[p->plan->geoms[geom].node].triangles) {
        mat3 corners = corners_from_point(p, triangle, point);
        vec3 away = neg(rotate(corners, nearest_weights(corners)));
        if (!(norm(away) < nearest))
            continue;
        nearest = norm(away);
        normal = radius > K(RELATIVE_SLOP) * norm(sub(corners.y, corners.x))
                     ? away
                     : cross(sub(corners.y, corners.x), sub(corners.z, corners.x));
    }
    return normalized(normal);
}
#endif
