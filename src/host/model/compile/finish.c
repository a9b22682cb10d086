/* model_finish() computes what MuJoCo's compiler derives from the assembled mechanism, and then
 * builds the public arrays and the plan. */
#include "host/model/compile/model_arrays.h"
#include "host/model/compile/plan_build.h"
#include "host/model/compile/reference_values.h"

static void sum_subtrees(stx_model *model) {
    ModelBody *bodies = model->bodies;
    for (int b = 0; b < model->count.objects[STX_BODY]; b++) {
        bodies[b].root = bodies[b].parent ? bodies[bodies[b].parent].root : b;
        bodies[b].subtree_mass = bodies[b].inertial.mass;
    }
    for (int b = model->count.objects[STX_BODY] - 1; b > 0; b--)
        bodies[bodies[b].parent].subtree_mass += bodies[b].subtree_mass;
}

static void mark_adhesive_geoms(stx_model *model) {
    for (int g = 0; g < model->count.objects[STX_GEOM]; g++)
        model->geoms[g].is_adhesive = model->geoms[g].adhesion > 0;
    for (const ModelActuator *a = model->actuators;
         a < model->actuators + model->count.objects[STX_ACTUATOR]; a++)
        for (int g = 0; a->transmission == TRANSMISSION_BODY && g < model->count.objects[STX_GEOM];
             g++)
            model->geoms[g].is_adhesive |= model->geoms[g].body == a->target[0];
}

stx_status model_finish(stx_model *model, stx_error *error) {
    sum_subtrees(model);
    mark_adhesive_geoms(model);
    TRY(resolve_reference_values(model, error));
    TRY(model_export_arrays(model, error));
    TRY(model_export_assets(model, error));
    TRY(plan_build(model, (PlanRequest){.timestep = model->timestep, .notes = model}, &model->arena,
                   &model->plan, error));
    return model->arena.exhausted ? fail_memory(error) : STX_OK;
}
