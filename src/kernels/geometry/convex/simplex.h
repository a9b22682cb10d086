/* Takes GJK's step from one simplex to the next, in all lanes at once.
 *
 * The point nearest the origin lies on a sub-simplex that has the new vertex w. With e_i the edges
 * from w to the old vertices, the origin projects to w + sum t_i e_i, where
 *
 *     on an edge        t_i = -w.e_i / e_i.e_i
 *     on a triangle     t_i = (e_j x w).n / n.n,    t_j = -(e_i x w).n / n.n,    n = e_i x e_j
 *     on a tetrahedron  t_i = -w.(e_j x e_k) / e_0.(e_1 x e_2)
 *
 * The nearest projection that is inside its own sub-simplex wins. Old vertices stay in their slots,
 * so that all lanes try the same sub-simplices. */
#pragma once

#include "kernels/math/vec.h"

/* A simplex of the cores' Minkowski difference, with each vertex's point on the first core. It
 * never keeps a fourth vertex, since the origin is then inside it. */
typedef struct Simplex {
    vec3 difference[3], on_a[3];
    mask is_used[3];
} Simplex;

typedef struct ClosestPoints {
    vec3 difference, on_a;
    real squared_distance;
    real lower_bound; /* If the cores proved to be too far apart, it is their separation along
                         `difference`. */
} ClosestPoints;

/* A projection of the origin has the weight t_i of each old vertex. */
typedef struct OriginProjection {
    vec3 point, weights;
    real squared_distance;
} OriginProjection;

STX_INLINE void try_projection(OriginProjection *best, mask lanes, vec3 point, vec3 weights) {
    real squared = dot(point, point);
    lanes &= at_most(ZERO, weights.x) & at_most(ZERO, weights.y) & at_most(ZERO, weights.z) &
             at_most(weights.x + weights.y + weights.z, ONE) &
             less(squared, best->squared_distance);
    best->point = sel3(lanes, point, best->point);
    best->weights = sel3(lanes, weights, best->weights);
    best->squared_distance = sel(lanes, squared, best->squared_distance);
}

/* Returns the nearest projection, or one at the `bound` if none is nearer than that. */
STX_INLINE OriginProjection project_origin(const Simplex *s, vec3 w, real bound, mask lanes) {
    OriginProjection best = {w, zero3(), bound};
    try_projection(&best, lanes, w, zero3());
    vec3 edge[3], heights = zero3();
    real volume = ONE;
    UNROLLED
    for (int i = 0; i < 3; i++) {
        edge[i] = sub(s->difference[i], w);
        if (!any_lane(lanes & s->is_used[i]))
            continue;
        vec3 weights = zero3();
        real weight = -dot(w, edge[i]) / dot(edge[i], edge[i]);
        set_component(&weights, i, weight);
        try_projection(&best, lanes & s->is_used[i], add_scaled(w, edge[i], weight), weights);
    }
    UNROLLED
    for (int k = 0; k < 3; k++) {
        int i = (k + 1) % 3, j = (k + 2) % 3;
        mask has_both = lanes & s->is_used[i] & s->is_used[j];
        if (!any_lane(has_both))
            continue;
        vec3 normal = cross(edge[i], edge[j]), across = cross(w, normal), weights = zero3();
        real inverse = ONE / dot(normal, normal), height = dot(normal, w);
        set_component(&weights, i, dot(edge[j], across) * inverse);
        set_component(&weights, j, -dot(edge[i], across) * inverse);
        try_projection(&best, has_both, mul(normal, height * inverse), weights);
        set_component(&heights, k, height);
        volume = dot(normal, edge[k]);
    }
    mask has_all = lanes & s->is_used[0] & s->is_used[1] & s->is_used[2];
    if (any_lane(has_all))
        try_projection(&best, has_all, zero3(), mul(heights, -ONE / volume));
    return best;
}

/* Adds a vertex, and keeps the sub-simplex that is nearest the origin. Returns the lanes in which
 * that is nearer than `best`. The simplex of any other lane is of no further use. */
STX_INLINE mask grow_simplex(Simplex *s, vec3 difference, vec3 on_a, ClosestPoints *best,
                             mask lanes) {
    OriginProjection nearest = project_origin(s, difference, best->squared_distance, lanes);
    lanes &= less(nearest.squared_distance, best->squared_distance);
    vec3 witness = on_a;
    mask unplaced = all_lanes();
    UNROLLED
    for (int i = 0; i < 3; i++) {
        real weight = component(nearest.weights, i);
        witness = add_scaled(witness, sub(s->on_a[i], on_a), weight);
        mask stays = less(ZERO, weight);
        s->difference[i] = sel3(stays, s->difference[i], difference);
        s->on_a[i] = sel3(stays, s->on_a[i], on_a);
        s->is_used[i] = stays | unplaced;
        unplaced &= stays;
    }
    best->difference = sel3(lanes, nearest.point, best->difference);
    best->on_a = sel3(lanes, witness, best->on_a);
    best->squared_distance = nearest.squared_distance;
    return lanes;
}
