/* Gives each dof its springs, its actuators and its rows. */
#include "host/model/plan_build.h"
#include "kernels/tuning.h"

/* A range that this many steps at the speed of tuning.h could cross gets a row for each end. */
enum { NARROW_RANGE_STEPS = 10 };

static DriveParams bounds_or_none(const Bounds *bounds) {
    return bounds->limited ? (DriveParams){bounds->range[0], bounds->range[1]}
                           : (DriveParams){-UNBOUNDED, UNBOUNDED};
}

/* Sides come in the order of their dofs, and a row has at most one on each. */
static void add_side(Plan *plan, int dof, int row) {
    int side = plan->count.sides++, *last = &plan->rows[row].first_side;
    plan->sides[side] = (Side){dof, row, NONE};
    while (*last != NONE)
        last = &plan->sides[*last].next;
    *last = side;
}

static int add_row(Plan *plan, int dof, RowKind kind) {
    int row = plan->count.rows++;
    plan->rows[row] = (Row){kind, NONE};
    add_side(plan, dof, row);
    return row;
}

static void add_limit(Plan *plan, int dof) {
    int index = plan->dofs[dof].joint;
    const Joint *joint = &plan->joints[index];
    JointParams *params = &PARAMS(plan, JointParams)[index];
    if (joint->type == JOINT_BALL) {
        if (dof == joint->dof)
            add_row(plan, dof, ROW_BALL_LIMIT);
        else
            add_side(plan, dof, plan->sides[plan->dofs[joint->dof].sides.first].row);
        return;
    }
    if (params->lower > params->upper) /* the margins overlap */
        params->lower = params->upper = (params->lower + params->upper) / 2;
    double speed = joint->type == JOINT_SLIDE ? SLIDE_LIMIT_SPEED : HINGE_LIMIT_SPEED;
    if (params->upper - params->lower > NARROW_RANGE_STEPS * speed * plan->timestep) {
        add_row(plan, dof, ROW_NEARER_LIMIT);
    } else {
        add_row(plan, dof, ROW_LOWER_LIMIT);
        add_row(plan, dof, ROW_UPPER_LIMIT);
    }
}

static void add_term(const stx_model *model, Plan *plan, int actuator, int dof) {
    const ModelActuator *source = &model->actuators[actuator];
    const ModelJoint *joint = &model->joints[source->target[0]];
    double gear = source->gear[dof - joint->dof], total = 0;
    if (gear == 0)
        return;
    for (int k = 0; k < joint_dofs(joint->type); k++)
        total += fabs(source->gear[k]);
    int term = plan->count.terms++;
    plan->terms[term] = (Term){actuator, dof, plan->actuators[actuator].first_term};
    plan->actuators[actuator].first_term = term;
    PARAMS(plan, TermParams)[term] = (TermParams){gear, fabs(gear) * total};
}

static bool resists_motion(const Plan *plan, Range terms) {
    for (int term = terms.first; term < terms.end; term++) {
        const ActuatorParams *law = &PARAMS(plan, ActuatorParams)[plan->terms[term].actuator];
        if (law->bias.y < 0 || law->bias.z < 0 || law->gain.y != 0 || law->gain.z != 0)
            return true;
    }
    return false;
}

static void add_drive(Plan *plan, int dof, Range terms, DriveParams limit) {
    bool limited = limit.low > -UNBOUNDED || limit.high < UNBOUNDED;
    int row = limited && resists_motion(plan, terms) ? add_row(plan, dof, ROW_SERVO) : NONE;
    PARAMS(plan, DriveParams)[plan->count.drives] = limit;
    plan->drives[plan->count.drives++] = (Drive){terms, row};
}

/* An actuator's own limit moves to its drive, where saturation is implicit. Only when several share
 * a joint's limit do they keep theirs, which then act at the start of the step. */
static void add_drives(const stx_model *model, Plan *plan, int dof, Range terms) {
    const Bounds *shared = &model->joints[plan->dofs[dof].joint].force;
    DriveParams outer = bounds_or_none(shared);
    if (shared->limited && terms.end - terms.first > 1) {
        add_drive(plan, dof, terms, outer);
        return;
    }
    for (int term = terms.first; term < terms.end; term++) {
        int actuator = plan->terms[term].actuator;
        const Bounds *own = &model->actuators[actuator].force;
        double gear = PARAMS(plan, TermParams)[term].gear;
        DriveParams limit = outer;
        if (own->limited) {
            limit.low = clamp(gear * own->range[gear < 0], outer.low, outer.high);
            limit.high = clamp(gear * own->range[gear > 0], outer.low, outer.high);
        }
        PARAMS(plan, ActuatorParams)[actuator].force_low = -UNBOUNDED;
        PARAMS(plan, ActuatorParams)[actuator].force_high = UNBOUNDED;
        add_drive(plan, dof, (Range){term, term + 1}, limit);
    }
}

