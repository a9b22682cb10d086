/* Builds a robot's tree of links and joints. Joints are numbered depth first, in the file's
 * order. */
#include "host/formats/urdf/urdf.h"

#include <string.h>

typedef enum JointKind {
    REVOLUTE,
    CONTINUOUS,
    PRISMATIC,
    FIXED,
    FLOATING,
    PLANAR,
    SPHERICAL
} JointKind;

static void refuse_xacro(Reader *r, const XmlNode *node, bool matters) {
    bool found = strncmp(node->tag, "xacro:", 6) == 0;
    for (const char **pair = node->attributes; matters && *pair; pair += 2)
        found |= strstr(pair[1], "${") || strstr(pair[1], "$(");
    if (found)
        reader_fail(
            r, node->source,
            "this is an unexpanded xacro file; run 'xacro FILE > robot.urdf', and load that");
    FOR_CHILDREN(child, node) {
        refuse_xacro(r, child,
                     matters ? !xml_is(child, "visual")
                             : !node->parent && word_index("link joint", child->tag) >= 0);
    }
}

static XmlNode *joined_link(Reader *r, const XmlNode *joint, const char *end, XmlNode **links,
                            const NameTable *names) {
    const XmlNode *node = required_child(r, joint, end);
    const char *name = node ? read_required(r, node, "link") : "";
    int index = name_find(names, name);
    if (node && index == NONE) {
        stx_error *error = r->error;
        reader_fail(r, node->source, "joint '%s' has the %s '%s', which is not a link",
                    read_label(joint).name, end, name);
        KnownNames known = make_known_names(error, name);
        FOR_TAGGED(link, joint->parent, "link") {
            add_known_name(&known, read_label(link).name);
        }
    }
    return index == NONE ? NULL : links[index];
}

/* Links the tree through `related`. A link points to its parent joint and its first child joint. A
 * joint points to its child link and to the next joint of its parent link. */
static void join_links(Reader *r, const XmlNode *root, XmlNode **links, const NameTable *names) {
    FOR_TAGGED(joint, root, "joint") {
        read_required(r, joint, "name");
        XmlNode *parent = joined_link(r, joint, "parent", links, names),
                *child = joined_link(r, joint, "child", links, names);
        if (!parent || !child)
            return;
        if (child->related[0])
            reader_fail(r, joint->source, "link '%s' is the child of two joints",
                        read_label(child).name);
        child->related[0] = joint;
        joint->related[0] = child;
        XmlNode **last = &parent->related[1];
        while (*last)
            last = &(*last)->related[1];
        *last = joint;
    }
}

static XmlNode *find_root_link(Reader *r, const XmlNode *root) {
    int count = 0, capacity = xml_count_children(root);
    NameTable names = name_table(r->scratch, capacity);
    XmlNode **links = ARENA_ARRAY(r->scratch, XmlNode *, capacity), *found = NULL;
    for (XmlNode *link = xml_seek(root->first_child, "link");
         link && reader_allocated(r, (const void *)links); link = xml_seek(link->next, "link")) {
        const char *name = read_required(r, link, "name");
        if (name_find(&names, name) != NONE)
            reader_fail(r, link->source, "the link name '%s' is already used", name);
        name_insert(&names, name, count);
        links[count++] = link;
    }
    if (reader_ok(r))
        join_links(r, root, links, &names);
    for (int i = 0; i < count; i++) {
        if (!links[i]->related[0] && found)
            reader_fail(r, links[i]->source,
                        "links '%s' and '%s' both have no parent, but a robot is one tree",
                        read_label(found).name, read_label(links[i]).name);
        found = links[i]->related[0] ? found : links[i];
    }
    if (!found)
        reader_fail(r, root->source, "the robot has no link without a parent");
    return reader_ok(r) ? found : NULL;
}

static void read_limit(Reader *r, const XmlNode *node, ModelJoint *joint) {
    const XmlNode *limit = xml_seek(node->first_child, "limit");
    double *range = joint->limit.range;
    if (limit) {
        read_number(r, limit, "lower", &range[0]);
        read_number(r, limit, "upper", &range[1]);
    }
    /* Equal limits lock a joint, except the zeros that stand for limits which were left out. */
    joint->limit.limited = range[0] < range[1] || (range[0] == range[1] && range[0] != 0);
    if (!joint->limit.limited)
        model_note(r->model, STX_NOTE_WARNING, node->source,
                   "joint '%s' has no range from lower to upper, so it has no limit",
                   joint->label.name);
}

