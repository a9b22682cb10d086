/* This pass copies what surfaces have besides friction: their motion and their adhesion. */
#include "host/model/compile/plan_build.h"

static void add_adhesion(const stx_model *model, Plan *plan) {
    AdhesionParams *rows = PARAMS(plan, AdhesionParams);
    for (int g = 0; g < plan->count.geoms; g++) {
        const ModelGeom *geom = &model->geoms[g];
        rows[g] = (AdhesionParams){geom->adhesion, geom->margin + geom->gap, geom->priority};
    }
    for (const ModelPair *pair = model->pairs; pair < model->pairs + plan->count.named; pair++) {
        int row = find_id_pair(plan->named, plan->count.named,
                               make_id_pair(pair->geom[0], pair->geom[1]));
        rows[plan->count.geoms + row] =
            (AdhesionParams){pair->adhesion, pair->margin + pair->gap, 0};
    }
}

stx_status plan_surfaces(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    Counts *n = &plan->count;
    bool moves = false, adheres = false;
    for (int g = 0; g < n->geoms; g++) {
        moves |= model->geoms[g].surface_motion != NULL;
        adheres |= model->geoms[g].is_adhesive;
    }
    for (int pair = 0; pair < n->named; pair++)
        adheres |= model->pairs[pair].adhesion > 0;
    n->moving_surfaces = moves ? n->geoms : 0;
    n->adhesive_surfaces = adheres ? n->geoms + n->named : 0;
    NEW_PARAMS(planner, SurfaceMotion, n->moving_surfaces);
    NEW_PARAMS(planner, AdhesionParams, n->adhesive_surfaces);
    TRY(check_memory(planner));
    for (int g = 0; g < n->moving_surfaces; g++)
        if (model->geoms[g].surface_motion)
            PARAMS(plan, SurfaceMotion)[g] = *model->geoms[g].surface_motion;
    if (adheres)
        add_adhesion(model, plan);
    /* The forces of adhesion are read from the lists that a solve builds. */
    plan->senses_solution |= adheres;
    return STX_OK;
}
