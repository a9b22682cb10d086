#include "host/formats/mjcf/carvings.h"

#include <string.h>

#include "host/model/assets/analytic_sdf.h"

static const char *const PREFIXES[] = {
    [SDF_DISH] = "stiction/dish/", [SDF_BOLT] = "stiction/bolt/", [SDF_NUT] = "stiction/nut/"};

/* SDF_BAKED for any other entry. */
static SdfKind kind_of(const XmlNode *entry) {
    for (int kind = SDF_DISH; kind < LENGTH(PREFIXES); kind++)
        if (strncmp(read_label(entry).name, PREFIXES[kind], strlen(PREFIXES[kind])) == 0)
            return (SdfKind)kind;
    return SDF_BAKED;
}

static void list_carving(Reader *r, const XmlNode *entry, int index) {
    const char *geom = read_label(entry).name + strlen("stiction/");
    geom += strcspn(geom, "/") + 1;
    if (!*geom)
        reader_fail(r, entry->source, "%s needs a geom's name", read_label(entry).name);
    else if (name_find(&r->carved_geoms, geom) >= 0)
        reader_fail(r, entry->source, "geom '%s' already has a shape cut from it", geom);
    else
        name_insert(&r->carved_geoms, geom, index);
    r->carvings[index] = entry;
}

int list_carvings(Reader *r, const XmlNode *root) {
    int room = 0, count = 0;
    FOR_TAGGED(section, root, "custom") {
        room += xml_count_children(section);
    }
    r->carved_geoms = name_table(r->scratch, room);
    r->carvings = ARENA_ARRAY(r->scratch, const XmlNode *, room);
    FOR_TAGGED(section, root, "custom") {
        FOR_TAGGED(entry, section, "numeric") {
            if (reader_has(r, (const void *)r->carvings) && kind_of(entry) != SDF_BAKED)
                list_carving(r, entry, count++);
        }
    }
    return count;
}

static ModelSdf read_carving(Reader *r, const XmlNode *entry, vec3 cylinder) {
    ModelSdf shape = {.sdf.kind = kind_of(entry),
                      .params = {.radius = cylinder.x, .half_height = cylinder.y}};
    SdfParams *params = &shape.params;
    int wanted = shape.sdf.kind == SDF_BOLT ? 1 : shape.sdf.kind == SDF_DISH ? 2 : 3;
    double data[3] = {0};
    read_required(r, entry, "data");
    read_numbers(r, entry, "data", data, wanted, wanted);
    if (shape.sdf.kind == SDF_DISH) {
        params->inner_radius = data[0];
        params->half_wall = data[1] / 2;
    } else {
        params->pitch = data[0];
        params->inner_radius = shape.sdf.kind == SDF_BOLT ? cylinder.x : data[1] + data[2];
    }
    if (data[2] < 0)
        reader_fail(r, entry->source, "a nut's clearance cannot be negative");
    return shape;
}

static bool is_same_carving(const ModelSdf *a, const ModelSdf *b) {
    const SdfParams *p = &a->params, *q = &b->params;
    return a->sdf.kind == b->sdf.kind && p->radius == q->radius &&
           p->half_height == q->half_height && p->inner_radius == q->inner_radius &&
           p->half_wall == q->half_wall && p->pitch == q->pitch;
}

/* Geoms that are alike share one mesh. */
static int find_or_carve(Reader *r, ModelSdf shape, Label label) {
    for (int mesh = 0; mesh < r->model->count.meshes; mesh++)
        if (is_same_carving(&r->model->meshes[mesh].hollow, &shape))
            return mesh;
    Arena scratch = {0};
    Triangles triangles;
    MeshRecipe recipe = {.scale = v3(1, 1, 1),
                         .rotation = identity_quat(),
                         .inertia = MESH_EXACT,
                         .most_vertices = NONE,
                         .hollow = &shape};
    reader_take(r, build_analytic_sdf(&shape, &scratch, &triangles)
                       ? model_add_mesh(r->model, triangles, &recipe, label, r->error)
                       : fail_memory(r->error));
    arena_free(&scratch);
    return reader_ok(r) ? r->model->count.meshes - 1 : NONE;
}

void carve_geom(Reader *r, ModelGeom *geom) {
    int index = name_find(&r->carved_geoms, geom->label.name);
    /* There is room for one mesh an entry, and a second geom of that name is about to be refused.
     */
    if (index < 0 || name_find(&r->model->names[STX_GEOM], geom->label.name) >= 0)
        return;
    const XmlNode *entry = r->carvings[index];
    ModelSdf shape = read_carving(r, entry, geom->size);
    const char *fault =
        geom->type != GEOM_CYLINDER ? "its geom must be a cylinder" : carving_fault(&shape);
    if (fault)
        reader_fail(r, entry->source, "%s: %s", read_label(entry).name, fault);
    if (!reader_ok(r))
        return;
    geom->asset = find_or_carve(r, shape, read_label(entry));
    geom->type = GEOM_SDF;
    geom->size = v3(geom->size.x, geom->size.x, geom->size.y);
}
