/* This pass joins the tables of all SDFs into one set. */
#include <string.h>

#include "host/model/compile/plan_build.h"

static void copy_rows(void *table, int first, const void *rows, int count, size_t size) {
    if (count)
        memcpy((char *)table + (size_t)first * size, rows, (size_t)count * size);
}

static void add_sdf(Plan *plan, const ModelSdf *source) {
    Sdf *sdf = &plan->sdfs[plan->count.sdfs];
    *sdf = source->sdf;
    PARAMS(plan, SdfParams)[plan->count.sdfs++] = source->params;
#define X(type, name, rows)                                                                        \
    copy_rows(plan->table_of_##type, plan->count.rows, source->tables.name, sdf->rows.end,         \
              sizeof(type));
    SDF_PARAMS(X)
#undef X
#define X(type, name)                                                                              \
    copy_rows(plan->name, plan->count.name, source->tables.name, sdf->name.end, sizeof(type));     \
    sdf->name = (Range){plan->count.name, plan->count.name + sdf->name.end};                       \
    plan->count.name = sdf->name.end;
    SDF_TABLES(X)
#undef X
}

stx_status plan_sdfs(Planner *planner) {
    const stx_model *model = planner->model;
#define X(type, name)                                                                              \
    int64_t name = 0;                                                                              \
    for (int m = 0; m < model->count.objects[STX_MESH]; m++)                                       \
        name += model->meshes[m].distance_field.sdf.name.end;
    SDF_TABLES(X)
#undef X
    if (neighbours + cells > INT32_MAX / 8)
        return fail_at(planner->error, STX_ERROR_MODEL, model->source,
                       "the model passes the limit of %d edges and cells of sdfs", INT32_MAX / 8);
    NEW_TABLE(planner, sdfs, model->count.objects[STX_MESH]);
    NEW_PARAMS(planner, SdfParams, model->count.objects[STX_MESH]);
#define X(type, name) NEW_TABLE(planner, name, name);
    SDF_TABLES(X)
#undef X
#define X(type, name, rows) NEW_PARAMS(planner, type, rows);
    SDF_PARAMS(X)
#undef X
    TRY(check_memory(planner));
    for (int m = 0; m < model->count.objects[STX_MESH]; m++)
        add_sdf(planner->plan, &model->meshes[m].distance_field);
    return STX_OK;
}
