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

STX_INLINE vec3 select_cycled(mask once, mask twice, vec3 a, vec3 b, vec3 c) {
    return sel3(once, b, sel3(twice, c, a));
}

/* Cycles a box's axes so that z is the former z, x or y, where `turns` is 0, 1 or 2. */
STX_INLINE Shape cycle_axes(const Shape *box, real turns) {
    mask once = are_equal(turns, ONE), twice = less(ONE, turns);
    mat3 axes = box->axes;
    vec3 size = box->size;
    Shape cycled = {
        box->center,
        m3(select_cycled(once, twice, axes.x, axes.y, axes.z),
           select_cycled(once, twice, axes.y, axes.z, axes.x),
           select_cycled(once, twice, axes.z, axes.x, axes.y)),
        select_cycled(once, twice, size, v3(size.y, size.z, size.x), v3(size.z, size.x, size.y))};
    return cycled;
}

STX_INLINE Shape select_shape(mask first, const Shape *a, const Shape *b) {
    Shape chosen = *b;
    store_words_if(&chosen, first, a, WORDS(Shape));
    return chosen;
}

/* An AxisChoice is the best of a box's axes, by the turns that make it z. */
typedef struct AxisChoice {
    real score, turns;
} AxisChoice;

/* Tries z, x and y in turn. A later axis wins only if it is better by more than `tie`. */
STX_INLINE AxisChoice choose_axis(vec3 scores, real tie) {
    mask is_x = less(scores.z + tie, scores.x);
    real score = sel(is_x, scores.x, scores.z);
    mask is_y = less(score + tie, scores.y);
    AxisChoice best = {sel(is_y, scores.y, score), sel(is_y, splat(2), sel(is_x, ONE, ZERO))};
    return best;
}

/* Returns the one of the chosen axis's two faces that points along `direction`. */
STX_INLINE BoxAxis face_towards(const Shape *box, AxisChoice choice, vec3 direction) {
    BoxAxis face = {cycle_axes(box, choice.turns), choice.score, choice.turns};
    real sign = sign_of(dot(face.box.axes.z, direction));
    face.box.axes.z = mul(face.box.axes.z, sign);
    face.feature_id += sel(less(sign, ZERO), splat(3), ZERO);
    return face;
}

STX_INLINE real box_separation(const Shape *a, const Shape *b, vec3 direction) {
    return rabs(dot(sub(a->center, b->center), direction)) -
           (box_extent(a, direction) + box_extent(b, direction));
}

/* A later face becomes the incident face only if it is better aligned by more than this. */
#define INCIDENT_FACE_TIE 1e-3 /* difference of cosines */

/* Returns the face that points most directly against `normal`. */
STX_INLINE BoxAxis incident_face(const Shape *box, vec3 normal) {
    return face_towards(box,
                        choose_axis(abs3(unrotate(box->axes, normal)), splat(K(INCIDENT_FACE_TIE))),
                        neg(normal));
}

/* Returns the edge along z that is farthest in a direction, as a shape centred on that edge. */
STX_INLINE Shape support_edge(Shape box, vec3 direction) {
    vec3 local = unrotate(box.axes, direction);
    vec3 corner = v3(sign_of(local.x) * box.size.x, sign_of(local.y) * box.size.y, ZERO);
    box.center = add_product(box.center, box.axes, corner);
    return box;
}

/* Edges that are nearer to parallel than this give no reliable axis. */
#define MIN_EDGE_PAIR_SINE 1e-2 /* sine of about 0.6 degrees */

/* Tests the nine cross products of edges, and returns the best, with its turns of a times 3 plus
 * its turns of b. In a's frame, each needs only a few of the cosines between the boxes' axes
 * (Gottschalk, Lin and Manocha, "OBBTree", 1996). */
STX_INLINE AxisChoice best_edge_pair(const Shape *a, const Shape *b, const BoxPair *pair) {
    AxisChoice best = {splat(-UNBOUNDED), ZERO};
    UNROLLED
    for (int k = 0; k < 9; k++) {
        int i = (k / 3 + 2) % 3, i1 = (i + 1) % 3, i2 = (i + 2) % 3;
        int j = (k + 2) % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
        vec3 edge = column_of(pair->rotation, j);
        real first = component(edge, i1), second = component(edge, i2);
        real along = mad(component(pair->apart, i2), first, -component(pair->apart, i1) * second);
        real extents =
            mad(component(a->size, i1), rabs(second), component(a->size, i2) * rabs(first));
        extents = mad(component(b->size, j1), rabs(component(column_of(pair->rotation, j2), i)),
                      mad(component(b->size, j2), rabs(component(column_of(pair->rotation, j1), i)),
                          extents));
        real sine = square_root(mad(first, first, square(second)));
        real score = (rabs(along) - extents) / sine;
        mask better = less(splat(K(MIN_EDGE_PAIR_SINE)), sine) & less(best.score, score);
        best.score = sel(better, score, best.score);
        best.turns = sel(better, splat((scalar)k), best.turns);
    }
    return best;
}

