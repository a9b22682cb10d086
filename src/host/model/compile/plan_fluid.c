/* This pass lists each body's geoms that have the ellipsoid model of a fluid. */
#include "host/model/compile/plan_build.h"

stx_status plan_fluid(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    Counts *n = &plan->count;
    /* As in MuJoCo, switching off both springs and dampers switches off the fluid. */
    if ((model->density <= 0 && model->viscosity <= 0) ||
        (model->disabled.spring && model->disabled.damper))
        return STX_OK;
    plan->density = model->density;
    plan->viscosity = model->viscosity;
    n->body_fluid_geoms = n->bodies;
    NEW_TABLE(planner, body_fluid_geoms, n->bodies);
    NEW_TABLE(planner, fluid_geoms, n->geoms);
    NEW_PARAMS(planner, FluidParams, n->geoms);
    TRY(check_memory(planner));
    for (int g = 0; g < n->geoms; g++) {
        const ModelGeom *geom = &model->geoms[g];
        if (!geom->fluid)
            continue;
        Range *own = &plan->body_fluid_geoms[geom->body];
        *own = (Range){own->end ? own->first : n->fluid_geoms, n->fluid_geoms + 1};
        PARAMS(plan, FluidParams)[n->fluid_geoms] = *geom->fluid;
        plan->fluid_geoms[n->fluid_geoms++] = g;
    }
    return STX_OK;
}
