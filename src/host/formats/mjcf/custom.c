/* What MJCF has no element for, as <custom> entries whose names start with "stiction/". */
#include <stdio.h>
#include <string.h>

#include "host/formats/mjcf/sections.h"
#include "host/model/soft.h"
#include "host/support/dense.h"
#include "kernels/model/solver_options.h"

static const char PREFIX[] = "stiction/";

/* Those up to ROUND can name an object, and from DISH on they must. */
typedef enum Entry {
    RESTITUTION,
    COMPLIANCE,
    DISH,
    BOLT,
    NUT,
    PRESSURE,
    RIGID,
    NEO_HOOKEAN,
    ROUND,
    ITERATIONS,
    TOLERANCE,
    SOLVER
} Entry;
static const char ENTRY_NAMES[] = "restitution compliance dish bolt nut pressure rigid neohookean "
                                  "round iterations tolerance solver";

static void read_material(Reader *r, const XmlNode *node, Entry entry, Material *material) {
    if (entry == RESTITUTION) {
        if (read_nonnegative(r, node, "data", &material->restitution) && material->restitution > 1)
            reader_fail(r, node->source, "restitution must be between 0 and 1");
        return;
    }
    double numbers[2] = {0, 0};
    if (read_numbers(r, node, "data", numbers, 1, 2) && (numbers[0] <= 0 || numbers[1] < 0))
        reader_fail(r, node->source,
                    "compliance takes a positive stiffness, and a damping that is not negative");
    material->stiffness = numbers[0];
    material->damping = numbers[1];
}

/* Its gains then say only what it follows: a speed, a position, or a mix of the two. */
static void read_rigid(Reader *r, const XmlNode *node, const char *name) {
    int rigid = 0, index = find_reference(r, node, name, STX_ACTUATOR);
    read_integer(r, node, "data", &rigid);
    if (!reader_ok(r) || !rigid)
        return;
    ModelActuator *actuator = &r->model->actuators[index];
    if (!actuator->has_bias || (actuator->bias[1] >= 0 && actuator->bias[2] >= 0))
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
    reader_take(r, model_add_chamber(r->model, index, node->source, r->error));
}

static void read_solver_setting(Reader *r, const XmlNode *node, Entry entry) {
    stx_model *model = r->model;
    if (entry == TOLERANCE) {
        read_nonnegative(r, node, "data", &model->tolerance);
    } else if (entry == ITERATIONS) {
        read_integer(r, node, "data", &model->iterations);
        if (model->iterations < 1 || model->iterations > MAX_ITERATIONS)
            reader_fail(r, node->source, "iterations must be from 1 to the limit of %d",
                        MAX_ITERATIONS);
    } else if (reader_ok(r)) {
        model->solver = xml_attribute(node, "data");
        reader_take(r,
                    check_name("solver", &model->solver, (const char *const[]){SOLVER_NAMES NULL},
                               node->source, r->error));
    }
}

static void check_form(Reader *r, const XmlNode *node, Entry entry, const char *name) {
    const char *tag = entry == SOLVER ? "text" : "numeric", *object = strchr(name, '/');
    if (object && entry > ROUND)
        reader_fail(r, node->source, "%s%s is of the whole model, and takes no name", PREFIX, name);
    if (!xml_is(node, tag))
        reader_fail(r, node->source, "%s%s must be a <%s>", PREFIX, name, tag);
    read_required(r, node, "data");
    if (entry >= DISH && entry <= ROUND && !object)
        reader_fail(r, node->source, "%s%s needs a slash and the name of %s", PREFIX, name,
                    entry < PRESSURE ? "a geom"
                    : entry <= RIGID ? "an actuator"
                                     : "a flexcomp");
}

/* `name` is an entry, or an entry, a slash and an object. */
static void read_entry(Reader *r, const XmlNode *node, const char *name) {
    const char *object = strchr(name, '/');
    char word[32];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(name, "/"), name);
    int entry = word_index(ENTRY_NAMES, word), index = NONE;
    if (entry < 0) {
        stx_error *error = r->error;
        reader_fail(r, node->source, "unknown entry '%s' after '%s'", name, PREFIX);
        Known known = open_known(error, word);
        list_known_words(&known, ENTRY_NAMES);
        return;
    }
    check_form(r, node, (Entry)entry, name);
    if (object && entry < PRESSURE)
        index = find_reference(r, node, object + 1, STX_GEOM);
    if (object && entry == RIGID)
        read_rigid(r, node, object + 1);
    else if (object && entry == PRESSURE)
        read_pressure(r, node, object + 1);
    else if (object && entry > RIGID && !node->detail)
        reader_fail(r, node->source, "this file has no flexcomp '%s'", object + 1);
    else if (entry > ROUND)
        read_solver_setting(r, node, (Entry)entry);
    else if (entry <= COMPLIANCE)
        read_material(r, node, (Entry)entry,
                      index == NONE ? &r->model->material : &r->model->geoms[index].material);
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