/* The actuators that act on each joint, as linked lists. */
typedef struct Wiring {
    int *first, *next;
} Wiring;

static void add_actuators(const stx_model *model, Plan *plan, Wiring wiring) {
    for (int j = 0; j < plan->count.joints; j++)
        wiring.first[j] = NONE;
    for (int a = plan->count.actuators - 1; a >= 0; a--) {
        const ModelActuator *source = &model->actuators[a];
        DriveParams ctrl = bounds_or_none(model->disabled.clampctrl ? &(Bounds){0} : &source->ctrl);
        DriveParams force = bounds_or_none(&source->force);
        plan->actuators[a].first_term = NONE;
        PARAMS(plan, ActuatorParams)
        [a] = (ActuatorParams){source->gain, source->bias, ctrl.low,
                               ctrl.high,    force.low,    force.high};
        if (source->disabled || model->disabled.actuation)
            continue;
        wiring.next[a] = wiring.first[source->target[0]];
        wiring.first[source->target[0]] = a;
    }
}

static void add_dof(const stx_model *model, Plan *plan, Wiring wiring, int index, int k) {
    const Switches *off = &model->disabled;
    const ModelJoint *joint = &model->joints[index];
    int dof = joint->dof + k;
    bool translates_freely = joint->type == JOINT_FREE && k < 3;
    DofParams *params = &PARAMS(plan, DofParams)[dof];
    *params = (DofParams){.armature = joint->armature,
                          .damping = off->damper ? 0 : joint->damping,
                          .stiffness = off->spring ? 0 : joint->stiffness,
                          .spring_position = translates_freely ? model->qpos0[joint->qpos + k]
                                                               : joint->spring_reference,
                          .friction = joint->friction,
                          .invweight = 1};
    Dof *entry = &plan->dofs[dof];
    *entry = (Dof){index, params->stiffness != 0, {plan->count.sides, 0}, {plan->count.drives, 0}};
    if (joint->travel.limited && !off->constraint && !off->limit)
        add_limit(plan, dof);
    if (joint->friction > 0 && !off->constraint && !off->frictionloss)
        add_row(plan, dof, ROW_FRICTION);
    int first_term = plan->count.terms;
    for (int a = wiring.first[index]; a != NONE; a = wiring.next[a])
        add_term(model, plan, a, dof);
    add_drives(model, plan, dof, (Range){first_term, plan->count.terms});
    entry->sides.end = plan->count.sides;
    entry->drives.end = plan->count.drives;
}

/* Rows need each dof's own change of velocity in every iteration. */
static void ground_roots_with_rows(Plan *plan) {
    for (int tree = 0; tree < plan->count.trees; tree++) {
        Range dofs = plan->links[plan->chains[tree].links.first].dofs;
        if (plan->dofs[dofs.end - 1].sides.end > plan->dofs[dofs.first].sides.first)
            plan->chains[tree].floating = false;
    }
}

stx_status plan_dofs(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    Arena *arena = planner->arena;
    int dofs = plan->count.dofs = model->nv;
    int actuators = plan->count.actuators = model->count.objects[STX_ACTUATOR];
    int most_terms = 6 * actuators, most_sides = 3 * dofs + most_terms;
    plan->dofs = ARENA_ARRAY(arena, Dof, dofs);
    plan->rows = ARENA_ARRAY(arena, Row, most_sides);
    plan->sides = ARENA_ARRAY(arena, Side, most_sides);
    plan->actuators = ARENA_ARRAY(arena, Actuator, actuators);
    plan->terms = ARENA_ARRAY(arena, Term, most_terms);
    plan->drives = ARENA_ARRAY(arena, Drive, most_terms);
    plan->table_of_DofParams = ARENA_ARRAY(arena, DofParams, dofs);
    plan->table_of_ActuatorParams = ARENA_ARRAY(arena, ActuatorParams, actuators);
    plan->table_of_TermParams = ARENA_ARRAY(arena, TermParams, most_terms);
    plan->table_of_DriveParams = ARENA_ARRAY(arena, DriveParams, most_terms);
    Wiring wiring = {ARENA_ARRAY(&planner->scratch, int, plan->count.joints),
                     ARENA_ARRAY(&planner->scratch, int, actuators)};
    if (arena->exhausted || planner->scratch.exhausted)
        return fail_memory(planner->error);
    add_actuators(model, plan, wiring);
    for (int j = 0; j < plan->count.joints; j++)
        for (int k = 0; k < joint_dofs(model->joints[j].type); k++)
            add_dof(model, plan, wiring, j, k);
    ground_roots_with_rows(plan);
    return STX_OK;
}
