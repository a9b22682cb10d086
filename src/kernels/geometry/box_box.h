/* Two boxes, by separating axes. The best face gives a manifold: the outline of the other box's
 * opposing face, clipped to it. Two crossing edges add their own point when they separate the boxes
 * better. Near ties go the same way every step, within a `slop`, so that features keep their
 * names and warm starts hold. */
#pragma once

#include "kernels/geometry/manifold.h"

/* A box with its axes renamed so that the one of interest is z. */
typedef struct Turned {
    Shape box;
    real score, feature_id;
} Turned;

STX_INLINE Shape next_axis_up(Shape box) {
    Shape turned = {box.center, m3(box.axes.y, box.axes.z, box.axes.x),
                    v3(box.size.y, box.size.z, box.size.x)};
    return turned;
}

STX_INLINE Turned choose_turned(mask first, Turned a, Turned b) {
    Turned chosen = {
        {sel3(first, a.box.center, b.box.center),
         m3(sel3(first, a.box.axes.x, b.box.axes.x), sel3(first, a.box.axes.y, b.box.axes.y),
            sel3(first, a.box.axes.z, b.box.axes.z)),
         sel3(first, a.box.size, b.box.size)},
        sel(first, a.score, b.score),
        sel(first, a.feature_id, b.feature_id)};
    return chosen;
}

/* Points z along `direction`, which makes it one of six faces. */
STX_INLINE Turned face_towards(Turned t, vec3 direction) {
    real sign = sign_of(dot(t.box.axes.z, direction));
    t.box.axes.z = mul(t.box.axes.z, sign);
    t.feature_id = sel(less(sign, ZERO), t.feature_id + K(3), t.feature_id);
    return t;
}

STX_INLINE real box_separation(const Shape *a, const Shape *b, vec3 direction) {
    return rabs(dot(sub(a->center, b->center), direction)) -
           (box_extent(a, direction) + box_extent(b, direction));
}

STX_INLINE Turned best_face(const Shape *box, const Shape *other, real slop) {
    Turned best = {*box, splat(-UNBOUNDED), ZERO}, trial = best;
    ROLLED
    for (int k = 0; k < 3; k++) {
        trial.score = box_separation(box, other, trial.box.axes.z);
        trial.feature_id = splat((scalar)k);
        best = choose_turned(less(best.score + slop, trial.score), trial, best);
        trial.box = next_axis_up(trial.box);
    }
    return face_towards(best, sub(other->center, box->center));
}

STX_INLINE Turned opposing_face(const Shape *box, vec3 normal) {
    Turned best = {*box, -ONE, ZERO}, trial = best;
    ROLLED
    for (int k = 0; k < 3; k++) {
        trial.score = rabs(dot(trial.box.axes.z, normal));
        trial.feature_id = splat((scalar)k);
        best = choose_turned(less(best.score + K(1e-3), trial.score), trial, best);
        trial.box = next_axis_up(trial.box);
    }
    return face_towards(best, neg(normal));
}

/* The edge along z that is farthest in a direction, as a shape centred on it. */
STX_INLINE Shape leading_edge(Shape box, vec3 direction) {
    vec3 local = unrotate(box.axes, direction);
    vec3 corner = v3(sign_of(local.x) * box.size.x, sign_of(local.y) * box.size.y, ZERO);
    box.center = add_product(box.center, box.axes, corner);
    return box;
}

typedef struct Crossing {
    ManifoldPoint contact;
    real feature_id;
} Crossing;

STX_INLINE Crossing best_edges(const Shape *a, const Shape *b) {
    Turned best_a = {*a, splat(-UNBOUNDED), ZERO}, best_b = {*b, ZERO, ZERO};
    Turned trial_a = best_a, trial_b = best_b;
    vec3 normal = zero3();
    ROLLED
    for (int k = 0; k < 9; k++) {
        vec3 across = cross(trial_a.box.axes.z, trial_b.box.axes.z);
        real sine = norm(across);
        across = mul(across, sign_of(dot(across, sub(a->center, b->center))) / sine);
        trial_a.score = box_separation(a, b, across);
        trial_a.feature_id = splat((scalar)k);
        mask better = less(splat(K(1e-2)), sine) & less(best_a.score, trial_a.score);
        best_a = choose_turned(better, trial_a, best_a);
        best_b = choose_turned(better, trial_b, best_b);
        normal = sel3(better, across, normal);
        trial_b.box = next_axis_up(trial_b.box);
        if (k % 3 == 2)
            trial_a.box = next_axis_up(trial_a.box);
    }
    Shape edge_a = leading_edge(best_a.box, neg(normal)), edge_b = leading_edge(best_b.box, normal);
    AxisPair at = nearest_on_axes(&edge_a, edge_a.size.z, &edge_b, edge_b.size.z);
    vec3 point = mul(add(along_axis(&edge_a, at.a), along_axis(&edge_b, at.b)), splat(K(0.5)));
    Crossing crossing = {{point, normal, best_a.score}, best_a.feature_id};
    return crossing;
}

