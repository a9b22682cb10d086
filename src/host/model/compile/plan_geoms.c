/* This pass copies the geoms, and joins all hulls and all height fields into one set of tables. */
#include "host/model/compile/plan_build.h"
#include "host/support/dense.h"

/* Rays tell this many groups of geoms apart, as in MuJoCo. */
enum { RAY_GROUPS = 6 };

static Range shifted(Range range, int by) {
    return (Range){range.first + by, range.end + by};
}

/* Returns the support vertex in a direction whose components are the seed's base-3 digits minus
 * 1. */
static int seed_vertex(const ConvexHull *hull, int seed) {
    const int digits[3] = {seed % 3, seed / 3 % 3, seed / 9};
    vec3 direction = v3(digits[0] - 1, digits[1] - 1, digits[2] - 1);
    int best = 0;
    for (int v = 1; v < hull->vertex_count; v++)
        if (dot(hull->positions[v], direction) > dot(hull->positions[best], direction))
            best = v;
    return best;
}

static void add_hull(Plan *plan, const ConvexHull *source) {
    Counts *n = &plan->count;
    Hull *hull = &plan->hulls[n->hulls++];
    hull->faces = (Range){n->faces, n->faces + source->face_count};
    for (int seed = 0; seed < HULL_SEEDS; seed++)
        hull->seed[seed] = n->vertices + seed_vertex(source, seed);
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
    dense_copy(words + 1, source->heights, (ptrdiff_t)source->rows * source->columns);
    plan->count.heights += 1 + source->rows * source->columns;
}

static stx_status allocate_tables(Planner *planner) {
    const stx_model *model = planner->model;
    int64_t vertices = 0, faces = 0, corners = 0, heights = 0;
    for (int m = 0; m < model->count.meshes; m++) {
        vertices += model->meshes[m].hull.vertex_count;
        faces += model->meshes[m].hull.face_count;
        corners += model->meshes[m].hull.corner_count;
    }
    for (int f = 0; f < model->count.height_fields; f++)
        heights += 1 + (int64_t)model->height_fields[f].rows * model->height_fields[f].columns;
    if (corners > INT32_MAX / 8 || heights > INT32_MAX / 8)
        return fail_at(planner->error, STX_ERROR_MODEL, model->source,
                       "the model passes the limit of %d heights or corners of hulls",
                       INT32_MAX / 8);
    NEW_TABLE(planner, geoms, MODEL_COUNT(planner, STX_GEOM));
    NEW_TABLE(planner, hulls, model->count.meshes);
    NEW_TABLE(planner, vertices, vertices);
    NEW_TABLE(planner, faces, faces);
    NEW_TABLE(planner, corners, corners);
    NEW_TABLE(planner, edges, corners);
    NEW_TABLE(planner, height_fields, model->count.height_fields);
    NEW_PARAMS(planner, GeomParams, MODEL_COUNT(planner, STX_GEOM));
    NEW_PARAMS(planner, VertexParams, vertices);
    NEW_PARAMS(planner, FaceParams, faces);
    NEW_PARAMS(planner, HeightParams, heights);
    return check_memory(planner);
}

stx_status plan_geoms(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    TRY(allocate_tables(planner));
    for (int m = 0; m < model->count.meshes; m++)
        add_hull(plan, &model->meshes[m].hull);
    for (int f = 0; f < model->count.height_fields; f++)
        add_height_field(plan, &model->height_fields[f]);
    plan->count.geoms = MODEL_COUNT(planner, STX_GEOM);
    plan->count.surfaces = plan->count.geoms + MODEL_COUNT(planner, STX_PAIR);
    for (int g = 0; g < plan->count.geoms; g++) {
        const ModelGeom *source = &model->geoms[g];
        int group = source->group < 0            ? 0
                    : source->group < RAY_GROUPS ? source->group
                                                 : RAY_GROUPS - 1;
        bool is_visible = has_shape(source) && source->color[3] != 0 && source->flex == NONE;
        plan->geoms[g] = (Geom){.type = source->type,
                                .pose = NONE,
                                .body = source->body,
                                .link = plan->bodies[source->body].link,
                                .asset = source->asset,
                                .group = is_visible ? group : NONE,
                                .next = NONE,
                                .flex = source->flex,
                                .collision_class = NONE};
        PARAMS(plan, GeomParams)
        [g].pose = pose_compose(PARAMS(plan, BodyParams)[source->body].pose,
                                make_pose(source->position, source->rotation));
    }
    return STX_OK;
}
