/* This pass copies the geoms, and joins all hulls and all height fields into one set of tables. */
#include "host/model/assets/heights.h"
#include "host/model/assets/support_map.h"

#include "host/model/compile/plan_build.h"

static Range shifted(Range range, int by) {
    return (Range){range.first + by, range.end + by};
}

static void add_support_map(Plan *plan, const ConvexHull *source) {
    Counts *n = &plan->count;
    for (int cell = 0; cell < count_support_cells(source); cell++) {
        Range own = source->support_cells[cell];
        plan->support_cells[n->support_cells++] = shifted(own, n->support_vertices);
        double *words = (double *)(PARAMS(plan, SupportParams) + n->support_vertices + own.first);
        for (int axis = 0; axis < 3; axis++)
            for (int k = own.first; k < own.end; k++)
                *words++ = component(source->positions[source->support_vertices[k]], axis);
    }
    for (int k = 0; k < source->support_count; k++)
        plan->support_vertices[n->support_vertices++] = n->vertices + source->support_vertices[k];
}

static void add_hull(Plan *plan, const ConvexHull *source) {
    Counts *n = &plan->count;
    plan->hulls[n->hulls++] =
        (Hull){{n->faces, n->faces + source->face_count}, n->support_cells, source->resolution};
    add_support_map(plan, source);
    for (int v = 0; v < source->vertex_count; v++) {
        plan->vertices[n->vertices + v] = shifted(source->vertices[v], n->edges);
        PARAMS(plan, VertexParams)[n->vertices + v].position = source->positions[v];
    }
    for (int f = 0; f < source->face_count; f++) {
        plan->faces[n->faces + f] = shifted(source->faces[f], n->corners);
        PARAMS(plan, FaceParams)[n->faces + f] = source->planes[f];
    }
    for (int c = 0; c < source->corner_count; c++) {
        plan->corners[n->corners + c] = n->vertices + source->corners[c];
        plan->edges[n->edges + c] =
            (HalfEdge){n->vertices + source->edges[c].to, n->faces + source->edges[c].face};
    }
    n->vertices += source->vertex_count;
    n->faces += source->face_count;
    n->edges = n->corners += source->corner_count;
}

static void add_height_field(Plan *plan, const ModelHeightField *source) {
    double *words = (double *)plan->table_of_HeightParams + plan->count.heights;
    plan->height_fields[plan->count.height_fields++] =
        (HeightField){source->rows, source->columns, plan->count.heights};
    words[0] = source->size[3];
    bake_height_field(source, words + 1);
    plan->count.heights += 1 + (int)count_baked_heights(source);
}

static stx_status allocate_tables(Planner *planner) {
    const stx_model *model = planner->model;
    int64_t vertices = 0, faces = 0, corners = 0, heights = 0;
    int64_t cells = 0, candidates = SUPPORT_PADDING;
    for (int m = 0; m < model->count.objects[STX_MESH]; m++) {
        vertices += model->meshes[m].hull.vertex_count;
        faces += model->meshes[m].hull.face_count;
        corners += model->meshes[m].hull.corner_count;
        cells += count_support_cells(&model->meshes[m].hull);
        candidates += model->meshes[m].hull.support_count;
    }
    for (int f = 0; f < model->count.height_fields; f++)
        heights += 1 + count_baked_heights(&model->height_fields[f]);
    if (corners > INT32_MAX / 8 || candidates > INT32_MAX / 2 || heights > INT32_MAX / 8 * 3)
        return fail_at(planner->error, STX_ERROR_MODEL, model->source,
                       "the model's height fields or hulls pass the limit of about %d points",
                       INT32_MAX / 8);
    NEW_TABLE(planner, geoms, MODEL_COUNT(planner, STX_GEOM));
    NEW_TABLE(planner, hulls, model->count.objects[STX_MESH]);
    NEW_TABLE(planner, vertices, vertices);
    NEW_TABLE(planner, faces, faces);
    NEW_TABLE(planner, corners, corners);
    NEW_TABLE(planner, edges, corners);
    NEW_TABLE(planner, support_cells, cells);
    NEW_TABLE(planner, support_vertices, candidates);
    NEW_TABLE(planner, height_fields, model->count.height_fields);
    NEW_PARAMS(planner, GeomParams, MODEL_COUNT(planner, STX_GEOM));
    NEW_PARAMS(planner, HullParams, model->count.objects[STX_MESH]);
    NEW_PARAMS(planner, VertexParams, vertices);
    NEW_PARAMS(planner, FaceParams, faces);
    NEW_PARAMS(planner, SupportParams, candidates);
    NEW_PARAMS(planner, HeightParams, heights);
    return check_memory(planner);
}

stx_status plan_geoms(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    TRY(allocate_tables(planner));
    for (int m = 0; m < model->count.objects[STX_MESH]; m++) {
        add_hull(plan, &model->meshes[m].hull);
        PARAMS(plan, HullParams)[m].half_extents = model->meshes[m].half_extents;
    }
    plan->count.support_vertices += SUPPORT_PADDING;
    for (int f = 0; f < model->count.height_fields; f++)
        add_height_field(plan, &model->height_fields[f]);
    plan->count.geoms = MODEL_COUNT(planner, STX_GEOM);
    plan->count.surfaces = plan->count.geoms + MODEL_COUNT(planner, STX_PAIR);
    for (int g = 0; g < plan->count.geoms; g++) {
        const ModelGeom *source = &model->geoms[g];
        bool is_visible =
            (has_shape(source) || source->triangle_mesh != NONE) && source->flex == NONE;
        plan->geoms[g] = (Geom){.type = source->type,
                                .pose = NONE,
                                .body = source->body,
                                .link = plan->bodies[source->body].link,
                                .asset = source->asset,
                                .triangle_mesh = source->triangle_mesh,
                                .group = is_visible ? ray_group(model, source) : NONE,
                                .next = NONE,
                                .node = NONE,
                                .collision_class = NONE};
    }
    return STX_OK;
}
