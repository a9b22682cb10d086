/* Tests the kernels' own functions against the C library's, and against identities. */
#include "kernels/math/rotation.h"
#include "kernels/math/spatial.h"
#include "support/support.h"

static vec3 random_vec3(uint64_t key) {
    return v3(noise(3 * key), noise(3 * key + 1), noise(3 * key + 2));
}

Test(kernels_math, sine_and_cosine) {
    for (uint64_t i = 0; i < 2000; i++) {
        double angle = 100 * noise(i);
        EXPECT_NEAR(sine_cosine(angle).sine, sin(angle), 3e-15);
        EXPECT_NEAR(sine_cosine(angle).cosine, cos(angle), 3e-15);
    }
}

Test(kernels_math, rotations_survive_each_change_of_form) {
    for (uint64_t i = 0; i < 500; i++) {
        vec3 rotation = mul(random_vec3(i), i % 10 ? 1.8 : 1e-9);
        vec3 back = quat_log(matrix_quat(quat_matrix(quat_exp(rotation))));
        EXPECT_NEAR(norm(sub(back, rotation)), 0, 1e-13);
    }
}

Test(kernels_math, a_spatial_inertia_times_its_inverse_is_the_identity) {
    RigidInertia body = {0};
    for (uint64_t i = 0; i < 4; i++)
        body = add_point_mass(body, random_vec3(i), 1 + (double)i);
    sym6 inertia = sym6_zero();
    sym6_add_rigid(&inertia, body);
    sym6 inverse = sym6_inverse(&inertia);
    vec6 motion = v6(random_vec3(10), random_vec3(11));
    vec6 error = add_scaled6(sym6_times(&inverse, sym6_times(&inertia, motion)), motion, -1);
    EXPECT_NEAR(sqrt(dot6(error, error)), 0, 1e-13);
}
