/* This pass copies the actuators, and turns their dynamics into the rates of one step. */
#include "host/model/compile/plan_build.h"

/* Returns the fraction of an activation that decays in a step of h seconds. */
static double activation_decay(const ActuatorLaw *law, double h) {
    double rate = h / fmax(law->rates[0], 1e-15);
    switch (law->dynamics) {
    case DYNAMICS_FILTER:
        return rate;
    case DYNAMICS_EXACT_FILTER:
        return -expm1(-rate);
    case DYNAMICS_NONE:
    case DYNAMICS_INTEGRATOR:
    case DYNAMICS_MUSCLE:
    case DYNAMICS_PID:
        break;
    }
    return 0;
}

static ControlParams range_of(const Bounds *bounds, bool applies) {
    return bounds->limited && applies ? (ControlParams){bounds->range[0], bounds->range[1]}
                                      : (ControlParams){-UNBOUNDED, UNBOUNDED};
}

static ActuatorParams actuator_params(const ModelActuator *source, bool is_off, double h) {
    ControlParams range = range_of(&source->activation, true);
    double decay = activation_decay(&source->law, h);
    return (ActuatorParams){range.low, range.high, !is_off * (decay > 0 ? decay : h),
                            !is_off * decay};
}

/* Returns the length of a whole turn if a servo measures a rotation in space, which has no count of
 * its turns, and otherwise 0. */
static double servo_period(const stx_model *model, const ModelActuator *a) {
    if (!is_servo(&a->law) || a->target[0] == NONE)
        return 0;
    if (a->transmission == TRANSMISSION_JOINT && model->joints[a->target[0]].type == JOINT_BALL)
        return 2 * PI * norm(load3(a->gear));
    bool only_turns =
        a->transmission == TRANSMISSION_SITE && a->target[1] != NONE && norm(load3(a->gear)) == 0;
    return only_turns ? 2 * PI * norm(load3(a->gear + 3)) : 0;
}

static void add_actuator(const stx_model *model, Plan *plan, int index) {
    const ModelActuator *source = &model->actuators[index];
    const ActuatorLaw *law = &source->law;
    double period = servo_period(model, source);
    Actuator *added = &plan->actuators[index];
    *added =
        (Actuator){.ctrl = source->control,
                   .act = source->act,
                   .acts_early = law->acts_early,
                   .is_nonlinear = is_muscle(law) || law->gain_type == GAIN_PID || period > 0,
                   .dynamics = law->dynamics,
                   .gain_type = law->gain_type,
                   .bias_type = law->bias_type,
                   .inputs = law->inputs,
                   .body = source->transmission == TRANSMISSION_BODY ? source->target[0] : NONE,
                   .has_force_limit = source->force.limited,
                   .is_off = source->disabled || model->disabled.actuation,
                   .is_rigid = source->rigid,
                   .limits_slew = limits_slew(law),
                   .integrates = integrates_error(law)};
    PARAMS(plan, ActuatorParams)[index] = actuator_params(source, added->is_off, plan->timestep);
    PARAMS(plan, NonlinearParams)
    [index] = (NonlinearParams){load3(law->rates), source->length_range[0], source->length_range[1],
                                source->unit_acceleration, period};
    for (int k = 0; k < count_controls(law); k++)
        PARAMS(plan, ControlParams)
    [source->control + k] = range_of(&source->ctrl[k], !model->disabled.clampctrl);
    if (added->is_nonlinear || law->dynamics == DYNAMICS_MUSCLE)
        plan->count.nonlinear_actuators = plan->count.actuators;
    plan->integrates_paths |= added->integrates && plan->transmissions[index].moments != NONE;
}

stx_status plan_actuators(Planner *planner) {
    Plan *plan = planner->plan;
    NEW_TABLE(planner, actuators, plan->count.actuators);
    NEW_PARAMS(planner, ActuatorParams, plan->count.actuators);
    NEW_PARAMS(planner, NonlinearParams, plan->count.actuators);
    NEW_PARAMS(planner, ControlParams, plan->count.controls);
    TRY(check_memory(planner));
    for (int index = 0; index < plan->count.actuators; index++)
        add_actuator(planner->model, plan, index);
    return STX_OK;
}
