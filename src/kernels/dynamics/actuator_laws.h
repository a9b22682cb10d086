/* Gives each actuator's force, and advances its activations. Most actuators are affine; see
 * ActuatorGainBias. A PID controller has
 *
 *     force = kp (setpoint - length) + kv (velocity - speed) + ki integral + feedforward
 *
 * where the bias holds -kp and -kv, and the gain holds ki. Its activations are the setpoint, if
 * that has a slew limit, and then the integral. */
#pragma once

#include "kernels/dynamics/muscle.h"
#include "kernels/dynamics/transmissions.h"

STX_INLINE real clamped_control(const Pack *p, int control) {
    return clamp(p->ctrl[control], PARAM(p, ControlParams, control, low),
                 PARAM(p, ControlParams, control, high));
}

STX_INLINE real activation(const Pack *p, int act) {
    return p->at_qpos0 ? ZERO : field_word(p, FIELD_act, act);
}

STX_INLINE real clamp_activation(const Pack *p, int index, real value) {
    return clamp(value, PARAM(p, ActuatorParams, index, act_low),
                 PARAM(p, ActuatorParams, index, act_high));
}

STX_INLINE NonlinearParams nonlinear_params(const Pack *p, int index) {
    NonlinearParams params;
    load_words(&params, WORDS(NonlinearParams), ENTRY_WORDS(p, NonlinearParams, index));
    return params;
}

/* These return the activation at the end of the step, of any actuator but a PID controller. */
STX_INLINE real unclamped_activation(const Pack *p, int index) {
    const Actuator *actuator = &p->plan->actuators[index];
    real act = activation(p, actuator->act), input = clamped_control(p, actuator->ctrl);
    if (actuator->dynamics == DYNAMICS_MUSCLE)
        input = muscle_activation_rate(nonlinear_params(p, index).dynamics, input, act);
    return act + mad(PARAM(p, ActuatorParams, index, act_gain), input,
                     -PARAM(p, ActuatorParams, index, act_decay) * act);
}

STX_NOINLINE real next_activation(const Pack *p, int index) {
    return clamp_activation(p, index, unclamped_activation(p, index));
}

/* Returns what the gain multiplies. */
STX_INLINE real actuator_input(const Pack *p, int index) {
    const Actuator *actuator = &p->plan->actuators[index];
    return actuator->act == NONE  ? clamped_control(p, actuator->ctrl)
           : actuator->acts_early ? next_activation(in_memory(p), index)
                                  : activation(p, actuator->act);
}

/* Returns the setpoint that is nearest to `length` among those a whole number of turns apart. */
STX_INLINE real nearest_setpoint(real setpoint, real length, real period) {
    real turns = round_product(setpoint - length, reciprocal_of_positive(period));
    return sel(less(ZERO, period), mad(-turns, period, setpoint), setpoint);
}

/* Returns the control that is one input of a PID controller, or NONE. */
STX_INLINE int pid_control(const Actuator *actuator, PidInput input) {
    int control = actuator->ctrl;
    for (int earlier = 0; earlier < (int)input; earlier++)
        control += actuator->inputs >> earlier & 1;
    return actuator->inputs >> input & 1 ? control : NONE;
}

/* A control that the controller lacks is zero. */
STX_INLINE real pid_input(const Pack *p, const Actuator *actuator, PidInput input) {
    int control = pid_control(actuator, input);
    return control == NONE ? ZERO : clamped_control(p, control);
}

typedef struct PidState {
    real setpoint;
    real integral, next_integral;
    real wanted_setpoint, wanted_integral; /* before the limits */
    real duration;                         /* for which the integral grows */
} PidState;

/* The integral stops growing once it is beyond its bound, which prevents windup. */
STX_INLINE PidState pid_state(const Pack *p, int index, real length) {
    const Actuator *actuator = &p->plan->actuators[index];
    NonlinearParams params = nonlinear_params(p, index);
    real duration = PARAM(p, ActuatorParams, index, act_gain), bound = params.dynamics.x;
    real setpoint = pid_input(p, actuator, INPUT_POSITION);
    PidState state = {setpoint, ZERO, ZERO, setpoint, ZERO, ZERO};
    if (actuator->limits_slew) {
        real last = activation(p, actuator->act), most = duration * params.dynamics.y;
        state.wanted_setpoint = nearest_setpoint(setpoint, last, params.period);
        state.setpoint = clamp(state.wanted_setpoint, last - most, last + most);
    }
    if (actuator->integrates) {
        real error = nearest_setpoint(state.setpoint, length, params.period) - length;
        state.integral = activation(p, actuator->act + actuator->limits_slew);
        mask is_wound_up = less(ZERO, bound) & at_most(bound, state.integral * sign_of(error));
        state.duration = sel(is_wound_up, ZERO, duration);
        state.wanted_integral = mad(state.duration, error, state.integral);
        state.next_integral = clamp_activation(p, index, state.wanted_integral);
    }
    return state;
}

