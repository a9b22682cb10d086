/* Reads the transmissions and the ranges of actuators. actuator_laws.c reads the rest. */
#include "host/formats/mjcf/defaults.h"
#include "host/formats/mjcf/sections.h"
#include "host/model/checks.h"

void apply_actuator(Reader *r, const XmlNode *node, ActuatorSpec *spec) {
    ModelActuator *a = &spec->actuator;
    read_integer(r, node, "group", &spec->group);
    read_numbers(r, node, "gear", a->gear, 1, 6);
    read_numbers(r, node, "lengthrange", a->length_range, 2, 2);
    read_bounds(r, node, "ctrl", &a->ctrl[INPUT_POSITION]);
    read_numbers(r, node, "posrange", a->ctrl[INPUT_POSITION].range, 2, 2);
    read_numbers(r, node, "velrange", a->ctrl[INPUT_VELOCITY].range, 2, 2);
    read_numbers(r, node, "ffrange", a->ctrl[INPUT_FORCE].range, 2, 2);
    read_bounds(r, node, "force", &a->force);
    read_bounds(r, node, "act", &a->activation);
    if (xml_is(node, "damper") || xml_is(node, "adhesion"))
        a->ctrl[0].limited = IS_TRUE;
    apply_law(r, node, spec);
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
    {"body", TRANSMISSION_BODY, STX_BODY, true},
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
        reader_fail(r, node->source, "<%s> needs one of joint, tendon, site and body", node->tag);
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

/* Returns the limit of an actuator's tendon, hinge or slide, or NULL. */
static const Bounds *target_limit(const stx_model *model, const ModelActuator *a) {
    if (a->transmission == TRANSMISSION_TENDON)
        return &model->tendons[a->target[0]].limit;
    bool is_scalar =
        a->transmission == TRANSMISSION_JOINT && joint_dofs(model->joints[a->target[0]].type) == 1;
    return is_scalar ? &model->joints[a->target[0]].limit : NULL;
}

static void inherit_range(Reader *r, const XmlNode *node, ModelActuator *a, double fraction) {
    Bounds *own = a->law.dynamics == DYNAMICS_INTEGRATOR ? &a->activation : &a->ctrl[0];
    const Bounds *target = target_limit(r->model, a);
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

/* A muscle whose range is left empty gets it from runtime/length_ranges.c. */
static void choose_length_range(const stx_model *model, const Compiler *compiler,
                                ModelActuator *a) {
    const Bounds *limit = target_limit(model, a);
    if (compiler->keeps_length_ranges && a->length_range[0] < a->length_range[1])
        return;
    double gear = compiler->limits_are_length_ranges && limit && limit->limited ? a->gear[0] : 0;
    for (int k = 0; k < 2; k++)
        a->length_range[k] = gear != 0 ? gear * limit->range[k ^ (gear < 0)] : 0;
}

/* Keeps the bounds of those controls that a PID controller has, in their order. */
static void list_controls(ModelActuator *a) {
    int inputs = a->law.gain_type == GAIN_PID ? a->law.inputs : 1, count = 0;
    for (int input = 0; input < PID_INPUTS; input++) {
        Bounds own = a->ctrl[input];
        own.limited = input == INPUT_POSITION ? own.limited : own.range[0] < own.range[1];
        a->ctrl[input] = (Bounds){0};
        if (inputs >> input & 1)
            a->ctrl[count++] = own;
    }
}

static void read_actuator(Reader *r, XmlNode *node, const Compiler *compiler) {
    ActuatorSpec spec = read_class(r, node, "class", NULL)->actuator;
    ModelActuator *a = &spec.actuator;
    apply_actuator(r, node, &spec);
    a->label = read_label(node);
    a->law = spec.latest.law;
    a->disabled =
        spec.latest.unsupported ||
        ((unsigned)spec.group < 32 && (compiler->disabled_actuator_groups >> spec.group & 1));
    if (spec.latest.unsupported)
        reader_unsupported(r, node->source, "the type \"%s\" of <%s>", spec.latest.unsupported,
                           node->tag);
    read_transmission(r, node, a);
    if (law_fault(&a->law))
        reader_fail(r, node->source, "%s", law_fault(&a->law));
    a->damping_ratio =
        is_servo(&a->law) && a->law.bias[2] > 0 ? RATIO_WITH_FREE_JOINTS : RATIO_NONE;
    if (spec.latest.inherited_range > 0 && is_servo(&a->law) && a->target[0] != NONE)
        inherit_range(r, node, a, spec.latest.inherited_range);
    if (is_muscle(&a->law) && a->target[0] != NONE)
        choose_length_range(r->model, compiler, a);
    resolve_bounds(r, node, "ctrl", &a->ctrl[0]);
    list_controls(a);
    resolve_bounds(r, node, "force", &a->force);
    resolve_bounds(r, node, "act", &a->activation);
    node->index = r->model->count.objects[STX_ACTUATOR];
    reader_record(r, model_add(r->model, STX_ACTUATOR, a, r->error));
}

void read_actuators(Reader *r, XmlNode *root) {
    FOR_TAGGED(section, root, "actuator") {
        FOR_CHILDREN(node, section) {
            read_actuator(r, node, compiler_of(root));
        }
    }
}
