/* Turns a model into the plan that kernels read. */
#pragma once

#include "host/model/model.h"

/* The tables go into `arena`, with numbers in double precision. */
stx_status plan_build(const stx_model *model, double timestep, Arena *arena, Plan *plan,
                      stx_error *error);

/* What follows is for the parts of that work, which run in this order. */

typedef struct Planner {
    const stx_model *model;
    Plan *plan;
    Arena *arena;
    Arena scratch;
    stx_error *error;
} Planner;

#define PARAMS(plan, type) ((type *)(plan)->table_of_##type)

/* Links, chains, joints and bodies. */
stx_status plan_links(Planner *planner);

/* Dofs, with their actuators and rows. */
stx_status plan_dofs(Planner *planner);

/* Geoms that can collide, and their pairs. */
stx_status plan_pairs(Planner *planner);

/* Inverse weights at qpos0. This is where a body that moves without mass is found. */
stx_status plan_weights(Planner *planner);
