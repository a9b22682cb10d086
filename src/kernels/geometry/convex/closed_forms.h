/* Finds the nearest contact of two cores in closed form, for the poses in which shapes usually rest
 * or roll. GJK needs many steps on a cylinder's curve, and several queries for any overlap.
 *
 *   - A box's face or a cylinder's cap meets any shape at that shape's support point, if the point
 *     is over the face.
 *   - A cylinder's side meets another, or a capsule, along the common perpendicular of their axes,
 *     if that is between the caps.
 *
 * An overlap counts only if it is less than the distance to the rim, past which a shorter way out
 * may lead. Contacts at a rim need the roots of a quartic or worse, and are left to GJK. */
#pragma once

#include "kernels/geometry/convex/support.h"

/* A face is tried only if it agrees with the likely axis better than this. */
#define LIKELY_FACE_COSINE 0.9 /* cosine of about 26 degrees */

/* Finds the contact with the flat face of `owner` that is nearest the direction `outward`. Its
 * point is on the other shape, and its normal is the face's. Returns the lanes in which it is
 * exact. */
STX_INLINE mask contact_over_face(const ConvexShape *owner, const ConvexShape *other, vec3 outward,
                                  ManifoldPoint *contact, mask lanes) {
    bool is_box = owner->type == GEOM_BOX;
    vec3 d = unrotate(owner->shape.axes, outward), size = owner->shape.size;
    vec3 normal = is_box ? dominant_axis(d) : v3(ZERO, ZERO, sign_of(d.z));
    lanes &= less(splat(K(LIKELY_FACE_COSINE)), dot(normal, d));
    if (!any_lane(lanes))
        return lanes;
    contact->normal = rotate(owner->shape.axes, normal);
    contact->point = core_support(other, neg(contact->normal), lanes);
    vec3 local = to_local(owner, contact->point);
    real height = dot(local, normal), offset = is_box ? dot(size, abs3(normal)) : size.y;
    contact->separation = height - offset;
    vec3 across = add_scaled(local, normal, -height), room = sub(size, abs3(across));
    real to_rim = is_box ? rmin(rmin(room.x, room.y), room.z) : rmin(size.x - norm(across), offset);
    return lanes & at_most(rmax(-contact->separation, ZERO), to_rim);
}

STX_INLINE real side_radius(const ConvexShape *s) {
    return s->type == GEOM_CYLINDER ? s->shape.size.x : ZERO;
}

STX_INLINE mask is_between_caps(const ConvexShape *s, real along, real depth) {
    return s->type == GEOM_CYLINDER ? less(rabs(along) + depth, s->shape.size.y) : all_lanes();
}

/* Finds the contact between the sides of two cylinders, or of one and a capsule. Returns the lanes
 * in which it is exact. Axes that nearly meet give no reliable direction. */
STX_INLINE mask contact_between_sides(const ConvexShape *a, const ConvexShape *b,
                                      ManifoldPoint *contact, mask lanes) {
    AxisPair at = nearest_on_axes(&a->shape, a->shape.size.y, &b->shape, b->shape.size.y);
    vec3 on_axis = along_axis(&a->shape, at.a), apart = sub(on_axis, along_axis(&b->shape, at.b));
    real distance = norm(apart);
    contact->normal = normalized(apart);
    contact->point = add_scaled(on_axis, contact->normal, -side_radius(a));
    contact->separation = distance - side_radius(a) - side_radius(b);
    real depth = rmax(-contact->separation, ZERO);

    return lanes & less(depth, distance) & is_between_caps(a, at.a, depth) &
           is_between_caps(b, at.b, depth);
}

STX_INLINE bool has_side(const ConvexShape *s) {
    return s->type == GEOM_CYLINDER || s->type == GEOM_CAPSULE;
}

/* Writes the contact of two cores, with its point on the first, in the lanes that have a closed
 * form. Returns the other lanes. `guess` is a likely axis, towards the first. */
STX_INLINE mask try_closed_forms(const ConvexShape *a, const ConvexShape *b, vec3 guess,
                                 ManifoldPoint *contact, mask lanes) {
    ManifoldPoint found = *contact;
    if (has_side(a) && has_side(b) && (a->type == GEOM_CYLINDER || b->type == GEOM_CYLINDER)) {
        mask is_exact = contact_between_sides(a, b, &found, lanes);
        store_words_if(contact, is_exact, &found, WORDS(ManifoldPoint));
        lanes = and_not(lanes, is_exact);
    }
    ROLLED
    for (int on_a = 0; on_a < 2; on_a++) {
        const ConvexShape *owner = on_a ? a : b;
        if (owner->type != GEOM_BOX && owner->type != GEOM_CYLINDER)
            continue;
        mask is_exact =
            contact_over_face(owner, on_a ? b : a, on_a ? neg(guess) : guess, &found, lanes);
        if (on_a) {
            found.normal = neg(found.normal);
            found.point = add_scaled(found.point, found.normal, found.separation);
        }
        store_words_if(contact, is_exact, &found, WORDS(ManifoldPoint));
        lanes = and_not(lanes, is_exact);
    }
    return lanes;
}
