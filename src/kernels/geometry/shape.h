/* Defines a posed shape, with its bounds and the intervals in which lines cross simple shapes. */
#pragma once

#include "kernels/math/vec.h"
#include "kernels/model/collision.h"

/* A plane's normal and the axis of a capsule or cylinder are axes.z. `size` is as in MuJoCo: a
 * radius, a radius and a half-length, or three half-extents. A mesh has those of its bounding
 * box. */
typedef struct Shape {
    vec3 center;
    mat3 axes;
    vec3 size;
} Shape;

/* Returns the radius of a bounding sphere about the shape's centre. */
STX_INLINE real shape_radius(GeomType type, vec3 size) {
    switch (type) {
    case GEOM_SPHERE:
        return size.x;
    case GEOM_CAPSULE:
        return size.x + size.y;
    case GEOM_ELLIPSOID:
        return rmax(rmax(size.x, size.y), size.z);
    case GEOM_CYLINDER:
        size.z = ZERO;
        break;
    case GEOM_PLANE:
    case GEOM_HFIELD:
    case GEOM_BOX:
    case GEOM_MESH:
    case GEOM_SDF:
        break;
    }
    return norm(size);
}

/* Returns half of a bounded shape's least width. A mesh has that of its bounding box. */
STX_INLINE real half_thickness(GeomType type, vec3 size) {
    if (type == GEOM_SPHERE || type == GEOM_CAPSULE)
        return size.x;
    return rmin(rmin(size.x, size.y), type == GEOM_CYLINDER ? size.y : size.z);
}

STX_INLINE real box_extent(const Shape *box, vec3 direction) {
    return dot(abs3(unrotate(box->axes, direction)), box->size);
}

/* Returns an upper bound on how far a shape extends from its centre along a unit direction. */
STX_INLINE real shape_extent(GeomType type, const Shape *shape, vec3 direction) {
    switch (type) {
    case GEOM_SPHERE:
        return shape->size.x;
    case GEOM_CAPSULE:
    case GEOM_CYLINDER: {
        real across = type == GEOM_CAPSULE ? ONE : norm(cross(shape->axes.z, direction));
        return mad(rabs(dot(shape->axes.z, direction)), shape->size.y, across * shape->size.x);
    }
    case GEOM_PLANE:
    case GEOM_HFIELD:
    case GEOM_ELLIPSOID:
    case GEOM_BOX:
    case GEOM_MESH:
    case GEOM_SDF:
        break;
    }
    return box_extent(shape, direction);
}

/* Returns the half-extents of a shape's axis-aligned bounding box, grown by `max_distance`. */
STX_INLINE vec3 padded_extents(GeomType type, const Shape *shape, real max_distance) {
    return v3(shape_extent(type, shape, unit3(0)) + max_distance,
              shape_extent(type, shape, unit3(1)) + max_distance,
              shape_extent(type, shape, unit3(2)) + max_distance);
}

/* A BoxPair has two boxes as seen from the first. */
typedef struct BoxPair {
    mat3 rotation;       /* the second's axes */
    vec3 apart;          /* the second's centre */
    vec3 separations[2]; /* along the axes of the first box, and along those of the second */
} BoxPair;

STX_INLINE BoxPair relate_boxes(const Shape *a, const Shape *b) {
    mat3 rotation = compose(transpose(a->axes), b->axes);
    mat3 cosines = m3(abs3(rotation.x), abs3(rotation.y), abs3(rotation.z));
    vec3 apart = sub(b->center, a->center), local = unrotate(a->axes, apart);
    BoxPair pair = {
        rotation,
        local,
        {sub(abs3(local), add_product(a->size, cosines, b->size)),
         sub(abs3(unrotate(b->axes, apart)), add(b->size, unrotate(cosines, a->size)))}};
    return pair;
}

/* Returns the bounding box of a shape that is no ground, in its own axes. Spheres and capsules have
 * the box of their centre or axis, and their radius goes to `rounding`. */
STX_INLINE Shape core_box(const Shape *shape, GeomType type, real *rounding) {
    Shape box = *shape;
    if (type == GEOM_CYLINDER)
        box.size = v3(box.size.x, box.size.x, box.size.y);
    if (type == GEOM_SPHERE || type == GEOM_CAPSULE) {
        *rounding += box.size.x;
        box.size = v3(ZERO, ZERO, type == GEOM_CAPSULE ? box.size.y : ZERO);
    }
    if (type == GEOM_CAPSULE) /* Only a capsule's z axis is stored. */
        box.axes = basis_around(box.axes.z);
    return box;
}

typedef struct SeparatingAxis {
    vec3 direction; /* towards the first shape */
    real separation;
} SeparatingAxis;

/* Returns the axis of either bounding box that separates the two best. */
STX_INLINE SeparatingAxis best_box_axis(const Shape *a, GeomType type_a, const Shape *b,
                                        GeomType type_b) {
    real rounding = ZERO;
    Shape boxes[2] = {core_box(a, type_a, &rounding), core_box(b, type_b, &rounding)};
    BoxPair pair = relate_boxes(&boxes[0], &boxes[1]);
    SeparatingAxis best = {zero3(), splat(-UNBOUNDED)};
    UNROLLED
    for (int k = 0; k < 6; k++) {
        real separation = component(pair.separations[k / 3], k % 3);
        best.direction = sel3(less(best.separation, separation),
                              column_of(boxes[k / 3].axes, k % 3), best.direction);
        best.separation = rmax(separation, best.separation);
    }
    best.direction = mul(best.direction, sign_of(dot(best.direction, sub(a->center, b->center))));
    best.separation -= rounding;
    return best;
}