/* The opposing face is center +- u +- v, in the frame of the reference face's box. */
typedef struct Clipper {
    Shape reference;
    vec3 center, u, v, normal;
    real slop, feature_id;
    mask valid;
    mask crossed; /* where a crossing of edges stands in for the points around it */
    ManifoldPoint crossing;
} Clipper;

STX_INLINE void add_clipped(const Clipper *c, Manifold *m, mask valid, vec3 local, int candidate) {
    real separation = local.z - c->reference.size.z;
    local.z = mad(splat(K(-0.5)), separation, local.z);
    ManifoldPoint contact = {add_product(c->reference.center, c->reference.axes, local), c->normal,
                             separation};
    vec3 apart = sub(contact.point, c->crossing.point);
    real clearance = mad(splat(K(2)), rabs(c->crossing.separation), K(50) * c->slop);
    mask repeated = c->crossed & less(dot(apart, apart), square(clearance));
    add_point_if(m, and_not(c->valid & valid, repeated), contact,
                 c->feature_id + (scalar)candidate);
}

/* Each edge of the opposing face gives its start, and its end where that is cut short. */
STX_INLINE void add_clipped_box_edges(const Clipper *c, Manifold *m) {
    vec3 u = c->u, v = c->v;
    ROLLED
    for (int edge = 0; edge < 4; edge++) {
        vec3 middle = add(c->center, v), size = c->reference.size;
        Interval inside = {-ONE, ONE};
        inside = intersect(inside, slab_interval(middle.x, u.x, size.x + c->slop));
        inside = intersect(inside, slab_interval(middle.y, u.y, size.y + c->slop));
        mask cut = less(inside.high, ONE) & less(c->slop, (inside.high - inside.low) * norm(u));
        add_clipped(c, m, at_most(inside.low, inside.high), add_scaled(middle, u, inside.low),
                    2 * edge);
        add_clipped(c, m, cut, add_scaled(middle, u, inside.high), 2 * edge + 1);
        vec3 onward = neg(v);
        v = u;
        u = onward;
    }
}

/* The reference face's own corners, where the opposing face covers them. */
STX_INLINE void add_covered_box_corners(const Clipper *c, Manifold *m) {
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

STX_INLINE real thinnest(vec3 size) {
    return rmin(rmin(size.x, size.y), size.z);
}

STX_INLINE void box_box(const Shape *a, const Shape *b, Manifold *m) {
    Clipper c;
    c.slop = K(1e-3) * rmin(thinnest(a->size), thinnest(b->size));
    Turned face_a = best_face(a, b, c.slop), face_b = best_face(b, a, c.slop);
    mask on_a = less(face_b.score + c.slop, face_a.score);
    Turned reference = choose_turned(on_a, face_a, face_b);
    mask near = within_max_distance(m, reference.score);
    if (!any_lane(near))
        return;

    Crossing edges = best_edges(a, b);
    near &= within_max_distance(m, edges.contact.separation);
    c.crossed = near & less(reference.score + c.slop, edges.contact.separation);
    c.crossing = edges.contact;
    add_point_if(m, c.crossed, edges.contact, edges.feature_id);

    Shape other = choose_turned(on_a, face_b, face_a).box;
    Turned opposing = opposing_face(&other, reference.box.axes.z);
    const Shape *face = &opposing.box;
    mat3 axes = reference.box.axes;
    c.reference = reference.box;
    c.center = unrotate(axes, sub(along_axis(face, face->size.z), reference.box.center));
    c.u = unrotate(axes, mul(face->axes.x, face->size.x));
    c.v = unrotate(axes, mul(face->axes.y, face->size.y));
    c.normal = sel3(on_a, neg(axes.z), axes.z);
    c.feature_id = K(16) * (ONE + opposing.feature_id +
                            K(6) * (reference.feature_id + sel(on_a, splat(6), ZERO)));
    /* Boxes that only graze sideways do not block each other, so one slides over a flush seam. */
    c.valid =
        near & less(rmax(box_separation(a, b, axes.x), box_separation(a, b, axes.y)), -c.slop);
    add_clipped_box_edges(&c, m);
    add_covered_box_corners(&c, m);
}
