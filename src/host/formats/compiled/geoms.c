/* Reads the geoms of a compiled model, with their meshes, height fields, pairs and exclusions. */
#include "host/formats/compiled/passes.h"
#include "host/formats/mjcf/bodies.h"
#include "host/model/assets/heights.h"
#include "host/model/assets/mesh.h"
#include "host/model/checks.h"

static Triangles mesh_triangles(const Compiled *c, int mesh, Arena *arena) {
    Triangles t = {
        .point_count = index_at(c, "mesh_vertnum", mesh, 1, field_length(c, "mesh_vert") / 3 + 1),
        .count = index_at(c, "mesh_facenum", mesh, 0, field_length(c, "mesh_face") / 3 + 1)};
    int64_t vertex = integer_at(c, "mesh_vertadr", mesh),
            face = integer_at(c, "mesh_faceadr", mesh);
    t.points = ARENA_ARRAY(arena, vec3, t.point_count);
    t.corners = arena_allocate(arena, (size_t)t.count, sizeof *t.corners);
    for (int v = 0; v < t.point_count && reader_allocated(c->r, t.points); v++)
        t.points[v] = vec3_at(c, "mesh_vert", vertex + v);
    for (int k = 0; k < 3 * t.count && reader_allocated(c->r, (const void *)t.corners); k++)
        t.corners[k / 3][k % 3] = index_at(c, "mesh_face", 3 * face + k, 0, t.point_count);
    return t;
}

/* MuJoCo's graph of a hull starts with two counts, a number for each vertex, and their indices. */
static Triangles hull_points(const Compiled *c, int mesh, Arena *arena) {
    int64_t graph = integer_at(c, "mesh_graphadr", mesh),
            first = integer_at(c, "mesh_vertadr", mesh);
    Triangles t = {.point_count =
                       index_at(c, "mesh_graph", graph, 1, field_length(c, "mesh_graph"))};
    t.points = ARENA_ARRAY(arena, vec3, t.point_count);
    for (int v = 0; v < t.point_count && reader_allocated(c->r, t.points); v++)
        t.points[v] = vec3_at(c, "mesh_vert",
                              first + integer_at(c, "mesh_graph", graph + 2 + t.point_count + v));
    return t;
}

/* Returns the index of the added mesh. MuJoCo has already moved the vertices to the geom's frame.
 */
static int convert_mesh(const Compiled *c, int mesh, bool is_sdf) {
    const ModelSdf baked = {0};
    MeshOptions options = {.scale = {1, 1, 1},
                           .rotation.w = 1,
                           .max_vertices = NONE,
                           .distance_field = is_sdf ? &baked : NULL,
                           .keeps_frame = true,
                           .principal = {.center = vec3_at(c, "mesh_pos", mesh),
                                         .axes = quat_at(c, "mesh_quat", mesh)}};
    Arena arena = {0};
    Label label = label_at(c, "name_meshadr", mesh);
    Triangles t =
        (is_sdf || integer_at(c, "mesh_graphadr", mesh) < 0 ? mesh_triangles : hull_points)(c, mesh,
                                                                                            &arena);
    if (reader_ok(c->r))
        reader_record(c->r, model_add_mesh(c->r->model, t, &options, label, c->r->error));
    arena_free(&arena);
    return c->r->model->count.objects[STX_MESH] - 1;
}

static bool needs_shape(const Compiled *c, const bool *measured, int geom) {
    return measured[geom] || integer_at(c, "geom_contype", geom) ||
           integer_at(c, "geom_conaffinity", geom);
}

/* Meshes keep MuJoCo's numbers, so one that is only drawn is added without its vertices. */
static void convert_hulls(const Compiled *c, const bool *measured) {
    int count = field_length(c, "mesh_vertadr");
    bool *is_needed = ARENA_ARRAY(c->r->scratch, bool, count);
    if (!reader_allocated(c->r, is_needed))
        return;
    FOR_ROWS(g, c, "geom_type") {
        int mesh = integer_at(c, "geom_type", g) == GEOM_MESH
                       ? index_at(c, "geom_dataid", g, NONE, count)
                       : NONE;
        if (mesh != NONE && reader_ok(c->r))
            is_needed[mesh] |= needs_shape(c, measured, g);
    }
    FOR_ROWS(mesh, c, "mesh_vertadr") {
        if (is_needed[mesh] || c->r->loads_all_meshes)
            convert_mesh(c, mesh, false);
        else
            add_object(
                c, STX_MESH,
                &(ModelMesh){.label = label_at(c, "name_meshadr", mesh), .inertial.axes.w = 1});
    }
}

