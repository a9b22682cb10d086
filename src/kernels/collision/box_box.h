/* Two boxes, by separating axes. The best face gives a manifold: the outline of the other box's
 * opposing face, clipped to it. Two crossing edges add their own point when they separate the boxes
 * better. Near ties go the same way every step, within a `slack`, so that features keep their
 * names and warm starts hold. */
#pragma once

#include "kernels/collision/manifold.h"

/* A box with its axes renamed so that the one of interest is z. */
typedef struct Turned {
    Shape box;
    real score, name;
} Turned;

FN Shape next_axis_up(Shape box) {
    Shape turned = {box.center, m3(box.axes.y, box.axes.z, box.axes.x),
                    v3(box.size.y, box.size.z, box.size.x)};
    return turned;
}

FN Turned choose_turned(mask first, Turned a, Turned b) {
    Turned chosen = {
        {sel3(first, a.box.center, b.box.center),
         m3(sel3(first, a.box.axes.x, b.box.axes.x), sel3(first, a.box.axes.y, b.box.axes.y),
            sel3(first, a.box.axes.z, b.box.axes.z)),
         sel3(first, a.box.size, b.box.size)},
        sel(first, a.score, b.score),
        sel(first, a.name, b.name)};
    return chosen;
}

/* Points z along `direction`, which makes it one of six faces. */
FN Turned face_towards(Turned t, vec3 direction) {
    real sign = sign_of(dot(t.box.axes.z, direction));
    t.box.axes.z = mul(t.box.axes.z, sign);
    t.name = sel(less(sign, ZERO), t.name + K(3), t.name);
    return t;
}

FN real box_separation(const Shape *a, const Shape *b, vec3 direction) {
    return rabs(dot(sub(a->center, b->center), direction)) -
           (box_extent(a, direction) + box_extent(b, direction));
}

FN Turned best_face(const Shape *box, const Shape *other, real slack) {
    Turned best = {*box, splat(-UNBOUNDED), ZERO}, trial = best;
    ROLLED
    for (int k = 0; k < 3; k++) {
        trial.score = box_separation(box, other, trial.box.axes.z);
        trial.name = splat((scalar)k);
        best = choose_turned(less(best.score + slack, trial.score), trial, best);
        trial.box = next_axis_up(trial.box);
    }
    return face_towards(best, sub(other->center, box->center));
}

FN Turned opposing_face(const Shape *box, vec3 normal) {
    Turned best = {*box, -ONE, ZERO}, trial = best;
    ROLLED
    for (int k = 0; k < 3; k++) {
        trial.score = rabs(dot(trial.box.axes.z, normal));
        trial.name = splat((scalar)k);
        best = choose_turned(less(best.score + K(1e-3), trial.score), trial, best);
        trial.box = next_axis_up(trial.box);
    }
    return face_towards(best, neg(normal));
}

/* The edge along z that is farthest in a direction, as a shape centred on it. */
FN Shape leading_edge(Shape box, vec3 direction) {
    vec3 local = unrotate(box.axes, direction);
    vec3 corner = v3(sign_of(local.x) * box.size.x, sign_of(local.y) * box.size.y, ZERO);
    box.center = add_product(box.center, box.axes, corner);
    return box;
}

typedef struct Crossing {
    Touch touch;
    real name;
} Crossing;

