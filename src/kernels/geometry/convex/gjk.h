/* Finds the separation of two convex shapes, and their separating axis.
 *
 * GJK (Gilbert, Johnson and Keerthi, 1988) finds both while the cores are clearly apart. When they
 * are closer, its direction is rounding noise. One shape is then shifted clear along the best axis
 * so far, and GJK gives the next axis. The separation along each axis is at least that along the
 * last, so this descends to a minimum of penetration without the growing polytope of EPA. */
#pragma once

#include "kernels/geometry/convex/support.h"

/* GJK adds at most this many support points in one query. */
enum { MAX_GJK_STEPS = 32 };

/* The axis of a penetrating pair is refined by at most this many further GJK queries. */
enum { MAX_PENETRATION_STEPS = 5 };

/* A simplex of the cores' Minkowski difference, with each vertex's point on the first core. */
typedef struct Simplex {
    vec3 difference[4], on_a[4];
    int count;
} Simplex;

typedef struct ClosestPoints {
    vec3 difference, on_a;
    real squared_distance;
} ClosestPoints;

/* Projects the origin onto the affine hull of the points `w`, and gives its barycentric weights.
 * Returns false if the projection is outside their simplex. */
STX_INLINE bool project_origin(const vec3 *w, int count, real *weight, vec3 *nearest) {
    vec3 first = sub(w[1], w[0]), second = sub(w[2], w[0]), normal = cross(first, second);
    weight[0] = 1;
    *nearest = w[0];
    if (count == 2) {
        weight[1] = -dot(w[0], first) / dot(first, first);
        *nearest = add_scaled(w[0], first, weight[1]);
    } else if (count == 3) {
        real inverse = 1 / dot(normal, normal);
        weight[1] = dot(cross(second, w[0]), normal) * inverse;
        weight[2] = dot(cross(w[0], first), normal) * inverse;
        *nearest = mul(normal, dot(normal, w[0]) * inverse);
    } else if (count == 4) {
        vec3 third = sub(w[3], w[0]);
        real inverse = -1 / dot(normal, third);
        weight[1] = dot(cross(second, third), w[0]) * inverse;
        weight[2] = dot(cross(third, first), w[0]) * inverse;
        weight[3] = dot(normal, w[0]) * inverse;
        *nearest = zero3();
    }
    bool inside = true;
    for (int k = 1; k < count; k++) {
        weight[0] -= weight[k];
        inside &= weight[k] >= 0;
    }
    return inside && weight[0] >= 0;
}

/* Adds a vertex, and keeps the sub-simplex that is nearest the origin. Returns false if that is no
 * nearer than `best`. */
STX_INLINE bool grow_simplex(Simplex *s, vec3 difference, vec3 on_a, ClosestPoints *best) {
    STX_ASSERT(s->count < 4);
    Simplex kept = *s;
    bool improved = false;
    ROLLED
    for (int subset = 0; subset < 1 << s->count; subset++) {
        Simplex part = {
            {difference, difference, difference, difference}, {on_a, on_a, on_a, on_a}, 1};
        for (int k = 0; k < s->count; k++) {
            if (subset >> k & 1) {
                part.difference[part.count] = s->difference[k];
                part.on_a[part.count++] = s->on_a[k];
            }
        }
        real weight[4] = {0, 0, 0, 0};
        vec3 nearest;
        if (!project_origin(part.difference, part.count, weight, &nearest) ||
            !(dot(nearest, nearest) < best->squared_distance))
            continue;
        ClosestPoints found = {nearest, zero3(), dot(nearest, nearest)};
        for (int k = 0; k < part.count; k++)
            found.on_a = add_scaled(found.on_a, part.on_a[k], weight[k]);
        *best = found;
        kept = part;
        improved = true;
    }
    *s = kept;
    return improved;
}

/* Returns the closest points of the two cores, with the first moved by `shift`. The squared
 * distance is UNBOUNDED if they prove to be farther apart than `max_distance`. */
