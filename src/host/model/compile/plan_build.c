#include "host/model/compile/plan_build.h"

stx_status plan_build(const stx_model *model, PlanRequest request, Arena *arena, Plan *plan,
                      stx_error *error) {
    static stx_status (*const PARTS[])(Planner *) = {
        plan_links,    plan_linkages, plan_rows,  plan_geoms,   plan_sdfs,
        plan_clusters, plan_soft,     plan_pairs, plan_sensors, plan_derived};
    *plan =
        (Plan){.count = {.one = 1, .qpos = model->nq, .acts = model->na, .mocaps = model->nmocap},
               .timestep = request.timestep,
               .has_gravity = !model->disabled.gravity,
               .has_damping = !model->disabled.damper};
    Planner planner = {
        .model = model, .request = request, .plan = plan, .arena = arena, .error = error};
    stx_status status = STX_OK;
    for (int part = 0; part < LENGTH(PARTS) && status == STX_OK; part++)
        status = PARTS[part](&planner);
    arena_free(&planner.scratch);
    return status;
}
