/* <geom> */
#include "host/formats/mjcf/body_parts.h"

static const char TYPE_NAMES[] = "plane hfield sphere capsule ellipsoid cylinder box mesh sdf";

static const struct {
    const char *name;
    int sizes; /* that must be positive */
    bool collides;
} TYPES[] = {
    [GEOM_PLANE] = {"plane", 0, true},
    [GEOM_HFIELD] = {"hfield", 0, false},
    [GEOM_SPHERE] = {"sphere", 1, true},
    [GEOM_CAPSULE] = {"capsule", 2, true},
    [GEOM_ELLIPSOID] = {"ellipsoid", 3, false},
    [GEOM_CYLINDER] = {"cylinder", 2, false},
    [GEOM_BOX] = {"box", 3, true},
    [GEOM_MESH] = {"mesh", 0, false},
    [GEOM_SDF] = {"sdf", 0, false},
};

bool check_collision_shape(Reader *r, Source source, GeomType type) {
    if (!TYPES[type].collides)
        reader_unsupported(r, source, "contact with a geom of type %s", TYPES[type].name);
    return TYPES[type].collides;
}

void check_condim(Reader *r, Source source, int *condim) {
    if (*condim <= 3)
        return;
    reader_unsupported(r, source, "the torsional or rolling friction of condim %d", *condim);
    *condim = 3;
}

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

void apply_geom(Reader *r, const XmlNode *node, GeomDraft *draft) {
    ModelGeom *geom = &draft->geom;
    geom->type = (GeomType)read_choice(r, node, "type", TYPE_NAMES, (int)geom->type);
    read_vec3_prefix(r, node, "size", 3, &geom->size);
    read_vec3(r, node, "pos", &geom->position);
    read_orientation(r, node, &draft->orientation);
    draft->has_ends |= read_numbers(r, node, "fromto", draft->ends, 6, 6) > 0;
    draft->has_mesh |= xml_attribute(node, "mesh") != NULL;
    read_nonnegative(r, node, "mass", &draft->mass);
    read_nonnegative(r, node, "density", &draft->density);
    read_integer(r, node, "group", &draft->group);
    read_integer(r, node, "contype", &geom->contype);
    read_integer(r, node, "conaffinity", &geom->conaffinity);
    read_integer(r, node, "priority", &geom->priority);
    read_condim(r, node, &geom->surface.condim);
    read_friction(r, node, geom->surface.friction, 3);
    read_number(r, node, "margin", &geom->surface.margin);
}

static void span_ends(Reader *r, const XmlNode *node, const double *ends, ModelGeom *geom) {
    if (TYPES[geom->type].sizes < 2)
        reader_fail(r, node->source, "fromto needs a capsule, cylinder, box or ellipsoid, not a %s",
                    TYPES[geom->type].name);
    if (norm(geom->position) != 0)
        reader_fail(r, node->source, "<geom> has both pos and fromto");
    vec3 along = sub(load3(ends), load3(ends + 3));
    double half = norm(along) / 2;
    geom->position = mul(add(load3(ends), load3(ends + 3)), 0.5);
    geom->rotation = rotation_from_z(unit_direction(r, node, "fromto", along));
    geom->size = TYPES[geom->type].sizes == 2 ? v3(geom->size.x, half, 0)
                                              : v3(geom->size.x, geom->size.x, half);
}

static void resolve_shape(Reader *r, const XmlNode *node, GeomDraft *draft) {
    ModelGeom *geom = &draft->geom;
    geom->rotation = draft->orientation.rotation;
    if (draft->has_mesh) /* a primitive with a mesh takes its size from that */
        geom->type = GEOM_MESH;
    else if (draft->has_ends)
        span_ends(r, node, draft->ends, geom);
    int sizes = TYPES[geom->type].sizes;
    for (int k = 0; k < sizes; k++)
        if (component(geom->size, k) <= 0)
            reader_fail(r, node->source, "size of a %s needs %d positive number%s",
                        TYPES[geom->type].name, sizes, sizes > 1 ? "s" : "");
}

static void add_geom_mass(Reader *r, const GeomDraft *draft, MassSum *sum) {
    const ModelGeom *geom = &draft->geom;
    const double *groups = r->compiler.inertia_groups;
    if (draft->group < groups[0] || draft->group > groups[1] || geom->type == GEOM_PLANE ||
        (draft->mass < 0 ? draft->density : draft->mass) == 0)
        return;
    double volume = shape_volume(geom->type, geom->size);
    if (TYPES[geom->type].sizes == 0) {
        reader_unsupported(r, geom->label.source, "the mass of a geom of type %s",
                           TYPES[geom->type].name);
        return;
    }
    double mass = draft->mass < 0 ? draft->density * volume : draft->mass;
    Inertial part = {mass, geom->position, geom->rotation,
                     mul(shape_moments(geom->type, geom->size), mass)};
    mass_add(sum, (Pose){zero3(), identity3()}, &part);
}

void read_geom(Reader *r, const XmlNode *node, const DefaultClass *inherited, int body,
               MassSum *mass) {
    GeomDraft draft = read_class(r, node, "class", inherited)->geom;
    ModelGeom *geom = &draft.geom;
    apply_geom(r, node, &draft);
    geom->label = read_label(node);
    geom->body = body;
    resolve_shape(r, node, &draft);
    if (geom->contype || geom->conaffinity) {
        if (check_collision_shape(r, node->source, geom->type))
            check_condim(r, node->source, &geom->surface.condim);
        else
            geom->contype = geom->conaffinity = 0;
    }
    if (mass)
        add_geom_mass(r, &draft, mass);
    reader_take(r, model_add(r->model, STX_GEOM, geom, r->error));
}
