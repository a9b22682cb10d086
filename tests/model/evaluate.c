/* Tests the dynamics against textbook formulas. tests/program compares them with MuJoCo's. */
#include <string.h>

#include "support/support.h"

Test(model_evaluate, a_double_pendulum) {
    const double m1 = 2, m2 = 3, l1 = 0.5, l2 = 0.7, q[] = {0.3, 0.9}, v[] = {1.1, -0.4};
    stx_model *model = load_text("<worldbody><body><joint axis='0 1 0'/><inertial pos='0 0 -.5' "
                                 "mass='2' diaginertia='0 0 0'/>"
                                 "<body pos='0 0 -.5'><joint axis='0 1 0'/><inertial pos='0 0 -.7' "
                                 "mass='3' diaginertia='0 0 0'/>"
                                 "</body></body></worldbody>");
    stx_model_state state = stx_model_state_defaults();
    state.qpos = q;
    state.qvel = v;
    double mass[4], bias[2], acceleration[2];
    MUST(stx_model_evaluate(model, &state, "mass_matrix", mass, 4, &error));
    MUST(stx_model_evaluate(model, &state, "bias_force", bias, 2, &error));
    MUST(stx_model_evaluate(model, &state, "qacc_unconstrained", acceleration, 2, &error));
    double coupling = m2 * l1 * l2, outer_weight = m2 * GRAVITY * l2 * sin(q[0] + q[1]);
    EXPECT_NEAR(mass[0], (m1 + m2) * l1 * l1 + m2 * l2 * l2 + 2 * coupling * cos(q[1]), 1e-12);
    EXPECT_NEAR(mass[1], m2 * l2 * l2 + coupling * cos(q[1]), 1e-12);
    EXPECT_NEAR(mass[3], m2 * l2 * l2, 1e-12);
    EXPECT_NEAR(bias[0],
                (m1 + m2) * GRAVITY * l1 * sin(q[0]) + outer_weight -
                    coupling * sin(q[1]) * v[1] * (2 * v[0] + v[1]),
                1e-12);
    EXPECT_NEAR(bias[1], outer_weight + coupling * sin(q[1]) * v[0] * v[0], 1e-12);
    EXPECT_NEAR(mass[2] * acceleration[0] + mass[3] * acceleration[1], -bias[1], 1e-12);
    stx_model_free(model);
}

Test(model_evaluate, wrong_names_sizes_and_states_are_refused) {
    stx_model *model =
        load_text("<worldbody><body><joint type='ball'/><geom size='1'/></body></worldbody>");
    stx_model_state state = stx_model_state_defaults();
    stx_error error;
    double values[9];
    cr_expect_eq(stx_model_evaluate(model, NULL, "inertia", values, 9, &error), STX_ERROR_ARGUMENT);
    cr_expect(strstr(error.message, "mass_matrix"));
    cr_expect_eq(stx_model_evaluate(model, NULL, "mass_matrix", values, 6, &error),
                 STX_ERROR_MISMATCH);
    state.qpos = (double[]){0, 0, 0, 0};
    cr_expect_eq(stx_model_evaluate(model, &state, "mass_matrix", values, 9, &error),
                 STX_ERROR_MISMATCH);
    stx_model_free(model);
}
