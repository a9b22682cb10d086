/* This pass lists the dofs on which each actuator, tendon and coupled joint has a moment arm. */
#include "host/model/compile/plan_build.h"
#include "kernels/dynamics/transmissions.h"

/* A model has at most this many moment entries and waypoints in all. */
enum { MAX_ENTRIES = 1 << 24 };

static bool is_within_limit(const Plan *plan) {
    return plan->count.moment_entries + plan->count.waypoints <= MAX_ENTRIES;
}

/* Moment entries and waypoints are only counted while their tables are NULL. */
static void add_moment_entry(Plan *plan, int dof, double gear) {
    if (plan->moment_entries) {
        plan->moment_entries[plan->count.moment_entries] =
            (MomentEntry){plan->count.transmissions, dof};
        PARAMS(plan, MomentParams)[plan->count.moment_entries].gear = gear;
    }
    plan->count.moment_entries++;
}

static void add_waypoint(Plan *plan, ModelWrap wrap) {
    if (plan->waypoints) {
        plan->waypoints[plan->count.waypoints] = (Waypoint){wrap.target, wrap.starts_branch};
        PARAMS(plan, WaypointParams)[plan->count.waypoints].gear = wrap.gear;
    }
    plan->count.waypoints++;
}

static int wrap_link(const stx_model *model, const Plan *plan, ModelWrap wrap) {
    return plan->bodies[model->sites[wrap.target].body].link;
}

/* Advances `*tree` to the first tree that holds one of the sites, and returns its dofs. The range
 * is empty if no tree is left. */
static Range next_tree_dofs(const stx_model *model, const Plan *plan, const ModelWrap *wraps,
                            int count, int *tree) {
    int next = plan->count.trees;
    for (int k = 0; k < count; k++) {
        int link = wrap_link(model, plan, wraps[k]);
        if (link != NONE && plan->links[link].tree >= *tree && plan->links[link].tree < next)
            next = plan->links[link].tree;
    }
    *tree = next;
    return next < plan->count.trees ? tree_dofs(plan, next) : (Range){0, 0};
}

/* Adds a moment entry for each dof that moves some of the sites. A dof that moves all of several
 * sites is left out, since it changes nothing between them. */
static void add_site_entries(const stx_model *model, Plan *plan, const ModelWrap *wraps,
                             int count) {
    for (int tree = 0; tree < plan->count.trees; tree++) {
        Range dofs = next_tree_dofs(model, plan, wraps, count, &tree);
        FOR_RANGE(dof, dofs) {
            int moved = 0;
            for (int k = 0; k < count; k++)
                moved += dof_moves_link(plan, dof, wrap_link(model, plan, wraps[k]));
            if (moved && (moved < count || count == 1))
                add_moment_entry(plan, dof, 0);
        }
    }
}

static TransmissionKind add_tendon_parts(const stx_model *model, Plan *plan, int index,
                                         double gear) {
    const ModelTendon *tendon = &model->tendons[index];
    for (int k = tendon->wraps.first; k < tendon->wraps.end; k++) {
        ModelWrap wrap = model->wraps[k];
        wrap.gear *= gear;
        if (tendon->spatial)
            add_waypoint(plan, wrap);
        else if (wrap.gear != 0)
            add_moment_entry(plan, model->joints[wrap.target].dof, wrap.gear);
    }
    if (!tendon->spatial)
        return TRANSMISSION_JOINTS;
    add_site_entries(model, plan, model->wraps + tendon->wraps.first,
                     tendon->wraps.end - tendon->wraps.first);
    return TRANSMISSION_PATH;
}

static TransmissionKind add_actuator_parts(const stx_model *model, Plan *plan,
                                           const ModelActuator *actuator) {
    if (actuator->target[0] == NONE)
        return TRANSMISSION_JOINTS;
    switch (actuator->transmission) {
    case TRANSMISSION_TENDON:
        return add_tendon_parts(model, plan, actuator->target[0], actuator->gear[0]);
    case TRANSMISSION_SITE: {
        ModelWrap sites[2] = {{.target = actuator->target[0]}, {.target = actuator->target[1]}};
        int count = 1 + (actuator->target[1] != NONE);
        for (int k = 0; k < count; k++)
            add_waypoint(plan, sites[k]);
        add_site_entries(model, plan, sites, count);
        return TRANSMISSION_WRENCH;
    }
    case TRANSMISSION_JOINT:
        break;
    }
    const ModelJoint *joint = &model->joints[actuator->target[0]];
    for (int k = 0; k < joint_dofs(joint->type); k++)
        if (actuator->gear[k] != 0)
            add_moment_entry(plan, joint->dof + k, actuator->gear[k]);
    return TRANSMISSION_JOINTS;
}

