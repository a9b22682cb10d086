/* <geom> and <site> */
#include <string.h>

#include "host/formats/mjcf/assets.h"
#include "host/formats/mjcf/body_parts.h"
#include "host/formats/mjcf/carvings.h"

static const char TYPE_NAMES[] = "plane hfield sphere capsule ellipsoid cylinder box mesh sdf";

/* How many of its sizes must be positive. */
static const int SIZES[] = {[GEOM_SPHERE] = 1,   [GEOM_CAPSULE] = 2, [GEOM_ELLIPSOID] = 3,
                            [GEOM_CYLINDER] = 2, [GEOM_BOX] = 3,     [GEOM_SDF] = 0};

void read_condim(Reader *r, const XmlNode *node, int *condim) {
    if (read_integer(r, node, "condim", condim) && *condim != 1 && *condim != 3 && *condim != 4 &&
        *condim != 6)
        reader_fail(r, node->source, "condim must be 1, 3, 4 or 6");
}

void read_friction(Reader *r, const XmlNode *node, double *friction, int most) {
    for (int i = read_numbers(r, node, "friction", friction, 1, most) - 1; i >= 0; i--)
        if (friction[i] < 0)
            reader_fail(r, node->source, "friction of <%s> cannot be negative", node->tag);
}

void apply_shape(Reader *r, const XmlNode *node, ShapeDraft *draft) {
    draft->type = (GeomType)read_choice(r, node, "type", TYPE_NAMES, (int)draft->type);
    read_vec3_prefix(r, node, "size", &draft->size);
    read_vec3(r, node, "pos", &draft->position);
    read_orientation(r, node, &draft->orientation);
    draft->has_ends |= read_numbers(r, node, "fromto", draft->ends, 6, 6) > 0;
}

static void keep_text(const XmlNode *node, const char *name, const char **text) {
    if (xml_attribute(node, name))
        *text = xml_attribute(node, name);
}

void apply_geom(Reader *r, const XmlNode *node, GeomDraft *draft) {
    ModelGeom *geom = &draft->geom;
    apply_shape(r, node, &draft->shape);
    keep_text(node, "mesh", &draft->mesh);
    keep_text(node, "hfield", &draft->height_field);
    read_nonnegative(r, node, "fitscale", &draft->fit_scale);
    read_nonnegative(r, node, "mass", &draft->mass);
    read_nonnegative(r, node, "density", &draft->density);
    read_integer(r, node, "group", &geom->group);
    read_integer(r, node, "contype", &geom->contype);
    read_integer(r, node, "conaffinity", &geom->conaffinity);
    read_integer(r, node, "priority", &geom->priority);
    read_condim(r, node, &geom->condim);
    read_friction(r, node, geom->friction, 3);
    read_number(r, node, "margin", &geom->margin);
    read_numbers(r, node, "rgba", geom->color, 1, 4);
}

static void span_ends(Reader *r, const XmlNode *node, ShapeDraft *shape) {
    if (SIZES[shape->type] < 2)
        reader_fail(r, node->source, "fromto needs a capsule, cylinder, box or ellipsoid");
    if (norm(shape->position) != 0)
        reader_fail(r, node->source, "<%s> has both pos and fromto", node->tag);
    vec3 along = sub(load3(shape->ends), load3(shape->ends + 3));
    double half = norm(along) / 2, radius = shape->size.x;
    shape->position = mul(add(load3(shape->ends), load3(shape->ends + 3)), 0.5);
    shape->orientation.rotation = rotation_from_z(unit_direction(r, node, "fromto", along));
    shape->size = SIZES[shape->type] == 2 ? v3(radius, half, 0) : v3(radius, radius, half);
}

static void check_size(Reader *r, const XmlNode *node, GeomType type, vec3 size) {
    for (int k = 0; k < SIZES[type]; k++)
        if (component(size, k) <= 0)
            reader_fail(r, node->source, "size of this <%s> needs %d positive number%s", node->tag,
                        SIZES[type], SIZES[type] > 1 ? "s" : "");
}

void read_site(Reader *r, const XmlNode *node, const Place *place) {
    ShapeDraft shape = read_class(r, node, "class", place->inherited)->site;
    apply_shape(r, node, &shape);
    if (shape.has_ends)
        span_ends(r, node, &shape);
    if (!SIZES[shape.type])
        reader_fail(r, node->source, "a site is a sphere, capsule, ellipsoid, cylinder or box");
    ModelSite site = {read_label(node), shape.type, place->body,
                      shape.position,   shape.size, shape.orientation.rotation};
    check_size(r, node, site.type, site.size);
    leave_frames(place, &site.position, &site.rotation);
    reader_take(r, model_add(r->model, STX_SITE, &site, r->error));
}

/* A primitive that names a mesh takes its size from the box that has the mesh's inertia. */
static vec3 fitted_size(GeomType type, const Inertial *mesh) {
    vec3 m = mul(mesh->moments, 1.5 / mesh->mass);
    vec3 half = v3(sqrt(m.y + m.z - m.x), sqrt(m.x + m.z - m.y), sqrt(m.x + m.y - m.z));
    double radius = (half.x + half.y) / 2;
    return type == GEOM_SPHERE     ? v3((half.x + half.y + half.z) / 3, 0, 0)
           : type == GEOM_CAPSULE  ? v3(radius, fmax(half.z - radius / 2, 1e-9), 0)
           : type == GEOM_CYLINDER ? v3(radius, half.z, 0)
                                   : half;
}

