/* Collides two boxes by the separating axis test. The face of greatest separation is the reference
 * face, and the other box's incident face is clipped to it to give the manifold. A pair of edges
 * adds its own point if it separates the boxes better. Near ties, within `slop`, are broken the
 * same way in every step, so that feature ids persist and warm starts stay valid. */
#pragma once

#include "kernels/geometry/manifold.h"

/* A candidate axis, held as a box whose axes are cycled so that the candidate is z. */
typedef struct BoxAxis {
    Shape box;
    real score, feature_id;
} BoxAxis;

STX_INLINE Shape cycle_axes(Shape box) {
    Shape cycled = {box.center, m3(box.axes.y, box.axes.z, box.axes.x),
                    v3(box.size.y, box.size.z, box.size.x)};
    return cycled;
}

STX_INLINE BoxAxis select_box_axis(mask first, BoxAxis a, BoxAxis b) {
    BoxAxis chosen = {
        {sel3(first, a.box.center, b.box.center),
         m3(sel3(first, a.box.axes.x, b.box.axes.x), sel3(first, a.box.axes.y, b.box.axes.y),
            sel3(first, a.box.axes.z, b.box.axes.z)),
         sel3(first, a.box.size, b.box.size)},
        sel(first, a.score, b.score),
        sel(first, a.feature_id, b.feature_id)};
    return chosen;
}

/* Flips z to point along `direction`, which selects one of the six faces. */
STX_INLINE BoxAxis face_towards(BoxAxis axis, vec3 direction) {
    real sign = sign_of(dot(axis.box.axes.z, direction));
    axis.box.axes.z = mul(axis.box.axes.z, sign);
    axis.feature_id = sel(less(sign, ZERO), axis.feature_id + K(3), axis.feature_id);
    return axis;
}

STX_INLINE real box_separation(const Shape *a, const Shape *b, vec3 direction) {
    return rabs(dot(sub(a->center, b->center), direction)) -
           (box_extent(a, direction) + box_extent(b, direction));
}

/* Returns the face of `box` whose normal best separates it from `other`. */
STX_INLINE BoxAxis best_face(const Shape *box, const Shape *other, real slop) {
    BoxAxis best = {*box, splat(-UNBOUNDED), ZERO}, trial = best;
    ROLLED
    for (int k = 0; k < 3; k++) {
        trial.score = box_separation(box, other, trial.box.axes.z);
        trial.feature_id = splat((scalar)k);
        best = select_box_axis(less(best.score + slop, trial.score), trial, best);
        trial.box = cycle_axes(trial.box);
    }
    return face_towards(best, sub(other->center, box->center));
}

/* A later face becomes the incident face only if it is better aligned by more than this. */
#define INCIDENT_FACE_TIE 1e-3 /* difference of cosines */

/* Returns the face that points most directly against `normal`. */
STX_INLINE BoxAxis incident_face(const Shape *box, vec3 normal) {
    BoxAxis best = {*box, -ONE, ZERO}, trial = best;
    ROLLED
    for (int k = 0; k < 3; k++) {
        trial.score = rabs(dot(trial.box.axes.z, normal));
        trial.feature_id = splat((scalar)k);
        best = select_box_axis(less(best.score + K(INCIDENT_FACE_TIE), trial.score), trial, best);
        trial.box = cycle_axes(trial.box);
    }
    return face_towards(best, neg(normal));
}

/* Returns the edge along z that is farthest in a direction, as a shape centred on that edge. */
STX_INLINE Shape support_edge(Shape box, vec3 direction) {
    vec3 local = unrotate(box.axes, direction);
    vec3 corner = v3(sign_of(local.x) * box.size.x, sign_of(local.y) * box.size.y, ZERO);
    box.center = add_product(box.center, box.axes, corner);
    return box;
}

typedef struct EdgeContact {
    ManifoldPoint contact;
    real feature_id;
} EdgeContact;

/* Edges that are nearer to parallel than this give no reliable axis. */
#define MIN_EDGE_PAIR_SINE 1e-2 /* sine of about 0.6 degrees */

/* Tests the nine cross products of edges, and returns the contact of the best separating axis. */
STX_INLINE EdgeContact best_edge_pair(const Shape *a, const Shape *b) {
    BoxAxis best_a = {*a, splat(-UNBOUNDED), ZERO}, best_b = {*b, ZERO, ZERO};
    BoxAxis trial_a = best_a, trial_b = best_b;
    vec3 normal = zero3();
    ROLLED
    for (int k = 0; k < 9; k++) {
        vec3 axis = cross(trial_a.box.axes.z, trial_b.box.axes.z);
        real sine = norm(axis);
        axis = mul(axis, sign_of(dot(axis, sub(a->center, b->center))) / sine);
        trial_a.score = box_separation(a, b, axis);
        trial_a.feature_id = splat((scalar)k);
        mask better = less(splat(K(MIN_EDGE_PAIR_SINE)), sine) & less(best_a.score, trial_a.score);
        best_a = select_box_axis(better, trial_a, best_a);
        best_b = select_box_axis(better, trial_b, best_b);
        normal = sel3(better, axis, normal);
        trial_b.box = cycle_axes(trial_b.box);
        if (k % 3 == 2)
            trial_a.box = cycle_axes(trial_a.box);
    }
    Shape edge_a = support_edge(best_a.box, neg(normal)), edge_b = support_edge(best_b.box, normal);
    AxisPair at = nearest_on_axes(&edge_a, edge_a.size.z, &edge_b, edge_b.size.z);
    vec3 point = mul(add(along_axis(&edge_a, at.a), along_axis(&edge_b, at.b)), splat(K(0.5)));
    EdgeContact edge_contact = {{point, normal, best_a.score}, best_a.feature_id};
    return edge_contact;
}