/* Adds a transmission with the moment entries and waypoints that were added since the last one. */
static void finish_transmission(Plan *plan, TransmissionKind kind, TransmissionParams params) {
    int index = plan->count.transmissions++;
    Transmission last = index ? plan->transmissions[index - 1] : (Transmission){0};
    Transmission *transmission = &plan->transmissions[index];
    *transmission = (Transmission){kind,
                                   {last.moment_entries.end, plan->count.moment_entries},
                                   {last.waypoints.end, plan->count.waypoints},
                                   NONE};
    if (kind != TRANSMISSION_JOINTS) {
        transmission->moments = plan->count.moments;
        plan->count.moments +=
            1 + transmission->moment_entries.end - transmission->moment_entries.first;
    }
    PARAMS(plan, TransmissionParams)[index] = params;
}

static void list_transmissions(const stx_model *model, Plan *plan) {
    plan->count.transmissions = plan->count.moment_entries = plan->count.waypoints =
        plan->count.moments = 0;
    for (int a = 0; a < plan->count.actuators && is_within_limit(plan); a++) {
        const double *gear = model->actuators[a].gear;
        finish_transmission(
            plan, add_actuator_parts(model, plan, &model->actuators[a]),
            (TransmissionParams){.force_gear = load3(gear), .torque_gear = load3(gear + 3)});
    }
    for (int t = 0; t < plan->count.tendons && is_within_limit(plan); t++) {
        const ModelTendon *tendon = &model->tendons[t];
        finish_transmission(
            plan, add_tendon_parts(model, plan, t, 1),
            (TransmissionParams){.stiffness = model->disabled.spring ? 0 : tendon->stiffness,
                                 .damping = model->disabled.damper ? 0 : tendon->damping,
                                 .spring_length_low = tendon->spring_length_range[0],
                                 .spring_length_high = tendon->spring_length_range[1],
                                 .length0 = tendon->spatial ? tendon->length0 : 0});
    }
    for (int e = 0; e < model->count.objects[STX_EQUALITY]; e++) {
        const ModelEquality *equality = &model->equalities[e];
        for (int k = 0; equality->type == EQUALITY_JOINT && k < 2 && equality->target[k] != NONE;
             k++) {
            add_moment_entry(plan, model->joints[equality->target[k]].dof, 1);
            finish_transmission(plan, TRANSMISSION_JOINTS, (TransmissionParams){0});
        }
    }
}

/* Returns the fraction of an activation that decays in a step of h seconds. */
static double activation_decay(const ModelActuator *source, double h) {
    double rate = h / fmax(source->time_constant, 1e-15);
    switch (source->dynamics) {
    case DYNAMICS_FILTER:
        return rate;
    case DYNAMICS_EXACT_FILTER:
        return -expm1(-rate);
    case DYNAMICS_NONE:
    case DYNAMICS_INTEGRATOR:
        break;
    }
    return 0;
}

static ActuatorParams actuator_params(const stx_model *model, const ModelActuator *source,
                                      double h) {
    bool clamps = source->ctrl.limited && !model->disabled.clampctrl,
         bounded = source->activation.limited;
    double decay = activation_decay(source, h);
    bool runs = !source->disabled && !model->disabled.actuation;
    return (ActuatorParams){clamps ? source->ctrl.range[0] : -UNBOUNDED,
                            clamps ? source->ctrl.range[1] : UNBOUNDED,
                            bounded ? source->activation.range[0] : -UNBOUNDED,
                            bounded ? source->activation.range[1] : UNBOUNDED,
                            runs * (source->dynamics == DYNAMICS_INTEGRATOR ? h : decay),
                            runs * decay};
}

stx_status plan_transmissions(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    plan->count.actuators = MODEL_COUNT(planner, STX_ACTUATOR);
    plan->count.tendons = MODEL_COUNT(planner, STX_TENDON);
    int max_transmissions =
        plan->count.actuators + plan->count.tendons + 2 * MODEL_COUNT(planner, STX_EQUALITY);
    NEW_TABLE(planner, actuators, plan->count.actuators);
    NEW_TABLE(planner, transmissions, max_transmissions);
    NEW_PARAMS(planner, ActuatorParams, plan->count.actuators);
    NEW_PARAMS(planner, TransmissionParams, max_transmissions);
    TRY(check_memory(planner));
    list_transmissions(model, plan);
    if (!is_within_limit(plan))
        return fail_at(planner->error, STX_ERROR_MODEL, model->source,
                       "actuators and tendons pass the limit of %d joints and sites in all",
                       MAX_ENTRIES);
    NEW_TABLE(planner, moment_entries, plan->count.moment_entries);
    NEW_TABLE(planner, waypoints, plan->count.waypoints);
    NEW_PARAMS(planner, MomentParams, plan->count.moment_entries);
    NEW_PARAMS(planner, WaypointParams, plan->count.waypoints);
    TRY(check_memory(planner));
    list_transmissions(model, plan);
    STX_ASSERT(plan->count.transmissions <= max_transmissions);
    for (int a = 0; a < plan->count.actuators; a++) {
        const ModelActuator *source = &model->actuators[a];
        plan->actuators[a] = (Actuator){
            source->act,      source->acts_early,    source->affine_gain,
            source->has_bias, source->force.limited, source->disabled || model->disabled.actuation,
            source->rigid};
        PARAMS(plan, ActuatorParams)[a] = actuator_params(model, source, plan->timestep);
    }
    return STX_OK;
}
