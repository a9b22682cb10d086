/* Tests the nearest point of a segment and of a triangle against closed forms. */
#include "kernels/geometry/triangle.h"
#include "support/support.h"

/* The triangle has a right angle at the origin, and edges of 4, 5 and 3. */
static const vec3 CORNERS[3] = {{0, 0, 0}, {4, 0, 0}, {0, 3, 0}};

static mat3 corners_from(vec3 point) {
    return m3(sub(CORNERS[0], point), sub(CORNERS[1], point), sub(CORNERS[2], point));
}

static vec3 point_at(mat3 corners, vec3 weights) {
    return add_product(zero3(), corners, weights);
}

Test(kernels_triangle, a_segments_nearest_point_is_clamped_to_its_ends) {
    vec3 segment = v3(0, 4, 0);
    EXPECT_NEAR(nearest_fraction(v3(7, 1, -2), segment), 0.25, 1e-15);
    EXPECT_NEAR(nearest_fraction(v3(7, -1, -2), segment), 0, 0);
    EXPECT_NEAR(nearest_fraction(v3(7, 5, -2), segment), 1, 0);
    EXPECT_NEAR(nearest_fraction(v3(7, 5, -2), zero3()), 0, 0);
}

Test(kernels_triangle, a_point_beside_an_edge_is_nearest_to_that_edge) {
    const struct {
        vec3 point, offset;
        double fraction;
    } cases[3] = {{{1, -2, 5}, {0, -2, 5}, 0.25},
                  {{5, 5.5, 0}, {3, 4, 0}, 0.5},
                  {{-2, 1, 0}, {-2, 0, 0}, 2.0 / 3}};
    for (int edge = 0; edge < COUNT(cases); edge++) {
        EdgePoint found = nearest_on_edges(CORNERS, cases[edge].point, ALL_EDGES);
        cr_expect_eq(found.edge, edge);
        EXPECT_NEAR(found.fraction, cases[edge].fraction, 1e-15);
        EXPECT_NEAR(norm(sub(found.offset, cases[edge].offset)), 0, 1e-14);
        EXPECT_NEAR(found.squared_distance, dot(cases[edge].offset, cases[edge].offset), 1e-13);
    }
}

Test(kernels_triangle, only_the_edges_in_the_mask_are_searched) {
    EdgePoint found = nearest_on_edges(CORNERS, v3(1, -2, 5), 1 << 2);
    cr_expect_eq(found.edge, 2);
    EXPECT_NEAR(found.fraction, 1, 0);
    EXPECT_NEAR(found.squared_distance, 30, 1e-13);
}

Test(kernels_triangle, the_face_the_edges_and_the_corners_have_their_weights) {
    const struct {
        vec3 point, weights;
    } cases[] = {
        {{1, 1, 2}, {5.0 / 12, 0.25, 1.0 / 3}},
        {{1, 1, -2}, {5.0 / 12, 0.25, 1.0 / 3}},
        {{1, -2, 5}, {0.75, 0.25, 0}},
        {{5, 5.5, 0}, {0, 0.5, 0.5}},
        {{-2, 1, 0}, {2.0 / 3, 0, 1.0 / 3}},
        {{-1, -1, 1}, {1, 0, 0}},
        {{6, -1, 1}, {0, 1, 0}},
        {{-1, 5, 1}, {0, 0, 1}},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        vec3 error = sub(nearest_weights(corners_from(cases[i].point)), cases[i].weights);
        cr_expect_leq(norm(error), 1e-14, "case %d", i);
    }
}

Test(kernels_triangle, a_triangle_without_area_acts_as_a_segment_or_a_point) {
    vec3 nearest = v3(0, 1, 0);
    const mat3 triangles[] = {m3(v3(-1, 1, 0), v3(1, 1, 0), v3(3, 1, 0)),
                              m3(nearest, nearest, nearest)};
    for (int i = 0; i < COUNT(triangles); i++) {
        vec3 found = point_at(triangles[i], nearest_weights(triangles[i]));
        EXPECT_NEAR(norm(sub(found, nearest)), 0, 1e-15);
    }
}

/* A point p of a convex set is nearest to the origin if p . (c - p) >= 0 for every corner c. */
Test(kernels_triangle, no_corner_of_a_random_triangle_leads_nearer) {
    for (uint64_t trial = 0; trial < 500; trial++) {
        vec3 c[3];
        for (uint64_t k = 0, key = 9 * trial; k < 3; k++, key += 3)
            c[k] = v3(noise(key), noise(key + 1), noise(key + 2));
        mat3 corners = m3(c[0], c[1], c[2]);
        vec3 weights = nearest_weights(corners), nearest = point_at(corners, weights);
        cr_expect(weights.x >= 0 && weights.y >= 0 && weights.z >= 0);
        EXPECT_NEAR(weights.x + weights.y + weights.z, 1, 1e-14);
        for (int k = 0; k < 3; k++)
            cr_expect_geq(dot(nearest, sub(c[k], nearest)), -1e-12, "trial %d", (int)trial);
    }
}
