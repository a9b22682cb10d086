#include "host/model/plan_build.h"

static stx_status run_parts(Planner *planner) {
    TRY(plan_links(planner));
    TRY(plan_dofs(planner));
    TRY(plan_pairs(planner));
    return plan_weights(planner);
}

stx_status plan_build(const stx_model *model, double timestep, Arena *arena, Plan *plan,
                      stx_error *error) {
    *plan = (Plan){.timestep = timestep, .count.qpos = model->nq};
    Planner planner = {.model = model, .plan = plan, .arena = arena, .error = error};
    stx_status status = run_parts(&planner);
    arena_free(&planner.scratch);
    return status;
}
