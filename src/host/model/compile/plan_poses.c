/* This pass points the plan at the model's own parameters, and runs kernels/queries/derive_poses.h
 * on them. The later passes need those poses. */
#include "host/model/compile/plan_build.h"
#include "host/model/compile/single_world.h"
#include "kernels/queries/derive_poses.h"

/* A parameter is made of reals, even where the model's array is of integers. */
static stx_status find_default(Planner *planner, Parameter parameter, const char *name) {
    stx_array array;
    TRY(stx_model_array(planner->model, name, &array, planner->error));
    double *converted =
        array.type == STX_INT32 ? ARENA_ARRAY(planner->arena, double, array.count) : NULL;
    for (size_t i = 0; converted && i < array.count; i++)
        converted[i] = ((const int32_t *)array.data)[i];
    planner->plan->defaults[parameter] = converted ? converted : array.data;
    return check_memory(planner);
}

stx_status plan_poses(Planner *planner) {
    Plan *plan = planner->plan;
    if (planner->model->count.flexes &&
        (varies(planner, PARAMETER_body_pos) || varies(planner, PARAMETER_body_quat)))
        return fail(planner->error, STX_ERROR_MISMATCH,
                    "body_pos and body_quat cannot vary in a model with soft bodies, whose rest "
                    "shape they give");
#define X(name, ...) TRY(find_default(planner, PARAMETER_##name, #name));
    PARAMETERS(X)
#undef X
    NEW_PARAMS(planner, TreeParams, plan->count.trees);
    NEW_PARAMS(planner, JointPose, plan->count.joints);
    NEW_PARAMS(planner, BodyPose, plan->count.bodies);
    NEW_PARAMS(planner, GeomPose, plan->count.geoms);
    const Pack *p = single_world(planner->model, plan, 0, &planner->scratch);
    if (!p || planner->arena->exhausted)
        return fail_memory(planner->error);
    derive_poses(p, 1);
    return STX_OK;
}
