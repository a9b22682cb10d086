/* A plan is built in passes, each of which reads the tables of those before it. */
#include "host/model/compile/plan_build.h"

stx_status plan_build(const stx_model *model, PlanRequest request, Arena *arena, Plan *plan,
                      stx_error *error) {
    static stx_status (*const PASSES[])(Planner *) = {
        plan_links,   plan_transmissions, plan_actuators,    plan_rows,    plan_geoms,
        plan_sdfs,    plan_poses,         plan_static_bvh,   plan_soft,    plan_soft_surfaces,
        plan_pairs,   plan_couplings,     plan_surfaces,     plan_fluid,   plan_sensors,
        plan_derived, plan_cameras,       plan_soft_weights, plan_searches};
    const int *objects = model->count.objects;
    *plan = (Plan){.count = {.one = 1,
                             .qpos = model->nq,
                             .controls = model->nu,
                             .acts = model->na,
                             .mocaps = model->nmocap,
                             .cameras = objects[STX_CAMERA],
                             .lights = objects[STX_LIGHT],
                             .mounts = objects[STX_CAMERA] + objects[STX_LIGHT],
                             .projections = objects[STX_CAMERA],
                             .materials = objects[STX_MATERIAL],
                             .textures = objects[STX_TEXTURE]},
                   .timestep = request.timestep,
                   .asks_for_accuracy = model->integrator == INTEGRATOR_RK4 ||
                                        model->integrator == INTEGRATOR_IMPLICIT,
                   .has_gravity = !model->disabled.gravity,
                   .has_springs = !model->disabled.spring,
                   .has_damping = !model->disabled.damper};
    Planner planner = {
        .model = model, .request = request, .plan = plan, .arena = arena, .error = error};
    stx_status status = STX_OK;
    for (int pass = 0; pass < LENGTH(PASSES) && status == STX_OK; pass++)
        status = PASSES[pass](&planner);

    arena_free(&planner.scratch);
    return status;
}
