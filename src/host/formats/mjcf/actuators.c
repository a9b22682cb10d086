/* Reads <general> actuators, and the elements that are shorthands for it. */
#include "host/formats/mjcf/defaults.h"
#include "host/formats/mjcf/sections.h"

/* Reads a type of gain, bias or dynamics. An unsupported type marks the spec, and gives 0. */
static int read_kind(Reader *r, const XmlNode *node, const char *name, const char *choices,
                     int otherwise, ActuatorSpec *spec) {
    const char *value = xml_attribute(node, name);
    if (!value || word_index("muscle dcmotor user", value) < 0)
        return read_choice(r, node, name, choices, otherwise);
    spec->unsupported = name;
    return 0;
}

static void apply_general(Reader *r, const XmlNode *node, ActuatorSpec *spec) {
    ModelActuator *a = &spec->actuator;
    double dynamics[GAIN_BIAS_NUMBERS] = {a->time_constant};
    a->affine_gain =
        read_kind(r, node, "gaintype", "fixed affine muscle dcmotor user", a->affine_gain, spec);
    a->has_bias =
        read_kind(r, node, "biastype", "none affine muscle dcmotor user", a->has_bias, spec);
    a->dynamics = (Dynamics)read_kind(r, node, "dyntype",
                                      "none integrator filter filterexact muscle dcmotor user",
                                      (int)a->dynamics, spec);
    read_numbers(r, node, "gainprm", a->gain, 1, GAIN_BIAS_NUMBERS);
    read_numbers(r, node, "biasprm", a->bias, 1, GAIN_BIAS_NUMBERS);
    read_numbers(r, node, "dynprm", dynamics, 1, GAIN_BIAS_NUMBERS);
    a->time_constant = dynamics[0];
    read_bool(r, node, "actearly", &a->acts_early);
}

/* A positive bias[2] holds a damping ratio, which model_finish() converts to a damping. */
static void apply_servo(Reader *r, const XmlNode *node, ActuatorSpec *spec) {
    ModelActuator *a = &spec->actuator;
    double value = 0;
    read_number(r, node, "kp", &a->gain[0]);
    a->bias[1] = -a->gain[0];
    if (read_nonnegative(r, node, "kv", &value))
        a->bias[2] = -value;
    if (read_nonnegative(r, node, "dampratio", &a->bias[2]) && value > 0)
        reader_fail(r, node->source, "<%s> has both kv and dampratio", node->tag);
    read_nonnegative(r, node, "inheritrange", &spec->inherited_range);
    if (read_nonnegative(r, node, "timeconst", &a->time_constant))
        a->dynamics = a->time_constant > 0 ? DYNAMICS_EXACT_FILTER : DYNAMICS_NONE;
    if (xml_is(node, "intvelocity"))
        a->dynamics = DYNAMICS_INTEGRATOR;
}

static void apply_cylinder(Reader *r, const XmlNode *node, ModelActuator *a) {
    double diameter = 0;
    read_number(r, node, "area", &a->gain[0]);
    if (read_nonnegative(r, node, "diameter", &diameter))
        a->gain[0] = PI / 4 * square(diameter);
    read_numbers(r, node, "bias", a->bias, 3, 3);
    read_nonnegative(r, node, "timeconst", &a->time_constant);
    a->dynamics = DYNAMICS_FILTER;
}

static void apply_shorthand(Reader *r, const XmlNode *node, ActuatorSpec *spec) {
    ModelActuator *a = &spec->actuator;
    double damping = -a->gain[2];
    spec->unsupported = NULL;
    a->affine_gain = xml_is(node, "damper");
    a->has_bias = !xml_is(node, "motor") && !xml_is(node, "damper");
    if (!xml_is(node, "position"))
        a->dynamics = DYNAMICS_NONE;
    if (xml_is(node, "motor")) {
        a->gain[0] = 1;
    } else if (xml_is(node, "velocity")) {
        read_number(r, node, "kv", &a->gain[0]);
        store3(a->bias, v3(0, 0, -a->gain[0]));
    } else if (xml_is(node, "damper")) {
        read_nonnegative(r, node, "kv", &damping);
        store3(a->gain, v3(0, 0, -damping));
        a->ctrl.limited = IS_TRUE;
    } else if (xml_is(node, "cylinder")) {
        apply_cylinder(r, node, a);
    } else if (xml_is(node, "position") || xml_is(node, "intvelocity")) {
        apply_servo(r, node, spec);
    } else {
        spec->unsupported = "class";
    }
}

