/* Reads <joint> and <freejoint>. */
#include "host/formats/mjcf/bodies.h"

void apply_joint(Reader *r, const XmlNode *node, ModelJoint *spec) {
    spec->type = (JointType)read_choice(r, node, "type", "free ball slide hinge", (int)spec->type);
    read_vec3(r, node, "pos", &spec->position);
    read_vec3(r, node, "axis", &spec->axis);
    read_bounds(r, node, "", &spec->limit);
    read_bounds(r, node, "actuatorfrc", &spec->force);
    read_number(r, node, "margin", &spec->margin);
    read_softness(r, node, "limit", &spec->softness);

    read_number(r, node, "ref", &spec->reference);
    read_number(r, node, "springref", &spec->spring_reference);
    read_linear(r, node, "stiffness", &spec->stiffness);
    read_linear(r, node, "damping", &spec->damping);
    if (spec->damping < 0)
        reader_fail(r, node->source, "damping of <joint> cannot be negative");
    read_numbers(r, node, "springdamper", spec->spring_damper, 2, 2);
    read_nonnegative(r, node, "armature", &spec->armature);
    read_nonnegative(r, node, "frictionloss", &spec->friction);
}

static void resolve_joint(Reader *r, const XmlNode *node, ModelJoint *joint) {
    bool axial = joint->type == JOINT_HINGE || joint->type == JOINT_SLIDE;
    double unit = joint->type == JOINT_SLIDE ? 1 : compiler_of(node)->angle_unit;
    if (joint->type == JOINT_FREE) {
        joint->position = zero3();
        joint->limit.limited = IS_FALSE;
    }
    if (!axial)
        joint->force.limited = IS_FALSE;
    joint->axis = axial ? unit_direction(r, node, "axis", joint->axis) : unit3(2);
    joint->reference *= unit;
    joint->spring_reference *= unit;
    resolve_bounds(r, node, "", &joint->limit);
    resolve_bounds(r, node, "actuatorfrc", &joint->force);
    if (!joint->limit.limited)
        return;
    joint->limit.range[0] *= unit;
    joint->limit.range[1] *= unit;
    if (joint->type == JOINT_BALL && joint->limit.range[0] != 0)
        reader_fail(r, node->source, "the range of a ball joint must start at 0");
}

void read_joint(Reader *r, XmlNode *node, const Scope *scope) {
    ModelJoint joint = {.type = JOINT_FREE};
    if (xml_is(node, "joint")) {
        joint = read_class(r, node, "class", scope->inherited)->joint;
        apply_joint(r, node, &joint);
    }
    joint.label = read_label(node);
    joint.body = scope->body;
    joint.position = add_product(scope->position, quat_matrix(scope->rotation), joint.position);
    joint.axis = rotate(quat_matrix(scope->rotation), joint.axis);
    node->index = r->model->count.objects[STX_JOINT];
    resolve_joint(r, node, &joint);
    reader_record(r, model_add(r->model, STX_JOINT, &joint, r->error));
}
