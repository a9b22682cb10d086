#include "host/formats/mjcf/defaults.h"

#include <string.h>

#include "host/formats/mjcf/sections.h"

/* MuJoCo's own defaults. */
static const DefaultClass BUILT_IN = {
    .name = "main",
    .joint = {.type = JOINT_HINGE,
              .axis = {0, 0, 1},
              .travel.limited = IS_AUTO,
              .force.limited = IS_AUTO},
    .geom = {.geom = {.type = GEOM_SPHERE,
                      .contype = 1,
                      .conaffinity = 1,
                      .surface = {3, {1, 0.005, 0.0001}, 0},
                      .material.restitution = -1},
             .orientation.rotation.w = 1,
             .density = 1000,
             .mass = -1},
    .pair = {3, {1, 1, 0.005, 0.0001, 0.0001}, 0},
    .actuator.actuator = {.target = {NONE, NONE},
                          .gear = {1},
                          .gain = {1, 0, 0},
                          .ctrl.limited = IS_AUTO,
                          .force.limited = IS_AUTO},
};

static DefaultClass *add_class(Reader *r, const DefaultClass *parent, const char *name) {
    DefaultClass *added = &r->classes[r->class_count];
    *added = *parent;
    added->name = name;
    name_insert(&r->class_names, name, r->class_count++);
    return added;
}

static void fill_class(Reader *r, const XmlNode *node, DefaultClass *filled) {
    FOR_CHILDREN(child, node) {
        if (xml_is(child, "joint"))
            apply_joint(r, child, &filled->joint);
        else if (xml_is(child, "geom"))
            apply_geom(r, child, &filled->geom);
        else if (xml_is(child, "pair"))
            apply_pair(r, child, &filled->pair);
        else if (!xml_is(child, "default"))
            apply_actuator(r, child, &filled->actuator);
    }
    FOR_TAGGED(child, node, "default") {
        const char *name = read_required(r, child, "class");
        if (name_find(&r->class_names, name) >= 0)
            reader_fail(r, child->source, "the class name '%s' is already used", name);
        if (reader_ok(r))
            fill_class(r, child, add_class(r, filled, name));
    }
}

static int count_classes(const XmlNode *node) {
    int count = 1;
    FOR_TAGGED(child, node, "default") {
        count += count_classes(child);
    }
    return count;
}

void read_defaults(Reader *r, const XmlNode *root) {
    int capacity = count_classes(root);
    r->classes = ARENA_ARRAY(r->scratch, DefaultClass, capacity);
    r->class_names = name_table(r->scratch, capacity);
    if (r->scratch->exhausted) {
        reader_take(r, fail_memory(r->error));
        return;
    }
    DefaultClass *main_class = add_class(r, &BUILT_IN, BUILT_IN.name);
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
    const char *wanted = xml_attribute(node, name);
    if (!wanted)
        return inherited;
    int index = name_find(&r->class_names, wanted);
    if (index >= 0)
        return &r->classes[index];
    stx_error *error = r->error;
    reader_fail(r, node->source, "unknown class '%s'", wanted);
    for (int listed = 0; listed < r->class_count;)
        error_list_known(error, r->classes[listed].name, &listed);
    return inherited;
}
