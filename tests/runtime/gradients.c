/* Tests the C functions for analytic derivatives. The Python tests cover the physics. */
#include "support/support.h"

#define SLIDER                                                                                     \
    "<worldbody><body><joint name='j' type='slide' axis='1 0 0' damping='3'/><geom size='.1' "     \
    "mass='2'/></body></worldbody><actuator><motor joint='j'/></actuator>"

enum { FRAMES = 30 };

/* A step of this slider gives v' = (m v + h u) / (m + h d). */
static const double STEP = 0.002, DECAY = 2 / (2 + 3 * 0.002), GAIN = 0.002 / (2 + 3 * 0.002);

static stx_batch *open_slider(stx_model **model) {
    stx_error error;
    stx_batch *batch = NULL;
    stx_batch_options options = stx_batch_defaults();
    options.backend = "cpu";
    options.precision = "double";
    options.vary = "dof_damping,site_pos,jnt_range";
    cr_assert_eq(stx_model_from_string("<mujoco>" SLIDER "</mujoco>", NULL, model, &error), STX_OK);
    cr_assert_eq(stx_batch_create(*model, &options, &batch, &error), STX_OK);
    return batch;
}

Test(gradients, jacobians_of_a_damped_slider_have_their_closed_form) {
    stx_model *model = NULL;
    stx_batch *batch = open_slider(&model);
    stx_error error;
    double by_state[4], by_ctrl[2];
    stx_analytic_derivatives query = stx_analytic_derivatives_defaults();
    cr_assert_eq(stx_batch_analytic_derivatives(batch, NULL, &query, &error), STX_ERROR_ARGUMENT);
    query.by_state = by_state;
    query.by_ctrl = by_ctrl;
    cr_assert_eq(stx_batch_analytic_derivatives(batch, NULL, &query, &error), STX_ERROR_MISMATCH);
    query.type = STX_FLOAT64;
    cr_assert_eq(stx_batch_analytic_derivatives(batch, NULL, &query, &error), STX_OK);
    const double expected[4] = {1, STEP * DECAY, 0, DECAY};
    for (int i = 0; i < COUNT(expected); i++)
        cr_assert_float_eq(by_state[i], expected[i], 1e-14);
    cr_assert_float_eq(by_ctrl[1], GAIN, 1e-14);
    stx_batch_free(batch);
    stx_model_free(model);
}

Test(gradients, a_rollout_and_its_backward_pass_can_go_in_parts) {
    stx_model *model = NULL;
    stx_batch *batch = open_slider(&model);
    stx_error error;
    double ctrl[FRAMES] = {0}, by_qvel[FRAMES] = {[FRAMES - 1] = 1}, by_state[2], by_ctrl[FRAMES],
           by_params[3];
    stx_rollout rollout = stx_rollout_defaults();
    stx_backward backward = stx_backward_defaults();
    backward.type = STX_FLOAT64;
    backward.qvel = by_qvel;
    backward.by_state = by_state;
    backward.by_ctrl = by_ctrl;
    backward.by_params = by_params;
    rollout.frames = FRAMES;
    rollout.input_count = 1;
    rollout.inputs = &(stx_track){"qvel", ctrl, sizeof ctrl};
    cr_assert_eq(stx_tape_create(batch, FRAMES, 1, &rollout.tape, &error), STX_OK);
    cr_assert_eq(stx_batch_rollout(batch, &rollout, &error), STX_ERROR_MISMATCH);
    rollout.inputs = &(stx_track){"ctrl", ctrl, sizeof ctrl};
    rollout.end = 7;
    cr_assert_eq(stx_batch_rollout(batch, &rollout, &error), STX_OK);
    cr_assert_eq(stx_batch_backward(batch, rollout.tape, &backward, &error), STX_ERROR_MISMATCH);
    rollout.first = 7;
    rollout.end = -1;
    cr_assert_eq(stx_batch_rollout(batch, &rollout, &error), STX_OK);
    cr_assert_eq(stx_batch_rollout(batch, &rollout, &error), STX_ERROR_MISMATCH);
    backward.first = 11;
    cr_assert_eq(stx_batch_backward(batch, rollout.tape, &backward, &error), STX_OK);
    backward.first = 0;
    backward.end = 11;
    cr_assert_eq(stx_batch_backward(batch, rollout.tape, &backward, &error), STX_OK);
    cr_assert_float_eq(by_state[1], pow(DECAY, FRAMES), 1e-13);
    for (int frame = 0; frame < FRAMES; frame++)
        cr_assert_float_eq(by_ctrl[frame], GAIN * pow(DECAY, FRAMES - 1 - frame), 1e-14);
    cr_assert(by_params[0] == 0 && isnan(by_params[1]) &&
              !stx_parameter_has_derivative("jnt_range"));
    stx_tape_free(rollout.tape);
    stx_batch_free(batch);
    stx_model_free(model);
}
