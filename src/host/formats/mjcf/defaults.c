/* Reads the tree of <default> classes. */
#include "host/formats/mjcf/defaults.h"

#include <string.h>

#include "host/formats/mjcf/sections.h"

/* Returns MuJoCo's built-in defaults. */
static DefaultClass built_in_class(const Document *document) {
    ShapeSpec sphere = {.type = GEOM_SPHERE, .orientation.rotation.w = 1}, site = sphere;
    site.size = v3(0.005, 0.005, 0.005);
    return (DefaultClass){
        .document = document,
        .joint = {.type = JOINT_HINGE,
                  .axis = {0, 0, 1},
                  .limit.limited = IS_AUTO,
                  .force.limited = IS_AUTO},
        .geom = {.geom = default_geom(0),
                 .shape = sphere,
                 .density = 1000,
                 .mass = -1,
                 .fit_scale = 1,
                 .fluid = {.blunt_drag = 0.5,
                           .slender_drag = 0.25,
                           .angular_drag = 1.5,
                           .kutta_lift = 1,
                           .magnus_lift = 1}},
        .camera = {.orientation.rotation.w = 1,
                   .lens = {.fovy = default_lens().fovy, .resolution = {1, 1}}},
        .light = default_light(),
        .material.material = default_material(),
        .texture = {TEXTURE_CUBE,
                    {.colors = {{0.8, 0.8, 0.8}, {0.5, 0.5, 0.5}},
                     .mark_probability = 0.01,
                     .channels = 3,
                     .grid_rows = 1,
                     .grid_columns = 1}},
        .site = site,
        .mesh = {.scale = {1, 1, 1}, .rotation.w = 1, .inertia = MESH_LEGACY, .max_vertices = NONE},
        .pair = {.condim = 3, .friction = {1, 1, 0.005, 0.0001, 0.0001}},
        .tendon = {.limit.limited = IS_AUTO, .spring_length_range = {-1, -1}},
        .actuator.actuator = {.target = {NONE, NONE},
                              .gear = {1},
                              .ctrl = {{.limited = IS_AUTO}},
                              .force.limited = IS_AUTO,
                              .activation.limited = IS_AUTO},
        .actuator.latest.law = default_law(),
        .equality_is_active = true};
}

static DefaultClass *add_class(Document *document, const DefaultClass *parent, const char *name) {
    DefaultClass *added = &document->classes[document->class_count];
    *added = *parent;
    added->name = name;
    name_insert(&document->class_names, name, document->class_count++);
    return added;
}

static void apply_equality(Reader *r, const XmlNode *node, DefaultClass *filled) {
    read_bool(r, node, "active", &filled->equality_is_active);
    read_softness(r, node, "", &filled->equality_softness);
}

static void apply_appearance(Reader *r, const XmlNode *node, DefaultClass *filled) {
    Lenient lenient;
    Reader *l = begin_lenient(r, &lenient);
    if (xml_is(node, "light"))
        apply_light(l, node, &filled->light);
    else if (xml_is(node, "material"))
        apply_material(l, node, &filled->material);
    else
        apply_texture(l, node, &filled->texture);
    end_lenient(r, &lenient);
}

static void fill_class(Reader *r, const XmlNode *node, DefaultClass *filled) {
    FOR_CHILDREN(child, node) {
        if (xml_is(child, "joint"))
            apply_joint(r, child, &filled->joint);
        else if (xml_is(child, "geom"))
            apply_geom(r, child, &filled->geom);
        else if (xml_is(child, "pair"))
            apply_pair(r, child, &filled->pair);
        else if (xml_is(child, "site"))
            apply_shape(r, child, &filled->site);
        else if (xml_is(child, "camera"))
            apply_camera(r, child, &filled->camera);
        else if (xml_is(child, "mesh"))
            apply_mesh(r, child, &filled->mesh);
        else if (xml_is(child, "tendon"))
            apply_tendon(r, child, &filled->tendon);
        else if (xml_is(child, "equality"))
            apply_equality(r, child, filled);
        else if (word_index("light material texture", child->tag) >= 0)
            apply_appearance(r, child, filled);
        else if (!xml_is(child, "default"))
            apply_actuator(r, child, &filled->actuator);
    }
    FOR_TAGGED(child, node, "default") {
        const char *name = read_required(r, child, "class");
        if (name_find(&document_of(node)->class_names, name) >= 0)
            reader_fail(r, child->source, "the class name '%s' is already used", name);
        if (reader_ok(r))
            fill_class(r, child, add_class(document_of(node), filled, name));
    }
}

static int count_classes(const XmlNode *node) {
    int count = 1;
    FOR_TAGGED(child, node, "default") {
        count += count_classes(child);
    }
    return count;
}

void read_defaults(Reader *r, XmlNode *root) {
    Document *document = document_of(root);
    int capacity = count_classes(root);
    document->classes = ARENA_ARRAY(r->scratch, DefaultClass, capacity);
    document->class_names = name_table(r->scratch, capacity);
    if (!reader_allocated(r, document->classes))
        return;
    DefaultClass built_in = built_in_class(document),
                 *main_class = add_class(document, &built_in, "main");
    FOR_TAGGED(section, root, "default") {
        const char *name = xml_attribute(section, "class");
        if (name && strcmp(name, main_class->name) != 0)
            reader_fail(r, section->source,
                        "the outermost <default> is the class 'main', so '%s' must go inside it",
                        name);
        fill_class(r, section, main_class);
    }
}

const DefaultClass *read_class(Reader *r, const XmlNode *node, const char *name,
                               const DefaultClass *inherited) {
    const Document *document = document_of(node);
    const char *wanted = xml_attribute(node, name);
    if (!inherited || inherited->document != document)
        inherited = document->classes;
    if (!wanted)
        return inherited;
    int index = name_find(&document->class_names, wanted);
    if (index >= 0)
        return &document->classes[index];
    stx_error *error = r->error;
    reader_fail(r, node->source, "unknown class '%s'", wanted);
    for (KnownNames known = make_known_names(error, wanted); known.listed < document->class_count;)
        add_known_name(&known, document->classes[known.listed].name);
    return inherited;
}
