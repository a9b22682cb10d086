/* A damping ratio z stands for the damping 2 z sqrt(k m). With J the moment arms of a transmission,
 * the inertia that it meets is m = 1 / (J M^-1 J^T) at qpos0, as in MuJoCo. */
#include "host/model/compile/reference_values.h"

#include "host/model/compile/joint_space.h"
#include "host/model/compile/model_arrays.h"
#include "host/model/compile/plan_build.h"
#include "host/model/compile/single_world.h"
#include "host/support/dense.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/dynamics/transmissions.h"

static bool has_spring_damper(const ModelJoint *joint) {
    return joint->spring_damper[0] > 0 && joint->spring_damper[1] > 0;
}

static bool lacks_acceleration(const ModelActuator *actuator) {
    return is_muscle(&actuator->law) && actuator->unit_acceleration == 0;
}

static void set_damping(ModelActuator *actuator, double mass) {
    actuator->law.bias[2] *= -2 * sqrt(fmax(-actuator->law.bias[1], 0) * mass);
    actuator->damping_ratio = RATIO_NONE;
}

/* Returns the dof's entry on the diagonal of the mass matrix. */
static double dof_inertia(const Pack *p, int dof) {
    double sum = PARAM(p, DofParams, dof, armature);
    int own = p->plan->dofs[dof].link, end = tree_links(p->plan, p->plan->links[own].tree).end;
    for (int link = own; link < end; link++) {
        sym6 inertia = sym6_zero();
        sym6_add_rigid(&inertia, p->inertia[link]);
        if (dof_moves_link(p->plan, dof, link))
            sum += dot6(p->axis[dof], sym6_times(&inertia, p->axis[dof]));
    }
    return sum;
}

/* Sets the lengths at qpos0, and the rest lengths at the springs' reference pose. The pack is left
 * at qpos0. */
static void measure_tendons(stx_model *model, const Pack *p) {
    int first = model->count.objects[STX_ACTUATOR], count = model->count.objects[STX_TENDON];
    for (int j = 0; j < model->count.objects[STX_JOINT]; j++)
        if (joint_dofs(model->joints[j].type) == 1)
            p->qpos[model->joints[j].qpos] = model->joints[j].spring_reference;
    noinline_kinematics(p);
    measure_transmissions(p);
    for (int t = 0; t < count; t++) {
        double *range = model->tendons[t].spring_length_range;
        if (range[0] == -1 && range[1] == -1)
            range[0] = range[1] = transmission_coordinate(p, first + t).length;
    }
    dense_copy(p->qpos, model->qpos0, model->nq);
    noinline_kinematics(p);
    measure_transmissions(p);
    for (int t = 0; t < count; t++)
        model->tendons[t].length0 = transmission_coordinate(p, first + t).length;
}

/* `arms` has the moment arm of each moment entry, and `response` is scratch for each dof. */
static void weigh_actuator(const Pack *p, int index, const double *arms, double *response,
                           ModelActuator *actuator) {
    Range entries = p->plan->transmissions[index].moment_entries;
    dense_zero(response, p->plan->count.dofs);
    FOR_RANGE(entry, entries) {
        response[p->plan->moment_entries[entry].dof] += arms[entry];
    }
    divide_by_masses(p, response);
    double weight = 0, squared = 0;
    FOR_RANGE(entry, entries) {
        weight += arms[entry] * response[p->plan->moment_entries[entry].dof];
    }
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        squared += square(response[dof]);
    if (actuator->damping_ratio == RATIO_WITH_FREE_JOINTS)
        set_damping(actuator, weight > 1e-15 ? 1 / weight : 0);
    if (lacks_acceleration(actuator))
        actuator->unit_acceleration = sqrt(squared);
}

/* A joint's inertia is the inverse of the mean inverse weight of its dofs. */
static void weigh_joint(const Pack *p, double *response, ModelJoint *joint) {
    double weight = 0, time = joint->spring_damper[0];
    for (int dof = joint->dof; dof < joint->dof + joint_dofs(joint->type); dof++) {
        dense_zero(response, p->plan->count.dofs);
        response[dof] = 1;
        divide_by_masses(p, response);
        weight += response[dof] / joint_dofs(joint->type);
    }
    joint->stiffness = 1 / (weight * square(time * joint->spring_damper[1]));
    joint->damping = 2 / (weight * time);
}

static stx_status resolve(stx_model *model, Arena *scratch, stx_error *error) {
    Plan plan;
    TRY(model_export_arrays(model, error));
    TRY(plan_build(model, (PlanRequest){.timestep = model->timestep, .skips_weights = true},
                   scratch, &plan, error));
    Pack *p = single_world(model, &plan, 0, scratch);
    double *arms = ARENA_ARRAY(scratch, double, plan.count.moment_entries),
           *response = ARENA_ARRAY(scratch, double, plan.count.dofs);
    if (!p || !arms || !response)
        return fail_memory(error);
    measure_tendons(model, p);
    link_forces(p);
    for (int entry = 0; entry < plan.count.moment_entries; entry++)
        arms[entry] = moment_arm(p, entry);
    for (ModelActuator *a = model->actuators; a < model->actuators + plan.count.actuators; a++)
        if (a->damping_ratio == RATIO_WITH_HELD_JOINTS)
            set_damping(a, dof_inertia(p, model->joints[a->target[0]].dof) / square(a->gear[0]));
    /* The model's own plan names the body that makes a matrix singular. */
    if (!factor_masses(p, false))
        return STX_OK;
    for (int a = 0; a < plan.count.actuators; a++)
        if (model->actuators[a].damping_ratio != RATIO_NONE ||
            lacks_acceleration(&model->actuators[a]))
            weigh_actuator(p, a, arms, response, &model->actuators[a]);
    for (int j = 0; j < plan.count.joints; j++)
        if (has_spring_damper(&model->joints[j]))
            weigh_joint(p, response, &model->joints[j]);
    return STX_OK;
}

stx_status resolve_reference_values(stx_model *model, stx_error *error) {
    bool is_needed = model->count.objects[STX_TENDON] > 0;
    for (int a = 0; a < model->count.objects[STX_ACTUATOR]; a++)
        is_needed |= model->actuators[a].damping_ratio != RATIO_NONE ||
                     lacks_acceleration(&model->actuators[a]);
    for (int j = 0; j < model->count.objects[STX_JOINT]; j++)
        is_needed |= has_spring_damper(&model->joints[j]);
    Arena scratch = {0};
    stx_status status = is_needed ? resolve(model, &scratch, error) : STX_OK;
    arena_free(&scratch);
    return status;
}