/* Adds a planar joint as two slides and a hinge. */
static void add_planar(Reader *r, ModelJoint joint) {
    mat3 axes = basis_around(joint.axis);
    for (int k = 0; k < 3; k++) {
        ModelJoint piece = joint;
        piece.type = k < 2 ? JOINT_SLIDE : JOINT_HINGE;
        piece.axis = rotate(axes, unit3(k));
        piece.label.name = arena_format(r->scratch, "%s_%s", joint.label.name,
                                        k == 0   ? "x"
                                        : k == 1 ? "y"
                                                 : "turn");
        if (reader_allocated(r, piece.label.name))
            reader_record(r, model_add(r->model, STX_JOINT, &piece, r->error));
    }
}

static void read_joint(Reader *r, const XmlNode *node, int body) {
    read_required(r, node, "type");
    JointKind kind = (JointKind)read_choice(
        r, node, "type", "revolute continuous prismatic fixed floating planar spherical", FIXED);
    const XmlNode *axis = xml_seek(node->first_child, "axis"),
                  *dynamics = xml_seek(node->first_child, "dynamics");
    ModelJoint joint = {.label = read_label(node), .body = body, .axis = {1, 0, 0}};
    if (kind == FIXED)
        return;
    joint.type = kind == PRISMATIC   ? JOINT_SLIDE
                 : kind == FLOATING  ? JOINT_FREE
                 : kind == SPHERICAL ? JOINT_BALL
                                     : JOINT_HINGE;
    if (axis && joint_dofs(joint.type) == 1 && read_vec3(r, axis, "xyz", &joint.axis))
        joint.axis = unit_direction(r, axis, "xyz", joint.axis);
    if (dynamics) {
        read_nonnegative(r, dynamics, "damping", &joint.damping);
        read_nonnegative(r, dynamics, "friction", &joint.friction);
    }
    if (kind == REVOLUTE || kind == PRISMATIC)
        read_limit(r, node, &joint);
    if (kind == FLOATING && model_body_moves(r->model, r->model->bodies[body].parent))
        reader_unsupported(r, node->source, "a floating joint below a link that moves");
    else if (kind == PLANAR)
        add_planar(r, joint);
    else
        reader_record(r, model_add(r->model, STX_JOINT, &joint, r->error));
}

static bool has_floating_joint(const XmlNode *root_link) {
    for (const XmlNode *joint = root_link->related[1]; joint; joint = joint->related[1])
        if (xml_attribute(joint, "type") && strcmp(xml_attribute(joint, "type"), "floating") == 0)
            return true;
    return false;
}

static void add_link(Robot *robot, XmlNode *link, int parent, int depth) {
    Reader *r = robot->reader;
    stx_model *model = r->model;
    const XmlNode *joint = link->related[0];
    int index = model->count.objects[STX_BODY];
    ModelBody body = empty_body(read_label(link), parent);
    if (depth > MAX_XML_DEPTH)
        reader_fail(r, link->source, "links are nested beyond the limit of %d", MAX_XML_DEPTH);
    if (joint)
        read_origin(r, joint, &body.position, &body.rotation);
    body.joints.first = body.joints.end = model->count.objects[STX_JOINT];
    reader_record(r, model_add(model, STX_BODY, &body, r->error));
    if (!reader_ok(r))
        return;
    link->index = index;
    if (joint)
        read_joint(r, joint, index);
    else if (robot->options->floating_base && !has_floating_joint(link))
        reader_record(r, model_add(model, STX_JOINT,
                                   &(ModelJoint){.label = {"floating_base", link->source},
                                                 .type = JOINT_FREE,
                                                 .body = index,
                                                 .axis.z = 1},
                                   r->error));
    model->bodies[index].joints.end = model->count.objects[STX_JOINT];
    read_link(robot, link, index);
    for (const XmlNode *below = link->related[1]; below && reader_ok(r); below = below->related[1])
        add_link(robot, below->related[0], index, depth + 1);
}

/* Returns the joint that is mimicked, or NONE for a fixed joint, which stays at zero. */
static int mimicked_joint(Reader *r, const XmlNode *mimic) {
    const char *name = read_required(r, mimic, "joint");
    FOR_TAGGED(joint, mimic->parent->parent, "joint") {
        if (strcmp(read_label(joint).name, name) == 0 &&
            !has_joints(&r->model->bodies[joint->related[0]->index]))
            return NONE;
    }
    return read_scalar_joint(r, mimic, "joint");
}

static void add_mimic(Reader *r, const XmlNode *mimic, int joint) {
    ModelEquality equality = {.label = {"", mimic->source},
                              .type = EQUALITY_JOINT,
                              .active = true,
                              .polynomial = {0, 1},
                              .target = {joint, mimicked_joint(r, mimic)}};
    read_number(r, mimic, "offset", &equality.polynomial[0]);
    read_number(r, mimic, "multiplier", &equality.polynomial[1]);
    if (equality.target[1] == joint)
        reader_fail(r, mimic->source, "a joint cannot mimic itself");
    reader_record(r, model_add(r->model, STX_EQUALITY, &equality, r->error));
}