/* Returns the lanes in which no axis of either shape is a separating axis. */
STX_INLINE mask boxes_overlap(const Shape *a, GeomType type_a, const Shape *b, GeomType type_b,
                              real max_distance) {
    vec3 apart = sub(a->center, b->center);
    if (is_ground(type_b)) {
        real height = dot(apart, b->axes.z) - shape_extent(type_a, a, b->axes.z);
        if (type_b == GEOM_PLANE)
            return less(height, max_distance);
        return less(height, max_distance + b->size.z) &
               less(rabs(dot(apart, b->axes.x)) - shape_extent(type_a, a, b->axes.x),
                    max_distance + b->size.x) &
               less(rabs(dot(apart, b->axes.y)) - shape_extent(type_a, a, b->axes.y),
                    max_distance + b->size.y);
    }
    return less(best_box_axis(a, type_a, b, type_b).separation, max_distance);
}

/* Returns the offset of a point from the nearest point of a box, which is zero inside the box. */
STX_INLINE vec3 box_offset(vec3 point, vec3 low, vec3 high) {
    return sub(point, v3(clamp(point.x, low.x, high.x), clamp(point.y, low.y, high.y),
                         clamp(point.z, low.z, high.z)));
}

/* Returns the point at a signed distance along a shape's z axis. */
STX_INLINE vec3 along_axis(const Shape *shape, real distance) {
    return add_scaled(shape->center, shape->axes.z, distance);
}

typedef struct Interval {
    real low, high;
} Interval;

/* Returns the interval of t in which |start + t slope| <= bound. It is empty if low > high. */
STX_INLINE Interval slab_interval(real start, real slope, real bound) {
    real inverse = ONE / sel(within(slope, K(1e-12)), splat(K(1e-12)), slope);
    real first = (-bound - start) * inverse, second = (bound - start) * inverse;
    Interval inside = {rmin(first, second), rmax(first, second)};
    return inside;
}

/* Returns the interval of t in which |start + t slope| <= radius. It is measured from the line's
 * nearest point to the centre, which stays accurate for a start far from the sphere. */
STX_INLINE Interval sphere_interval(vec3 start, vec3 slope, real radius) {
    real squared_slope = add_dot(splat(K(1e-24)), slope, slope),
         middle = -dot(start, slope) / squared_slope;
    vec3 nearest = add_scaled(start, slope, middle);
    real discriminant = square(radius) - dot(nearest, nearest);
    real half = sel(less(discriminant, ZERO), splat(-UNBOUNDED),
                    square_root(rmax(discriminant, ZERO) / squared_slope));
    Interval inside = {middle - half, middle + half};
    return inside;
}

STX_INLINE Interval intersect(Interval a, Interval b) {
    Interval both = {rmax(a.low, b.low), rmin(a.high, b.high)};
    return both;
}

/* Clips an interval of t to the half-line on which distance + t slope <= 0. */
STX_INLINE Interval clip_interval(Interval kept, real distance, real slope) {
    real crossing = -distance / slope;
    mask outside = at_most(rabs(slope), ZERO) & less(ZERO, distance);
    kept.low = sel(less(slope, ZERO), rmax(kept.low, crossing), kept.low);
    kept.high = sel(less(ZERO, slope), rmin(kept.high, crossing),
                    sel(outside, splat(-2 * UNBOUNDED), kept.high));
    return kept;
}

/* Returns the first end of the interval that is not negative, or UNBOUNDED if there is none. */
STX_INLINE real first_crossing(Interval inside) {
    mask ahead = at_most(inside.low, inside.high) & at_most(ZERO, inside.high);
    return sel(ahead, sel(less(inside.low, ZERO), inside.high, inside.low), splat(UNBOUNDED));
}

STX_INLINE Interval box_interval(vec3 start, vec3 slope, vec3 half) {
    return intersect(
        intersect(slab_interval(start.x, slope.x, half.x), slab_interval(start.y, slope.y, half.y)),
        slab_interval(start.z, slope.z, half.z));
}

STX_INLINE vec3 flattened(vec3 a) {
    return v3(a.x, a.y, ZERO);
}

/* Returns the signed unit vector along the component of greatest size, or the first among equals.
 */
STX_INLINE vec3 dominant_axis(vec3 a) {
    vec3 size = abs3(a);
    mask is_x = at_most(rmax(size.y, size.z), size.x), is_y = at_most(size.z, size.y);
    return sel3(is_x, v3(sign_of(a.x), ZERO, ZERO),
                sel3(is_y, v3(ZERO, sign_of(a.y), ZERO), v3(ZERO, ZERO, sign_of(a.z))));
}

#if LANES == 1
/* Returns the index of the greatest component, or of the first among equals. */
STX_INLINE int largest_axis(vec3 a) {
    return a.x >= a.y && a.x >= a.z ? 0 : a.y >= a.z ? 1 : 2;
}
#endif