STX_INLINE ManifoldPoint edge_contact(const Shape *a, const Shape *b, AxisChoice edges) {
    real turns_a =
        sel(includes(edges.turns, 5), splat(2), sel(includes(edges.turns, 2), ONE, ZERO));
    Shape own = cycle_axes(a, turns_a), other = cycle_axes(b, edges.turns - 3 * turns_a);
    vec3 normal = normalized(cross(own.axes.z, other.axes.z));
    normal = mul(normal, sign_of(dot(normal, sub(a->center, b->center))));
    own = support_edge(own, neg(normal));
    other = support_edge(other, normal);
    AxisPair at = nearest_on_axes(&own, own.size.z, &other, other.size.z);
    ManifoldPoint contact = {
        mul(add(along_axis(&own, at.a), along_axis(&other, at.b)), splat(K(0.5))), normal,
        edges.score};
    return contact;
}

/* The incident face has the corners center +- u +- v, in the frame of the reference box. */
typedef struct BoxClipper {
    Shape reference;
    vec3 center, u, v, normal;
    real slop, feature_id;
    real min_separation; /* No point is deeper than the boxes' least penetration. */
    mask valid;
    mask has_edge_contact; /* lanes in which the edge contact replaces points near it */
    ManifoldPoint edge_contact;
} BoxClipper;

STX_INLINE void add_clipped(const BoxClipper *c, Manifold *m, mask valid, vec3 local,
                            int candidate) {
    real separation = local.z - c->reference.size.z;
    valid &= c->valid & less(separation, m->max_distance);
    if (!any_lane(valid))
        return;
    local.z = mad(splat(K(-0.5)), separation, local.z);
    ManifoldPoint contact = {add_product(c->reference.center, c->reference.axes, local), c->normal,
                             rmax(separation, c->min_separation)};
    vec3 apart = sub(contact.point, c->edge_contact.point);
    real clearance = mad(splat(K(2)), rabs(c->edge_contact.separation), K(50) * c->slop);
    mask is_duplicate = c->has_edge_contact & less(dot(apart, apart), square(clearance));
    add_point_if(m, and_not(valid, is_duplicate), contact, c->feature_id + (scalar)candidate);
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

STX_INLINE void box_box(const Shape *a, const Shape *b, Manifold *m) {
    BoxClipper c;
    c.slop = K(RELATIVE_SLOP) *
             rmin(half_thickness(GEOM_BOX, a->size), half_thickness(GEOM_BOX, b->size));
    BoxPair pair = relate_boxes(a, b);
    AxisChoice of_a = choose_axis(pair.separations[0], c.slop),
               of_b = choose_axis(pair.separations[1], c.slop);
    mask on_a = less(of_b.score + c.slop, of_a.score);
    AxisChoice faces = {sel(on_a, of_a.score, of_b.score), sel(on_a, of_a.turns, of_b.turns)};
    mask near = within_max_distance(m, faces.score);
    if (!any_lane(near))
        return;

    AxisChoice edges = best_edge_pair(a, b, &pair);
    near &= within_max_distance(m, edges.score);
    if (!any_lane(near))
        return;
    c.min_separation = rmax(faces.score, edges.score) - c.slop;
    c.has_edge_contact = near & less(faces.score + c.slop, edges.score);
    c.edge_contact = sphere_contact(zero3(), ZERO, zero3(), ZERO);
    if (any_lane(c.has_edge_contact)) {
        c.edge_contact = edge_contact(a, b, edges);
        add_point_if(m, c.has_edge_contact, c.edge_contact, edges.turns);
    }

    Shape own = select_shape(on_a, a, b), other = select_shape(on_a, b, a);
    BoxAxis reference = face_towards(&own, faces, sub(other.center, own.center));
    other = cycle_axes(&other, sel(on_a, of_b.turns, of_a.turns));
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
    if (!any_lane(c.valid))
        return;
    add_clipped_box_edges(&c, m);
    add_covered_box_corners(&c, m);
}
