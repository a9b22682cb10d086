/* Reads the sensors of the least signed distance between two shapes, or two bodies' shapes. A
 * sensor's cutoff is the farthest that it looks, as in MuJoCo. */
#pragma once

#include "kernels/dynamics/frames.h"
#include "kernels/geometry/convex/pairs.h"
#include "kernels/sensors/reading.h"

/* Makes the shape of a geom or a site, which is measured from `origin`. `assets` must outlive it.
 * Returns those of the `lanes` that have the shape. */
STX_NOINLINE mask load_sensed_shape(const Pack *p, Object object, vec3 origin, int32_t *assets,
                                    ConvexShape *convex, mask lanes) {
    FrameState frame = object_frame(p, object);
    Shape shape = {add(sub(frame.origin, origin), frame.pose.position), frame.pose.rotation,
                   zero3()};
    if (object.kind == OBJECT_SITE) {
        shape.size = PARAM_VEC3(p, SiteSize, object.index, size);
        *convex = make_primitive(p->plan, shape, (GeomType)p->plan->sites[object.index].shape);
        return lanes;
    }
    real asset = PARAM(p, MeshChoice, object.index, asset);
    if (has_mesh(p->plan->geoms[object.index].type))
        lanes &= at_most(ZERO, asset);
    FOR_LANES(lane, lanes_of(lanes)) {
        assets[lane] = (int32_t)LANE(asset, lane);
    }
    shape.size = PARAM_VEC3(p, SizeParams, object.index, size);
    *convex = make_convex_shape(p->plan, &shape, object.index, assets, lanes);
    return lanes;
}

/* A cube has this many faces, edges and corners, with its centre in the middle of their list. */
enum { CUBE_DIRECTIONS = 27 };

/* The collider descends to a local minimum of penetration, which is the least one only while the
 * overlap is shallow. A sensor may measure any overlap, so it descends again from the directions of
 * a cube about each shape. */
STX_NOINLINE void find_least_penetration(const ConvexShape *a, const ConvexShape *b, real scale,
                                         ManifoldPoint *best, mask lanes) {
    ROLLED
    for (int start = 0; start < 2 * CUBE_DIRECTIONS; start++) {
        int k = start % CUBE_DIRECTIONS, x = k % 3 - 1, y = k / 3 % 3 - 1, z = k / 9 - 1;
        if (k == CUBE_DIRECTIONS / 2)
            continue;
        vec3 axis = rotate((start < CUBE_DIRECTIONS ? a : b)->shape.axes,
                           normalized(v3(splat((scalar)x), splat((scalar)y), splat((scalar)z))));
        ManifoldPoint own = {core_support(a, neg(axis), lanes), axis,
                             core_separation(a, b, axis, lanes)};
        refine_axis(a, b, &own, K(GJK_CLEARANCE) * scale, K(GJK_TOLERANCE) * scale, lanes);
        own =
            sphere_contact(own.point, core_radius(a), own.normal, own.separation - core_radius(b));
        store_words_if(best,
                       lanes & less(best->separation + K(GJK_TOLERANCE) * scale, own.separation),
                       &own, WORDS(ManifoldPoint));
    }
}

/* Returns the contact of the least distance, whose normal points from b to a. Only b may be a
 * plane. */
STX_NOINLINE ManifoldPoint least_distance(const ConvexShape *a, const ConvexShape *b, real reach,
                                          mask lanes) {
    if (b->type == GEOM_PLANE) {
        vec3 normal = b->shape.axes.z, lowest = surface_support(a, neg(normal), lanes);
        return sphere_contact(lowest, ZERO, normal, dot(sub(lowest, b->shape.center), normal));
    }
    SeparatingAxis axis;
    real scale = rmin(bounding_radius(a), bounding_radius(b));
    ManifoldPoint best = nearest_contact(a, b, reach, scale, lanes, &axis);
    mask cores_overlap = lanes & less(best.separation + core_radius(a) + core_radius(b), ZERO);
    if (any_lane(cores_overlap))
        find_least_penetration(a, b, scale, &best, cores_overlap);
    return best;
}

/* A Segment joins the nearest points of a sensor's two sides. It is zero beyond the cutoff. */
typedef struct Segment {
    vec3 from, to;
    vec3 direction;
    real distance;
} Segment;

STX_INLINE Object sensed_shape(Object side, int index) {
    Object shape = {side.kind == OBJECT_SITE ? OBJECT_SITE : OBJECT_GEOM, index};
    return shape;
}

STX_NOINLINE Segment shortest_segment(const SensorContext *s) {
    const Pack *p = s->pack;
    const Sensor *sensor = s->sensor;
    real cutoff = PARAM(p, SensorParams, s->index, cutoff);
    Segment best = {zero3(), zero3(), zero3(), sel(less(cutoff, splat(UNBOUNDED)), cutoff, ZERO)};
    FrameState base = object_frame(p, sensor->object);
    vec3 origin = frame_position(&base);
    int32_t assets[2][LANES];
    ConvexShape a, b;
    FOR_RANGE(first, sensor->shapes[0]) {
        mask has_first = load_sensed_shape(p, sensed_shape(sensor->object, first), origin,
                                           assets[0], &a, s->healthy);
        FOR_RANGE(second, sensor->shapes[1]) {
            mask lanes = load_sensed_shape(p, sensed_shape(sensor->reference, second), origin,
                                           assets[1], &b, has_first);
            bool swaps = a.type == GEOM_PLANE;
            if (!any_lane(lanes) || (swaps && b.type == GEOM_PLANE))
                continue;
            ManifoldPoint found =
                least_distance(swaps ? &b : &a, swaps ? &a : &b, rmax(best.distance, ZERO), lanes);
            vec3 onward = swaps ? found.normal : neg(found.normal),
                 middle = add(origin, found.point);
            Segment own = {add_scaled(middle, onward, found.separation * K(-0.5)),
                           add_scaled(middle, onward, found.separation * K(0.5)),
                           mul(onward, sign_of(found.separation)), found.separation};
            store_words_if(&best, lanes & less(own.distance, best.distance), &own, WORDS(Segment));
        }
    }
    return best;
}

/* The cutoff does not clamp a point or a direction. */
STX_INLINE void put_unclamped(const SensorContext *s, const vec3 *value, int first) {
    UNROLLED
    for (int k = 0; k < 3; k++)
        put_word(s->pack, FIELD_sensordata, s->sensor->address + first + k, component(*value, k),
                 lanes_of(s->healthy));
}

STX_INLINE void sense_distance(const SensorContext *s) {
    put_real(s, shortest_segment(s).distance);
}

STX_INLINE void sense_normal(const SensorContext *s) {
    Segment segment = shortest_segment(s);
    put_unclamped(s, &segment.direction, 0);
}

STX_INLINE void sense_fromto(const SensorContext *s) {
    Segment segment = shortest_segment(s);
    put_unclamped(s, &segment.from, 0);
    put_unclamped(s, &segment.to, 3);
}
