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
        plan->waypoints[plan->count.waypoints] =
            (Waypoint){wrap.target, wrap.starts_branch, wrap.obstacle, wrap.side_site};
        PARAMS(plan, WaypointParams)[plan->count.waypoints].gear = wrap.gear;
    }
    plan->count.waypoints++;
}

/* Returns the link of a path's part k. Part 2 i is the site of wrap i, and the next is that wrap's
 * obstacle, or the site again if it has none. */
static int part_link(const stx_model *model, const Plan *plan, const ModelWrap *wraps, int k) {
    const ModelWrap *wrap = &wraps[k / 2];
    bool is_obstacle = k % 2 && wrap->obstacle != NONE;
    return plan
        ->bodies[is_obstacle ? model->geoms[wrap->obstacle].body : model->sites[wrap->target].body]
        .link;
}

/* Advances `*tree` to the first tree that holds one of the parts, and returns its dofs. The range
 * is empty if no tree is left. */
static Range next_tree_dofs(const stx_model *model, const Plan *plan, const ModelWrap *wraps,
                            int count, int *tree) {
    int next = plan->count.trees;
    for (int k = 0; k < 2 * count; k++) {
        int link = part_link(model, plan, wraps, k);
        if (link != NONE && plan->links[link].tree >= *tree && plan->links[link].tree < next)
            next = plan->links[link].tree;
    }
    *tree = next;
    return next < plan->count.trees ? tree_dofs(plan, next) : (Range){0, 0};
}

/* Adds a moment entry for each dof that moves some of the parts. A dof that moves all of a path is
 * left out, since it changes nothing along it. */
static void add_site_entries(const stx_model *model, Plan *plan, const ModelWrap *wraps,
                             int count) {
    for (int tree = 0; tree < plan->count.trees; tree++) {
        Range dofs = next_tree_dofs(model, plan, wraps, count, &tree);
        FOR_RANGE(dof, dofs) {
            int moved = 0;
            for (int k = 0; k < 2 * count; k++)
                moved += dof_moves_link(plan, dof, part_link(model, plan, wraps, k));
            if (moved && (moved < 2 * count || count == 1))
                add_moment_entry(plan, dof, 0);
        }
    }
}

/* An actuator takes its path from the tendon's own transmission, and so needs no waypoints. */
static TransmissionKind add_tendon_parts(const stx_model *model, Plan *plan, int index,
                                         double gear) {
    const ModelTendon *tendon = &model->tendons[index];
    bool is_own = plan->count.transmissions >= plan->count.actuators;
    for (int k = tendon->wraps.first; k < tendon->wraps.end; k++) {
        ModelWrap wrap = model->wraps[k];
        wrap.gear *= gear;
        if (tendon->spatial && is_own)
            add_waypoint(plan, wrap);
        else if (!tendon->spatial && wrap.gear != 0)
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
        ModelWrap sites[2] = {plain_wrap(actuator->target[0], 0),
                              plain_wrap(actuator->target[1], 0)};
        int count = 1 + (actuator->target[1] != NONE);
        for (int k = 0; k < count; k++)
            add_waypoint(plan, sites[k]);
        add_site_entries(model, plan, sites, count);
        return TRANSMISSION_WRENCH;
    }
    case TRANSMISSION_BODY:
        return TRANSMISSION_JOINTS;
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
                                   NONE,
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
        if (plan->transmissions[a].kind == TRANSMISSION_PATH)
            plan->transmissions[a].tendon = plan->count.actuators + model->actuators[a].target[0];
    }
    for (int t = 0; t < plan->count.tendons && is_within_limit(plan); t++) {
        const ModelTendon *tendon = &model->tendons[t];
        finish_transmission(plan, add_tendon_parts(model, plan, t, 1),
                            (TransmissionParams){.length0 = tendon->spatial ? tendon->length0 : 0});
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

stx_status plan_transmissions(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    plan->count.actuators = MODEL_COUNT(planner, STX_ACTUATOR);
    plan->count.tendons = MODEL_COUNT(planner, STX_TENDON);
    int max_transmissions =
        plan->count.actuators + plan->count.tendons + 2 * MODEL_COUNT(planner, STX_EQUALITY);

    NEW_TABLE(planner, transmissions, max_transmissions);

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

    return STX_OK;
}
