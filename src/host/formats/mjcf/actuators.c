/* <general>, and <motor>, <position> and <velocity>, which are shorthands for it. */
#include "host/formats/mjcf/defaults.h"
#include "host/formats/mjcf/sections.h"

enum { MOST_LAW_NUMBERS = 10 };

static Law read_law(Reader *r, const XmlNode *node, const char *name, const char *choices,
                    Law law) {
    int index = read_choice(r, node, name, choices, (int)law);
    return index < LAW_OTHER ? (Law)index : LAW_OTHER;
}

static void apply_general(Reader *r, const XmlNode *node, ActuatorDraft *draft) {
    draft->gain_law =
        read_law(r, node, "gaintype", "fixed affine muscle dcmotor user", draft->gain_law);
    draft->bias_law =
        read_law(r, node, "biastype", "none affine muscle dcmotor user", draft->bias_law);
    read_vec3_prefix(r, node, "gainprm", MOST_LAW_NUMBERS, &draft->actuator.gain);
    read_vec3_prefix(r, node, "biasprm", MOST_LAW_NUMBERS, &draft->actuator.bias);
}

static void apply_shorthand(Reader *r, const XmlNode *node, ActuatorDraft *draft) {
    vec3 *gain = &draft->actuator.gain, *bias = &draft->actuator.bias;
    draft->gain_law = LAW_CONSTANT;
    draft->bias_law = xml_is(node, "motor") ? LAW_CONSTANT : LAW_AFFINE;
    if (xml_is(node, "motor")) {
        gain->x = 1;
    } else if (xml_is(node, "velocity")) {
        read_number(r, node, "kv", &gain->x);
        *bias = v3(0, 0, -gain->x);
    } else {
        double damping = 0;
        read_number(r, node, "kp", &gain->x);
        bias->y = -gain->x;
        if (read_nonnegative(r, node, "kv", &damping))
            bias->z = -damping;
    }
}

void apply_actuator(Reader *r, const XmlNode *node, ActuatorDraft *draft) {
    read_integer(r, node, "group", &draft->group);
    read_numbers(r, node, "gear", draft->actuator.gear, 1, 6);
    read_bounds(r, node, "ctrl", &draft->actuator.ctrl);
    read_bounds(r, node, "force", &draft->actuator.force);
    if (xml_is(node, "general"))
        apply_general(r, node, draft);
    else
        apply_shorthand(r, node, draft);
}

static void resolve_laws(Reader *r, const XmlNode *node, ActuatorDraft *draft) {
    ModelActuator *actuator = &draft->actuator;
    if (draft->gain_law == LAW_OTHER || draft->bias_law == LAW_OTHER) {
        reader_unsupported(r, node->source, "a gaintype or biastype beyond affine");
        actuator->disabled = true;
    }
    if (draft->gain_law == LAW_CONSTANT)
        actuator->gain = v3(actuator->gain.x, 0, 0);
    if (draft->bias_law == LAW_CONSTANT)
        actuator->bias = zero3();
    if (actuator->gain.x == -actuator->bias.y && actuator->bias.z > 0) {
        reader_unsupported(r, node->source,
                           "a damping ratio, as a servo's positive third biasprm,");
        actuator->bias.z = 0;
    }
}

/* One whose transmission was skipped keeps its place in ctrl, and does nothing. */
static void read_transmission(Reader *r, const XmlNode *node, ModelActuator *actuator) {
    static const char *const SKIPPED[] = {"tendon", "site", "cranksite", "body"};
    for (int i = 0; i < LENGTH(SKIPPED); i++) {
        if (xml_attribute(node, SKIPPED[i])) {
            actuator->disabled = true;
            return;
        }
    }
    bool in_parent = xml_attribute(node, "jointinparent") != NULL;
    if (in_parent && xml_attribute(node, "joint"))
        reader_fail(r, node->source, "<%s> has both joint and jointinparent", node->tag);
    int joint = read_reference(r, node, in_parent ? "jointinparent" : "joint", STX_JOINT);
    actuator->target[0] = joint;
    if (in_parent && joint != NONE && joint_dofs(r->model->joints[joint].type) > 1) {
        reader_unsupported(r, node->source, "jointinparent on a ball or free joint");
        actuator->disabled = true;
    }
}

static void read_actuator(Reader *r, const XmlNode *node) {
    ActuatorDraft draft = read_class(r, node, "class", r->classes)->actuator;
    ModelActuator *actuator = &draft.actuator;
    apply_actuator(r, node, &draft);
    actuator->label = read_label(node);
    actuator->disabled =
        (unsigned)draft.group < 32 && (r->compiler.disabled_actuator_groups >> draft.group & 1);
    resolve_bounds(r, node, "ctrl", &actuator->ctrl);
    resolve_bounds(r, node, "force", &actuator->force);
    resolve_laws(r, node, &draft);
    read_transmission(r, node, actuator);
    reader_take(r, model_add(r->model, STX_ACTUATOR, actuator, r->error));
}

void read_actuators(Reader *r, const XmlNode *root) {
    FOR_TAGGED(section, root, "actuator") {
        FOR_CHILDREN(node, section) {
            read_actuator(r, node);
        }
    }
}
