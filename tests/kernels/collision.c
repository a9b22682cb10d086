/* Tests the colliders against distances found by alternating projections between two convex
 * shapes. */
#include "kernels/geometry/box_box.h"
#include "kernels/geometry/plane.h"
#include "kernels/geometry/sphere_cylinder.h"
#include "kernels/geometry/sphere_swept.h"
#include "kernels/geometry/sphere_swept_box.h"
#include "kernels/math/rotation.h"
#include "kernels/model/plan.h"
#include "support/support.h"

typedef struct Pairing {
    const char *name;
    void (*collide)(const Shape *, const Shape *, Manifold *);
    GeomType types[2];
    int max_contacts;
} Pairing;

static const Pairing PAIRINGS[] = {
#define X(function, first, second, contacts, ...) {#function, function, {first, second}, contacts},
    COLLIDERS(X)
#undef X
};

static Shape random_shape(uint64_t key) {
    double n[9];
    for (uint64_t i = 0; i < 9; i++)
        n[i] = noise(9 * key + i);
    return (Shape){mul(load3(n), 0.3), quat_matrix(quat_exp(mul(load3(n + 3), 3))),
                   add_scaled(v3(0.12, 0.12, 0.12), load3(n + 6), 0.1)};
}

static vec3 nearest_point(GeomType type, const Shape *shape, vec3 point) {
    vec3 local = unrotate(shape->axes, sub(point, shape->center)), size = shape->size;
    if (type == GEOM_PLANE) {
        local.z = fmin(local.z, 0);
    } else if (type == GEOM_BOX) {
        local = v3(clamp(local.x, -size.x, size.x), clamp(local.y, -size.y, size.y),
                   clamp(local.z, -size.z, size.z));
    } else if (type == GEOM_CYLINDER) {
        local = add_scaled(v3(0, 0, clamp(local.z, -size.y, size.y)), flattened(local),
                           fmin(1, size.x / norm(flattened(local))));
    } else {
        vec3 core = v3(0, 0, type == GEOM_CAPSULE ? clamp(local.z, -size.y, size.y) : 0);
        vec3 out = sub(local, core);
        local = add_scaled(core, out, fmin(1, size.x / norm(out)));
    }
    return add_product(shape->center, shape->axes, local);
}

/* Returns the shortest vector from the second shape to the first. */
static vec3 separating_vector(const Pairing *pairing, const Shape *a, const Shape *b) {
    vec3 on_a = a->center, on_b = b->center;
    for (int i = 0; i < 5000; i++) {
        on_b = nearest_point(pairing->types[1], b, on_a);
        on_a = nearest_point(pairing->types[0], a, on_b);
    }
    return sub(on_a, on_b);
}

/* Moves the first shape to a separation of 0.1 mm. Returns false if the shapes start within 2
 * cm. */
static bool bring_close(const Pairing *pairing, Shape *a, const Shape *b) {
    vec3 way = separating_vector(pairing, a, b);
    if (norm(way) < 0.02)
        return false;
    a->center = add_scaled(a->center, way, 1e-4 / norm(way) - 1);
    return true;
}

static void check_points(const Pairing *pairing, const Shape *a, const Shape *b,
                         const Manifold *m) {
    for (int k = 0; k < m->count; k++) {
        const ManifoldPoint *contact = &m->contact[k];
        EXPECT_NEAR(norm(contact->normal), 1, 1e-12);
        for (int side = 0; side < 2; side++) {
            vec3 near = nearest_point(pairing->types[side], side ? b : a, contact->point);
            EXPECT_NEAR(norm(sub(near, contact->point)), 0, fabs(contact->separation) + 3e-4);
        }
        for (int other = 0; other < k; other++)
            cr_expect_neq(m->feature_id[k], m->feature_id[other]);
    }
}

Test(kernels_collision, a_shallow_penetration_is_found_at_its_depth_on_both_surfaces) {
    for (const Pairing *pairing = PAIRINGS; pairing < PAIRINGS + COUNT(PAIRINGS); pairing++) {
        int tried = 0;
        for (uint64_t trial = 0; trial < 150; trial++) {
            Shape a = random_shape(2 * trial), b = random_shape(2 * trial + 1);
            vec3 away = separating_vector(pairing, &a, &b);
            if (!bring_close(pairing, &a, &b))
                continue;
            tried++;
            a.center = add_scaled(a.center, away, -11e-4 / norm(away));
            Manifold m = {.max_distance = 0.003, .wanted = 1};
            pairing->collide(&a, &b, &m);
            double deepest = 1;
            for (int k = 0; k < m.count; k++) {
                deepest = fmin(deepest, m.contact[k].separation);
                cr_expect_gt(dot(m.contact[k].normal, away), 0, "%s, trial %d", pairing->name,
                             (int)trial);
            }
            /* A corner or an edge can leave by a shorter way than it came in. */
            cr_expect(m.count <= pairing->max_contacts && deepest > -1.3e-3 && deepest < 0,
                      "%s, trial %d: %g", pairing->name, (int)trial, deepest);
            check_points(pairing, &a, &b, &m);
        }
        cr_expect_geq(tried, 20, "%s", pairing->name);
    }
}

Test(kernels_collision, flat_contacts_have_whole_manifolds) {
    Shape lower = {zero3(), identity3(), v3(0.1, 0.1, 0.1)}, upper = lower;
    upper.center.z = 0.2;
    const struct {
        void (*collide)(const Shape *, const Shape *, Manifold *);
        vec3 rotation;
        int count;
    } cases[] = {
        {box_box, {0, 0, 0}, 4}, {box_box, {0, 0, PI / 4}, 8}, {capsule_box, {0, PI / 2, 0}, 2}};
    for (int i = 0; i < COUNT(cases); i++) {
        Manifold m = {.max_distance = 0.003, .wanted = 1};
        upper.axes = quat_matrix(quat_exp(cases[i].rotation));
        cases[i].collide(&upper, &lower, &m);
        cr_expect_eq(m.count, cases[i].count, "case %d has %d", i, m.count);
        for (int k = 0; k < m.count; k++) {
            EXPECT_NEAR(m.contact[k].separation, 0, 1e-12);
            EXPECT_NEAR(m.contact[k].normal.z, 1, 1e-12);
        }
    }
}