STX_NOINLINE ClosestPoints closest_points(const ConvexShape *a, const ConvexShape *b, vec3 shift,
                                          vec3 guess, real max_distance, real tolerance) {
    Simplex simplex = {{guess}, {guess}, 0};
    ClosestPoints best = {guess, a->shape.center, UNBOUNDED};
    real lower_bound = -UNBOUNDED;
    for (int step = 0;
         step < MAX_GJK_STEPS && simplex.count < 4 && best.squared_distance > square(tolerance);
         step++) {
        vec3 direction = normalized(best.difference), on_a = core_support(a, neg(direction));
        vec3 difference = add(sub(on_a, core_support(b, direction)), shift);
        lower_bound = rmax(lower_bound, dot(difference, direction));
        if (lower_bound > max_distance)
            best.squared_distance = UNBOUNDED;
        if (lower_bound > max_distance ||
            square_root(best.squared_distance) - lower_bound < tolerance ||
            !grow_simplex(&simplex, difference, on_a, &best))
            break;
    }
    return best;
}

STX_INLINE real core_separation(const ConvexShape *a, const ConvexShape *b, vec3 direction) {
    return dot(sub(core_support(a, neg(direction)), core_support(b, direction)), direction);
}

/* A shorter candidate axis is degenerate, and is skipped. */
#define MIN_AXIS_LENGTH_SQUARED 0.99 /* of a unit vector */

/* Returns the best of a few likely axes, for cores that touch or overlap at `near`. At an edge the
 * nearest face need not give the least penetration, so the next faces are tried while some
 * remains. */
STX_INLINE ManifoldPoint initial_axis(const ConvexShape *a, const ConvexShape *b,
                                      const ClosestPoints *near, real tolerance) {
    NearestFaces of_a = nearest_faces(a, near->on_a), of_b = nearest_faces(b, near->on_a);
    vec3 axes[] = {of_b.normal[0],
                   neg(of_a.normal[0]),
                   normalized(near->difference),
                   normalized(sub(a->shape.center, b->shape.center)),
                   of_b.normal[1],
                   neg(of_a.normal[1]),
                   of_b.normal[2],
                   neg(of_a.normal[2])};
    ManifoldPoint best = {near->on_a, axes[0], -UNBOUNDED};
    ROLLED
    for (int k = 0; k < 8; k++) {
        if (k >= 4 && best.separation >= -tolerance)
            break;
        real separation = dot(axes[k], axes[k]) > K(MIN_AXIS_LENGTH_SQUARED)
                              ? core_separation(a, b, axes[k])
                              : -UNBOUNDED;
        if (separation > best.separation) {
            best.separation = separation;
            best.normal = axes[k];
        }
    }
    return best;
}

/* Cores that are too close for GJK are shifted until they are this far apart. */
#define GJK_CLEARANCE 0.02 /* of the smaller shape's size */

/* GJK finds a distance to this accuracy. */
#define GJK_TOLERANCE BY_PRECISION(2e-6, 1e-10) /* of the smaller shape's size */

/* The refinement of an axis ends once a query turns it by less than this. */
#define MIN_AXIS_CHANGE_SQUARED BY_PRECISION(1e-6, 1e-12) /* rad^2 */

/* Returns the contact along the separating axis. `scale` is the smaller shape's size. The
 * separation is UNBOUNDED if it exceeds `max_distance`. */
STX_INLINE ManifoldPoint nearest_contact(const ConvexShape *a, const ConvexShape *b,
                                         real max_distance, real scale) {
    real radii = core_radius(a) + core_radius(b), clearance = K(GJK_CLEARANCE) * scale;
    real tolerance = K(GJK_TOLERANCE) * scale;
    vec3 guess = add(sub(a->shape.center, b->shape.center), v3(0, 0, tolerance));
    ClosestPoints near = closest_points(a, b, zero3(), guess, max_distance + radii, tolerance);
    ManifoldPoint contact = {near.on_a, normalized(near.difference),
                             square_root(near.squared_distance)};
    if (near.squared_distance >= UNBOUNDED) {
        contact.separation = UNBOUNDED;
        return contact;
    }
    if (contact.separation < clearance / 4) {
        contact = initial_axis(a, b, &near, tolerance);
        ROLLED
        for (int step = 0; step < MAX_PENETRATION_STEPS; step++) {
            vec3 last = contact.normal, shift = mul(last, clearance - contact.separation);
            near = closest_points(a, b, shift, last, UNBOUNDED, tolerance);
            if (near.squared_distance < square(clearance / 2))
                break;
            contact.point = near.on_a;
            contact.normal = normalized(near.difference);
            contact.separation = dot(sub(near.difference, shift), contact.normal);
            if (dot(sub(last, contact.normal), sub(last, contact.normal)) <
                K(MIN_AXIS_CHANGE_SQUARED))
                break;
        }
    }
    return sphere_contact(contact.point, core_radius(a), contact.normal,
                          contact.separation - core_radius(b));
}
