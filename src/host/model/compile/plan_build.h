/* plan_build() compiles a model into the plan that the kernels read. */
#pragma once

#include "host/model/model.h"

/* These are the values of the option `compliance`. */
typedef enum Compliance { COMPLIANCE_AUTO, COMPLIANCE_RIGID, COMPLIANCE_MUJOCO } Compliance;

typedef struct PlanRequest {
    double timestep;
    Compliance compliance;

    ParameterSet varied; /* the parameters that vary, since some then need more rows */
    bool skips_weights;  /* Inverse weights are not computed, so any masses are accepted. */
    bool is_large;       /* The world is large, however few links it has. */
    bool lists_pairs;    /* The world is packed, however many links it has. */
    stx_model *notes;    /* the model that receives warnings of repairs, or NULL */
} PlanRequest;

/* Builds a plan. Its tables go into `arena`, with numbers in double precision. */
stx_status plan_build(const stx_model *model, PlanRequest request, Arena *arena, Plan *plan,
                      stx_error *error);

/* The rest of this file is for the passes of plan_build(), which run in the order declared. */

typedef struct Planner {
    const stx_model *model;
    PlanRequest request;
    Plan *plan;
    Arena *arena;
    Arena scratch;
    bool *is_noted_soft; /* for each geom */

    stx_error *error;
} Planner;

#define PARAMS(plan, type) ((type *)(plan)->table_of_##type)
#define MODEL_COUNT(planner, kind) ((planner)->model->count.objects[kind])

/* These allocate a table of indices, or of numbers, with capacity for `count` rows. */
#define NEW_TABLE(planner, name, count)                                                            \
    ((planner)->plan->name =                                                                       \
         arena_allocate((planner)->arena, (size_t)(count), sizeof *(planner)->plan->name))
#define NEW_PARAMS(planner, type, count)                                                           \
    ((planner)->plan->table_of_##type = ARENA_ARRAY((planner)->arena, type, count))

/* Returns a geom's group for rays, or NONE if it is wholly transparent. */
static inline int ray_group(const stx_model *model, const ModelGeom *geom) {
    if ((geom->material_id == NONE ? geom->color : model->materials[geom->material_id].color)[3] ==
        0)
        return NONE;
    return geom->group < 0 ? 0 : geom->group < RAY_GROUPS ? geom->group : RAY_GROUPS - 1;
}

static inline stx_status check_memory(const Planner *planner) {
    return planner->arena->exhausted || planner->scratch.exhausted ? fail_memory(planner->error)
                                                                   : STX_OK;
}

static inline bool varies(const Planner *planner, Parameter parameter) {
    return planner->request.varied >> parameter & 1;
}

static inline bool link_can_move(const Plan *plan, int link) {
    return link != NONE && plan->links[link].mocap == NONE;
}

/* Builds the links, chains, joints, dofs, bodies and sites. */
stx_status plan_links(Planner *planner);

/* Builds the transmissions of actuators, tendons and coupled joints. */
stx_status plan_transmissions(Planner *planner);

/* Builds the actuators and their controls. */
stx_status plan_actuators(Planner *planner);

/* Builds the drives and joint rows. */
stx_status plan_rows(Planner *planner);

/* Builds the geoms, with their hulls and height fields. */
stx_status plan_geoms(Planner *planner);

/* Builds the tables of SDFs. */
stx_status plan_sdfs(Planner *planner);

/* Finds the model's own parameters, and the poses of bodies, joints and geoms in their links. */
stx_status plan_poses(Planner *planner);

/* Builds the static BVHs and the targets of rays. */
stx_status plan_static_bvh(Planner *planner);

/* Builds the soft bodies, and lists the bodies whose centres are node_pos. */
stx_status plan_soft(Planner *planner);
stx_status plan_soft_surfaces(Planner *planner);

/* Builds the body equalities, and the pairs that may touch. */
stx_status plan_pairs(Planner *planner);

/* Groups the trees that equalities couple. */
stx_status plan_couplings(Planner *planner);

/* Builds the tables of moving and of adhesive surfaces. */
stx_status plan_surfaces(Planner *planner);

/* Lists the geoms that have the ellipsoid model, if there is a fluid. */
stx_status plan_fluid(Planner *planner);

stx_status plan_sensors(Planner *planner);

/* Builds the derived tables. Fails if a body can move without moving mass. */
stx_status plan_derived(Planner *planner);

/* Builds the cameras, and finds where those that track are at qpos0. */
stx_status plan_cameras(Planner *planner);

/* Estimates the work of the costly colliders. */
stx_status plan_searches(Planner *planner);

/* Completes the parameters of soft constraints. */
stx_status plan_soft_weights(Planner *planner);