STX_INLINE vec3 affine_law(vec3 terms, Coordinate c) {
    return v3(dot(terms, v3(ONE, c.length, c.speed)), terms.y, terms.z);
}

/* Returns how far the transmission is ahead of a PID controller's setpoint and velocity. */
STX_INLINE Coordinate pid_error(const Pack *p, int index, const PidState *state, Coordinate c) {
    real period = PARAM(p, NonlinearParams, index, period);
    Coordinate error = {c.length - nearest_setpoint(state->setpoint, c.length, period),
                        c.speed - pid_input(p, &p->plan->actuators[index], INPUT_VELOCITY)};
    return error;
}

STX_INLINE vec3 pid_law(const Pack *p, int index, Coordinate c) {
    const Actuator *actuator = &p->plan->actuators[index];
    PidState state = pid_state(p, index, c.length);
    vec3 bias = PARAM_VEC3(p, ActuatorGainBias, index, bias);
    bias.x += mad(PARAM(p, ActuatorGainBias, index, gain.x),
                  actuator->acts_early ? state.next_integral : state.integral,
                  pid_input(p, actuator, INPUT_FORCE));
    return affine_law(bias, pid_error(p, index, &state, c));
}

STX_NOINLINE vec3 nonlinear_law(const Pack *p, int index, Coordinate c) {
    const Actuator *actuator = &p->plan->actuators[index];
    if (actuator->gain_type == GAIN_PID)
        return pid_law(p, index, c);
    NonlinearParams params = nonlinear_params(p, index);
    MuscleParams muscle;
    load_words(&muscle, WORDS(MuscleParams), ENTRY_WORDS(p, MuscleParams, index));
    vec3 gain = actuator->gain_type == GAIN_MUSCLE
                    ? muscle_gain(&muscle.gain, &params, c.length, c.speed)
                    : affine_law(PARAM_VEC3(p, ActuatorGainBias, index, gain), c);
    vec3 bias = actuator->bias_type == BIAS_MUSCLE
                    ? muscle_bias(&muscle.bias, &params, c.length)
                    : affine_law(PARAM_VEC3(p, ActuatorGainBias, index, bias), c);
    return add_scaled(bias, gain,
                      nearest_setpoint(actuator_input(p, index), c.length, params.period));
}

/* Returns an actuator's force before any limit, and its derivatives by the length and by the
 * speed. */
STX_INLINE vec3 actuator_law(const Pack *p, int index, Coordinate c) {
    if (p->plan->actuators[index].is_nonlinear)
        return nonlinear_law(in_memory(p), index, c);
    return affine_law(add_scaled(PARAM_VEC3(p, ActuatorGainBias, index, bias),
                                 PARAM_VEC3(p, ActuatorGainBias, index, gain),
                                 actuator_input(p, index)),
                      c);
}

/* Advances all activations. The state must still be that of the start of the step. */
STX_NOINLINE void advance_activations(const Pack *p, LaneSet lanes) {
    TEAM_FOR(index, p->plan->count.actuators) {
        const Actuator *actuator = &p->plan->actuators[index];
        if (actuator->act == NONE)
            continue;
        if (actuator->dynamics != DYNAMICS_PID) {
            put_word(p, FIELD_act, actuator->act, next_activation(p, index), lanes);
            continue;
        }
        PidState state = pid_state(
            p, index, actuator->integrates ? transmission_coordinate(p, index).length : ZERO);
        if (actuator->limits_slew)
            put_word(p, FIELD_act, actuator->act, state.setpoint, lanes);
        if (actuator->integrates)
            put_word(p, FIELD_act, actuator->act + actuator->limits_slew, state.next_integral,
                     lanes);
    }
    team_sync();
}
