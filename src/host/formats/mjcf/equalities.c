/* Reads the <connect>, <weld>, <joint> and <tendon> elements of <equality>. */
#include "host/formats/mjcf/defaults.h"
#include "host/formats/mjcf/sections.h"

/* The anchor is in the first body for a connect, and in the second for a weld. The other frame
 * coincides with it at qpos0, unless a weld has a relpose. */
static void place_frames(Reader *r, const XmlNode *node, ModelEquality *equality) {
    int given = equality->type == EQUALITY_WELD;
    double relative[7] = {0};
    if (!given)
        read_required(r, node, "anchor");
    read_vec3(r, node, "anchor", &equality->frame[given].position);
    read_numbers(r, node, "relpose", relative, 7, 7);
    if (!reader_ok(r))
        return;
    equality->frame[!given] = quat_squared_norm(load_quat(relative + 3)) > 0
                                  ? make_pose(load3(relative), load_quat(relative + 3))
                                  : coincident_frame(r->model, equality, given);
}

static void read_body_equality(Reader *r, const XmlNode *node, ModelEquality *equality) {
    read_number(r, node, "torquescale", &equality->torque_scale);
    equality->rotates_freely = equality->type == EQUALITY_CONNECT || equality->torque_scale == 0;
    equality->by_sites = xml_attribute(node, "site1") || xml_attribute(node, "site2");
    if (!equality->by_sites) {
        equality->target[0] = read_reference(r, node, "body1", STX_BODY);
        equality->target[1] =
            xml_attribute(node, "body2") ? read_reference(r, node, "body2", STX_BODY) : 0;
        place_frames(r, node, equality);
    } else if (xml_attribute(node, "body1") || xml_attribute(node, "body2") ||
               xml_attribute(node, "anchor") || xml_attribute(node, "relpose")) {
        reader_fail(r, node->source, "<%s> takes either two sites, or bodies and their frames",
                    node->tag);
    } else {
        equality->target[0] = read_reference(r, node, "site1", STX_SITE);
        equality->target[1] = read_reference(r, node, "site2", STX_SITE);
    }
}

static void read_coupling(Reader *r, const XmlNode *node, ModelEquality *equality) {
    static const char *const NAMES[2][2] = {{"joint1", "joint2"}, {"tendon1", "tendon2"}};
    bool tendons = equality->type == EQUALITY_TENDON;
    read_numbers(r, node, "polycoef", equality->polynomial, 1, 5);
    for (int k = 0; k < 2 && (k == 0 || xml_attribute(node, NAMES[tendons][k])); k++)
        equality->target[k] = tendons ? read_reference(r, node, NAMES[tendons][k], STX_TENDON)
                                      : read_scalar_joint(r, node, NAMES[tendons][k]);
}

static void read_targets(Reader *r, const XmlNode *node, ModelEquality *equality) {
    switch (equality->type) {
    case EQUALITY_CONNECT:
    case EQUALITY_WELD:
        read_body_equality(r, node, equality);
        break;
    case EQUALITY_JOINT:
    case EQUALITY_TENDON:
        read_coupling(r, node, equality);
        break;
    }
}

void read_equalities(Reader *r, XmlNode *root) {
    FOR_TAGGED(section, root, "equality") {
        FOR_CHILDREN(node, section) {
            ModelEquality equality = {
                .label = read_label(node),
                .type = (EqualityType)word_index("connect weld joint tendon", node->tag),
                .target = {NONE, NONE},
                .active = read_class(r, node, "class", NULL)->equality_is_active,
                .frame = {identity_pose(), identity_pose()},
                .polynomial = {0, 1},
                .torque_scale = 1,
                .softness = read_class(r, node, "class", NULL)->equality_softness};
            read_softness(r, node, "", &equality.softness);
            equality.active = read_choice(r, node, "active", "false true", equality.active);
            read_targets(r, node, &equality);
            if (equality.target[0] == equality.target[1])
                reader_fail(r, node->source, "<%s> names the same thing twice", node->tag);
            reader_record(r, model_add(r->model, STX_EQUALITY, &equality, r->error));
        }
    }
}
