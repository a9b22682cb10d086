/* Reads the settings that MJCF lacks, from <custom> entries whose names start with "stiction/". */
#include <stdio.h>
#include <string.h>

#include "host/formats/mjcf/sections.h"
#include "host/model/soft/bodies.h"
#include "host/support/dense.h"
#include "kernels/model/solver_options.h"

static const char PREFIX[] = "stiction/";

/* Returns the material of the geom with this name, or the model's own if the name is NULL. */
static Material *find_material(Reader *r, const XmlNode *node, const char *geom) {
    int index = geom ? find_reference(r, node, geom, STX_GEOM) : NONE;
    return index == NONE ? &r->model->material : &r->model->geoms[index].material;
}

static void read_restitution(Reader *r, const XmlNode *node, const char *geom) {
    Material *material = find_material(r, node, geom);
    if (read_nonnegative(r, node, "data", &material->restitution) && material->restitution > 1)
        reader_fail(r, node->source, "restitution must be between 0 and 1");
}

static void read_compliance(Reader *r, const XmlNode *node, const char *geom) {
    Material *material = find_material(r, node, geom);
    double numbers[2] = {0, 0};
    if (read_numbers(r, node, "data", numbers, 1, 2) && (numbers[0] <= 0 || numbers[1] < 0))
        reader_fail(r, node->source,
                    "compliance takes a positive stiffness, and a damping that is not negative");
    material->stiffness = numbers[0];
    material->damping = numbers[1];
}

/* An analytic SDF was read with its geom, so this only reports a geom that does not exist. */
static void check_geom(Reader *r, const XmlNode *node, const char *geom) {
    find_reference(r, node, geom, STX_GEOM);
}

/* A flexcomp marks its entries as it reads them, so an unmarked entry names none. */
static void check_flex(Reader *r, const XmlNode *node, const char *flex) {
    if (!node->detail)
        reader_fail(r, node->source, "this file has no flexcomp '%s'", flex);
}

/* The gains of a rigid servo say only what it tracks: a velocity, a position, or a mix of the
 * two. */
static void read_rigid(Reader *r, const XmlNode *node, const char *name) {
    int rigid = 0, index = find_reference(r, node, name, STX_ACTUATOR);
    read_integer(r, node, "data", &rigid);
    if (!reader_ok(r) || !rigid)
        return;
    ModelActuator *actuator = &r->model->actuators[index];
    if (actuator->law.bias_type != BIAS_AFFINE ||
        (actuator->law.bias[1] >= 0 && actuator->law.bias[2] >= 0))
        reader_fail(r, node->source, "'%s' must be a position or velocity servo to be rigid", name);
    else if (actuator->transmission == TRANSMISSION_JOINT && actuator->target[0] != NONE &&
             r->model->joints[actuator->target[0]].force.limited)
        reader_fail(r, node->source,
                    "'%s' is rigid, so its force is limited by its own forcerange, and its joint "
                    "can have no actuatorfrcrange",
                    name);
    actuator->rigid = true;
}

static void read_pressure(Reader *r, const XmlNode *node, const char *name) {
    int is_on = 0, index = find_reference(r, node, name, STX_ACTUATOR);
    read_integer(r, node, "data", &is_on);
    if (!reader_ok(r) || !is_on)
        return;
    dense_zero(r->model->actuators[index].gear, LENGTH(r->model->actuators[index].gear));
    reader_record(r, model_add_chamber(r->model, index, node->source, r->error));
}

static void read_iterations(Reader *r, const XmlNode *node, const char *name) {
    (void)name;
    read_integer(r, node, "data", &r->model->iterations);
    if (r->model->iterations < 1 || r->model->iterations > MAX_ITERATIONS)
        reader_fail(r, node->source, "iterations must be from 1 to the limit of %d",
                    MAX_ITERATIONS);
}

static void read_tolerance(Reader *r, const XmlNode *node, const char *name) {
    (void)name;
    read_nonnegative(r, node, "data", &r->model->tolerance);
}

static void read_solver(Reader *r, const XmlNode *node, const char *name) {
    (void)name;
    r->model->solver = xml_attribute(node, "data");
    reader_record(r, check_name("solver", &r->model->solver,
                                (const char *const[]){SOLVER_NAMES NULL}, node->source, r->error));
}

typedef struct Entry {
    const char *word, *tag;
    const char *object; /* what the name after a slash stands for, or NULL if it takes none */
    bool needs_object;
    void (*read)(Reader *r, const XmlNode *node, const char *name); /* gets that name, or NULL */
} Entry;

static const Entry ENTRIES[] = {
    {"restitution", "numeric", "a geom", false, read_restitution},
    {"compliance", "numeric", "a geom", false, read_compliance},
    {"dish", "numeric", "a geom", true, check_geom},
    {"bolt", "numeric", "a geom", true, check_geom},
    {"nut", "numeric", "a geom", true, check_geom},
    {"pressure", "numeric", "an actuator", true, read_pressure},
    {"rigid", "numeric", "an actuator", true, read_rigid},
    {"neohookean", "numeric", "a flexcomp", true, check_flex},
    {"round", "numeric", "a flexcomp", true, check_flex},
    {"iterations", "numeric", NULL, false, read_iterations},
    {"tolerance", "numeric", NULL, false, read_tolerance},
    {"solver", "text", NULL, false, read_solver},
};

static const Entry *find_entry(Reader *r, const XmlNode *node, const char *name) {
    char word[32];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(name, "/"), name);
    for (int i = 0; i < LENGTH(ENTRIES); i++)
        if (strcmp(word, ENTRIES[i].word) == 0)
            return &ENTRIES[i];
    stx_error *error = r->error;
    reader_fail(r, node->source, "unknown entry '%s' after '%s'", name, PREFIX);
    KnownNames known = make_known_names(error, word);
    for (int i = 0; i < LENGTH(ENTRIES); i++)
        add_known_name(&known, ENTRIES[i].word);
    return NULL;
}

/* `name` is an entry's word, which a slash and the name of an object may follow. */
static void read_entry(Reader *r, const XmlNode *node, const char *name) {
    const Entry *entry = find_entry(r, node, name);
    const char *slash = strchr(name, '/');
    if (!entry)
        return;
    if (slash && !entry->object)
        reader_fail(r, node->source, "%s%s applies to the whole model, and takes no name", PREFIX,
                    name);
    if (!xml_is(node, entry->tag))
        reader_fail(r, node->source, "%s%s must be a <%s>", PREFIX, name, entry->tag);
    read_required(r, node, "data");
    if (!slash && entry->needs_object)
        reader_fail(r, node->source, "%s%s needs a slash and the name of %s", PREFIX, name,
                    entry->object);
    if (reader_ok(r))
        entry->read(r, node, slash ? slash + 1 : NULL);
}

void read_custom(Reader *r, XmlNode *root) {
    FOR_TAGGED(section, root, "custom") {
        FOR_CHILDREN(node, section) {
            const char *name = read_label(node).name;
            if (strncmp(name, PREFIX, strlen(PREFIX)) == 0)
                read_entry(r, node, name + strlen(PREFIX));
        }
    }
}
