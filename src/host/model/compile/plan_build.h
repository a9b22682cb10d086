/* Turns a model into the plan that kernels read. */
#pragma once

#include "host/model/model.h"

typedef struct PlanRequest {
    double timestep;
    uint32_t varied;  /* a bit for each Parameter, since some need rows that the model does not */
    bool is_draft;    /* it needs no weights, and so may have any masses */
    bool is_large;    /* however few links there are */
    bool lists_pairs; /* however many links there are */
    stx_model *notes; /* where to report repairs, or NULL */
} PlanRequest;

/* The tables go into `arena`, with numbers in double precision. */
stx_status plan_build(const stx_model *model, PlanRequest request, Arena *arena, Plan *plan,
                      stx_error *error);

/* What follows is for the parts of that work, which run in this order. */

typedef struct Planner {
    const stx_model *model;
    PlanRequest request;
    Plan *plan;
    Arena *arena;
    Arena scratch;
    stx_error *error;
} Planner;

#define PARAMS(plan, type) ((type *)(plan)->table_of_##type)
#define MODEL_COUNT(planner, kind) ((planner)->model->count.objects[kind])

/* Allocates a table of indices, or of numbers, with room for `count`. */
#define NEW_TABLE(planner, name, count)                                                            \
    ((planner)->plan->name =                                                                       \
         arena_allocate((planner)->arena, (size_t)(count), sizeof *(planner)->plan->name))
#define NEW_PARAMS(planner, type, count)                                                           \
    ((planner)->plan->table_of_##type = ARENA_ARRAY((planner)->arena, type, count))

static inline stx_status check_memory(const Planner *planner) {
    return planner->arena->exhausted || planner->scratch.exhausted ? fail_memory(planner->error)
                                                                   : STX_OK;
}

static inline bool link_can_move(const Plan *plan, int link) {
    return link != NONE && plan->links[link].mocap == NONE;
}

/* Links, chains, joints, dofs, bodies and sites. */
stx_status plan_links(Planner *planner);

/* Actuators and linkages. */
stx_status plan_linkages(Planner *planner);

/* Drives and rows. */
stx_status plan_rows(Planner *planner);

/* Geoms with their hulls and height fields. */
stx_status plan_geoms(Planner *planner);

/* The tables of hollow shapes. */
stx_status plan_sdfs(Planner *planner);

/* Targets, and the trees of clusters. */
stx_status plan_clusters(Planner *planner);

/* Soft bodies, and the bodies whose centres are node_pos. */
stx_status plan_soft(Planner *planner);

/* Bonds, and pairs that may touch. */
stx_status plan_pairs(Planner *planner);

stx_status plan_sensors(Planner *planner);

/* The derived tables. This is where a body that moves without mass is found. */
stx_status plan_derived(Planner *planner);
