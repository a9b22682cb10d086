/* Tests rollouts, resets to given states, Jacobians, derivatives and constrained dynamics on every
 * backend. */
#include <stdlib.h>

#include "support/support.h"

#define PENDULUM                                                                                   \
    "<worldbody><body pos='0 0 1'><joint name='j' axis='0 1 0'/><geom size='.01' pos='.5 0 0' "    \
    "mass='2'/>"                                                                                   \
    "<site pos='.5 0 0'/></body></worldbody><actuator><motor joint='j'/></actuator>"

typedef union Numbers {
    float as_single[16];
    double as_double[16];
} Numbers;

static stx_type type_of(const Setup *setup) {
    return is_single_precision(setup) ? STX_FLOAT32 : STX_FLOAT64;
}

static double number(const Setup *setup, const Numbers *numbers, int index) {
    return is_single_precision(setup) ? numbers->as_single[index] : numbers->as_double[index];
}

static Numbers counting(const Setup *setup) {
    Numbers numbers;
    for (int i = 0; i < COUNT(numbers.as_double); i++) {
        if (is_single_precision(setup))
            numbers.as_single[i] = (float)i + 1;
        else
            numbers.as_double[i] = i + 1;
    }
    return numbers;
}

Test(runtime_queries, a_rollout_has_the_bits_of_its_steps) {
    FOR_SETUPS(setup) {
        stx_batch *rolled = create_batch(load_text(PENDULUM), options_for(setup, 2)),
                  *stepped = create_world(load_text(PENDULUM), setup);
        Numbers ctrl = counting(setup), qvel;
        size_t bytes = 6 * (is_single_precision(setup) ? sizeof(float) : sizeof(double));
        stx_rollout rollout = stx_rollout_defaults();
        rollout.frames = 3;
        rollout.hold = 2;
        rollout.inputs = &(stx_track){"ctrl", &ctrl, bytes};
        rollout.outputs = &(stx_track){"qvel", &qvel, bytes};
        rollout.input_count = rollout.output_count = 1;
        MUST(stx_batch_rollout(rolled, &rollout, &error));
        for (int frame = 0; frame < 3; frame++) {
            set(stepped, "ctrl", 0, 4 + frame);
            step(stepped, 2);
            EXPECT_NEAR(number(setup, &qvel, 3 + frame), get(stepped, "qvel", 0), 0);
        }
        rollout.frames = 4;
        cr_expect_eq(stx_batch_rollout(rolled, &rollout, NULL), STX_ERROR_MISMATCH);
        stx_batch_free(rolled);
        stx_batch_free(stepped);
    }
}

Test(runtime_queries, a_pendulum_at_a_given_angle_has_its_jacobian_and_derivatives) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_batch(load_text(PENDULUM), options_for(setup, 2));
        Numbers angles = counting(setup), values = angles;
        const uint8_t second[] = {0, 1};
        stx_start start = stx_start_defaults();
        stx_jacobian jacobian = stx_jacobian_defaults();
        start.qpos = &angles;
        start.type = jacobian.type = type_of(setup);
        jacobian.kind = STX_SITE;
        jacobian.values = &values;
        MUST(stx_batch_reset_to(batch, second, &start, &error));
        MUST(stx_batch_jacobian(batch, second, &jacobian, &error));
        const double expected[] = {1, 2, 3, 4, 5, 6, -0.5 * sin(2), 0, -0.5 * cos(2), 0, 1, 0};
        for (int i = 0; i < COUNT(expected); i++)
            EXPECT_NEAR(number(setup, &values, i), expected[i], 1e-6);

        double by_state[8], by_ctrl[4], inertia = 0.5 + 0.8e-4;
        stx_derivatives derivatives = stx_derivatives_defaults();
        derivatives.by_state = by_state;
        derivatives.by_ctrl = by_ctrl;
        MUST(stx_batch_derivatives(batch, NULL, &derivatives, &error));
        EXPECT_NEAR(by_state[2], 0, 1e-9);
        EXPECT_NEAR(by_state[6], -0.002 * GRAVITY * sin(2) / inertia, 1e-9);
        EXPECT_NEAR(by_ctrl[3], 0.002 / inertia, 1e-9);
        stx_batch_free(batch);
    }
}

/* The pendulum's tip is held once, and then twice. Only the rows across the arm can move, and they
 * share the weight. */
Test(runtime_queries, a_held_pendulum_has_its_forces_and_operational_space_inertia) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(load_text(PENDULUM), setup);
        const stx_held_frame tips[] = {{STX_SITE, 0, 3}, {STX_SITE, 0, 3}};
        Numbers qacc, forces, inertia, inverse, targets = counting(setup);
        stx_constrained_dynamics dynamics = stx_constrained_dynamics_defaults();
        double inverse_mass = 0.25 / (0.5 + 0.8e-4);
        dynamics.type = type_of(setup);
        dynamics.frames = tips;
        dynamics.frame_count = 1;
        dynamics.targets = &targets;
        dynamics.qacc = &qacc;
        dynamics.inertia = &inertia;
        dynamics.inverse_inertia = &inverse;
        MUST(stx_batch_constrained_dynamics(batch, NULL, &dynamics, &error));
        EXPECT_NEAR(number(setup, &qacc, 0), -6, 1e-4);
        EXPECT_NEAR(number(setup, &inverse, 8), inverse_mass, 1e-6);
        EXPECT_NEAR(number(setup, &inertia, 8), 1 / inverse_mass, 1e-4);

        dynamics.frame_count = 2;
        dynamics.forces = &forces;
        dynamics.targets = dynamics.inertia = dynamics.inverse_inertia = NULL;
        MUST(stx_batch_constrained_dynamics(batch, NULL, &dynamics, &error));
        EXPECT_NEAR(number(setup, &qacc, 0), 0, 1e-4);
        EXPECT_NEAR(number(setup, &forces, 2) + number(setup, &forces, 5), 2 * GRAVITY, 1e-4);
        dynamics.frames = &(stx_held_frame){STX_BODY, 0, 3};
        dynamics.frame_count = 1;
        cr_expect_eq(stx_batch_constrained_dynamics(batch, NULL, &dynamics, NULL),
                     STX_ERROR_MISMATCH);
        stx_batch_free(batch);
    }
}