void apply_actuator(Reader *r, const XmlNode *node, ActuatorSpec *spec) {
    read_integer(r, node, "group", &spec->group);
    read_numbers(r, node, "gear", spec->actuator.gear, 1, 6);
    read_bounds(r, node, "ctrl", &spec->actuator.ctrl);
    read_bounds(r, node, "force", &spec->actuator.force);
    read_bounds(r, node, "act", &spec->actuator.activation);
    (xml_is(node, "general") ? apply_general : apply_shorthand)(r, node, spec);
}

typedef struct TransmissionForm {
    const char *attribute;
    TransmissionType type;
    stx_object target;
    bool is_supported;
} TransmissionForm;

static const TransmissionForm TRANSMISSION_FORMS[] = {
    {"joint", TRANSMISSION_JOINT, STX_JOINT, true},
    {"jointinparent", TRANSMISSION_JOINT, STX_JOINT, true},
    {"tendon", TRANSMISSION_TENDON, STX_TENDON, true},
    {"site", TRANSMISSION_SITE, STX_SITE, true},
    {"cranksite", TRANSMISSION_JOINT, STX_SITE, false},
    {"body", TRANSMISSION_JOINT, STX_BODY, false},
};

/* An actuator whose transmission was skipped keeps its place in ctrl, and does nothing. */
static void read_transmission(Reader *r, const XmlNode *node, ModelActuator *a) {
    const TransmissionForm *form = TRANSMISSION_FORMS;
    int given = 0;
    for (int i = 0; i < LENGTH(TRANSMISSION_FORMS); i++) {
        if (xml_attribute(node, TRANSMISSION_FORMS[i].attribute)) {
            form = &TRANSMISSION_FORMS[i];
            given++;
        }
    }
    if (given != 1)
        reader_fail(r, node->source, "<%s> needs one of joint, tendon and site", node->tag);
    a->disabled |= !form->is_supported;
    a->transmission = form->type;
    if (form->is_supported)
        a->target[0] = read_reference(r, node, form->attribute, form->target);
    if (form->type == TRANSMISSION_SITE && xml_attribute(node, "refsite"))
        a->target[1] = read_reference(r, node, "refsite", STX_SITE);
    if (xml_attribute(node, "jointinparent") && reader_ok(r) &&
        joint_dofs(r->model->joints[a->target[0]].type) > 1) {
        reader_unsupported(r, node->source, "jointinparent on a ball or free joint");
        a->disabled = true;
    }
}

static void inherit_range(Reader *r, const XmlNode *node, ModelActuator *a, double fraction) {
    const stx_model *model = r->model;
    Bounds *own = a->dynamics == DYNAMICS_INTEGRATOR ? &a->activation : &a->ctrl;
    const Bounds *target =
        a->transmission == TRANSMISSION_TENDON ? &model->tendons[a->target[0]].limit
        : a->transmission == TRANSMISSION_JOINT && joint_dofs(model->joints[a->target[0]].type) == 1
            ? &model->joints[a->target[0]].limit
            : NULL;
    if (!target || target->range[0] >= target->range[1] || own->range[0] != 0 ||
        own->range[1] != 0) {
        reader_fail(r, node->source,
                    "inheritrange needs a hinge, slide or tendon with a range, and no range of the "
                    "actuator's own");
        return;
    }
    double middle = (target->range[0] + target->range[1]) / 2,
           half = fraction * (target->range[1] - middle);
    own->range[0] = middle - half;
    own->range[1] = middle + half;
}

static void read_actuator(Reader *r, XmlNode *node, uint32_t disabled_groups) {
    ActuatorSpec spec = read_class(r, node, "class", NULL)->actuator;
    ModelActuator *a = &spec.actuator;
    apply_actuator(r, node, &spec);
    a->label = read_label(node);
    a->disabled =
        spec.unsupported || ((unsigned)spec.group < 32 && (disabled_groups >> spec.group & 1));
    if (spec.unsupported)
        reader_unsupported(r, node->source,
                           "the muscle, motor model or plugin that the %s of <%s> asks for",
                           spec.unsupported, node->tag);
    read_transmission(r, node, a);
    if (spec.inherited_range > 0 && a->has_bias && a->gain[0] == -a->bias[1] &&
        a->target[0] != NONE)
        inherit_range(r, node, a, spec.inherited_range);
    resolve_bounds(r, node, "ctrl", &a->ctrl);
    resolve_bounds(r, node, "force", &a->force);
    resolve_bounds(r, node, "act", &a->activation);
    node->index = r->model->count.objects[STX_ACTUATOR];
    reader_record(r, model_add(r->model, STX_ACTUATOR, a, r->error));
}

void read_actuators(Reader *r, XmlNode *root) {
    FOR_TAGGED(section, root, "actuator") {
        FOR_CHILDREN(node, section) {
            read_actuator(r, node, compiler_of(root)->disabled_actuator_groups);
        }
    }
}
