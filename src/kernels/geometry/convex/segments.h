/* Collides a convex shape with an edge of a height field or of an SDF's surface. */
#pragma once

#include "kernels/geometry/convex/clip.h"

/* Returns a segment of the ground, which is never vertical, with its x axis turned upwards. */
STX_INLINE Shape segment_shape(vec3 from, vec3 to) {
    vec3 delta = sub(to, from), along = normalized(delta),
         side = normalized(cross(along, unit3(2)));
    Shape line = {add_scaled(from, delta, splat(K(0.5))), m3(cross(side, along), side, along),
                  v3(ZERO, norm(delta) / 2, ZERO)};
    return line;
}

/* A segment has at most this many contacts: its clipped ends, its lowest point, and GJK's. */
enum { MAX_SEGMENT_CONTACTS = 4 };

/* Returns the half-extents of a shape's oriented bounding box, grown by `padding`. */
STX_INLINE vec3 padded_box(const ConvexShape *s, real padding) {
    vec3 size = s->shape.size;
    STX_ASSERT(!is_sphere_swept(s));
    return add(s->type == GEOM_CYLINDER ? v3(size.x, size.x, size.y) : size,
               v3(padding, padding, padding));
}

/* Returns the lanes in which a segment comes within a distance of a shape's bounding box. */
STX_INLINE mask is_near_segment(const ConvexShape *s, vec3 from, vec3 to, real distance) {
    Interval near = box_interval(to_local(s, from), unrotate(s->shape.axes, sub(to, from)),
                                 padded_box(s, distance));
    return at_most(rmax(near.low, ZERO), rmin(near.high, ONE));
}

/* Collides a segment with a shape that is no sphere or capsule. */
STX_INLINE void collide_segment(const ConvexShape *s, vec3 from, vec3 to, ContactCandidates *found,
                                mask lanes) {
    lanes &= is_near_segment(s, from, to, found->max_distance);
    if (!any_lane(lanes))
        return;
    ConvexShape line = make_primitive(s->plan, segment_shape(from, to), GEOM_CAPSULE);
    collide_convex(s, &line, found, lanes);
}

/* Does the same for a ridge, which is solid below its segment. A thin shape that has passed through
 * the segment is then still pushed up. */
STX_INLINE void collide_ridge(const ConvexShape *s, vec3 from, vec3 to, ContactCandidates *found,
                              mask lanes) {
    ConvexShape ridge = make_primitive(s->plan, segment_shape(from, to), GEOM_CAPSULE);
    ridge.is_ridge = true;
    ridge.depth = rmax(rmax(from.z, to.z) - s->shape.center.z, ZERO) + bounding_radius(s);
    Shape below = ridge.shape;
    below.size = v3(ridge.depth / 2, ZERO, ridge.shape.size.y);
    below.center = add_scaled(below.center, below.axes.x, -below.size.x);
    lanes &= is_near_segment(s, from, to, found->max_distance) |
             boxes_overlap(&s->shape, s->type, &below, GEOM_BOX, ZERO);
    if (any_lane(lanes))
        collide_convex(s, &ridge, found, lanes);
}