static NameTable list_paired_geoms(Reader *r, const XmlNode *root) {
    while (root->parent)
        root = root->parent;
    int pairs = 0;
    FOR_TAGGED(section, root, "contact") {
        pairs += xml_count_children(section);
    }
    NameTable names = name_table(r->scratch, 2 * pairs);
    FOR_TAGGED(section, root, "contact") {
        FOR_TAGGED(pair, section, "pair") {
            for (int side = 0; side < 2; side++) {
                const char *name = xml_attribute(pair, side ? "geom2" : "geom1");
                name_insert(&names, name ? name : "", 0);
            }
        }
    }
    return names;
}

static bool is_in_a_pair(Reader *r, const XmlNode *geom) {
    const char *name = xml_attribute(geom, "name");
    if (name && !r->paired_geoms.slots)
        r->paired_geoms = list_paired_geoms(r, geom);
    return name && name_find(&r->paired_geoms, name) >= 0;
}

static void take_mesh(Reader *r, const XmlNode *node, GeomDraft *draft, bool weighs) {
    ModelGeom *geom = &draft->geom;
    Asset *asset =
        find_asset(r, node, ASSET_MESH, draft->mesh ? draft->mesh : read_required(r, node, "mesh"));
    bool collides = geom->contype || geom->conaffinity || is_in_a_pair(r, node);
    if (asset && has_mesh(geom->type) && !collides && !weighs) {
        warn_if_missing(r, asset);
        return;
    }
    int mesh = asset ? load_mesh(r, asset, geom->type == GEOM_SDF) : NONE;
    if (mesh == NONE)
        return;
    geom_take_mesh(r->model, mesh, geom);
    if (!has_mesh(geom->type)) {
        geom->size =
            mul(fitted_size(geom->type, &r->model->meshes[mesh].inertial), draft->fit_scale);
        geom->asset = NONE;
    } else if (collides && geom->type == GEOM_MESH) {
        report_hollow_mesh(r->model, mesh, (Label){asset->name, asset->node->source});
    }
}

static void take_height_field(Reader *r, const XmlNode *node, GeomDraft *draft) {
    Asset *asset =
        find_asset(r, node, ASSET_HFIELD,
                   draft->height_field ? draft->height_field : read_required(r, node, "hfield"));
    draft->geom.asset = asset ? load_height_field(r, asset) : NONE;
    if (draft->geom.asset != NONE)
        draft->geom.size = load3(r->model->height_fields[draft->geom.asset].size);
}

static Inertial geom_inertial(const stx_model *model, const GeomDraft *draft) {
    const ModelGeom *geom = &draft->geom;
    const Inertial *mesh = has_mesh(geom->type) ? &model->meshes[geom->asset].inertial : NULL;
    double volume = mesh ? mesh->mass : shape_volume(geom->type, geom->size);
    double mass = volume <= 0 ? 0 : draft->mass < 0 ? draft->density * volume : draft->mass;
    vec3 moments =
        mesh ? mul(mesh->moments, 1 / fmax(volume, 1e-300)) : shape_moments(geom->type, geom->size);
    ModelGeom centered = *geom;
    if (mesh && model->meshes[geom->asset].hollow.sdf.kind != SDF_BAKED)
        geom_take_mesh(model, geom->asset, &centered);
    return (Inertial){mass, centered.position, centered.rotation, mul(moments, mass)};
}

void read_geom(Reader *r, const XmlNode *node, const Place *place, GeomMass *mass) {
    GeomDraft draft = read_class(r, node, "class", place->inherited)->geom;
    ModelGeom *geom = &draft.geom;
    apply_geom(r, node, &draft);
    if (draft.shape.has_ends)
        span_ends(r, node, &draft.shape);
    geom->label = read_label(node);
    geom->body = place->body;
    geom->type = draft.shape.type;
    geom->size = draft.shape.size;
    geom->position = draft.shape.position;
    geom->rotation = draft.shape.orientation.rotation;
    leave_frames(place, &geom->position, &geom->rotation);
    const double *groups = compiler_of(node)->inertia_groups;
    bool weighs = mass && geom->group >= groups[0] && geom->group <= groups[1] &&
                  (draft.mass < 0 ? draft.density : draft.mass) > 0;
    if (geom->type == GEOM_SDF && node->lost_a_child) {
        geom->contype = geom->conaffinity = weighs = false; /* its plugin was skipped */
    } else if (geom->type == GEOM_HFIELD) {
        take_height_field(r, node, &draft);
    } else if (has_mesh(geom->type) || (draft.mesh && geom->type != GEOM_PLANE)) {
        take_mesh(r, node, &draft, weighs);
    }
    check_size(r, node, geom->type, geom->size);
    carve_geom(r, geom);
    if (is_ground(geom->type) && model_body_moves(r->model, place->body))
        reader_fail(r, node->source, "a plane or a height field cannot be on a body that moves");
    if (weighs && reader_ok(r)) {
        Inertial part = geom_inertial(r->model, &draft);
        *mass = (GeomMass){add_inertial(mass->sum, &part), part, mass->parts + 1};
    }
    reader_take(r, model_add(r->model, STX_GEOM, geom, r->error));
}
