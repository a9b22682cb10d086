/* model_finish() computes what MuJoCo's compiler derives from the assembled mechanism, and then
 * builds the public arrays and the plan. */
#include "host/model/compile/model_arrays.h"
#include "host/model/compile/plan_build.h"
#include "host/model/compile/single_world.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/dynamics/transmissions.h"

/* As in MuJoCo, a servo's positive damping stands for a damping ratio. */
static bool has_damping_ratio(const ModelActuator *actuator) {
    return actuator->gain[0] == -actuator->bias[1] && actuator->bias[2] > 0;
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

/* Converts a servo's damping ratio to a damping, from the inertia that the servo moves. */
static void set_damping(const Pack *p, int index, ModelActuator *actuator) {
    double mass = 0;
    FOR_RANGE(entry, p->plan->transmissions[index].moment_entries) {
        double squared = square(moment_arm(p, entry));
        if (squared > 1e-15)
            mass += dof_inertia(p, p->plan->moment_entries[entry].dof) / squared;
    }
    actuator->bias[2] *= -2 * sqrt(fmax(actuator->gain[0], 0) * mass);
}

/* Sets the dampings and tendon lengths that depend on the reference poses. */
static void set_pose_dependent_values(stx_model *model, const Pack *p) {
    int actuators = model->count.objects[STX_ACTUATOR];
    kinematics(p);
    measure_transmissions(p);
    link_forces(p);
    for (int a = 0; a < actuators; a++)
        if (has_damping_ratio(&model->actuators[a]))
            set_damping(p, a, &model->actuators[a]);
    for (int t = 0; t < model->count.objects[STX_TENDON]; t++)
        model->tendons[t].length0 = transmission_coordinate(p, actuators + t).length;

    for (int j = 0; j < model->count.objects[STX_JOINT]; j++)
        if (joint_dofs(model->joints[j].type) == 1)
            p->qpos[model->joints[j].qpos] = model->joints[j].spring_reference;
    kinematics(p);
    measure_transmissions(p);
    for (int t = 0; t < model->count.objects[STX_TENDON]; t++) {
        double *range = model->tendons[t].spring_length_range;
        if (range[0] == -1 && range[1] == -1)
            range[0] = range[1] = transmission_coordinate(p, actuators + t).length;
    }
}

static stx_status resolve_pose_dependent_values(stx_model *model, Arena *scratch,
                                                stx_error *error) {
    Plan plan;
    TRY(model_export_arrays(model, error));
    TRY(plan_build(model, (PlanRequest){.timestep = model->timestep, .skips_weights = true},
                   scratch, &plan, error));
    const Pack *p = single_world(model, &plan, 0, scratch);
    if (!p)
        return fail_memory(error);
    set_pose_dependent_values(model, p);
    return STX_OK;
}

static void warn_of_meshes_that_rays_miss(stx_model *model) {
    const ModelGeom *shapeless = NULL;
    for (int g = model->count.objects[STX_GEOM] - 1; g >= 0; g--)
        if (!has_shape(&model->geoms[g]))
            shapeless = &model->geoms[g];
    for (int s = 0; shapeless && s < model->count.objects[STX_SENSOR]; s++) {
        if (model->sensors[s].sensor.type == SENSOR_rangefinder) {
            model_note(
                model, STX_NOTE_WARNING, shapeless->label.source,
                "rangefinders pass through meshes like this, which neither collide nor add mass");
            return;
        }
    }
}

stx_status model_finish(stx_model *model, stx_error *error) {
    warn_of_meshes_that_rays_miss(model);
    bool depends_on_pose = model->count.objects[STX_TENDON] > 0;
    for (int a = 0; a < model->count.objects[STX_ACTUATOR]; a++)
        depends_on_pose |= has_damping_ratio(&model->actuators[a]);
    Arena scratch = {0};
    stx_status status =
        depends_on_pose ? resolve_pose_dependent_values(model, &scratch, error) : STX_OK;
    arena_free(&scratch);
    TRY(status);
    TRY(model_export_arrays(model, error));
    TRY(model_export_assets(model, error));
    TRY(plan_build(model, (PlanRequest){.timestep = model->timestep, .notes = model}, &model->arena,
                   &model->plan, error));
    return model->arena.exhausted ? fail_memory(error) : STX_OK;
}