static void convert_height_fields(const Compiled *c) {
    stx_model *model = c->r->model;
    FOR_ROWS(h, c, "hfield_adr") {
        ModelHeightField field = {0};
        int64_t first = integer_at(c, "hfield_adr", h), rows = integer_at(c, "hfield_nrow", h),
                columns = integer_at(c, "hfield_ncol", h);
        read_field_row(c, "hfield_size", h, LENGTH(field.size), field.size);
        if (fmin(fmin(field.size[0], field.size[1]), fmin(field.size[2], field.size[3])) <= 0)
            COMPILED_FAIL(c, "row %d of hfield_size needs 4 positive numbers", h);
        reader_record(c->r, heights_allocate(&field, rows, columns, model->source, &model->arena,
                                             c->r->error));
        /* An edit may leave heights above 1, which then go into the field's scale. */
        double highest = 1;
        for (int i = 0; reader_ok(c->r) && i < rows * columns; i++) {
            field.heights[i] = nonnegative_at(c, "hfield_data", first + i);
            highest = fmax(highest, field.heights[i]);
        }
        for (int i = 0; reader_ok(c->r) && i < rows * columns; i++)
            field.heights[i] /= highest;
        field.size[2] *= highest;
        if (reader_ok(c->r))
            model_add_height_field(model, field);
    }
}

/* `sdfs` has the index of each mesh's SDF, or 0 until it has one. */
static void set_asset(const Compiled *c, int g, bool is_needed, int *sdfs, ModelGeom *geom) {
    const stx_model *model = c->r->model;
    if (geom->type == GEOM_HFIELD) {
        geom->asset = index_at(c, "geom_dataid", g, 0, model->count.height_fields);
        if (reader_ok(c->r))
            geom->size = load3(model->height_fields[geom->asset].size);
    } else if (has_mesh(geom->type)) {
        int mesh = index_at(c, "geom_dataid", g, NONE, field_length(c, "mesh_vertadr"));
        bool is_plugin = field_length(c, "geom_plugin") && integer_at(c, "geom_plugin", g) >= 0;
        geom->triangle_mesh = geom->type == GEOM_MESH ? mesh : NONE;
        if (mesh == NONE || is_plugin) {
            geom->contype = geom->conaffinity = 0;
        } else if (reader_ok(c->r) &&
                   (is_needed || (c->r->loads_all_meshes && geom->type == GEOM_MESH))) {
            if (geom->type == GEOM_SDF && !sdfs[mesh])
                sdfs[mesh] = convert_mesh(c, mesh, true);
            geom->asset = geom->type == GEOM_SDF ? sdfs[mesh] : mesh;
            geom->size = model->meshes[geom->asset].half_extents;
        }
    }
}

static int condim_at(const Compiled *c, const char *field, int row) {
    int condim = index_at(c, field, row, 1, 7);
    if (condim == 2 || condim == 5)
        COMPILED_FAIL(c, "element %d of %s must be 1, 3, 4 or 6", row, field);
    return condim;
}

static ModelGeom geom_at(const Compiled *c, int g) {
    const stx_model *model = c->r->model;
    ModelGeom geom = default_geom(index_at(c, "geom_bodyid", g, g ? model->geoms[g - 1].body : 0,
                                           model->count.objects[STX_BODY]));
    geom.label = label_at(c, "name_geomadr", g);
    geom.type = (GeomType)index_at(c, "geom_type", g, 0, GEOM_SDF + 1);
    geom.position = vec3_at(c, "geom_pos", g);
    geom.rotation = quat_at(c, "geom_quat", g);
    geom.size = vec3_at(c, "geom_size", g);
    geom.contype = integer_at(c, "geom_contype", g);
    geom.conaffinity = integer_at(c, "geom_conaffinity", g);
    geom.priority = integer_at(c, "geom_priority", g);
    geom.group = integer_at(c, "geom_group", g);
    geom.condim = condim_at(c, "geom_condim", g);
    geom.margin = number_at(c, "geom_margin", g);
    geom.gap = number_at(c, "geom_gap", g);
    geom.adhesion = fmax(optional_at(c, "geom_adhesion", g), 0);
    geom.softness = softness_at(c, "geom", "", g);
    read_field_row(c, "geom_rgba", g, LENGTH(geom.color), geom.color);
    for (int k = 0; k < LENGTH(geom.friction); k++)
        geom.friction[k] = nonnegative_at(c, "geom_friction", 3LL * g + k);
    for (int k = 0; k < count_sizes(geom.type); k++)
        if (component(geom.size, k) <= 0)
            COMPILED_FAIL(c, "row %d of geom_size needs %d positive numbers", g,
                          count_sizes(geom.type));
    if (is_ground(geom.type) && model_body_moves(model, geom.body))
        COMPILED_FAIL(c, "geom %d: a plane or a height field cannot be on a body that moves", g);
    return geom;
}

