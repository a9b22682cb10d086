/* The gap between two convex solids, and its direction.
 *
 * GJK (Gilbert, Johnson and Keerthi, 1988) finds it while the cores are clearly apart. Nearer than
 * that its direction is rounding noise, so one solid is lifted clear along the best direction so
 * far and GJK gives the next. The separation along each is at least that along the last, which
 * leads to the least overlap without the growing polytope that EPA needs. */
#pragma once

#include "kernels/geometry/convex/support.h"

enum { MAX_GJK_STEPS = 32, MAX_LIFTS = 5 };

/* Points of the first core less points of the second, and where they are on the first. */
typedef struct Simplex {
    vec3 apart[4], on_a[4];
    int count;
} Simplex;

typedef struct Nearest {
    vec3 apart, on_a;
    real squared;
} Nearest;

/* Where the origin projects onto the span of the points. False if that is outside them. */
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

/* Adds a point, and keeps the part that is nearest the origin. False if it is no nearer. */
STX_INLINE bool grow_simplex(Simplex *s, vec3 apart, vec3 on_a, Nearest *best) {
    STX_ASSERT(s->count < 4);
    Simplex kept = *s;
    bool improved = false;
    ROLLED
    for (int subset = 0; subset < 1 << s->count; subset++) {
        Simplex part = {{apart, apart, apart, apart}, {on_a, on_a, on_a, on_a}, 1};
        for (int k = 0; k < s->count; k++) {
            if (subset >> k & 1) {
                part.apart[part.count] = s->apart[k];
                part.on_a[part.count++] = s->on_a[k];
            }
        }
        real weight[4] = {0, 0, 0, 0};
        vec3 nearest;
        if (!project_origin(part.apart, part.count, weight, &nearest) ||
            !(dot(nearest, nearest) < best->squared))
            continue;
        Nearest found = {nearest, zero3(), dot(nearest, nearest)};
        for (int k = 0; k < part.count; k++)
            found.on_a = add_scaled(found.on_a, part.on_a[k], weight[k]);
        *best = found;
        kept = part;
        improved = true;
    }
    *s = kept;
    return improved;
}

/* Between the cores, with the first moved by `lift`. `squared` is UNBOUNDED once they prove to be
 * farther apart than `max_distance`. */
STX_NOINLINE Nearest nearest_points(const ConvexShape *a, const ConvexShape *b, vec3 lift,
                                    vec3 guess, real max_distance, real tolerance) {
    Simplex simplex = {{guess}, {guess}, 0};
    Nearest best = {guess, a->shape.center, UNBOUNDED};
    real floor = -UNBOUNDED;
    for (int step = 0;
         step < MAX_GJK_STEPS && simplex.count < 4 && best.squared > square(tolerance); step++) {
        vec3 direction = normalized(best.apart), on_a = core_support(a, neg(direction));
        vec3 apart = add(sub(on_a, core_support(b, direction)), lift);
        floor = rmax(floor, dot(apart, direction));
        if (floor > max_distance)
            best.squared = UNBOUNDED;
        if (floor > max_distance || square_root(best.squared) - floor < tolerance ||
            !grow_simplex(&simplex, apart, on_a, &best))
            break;
    }
    return best;
}

STX_INLINE real core_separation(const ConvexShape *a, const ConvexShape *b, vec3 direction) {
    return dot(sub(core_support(a, neg(direction)), core_support(b, direction)), direction);
}

/* The best of a few likely directions, for cores that touch or overlap at `near`. At an edge the
 * nearest side need not be the way out, so while there is overlap the next ones are tried too. */
STX_INLINE ManifoldPoint first_direction(const ConvexShape *a, const ConvexShape *b,
                                         const Nearest *near, real tolerance) {
    NearSides of_a = sides_near(a, near->on_a), of_b = sides_near(b, near->on_a);
    vec3 likely[] = {of_b.normal[0],          neg(of_a.normal[0]),
                     normalized(near->apart), normalized(sub(a->shape.center, b->shape.center)),
                     of_b.normal[1],          neg(of_a.normal[1]),
                     of_b.normal[2],          neg(of_a.normal[2])};
    ManifoldPoint best = {near->on_a, likely[0], -UNBOUNDED};
    ROLLED
    for (int k = 0; k < 8; k++) {
        if (k >= 4 && best.separation >= -tolerance)
            break;
        real separation =
            dot(likely[k], likely[k]) > K(0.99) ? core_separation(a, b, likely[k]) : -UNBOUNDED;
        if (separation > best.separation) {
            best.separation = separation;
            best.normal = likely[k];
        }
    }
    return best;
}

/* `scale` is the smaller solid's size. The gap is UNBOUNDED if it is beyond `max_distance`. */
STX_INLINE ManifoldPoint nearest_contact(const ConvexShape *a, const ConvexShape *b,
                                         real max_distance, real scale) {
    real radii = core_radius(a) + core_radius(b), clearance = K(0.02) * scale;
    real tolerance = K(BY_PRECISION(2e-6, 1e-10)) * scale;
    vec3 guess = add(sub(a->shape.center, b->shape.center), v3(0, 0, tolerance));
    Nearest near = nearest_points(a, b, zero3(), guess, max_distance + radii, tolerance);
    ManifoldPoint contact = {near.on_a, normalized(near.apart), square_root(near.squared)};
    if (near.squared >= UNBOUNDED) {
        contact.separation = UNBOUNDED;
        return contact;
    }
    if (contact.separation < clearance / 4) {
        contact = first_direction(a, b, &near, tolerance);
        ROLLED
        for (int lift = 0; lift < MAX_LIFTS; lift++) {
            vec3 last = contact.normal, offset = mul(last, clearance - contact.separation);
            near = nearest_points(a, b, offset, last, UNBOUNDED, tolerance);
            if (near.squared < square(clearance / 2))
                break;
            contact.point = near.on_a;
            contact.normal = normalized(near.apart);
            contact.separation = dot(sub(near.apart, offset), contact.normal);
            if (dot(sub(last, contact.normal), sub(last, contact.normal)) <
                K(BY_PRECISION(1e-6, 1e-12)))
                break;
        }
    }
    return sphere_contact(contact.point, core_radius(a), contact.normal,
                          contact.separation - core_radius(b));
}
