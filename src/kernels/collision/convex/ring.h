/* The outline with which a solid faces a direction. Its points are on the surface and in order, so
 * that their polygon is inside the solid and can make no contact that is not there. */
#pragma once

#include "kernels/collision/convex/solid.h"

enum { RING_POINTS = 8 };

typedef struct Ring {
    vec3 point[RING_POINTS];
    unsigned name[RING_POINTS];
    int count; /* 0 for a solid that only ever touches at one point */
} Ring;

FN void add_to_ring(Ring *ring, const Solid *s, vec3 local, int name) {
    ring->point[ring->count] = from_local(s, local);
    ring->name[ring->count++] = (unsigned)name;
}

/* The k-th of eight directions in the plane of two axes. */
FN vec3 compass(vec3 x, vec3 y, int k) {
    if (k & 2) {
        vec3 quarter_turned = y;
        y = neg(x);
        x = quarter_turned;
    }
    vec3 direction = k & 1 ? mul(add(x, y), K(0.70710678118654752)) : x;
    return k & 4 ? neg(direction) : direction;
}

FN void box_ring(Ring *ring, const Solid *s, vec3 d) {
    int axis = largest_axis(abs3(d));
    vec3 middle = mul(unit3(axis), sign_of(component(d, axis)));
    vec3 u = add(unit3((axis + 1) % 3), unit3((axis + 2) % 3));
    vec3 v = sub(unit3((axis + 1) % 3), unit3((axis + 2) % 3));
    for (int k = 0; k < RING_POINTS; k += 2) {
        vec3 corner = add(middle, compass(u, v, k));
        add_to_ring(ring, s, times(corner, s->shape.size),
                    (corner.x > 0) + 2 * (corner.y > 0) + 4 * (corner.z > 0));
    }
}

/* A cap that is nearly flat has points that are fixed on it. Once tilted it may roll, and they then
 * start from the lowest, or each would bump as it came round. */
FN void cap_ring(Ring *ring, const Solid *s, vec3 d) {
    bool tilted = norm(flattened(d)) > K(0.05);
    vec3 x = mul(tilted ? normalized(flattened(d)) : unit3(0), s->shape.size.x),
         y = cross(unit3(2), x);
    vec3 middle = v3(0, 0, sign_of(d.z) * s->shape.size.y);
    for (int k = 0; k < RING_POINTS; k++)
        add_to_ring(ring, s, add(middle, compass(x, y, k)),
                    2 + k + RING_POINTS * (tilted + 2 * (d.z > 0)));
}

/* The farthest vertices in directions around `d`: all of a flat side, however it is triangulated.
 */
FN void hull_ring(Ring *ring, const Solid *s, vec3 d) {
    mat3 basis = basis_around(d);
    for (int k = 0; k < RING_POINTS; k++) {
        int vertex = farthest_vertex(s, add_scaled(d, compass(basis.x, basis.y, k), K(0.15)));
        if (!ring->count ||
            ((unsigned)vertex != ring->name[0] && (unsigned)vertex != ring->name[ring->count - 1]))
            add_to_ring(ring, s, hull_vertex(s->plan, vertex), vertex);
    }
}

OUTLINED void find_ring(const Solid *s, vec3 direction, Ring *ring) {
    vec3 d = unrotate(s->shape.axes, direction), size = s->shape.size;
    ring->count = 0;
    if (s->type == GEOM_BOX) {
        box_ring(ring, s, d);
    } else if (s->type == GEOM_MESH) {
        hull_ring(ring, s, d);
    } else if (s->type == GEOM_CYLINDER && rabs(d.z) > K(0.7)) {
        cap_ring(ring, s, d);
    } else if (s->type == GEOM_CYLINDER || s->type == GEOM_CAPSULE) {
        vec3 side = mul(s->type == GEOM_CAPSULE ? d : normalized(flattened(d)), size.x);
        add_to_ring(ring, s, add(side, v3(0, 0, -size.y)), 0);
        add_to_ring(ring, s, add(side, v3(0, 0, size.y)), 1);
    }
}

/* The height above which a point is not worth adding, beside a ring, as the solid's lowest. */
FN real ring_floor(const Ring *ring, vec3 up, real scale) {
    real lowest = UNBOUNDED;
    for (int k = 0; k < ring->count; k++)
        lowest = rmin(lowest, dot(ring->point[k], up));
    return lowest - K(1e-4) * scale;
}
