/* Reads the <custom> entries that turn a cylinder into an analytic dish, bolt or nut. */
#include <string.h>

#include "host/formats/mjcf/bodies.h"
#include "host/model/assets/analytic_mesh.h"
#include "host/model/assets/analytic_sdf.h"

static const char *const PREFIXES[] = {
    [SDF_DISH] = "stiction/dish/", [SDF_BOLT] = "stiction/bolt/", [SDF_NUT] = "stiction/nut/"};

/* Returns the shape that an entry asks for, or SDF_BAKED for any other entry. */
static SdfKind kind_of(const XmlNode *entry) {
    for (int kind = 0; kind < LENGTH(PREFIXES); kind++)
        if (PREFIXES[kind] &&
            strncmp(read_label(entry).name, PREFIXES[kind], strlen(PREFIXES[kind])) == 0)
            return (SdfKind)kind;
    return SDF_BAKED;
}

static void list_analytic_sdf(Reader *r, const XmlNode *entry, int index) {
    const char *geom = read_label(entry).name + strlen("stiction/");
    geom += strcspn(geom, "/") + 1;
    if (!*geom)
        reader_fail(r, entry->source, "%s needs a geom's name", read_label(entry).name);
    else if (name_find(&r->analytic_geoms, geom) >= 0)
        reader_fail(r, entry->source, "geom '%s' already has an analytic shape", geom);
    else
        name_insert(&r->analytic_geoms, geom, index);
    r->analytic_entries[index] = entry;
}

int list_analytic_sdfs(Reader *r, const XmlNode *root) {
    int capacity = 0, count = 0;
    FOR_TAGGED(section, root, "custom") {
        capacity += xml_count_children(section);
    }
    r->analytic_geoms = name_table(r->scratch, capacity);
    r->analytic_entries = ARENA_ARRAY(r->scratch, const XmlNode *, capacity);
    FOR_TAGGED(section, root, "custom") {
        FOR_TAGGED(entry, section, "numeric") {
            if (reader_allocated(r, (const void *)r->analytic_entries) &&
                kind_of(entry) != SDF_BAKED)
                list_analytic_sdf(r, entry, count++);
        }
    }
    return count;
}

static ModelSdf read_analytic_sdf(Reader *r, const XmlNode *entry, vec3 cylinder) {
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

void apply_analytic_sdf(Reader *r, ModelGeom *geom) {
    int index = name_find(&r->analytic_geoms, geom->label.name);
    /* The model has room for only one mesh for each entry, and model_add() will refuse a second
     * geom of this name. */
    if (index < 0 || name_find(&r->model->names[STX_GEOM], geom->label.name) >= 0)
        return;
    const XmlNode *entry = r->analytic_entries[index];
    ModelSdf shape = read_analytic_sdf(r, entry, geom->size);
    const char *fault =
        geom->type != GEOM_CYLINDER ? "its geom must be a cylinder" : analytic_sdf_error(&shape);
    if (fault)
        reader_fail(r, entry->source, "%s: %s", read_label(entry).name, fault);
    if (!reader_ok(r))
        return;
    reader_record(
        r, model_add_analytic_mesh(r->model, shape, read_label(entry), &geom->asset, r->error));
    geom->type = GEOM_SDF;
    geom->size = v3(geom->size.x, geom->size.x, geom->size.y);
}