static bool *list_measured_geoms(const Compiled *c) {
    int count = field_length(c, "geom_type");
    bool *measured = ARENA_ARRAY(c->r->scratch, bool, count + 1);
    if (!reader_allocated(c->r, measured))
        return NULL;
    FOR_ROWS(p, c, "pair_dim") {
        measured[index_at(c, "pair_geom1", p, 0, count)] = true;
        measured[index_at(c, "pair_geom2", p, 0, count)] = true;
    }
    FOR_ROWS(s, c, "sensor_type") {
        for (int side = 0; side < 2 && measures_shapes(integer_at(c, "sensor_type", s)); side++) {
            int kind = integer_at(c, side ? "sensor_reftype" : "sensor_objtype", s),
                index = integer_at(c, side ? "sensor_refid" : "sensor_objid", s);
            FOR_ROWS(g, c, "geom_type") {
                measured[g] |= kind == MJ_GEOM
                                   ? g == index
                                   : kind == MJ_BODY && integer_at(c, "geom_bodyid", g) == index;
            }
        }
    }
    return measured;
}

void convert_geoms(const Compiled *c) {
    const bool *measured = list_measured_geoms(c);
    int *sdfs = ARENA_ARRAY(c->r->scratch, int, field_length(c, "mesh_vertadr"));
    if (!measured || !reader_allocated(c->r, sdfs))
        return;
    convert_hulls(c, measured);
    convert_height_fields(c);
    FOR_ROWS(g, c, "geom_type") {
        ModelGeom geom = geom_at(c, g);
        SurfaceMotion motion = {0};
        FluidParams fluid;
        read_field_row(c, "geom_fluid", g, WORDS(FluidParams), (double *)&fluid);
        if (field_length(c, "geom_surfacevel"))
            read_field_row(c, "geom_surfacevel", g, WORDS(SurfaceMotion), (double *)&motion);
        model_keep_surface(c->r->model, &motion, &fluid, &geom);
        set_asset(c, g, needs_shape(c, measured, g), sdfs, &geom);
        if (reader_ok(c->r))
            apply_analytic_sdf(c->r, &geom);
        add_object(c, STX_GEOM, &geom);
    }
    defer_meshes(c, sdfs);
}

void convert_contacts(const Compiled *c) {
    stx_model *model = c->r->model;
    FOR_ROWS(p, c, "pair_dim") {
        ModelPair pair = {.label = label_at(c, "name_pairadr", p),
                          .geom = {object_at(c, "pair_geom1", p, STX_GEOM),
                                   object_at(c, "pair_geom2", p, STX_GEOM)},
                          .condim = condim_at(c, "pair_dim", p),
                          .margin = number_at(c, "pair_margin", p),
                          .gap = number_at(c, "pair_gap", p),
                          .adhesion = fmax(optional_at(c, "pair_adhesion", p), 0),
                          .softness = softness_at(c, "pair", "", p)};
        for (int k = 0; k < LENGTH(pair.friction); k++)
            pair.friction[k] = nonnegative_at(c, "pair_friction", 5LL * p + k);
        if (pair.condim == 6 && pair.friction[3] != pair.friction[4])
            COMPILED_UNSUPPORTED(c,
                                 "rolling friction of a pair that differs between two directions");
        if (reader_ok(c->r) && has_shape(&model->geoms[pair.geom[0]]) &&
            has_shape(&model->geoms[pair.geom[1]]))
            add_object(c, STX_PAIR, &pair);
    }
    FOR_ROWS(e, c, "exclude_signature") {
        unsigned signature = (unsigned)integer_at(c, "exclude_signature", e);
        ModelExclude exclude = {{(int)(signature >> 16), (int)(signature & 0xFFFF)}};
        if (exclude.body[0] >= model->count.objects[STX_BODY] ||
            exclude.body[1] >= model->count.objects[STX_BODY])
            COMPILED_FAIL(c, "element %d of exclude_signature names no two bodies", e);
        model->excludes[model->count.excludes++] = exclude;
    }
}