FN Crossing best_edges(const Shape *a, const Shape *b) {
    Turned best_a = {*a, splat(-UNBOUNDED), ZERO}, best_b = {*b, ZERO, ZERO};
    Turned trial_a = best_a, trial_b = best_b;
    vec3 normal = zero3();
    ROLLED
    for (int k = 0; k < 9; k++) {
        vec3 across = cross(trial_a.box.axes.z, trial_b.box.axes.z);
        real sine = norm(across);
        across = mul(across, sign_of(dot(across, sub(a->center, b->center))) / sine);
        trial_a.score = box_separation(a, b, across);
        trial_a.name = splat((scalar)k);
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
    Crossing crossing = {{point, normal, best_a.score}, best_a.name};
    return crossing;
}

/* The opposing face is center +- u +- v, in the frame of the reference face's box. */
typedef struct Clipper {
    Shape reference;
    vec3 center, u, v, normal;
    real slack, name;
    mask valid;
    mask crossed; /* where a crossing of edges stands in for the points around it */
    Touch crossing;
} Clipper;

FN void offer_clipped(const Clipper *c, Manifold *m, mask valid, vec3 local, int candidate) {
    real gap = local.z - c->reference.size.z;
    local.z = mad(splat(K(-0.5)), gap, local.z);
    Touch touch = {add_product(c->reference.center, c->reference.axes, local), c->normal, gap};
    vec3 apart = sub(touch.point, c->crossing.point);
    real clearance = mad(splat(K(2)), rabs(c->crossing.gap), K(50) * c->slack);
    mask repeated = c->crossed & less(dot(apart, apart), square(clearance));
    offer_if(m, except(c->valid & valid, repeated), touch, c->name + (scalar)candidate);
}

/* Each edge of the opposing face gives its start, and its end where that is cut short. */
FN void offer_clipped_edges(const Clipper *c, Manifold *m) {
    vec3 u = c->u, v = c->v;
    ROLLED
    for (int edge = 0; edge < 4; edge++) {
        vec3 middle = add(c->center, v), size = c->reference.size;
        Interval inside = {-ONE, ONE};
        inside = intersect(inside, slab_interval(middle.x, u.x, size.x + c->slack));
        inside = intersect(inside, slab_interval(middle.y, u.y, size.y + c->slack));
        mask cut = less(inside.high, ONE) & less(c->slack, (inside.high - inside.low) * norm(u));
        offer_clipped(c, m, at_most(inside.low, inside.high), add_scaled(middle, u, inside.low),
                      2 * edge);
        offer_clipped(c, m, cut, add_scaled(middle, u, inside.high), 2 * edge + 1);
        vec3 onward = neg(v);
        v = u;
        u = onward;
    }
}

/* The reference face's own corners, where the opposing face covers them. */
FN void offer_covered_corners(const Clipper *c, Manifold *m) {
    real inverse = ONE / cross(c->u, c->v).z;
    real bound_u = ONE - c->slack / norm(c->u), bound_v = ONE - c->slack / norm(c->v);
    ROLLED
    for (int corner = 0; corner < 4; corner++) {
        vec3 size = c->reference.size;
        vec3 point = v3(corner & 1 ? size.x : -size.x, corner & 2 ? size.y : -size.y, ZERO);
        vec3 from_center = sub(point, c->center);
        real along_u = cross(from_center, c->v).z * inverse;
        real along_v = cross(c->u, from_center).z * inverse;
        point.z = mad(along_u, c->u.z, mad(along_v, c->v.z, c->center.z));
        offer_clipped(c, m, less(rabs(along_u), bound_u) & less(rabs(along_v), bound_v), point,
                      8 + corner);
    }
}

FN real thinnest(vec3 size) {
    return rmin(rmin(size.x, size.y), size.z);
}

FN void box_box(const Shape *a, const Shape *b, Manifold *m) {
    Clipper c;
    c.slack = K(1e-3) * rmin(thinnest(a->size), thinnest(b->size));
    Turned face_a = best_face(a, b, c.slack), face_b = best_face(b, a, c.slack);
    mask on_a = less(face_b.score + c.slack, face_a.score);
    Turned reference = choose_turned(on_a, face_a, face_b);
    mask near = in_reach(m, reference.score);
    if (!any_lane(near))
        return;

    Crossing edges = best_edges(a, b);
    near &= in_reach(m, edges.touch.gap);
    c.crossed = near & less(reference.score + c.slack, edges.touch.gap);
    c.crossing = edges.touch;
    offer_if(m, c.crossed, edges.touch, edges.name);

    Shape other = choose_turned(on_a, face_b, face_a).box;
    Turned opposing = opposing_face(&other, reference.box.axes.z);
    const Shape *face = &opposing.box;
    mat3 axes = reference.box.axes;
    c.reference = reference.box;
    c.center = unrotate(axes, sub(along_axis(face, face->size.z), reference.box.center));
    c.u = unrotate(axes, mul(face->axes.x, face->size.x));
    c.v = unrotate(axes, mul(face->axes.y, face->size.y));
    c.normal = sel3(on_a, neg(axes.z), axes.z);
    c.name = K(16) * (ONE + opposing.name + K(6) * (reference.name + sel(on_a, splat(6), ZERO)));
    /* Boxes that only graze sideways do not block each other, so one slides over a flush seam. */
    c.valid =
        near & less(rmax(box_separation(a, b, axes.x), box_separation(a, b, axes.y)), -c.slack);
    offer_clipped_edges(&c, m);
    offer_covered_corners(&c, m);
}