/* A `kv` of -1 gives a positive bias, which model_finish() takes as a damping ratio of 1. */
static void add_actuator(Reader *r, const XmlNode *node, int joint,
                         const stx_load_options *options) {
    const XmlNode *limit = xml_seek(node->first_child, "limit");
    double effort = 0;
    if (limit)
        read_number(r, limit, "effort", &effort);
    Bounds force = {effort > 0, {-fmax(effort, 0), fmax(effort, 0)}};
    ModelActuator actuator = {.label = read_label(node),
                              .target = {joint, NONE},
                              .gear = {1},
                              .law.gain = {1},
                              .ctrl = {force},
                              .force = force};
    if (strcmp(options->actuators, "position") == 0) {
        actuator.law.bias_type = BIAS_AFFINE;
        actuator.law.gain[0] = options->kp;
        store3(actuator.law.bias, v3(0, -options->kp, -options->kv));
        actuator.damping_ratio = options->kv < 0 ? RATIO_WITH_HELD_JOINTS : RATIO_NONE;
        actuator.ctrl[0] = r->model->joints[joint].limit;
    }
    reader_record(r, model_add(r->model, STX_ACTUATOR, &actuator, r->error));
}

/* Visits the joints in the model's order, so that the actuators have that order too. */
static void add_mimics_and_actuators(Reader *r, const XmlNode *link,
                                     const stx_load_options *options) {
    for (const XmlNode *node = link->related[1]; node; node = node->related[1]) {
        Range joints = r->model->bodies[node->related[0]->index].joints;
        const XmlNode *mimic = xml_seek(node->first_child, "mimic");
        bool scalar_joint =
            joints.end - joints.first == 1 && joint_dofs(r->model->joints[joints.first].type) == 1;
        if (scalar_joint && mimic)
            add_mimic(r, mimic, joints.first);
        else if (scalar_joint && options->actuators && strcmp(options->actuators, "none") != 0)
            add_actuator(r, node, joints.first, options);
        add_mimics_and_actuators(r, node->related[0], options);
    }
}

static void add_world(Reader *r, const XmlNode *root, bool with_floor) {
    ModelBody world = empty_body((Label){"world", root->source}, 0);
    FOR_TAGGED(link, root, "link") {
        if (strcmp(read_label(link).name, "world") == 0)
            world.label.name = "";
    }
    reader_record(r, model_add(r->model, STX_BODY, &world, r->error));
    ModelGeom ground = default_geom(0);
    ground.label = (Label){"floor", root->source};
    ground.type = GEOM_PLANE;
    if (with_floor)
        reader_record(r, model_add(r->model, STX_GEOM, &ground, r->error));
}

void urdf_read(Reader *r, XmlNode *root, const stx_load_options *options) {
    refuse_xacro(r, root, false);
    XmlNode *first = reader_ok(r) ? find_root_link(r, root) : NULL;
    int elements = xml_count_children(root) + 1, shapes = xml_count_subtree(root) / 3 + 1;
    ModelCounts capacity = {.objects = {[STX_BODY] = elements,
                                        [STX_JOINT] = 3 * elements,
                                        [STX_GEOM] = shapes,
                                        [STX_ACTUATOR] = elements,
                                        [STX_EQUALITY] = elements},
                            .objects[STX_MESH] = shapes,
                            .visuals = shapes,
                            .triangle_meshes = shapes};
    Robot robot = {.reader = r,
                   .options = options,
                   .mesh_names = name_table(r->scratch, shapes),
                   .drawn_mesh_names = name_table(r->scratch, shapes)};
    list_materials(&robot, root);
    if (!first || !reader_allocated(r, robot.mesh_names.slots))
        return;
    reader_record(r, model_reserve(r->model, &capacity, r->error));
    if (!reader_ok(r))
        return;
    r->model->adds_min_inertia = true;
    note_unread_elements(r->model, root);
    add_world(r, root, options->floor);
    add_link(&robot, first, 0, 0);
    FOR_TAGGED(link, root, "link") {
        if (!link->index)
            reader_fail(r, link->source, "link '%s' is in a loop of joints, which URDF cannot have",
                        read_label(link).name);
    }
    if (reader_ok(r))
        add_mimics_and_actuators(r, first, options);
    if (reader_ok(r))
        reader_record(r, model_allocate_states(r->model, r->error));
}