/* The incident face has the corners center +- u +- v, in the frame of the reference box. */
typedef struct BoxClipper {
    Shape reference;
    vec3 center, u, v, normal;
    real slop, feature_id;
    mask valid;
    mask has_edge_contact; /* lanes in which the edge contact replaces points near it */
    ManifoldPoint edge_contact;
} BoxClipper;

STX_INLINE void add_clipped(const BoxClipper *c, Manifold *m, mask valid, vec3 local,
                            int candidate) {
    real separation = local.z - c->reference.size.z;
    local.z = mad(splat(K(-0.5)), separation, local.z);
    ManifoldPoint contact = {add_product(c->reference.center, c->reference.axes, local), c->normal,
                             separation};
    vec3 apart = sub(contact.point, c->edge_contact.point);
    real clearance = mad(splat(K(2)), rabs(c->edge_contact.separation), K(50) * c->slop);
    mask is_duplicate = c->has_edge_contact & less(dot(apart, apart), square(clearance));
    add_point_if(m, and_not(c->valid & valid, is_duplicate), contact,
                 c->feature_id + (scalar)candidate);
}

/* Adds the start of each clipped edge of the incident face, and its end if that was clipped. */
STX_INLINE void add_clipped_box_edges(const BoxClipper *c, Manifold *m) {
    vec3 u = c->u, v = c->v;
    ROLLED
    for (int edge = 0; edge < 4; edge++) {
        vec3 middle = add(c->center, v), size = c->reference.size;
        Interval inside = {-ONE, ONE};
        inside = intersect(inside, slab_interval(middle.x, u.x, size.x + c->slop));
        inside = intersect(inside, slab_interval(middle.y, u.y, size.y + c->slop));
        mask end_is_clipped =
            less(inside.high, ONE) & less(c->slop, (inside.high - inside.low) * norm(u));
        add_clipped(c, m, at_most(inside.low, inside.high), add_scaled(middle, u, inside.low),
                    2 * edge);
        add_clipped(c, m, end_is_clipped, add_scaled(middle, u, inside.high), 2 * edge + 1);
        vec3 next_u = neg(v);
        v = u;
        u = next_u;
    }
}

/* Adds the corners of the reference face that the incident face covers. */
STX_INLINE void add_covered_box_corners(const BoxClipper *c, Manifold *m) {
    real inverse = ONE / cross(c->u, c->v).z;
    real bound_u = ONE - c->slop / norm(c->u), bound_v = ONE - c->slop / norm(c->v);
    ROLLED
    for (int corner = 0; corner < 4; corner++) {
        vec3 size = c->reference.size;
        vec3 point = v3(corner & 1 ? size.x : -size.x, corner & 2 ? size.y : -size.y, ZERO);
        vec3 from_center = sub(point, c->center);
        real along_u = cross(from_center, c->v).z * inverse;
        real along_v = cross(c->u, from_center).z * inverse;
        point.z = mad(along_u, c->u.z, mad(along_v, c->v.z, c->center.z));
        add_clipped(c, m, less(rabs(along_u), bound_u) & less(rabs(along_v), bound_v), point,
                    8 + corner);
    }
}

STX_INLINE real min_half_extent(vec3 size) {
    return rmin(rmin(size.x, size.y), size.z);
}

STX_INLINE void box_box(const Shape *a, const Shape *b, Manifold *m) {
    BoxClipper c;
    c.slop = K(RELATIVE_SLOP) * rmin(min_half_extent(a->size), min_half_extent(b->size));
    BoxAxis face_a = best_face(a, b, c.slop), face_b = best_face(b, a, c.slop);
    mask on_a = less(face_b.score + c.slop, face_a.score);
    BoxAxis reference = select_box_axis(on_a, face_a, face_b);
    mask near = within_max_distance(m, reference.score);
    if (!any_lane(near))
        return;

    EdgeContact edges = best_edge_pair(a, b);
    near &= within_max_distance(m, edges.contact.separation);
    c.has_edge_contact = near & less(reference.score + c.slop, edges.contact.separation);
    c.edge_contact = edges.contact;
    add_point_if(m, c.has_edge_contact, edges.contact, edges.feature_id);

    Shape other = select_box_axis(on_a, face_b, face_a).box;
    BoxAxis incident = incident_face(&other, reference.box.axes.z);
    const Shape *face = &incident.box;
    mat3 axes = reference.box.axes;
    c.reference = reference.box;
    c.center = unrotate(axes, sub(along_axis(face, face->size.z), reference.box.center));
    c.u = unrotate(axes, mul(face->axes.x, face->size.x));
    c.v = unrotate(axes, mul(face->axes.y, face->size.y));
    c.normal = sel3(on_a, neg(axes.z), axes.z);
    c.feature_id = K(16) * (ONE + incident.feature_id +
                            K(6) * (reference.feature_id + sel(on_a, splat(6), ZERO)));
    /* Boxes that only graze sideways get no face points, so that they slide over flush seams. */
    c.valid =
        near & less(rmax(box_separation(a, b, axes.x), box_separation(a, b, axes.y)), -c.slop);
    add_clipped_box_edges(&c, m);
    add_covered_box_corners(&c, m);
}
