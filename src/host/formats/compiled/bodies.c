/* Reads the bodies, joints, sites and cameras of a compiled model. */
#include "host/formats/compiled/passes.h"
#include "host/model/checks.h"

/* Returns the largest of the values of a joint's dofs. If they differ, the model gets them all. */
static double convert_dofs(const Compiled *c, const char *field, Range dofs, const double **all) {
    double largest = nonnegative_at(c, field, dofs.first);
    bool differ = false;
    for (int dof = dofs.first + 1; dof < dofs.end; dof++) {
        double value = nonnegative_at(c, field, dof);
        differ |= value != largest;
        largest = fmax(largest, value);
    }
    if (differ && !*all) {
        double *values = ARENA_ARRAY(&c->r->model->arena, double, field_length(c, field));
        if (reader_allocated(c->r, values))
            read_field_row(c, field, 0, field_length(c, field), values);
        *all = values;
    }
    return largest;
}

/* The spring of a ball or a free joint can only rest where the joint starts. */
static void check_spring(const Compiled *c, const ModelJoint *joint) {
    for (int k = joint->qpos;
         joint->stiffness != 0 && k < joint->qpos + joint_positions(joint->type); k++)
        if (number_at(c, "qpos_spring", k) != number_at(c, "qpos0", k))
            COMPILED_UNSUPPORTED(
                c, "qpos_spring of '%s': a rest pose of a ball or free joint other than qpos0",
                joint->label.name);
}

/* `next` has the first addresses in qpos and in qvel that no joint has yet. */
static void convert_joint(const Compiled *c, int body, ModelJoint *next) {
    stx_model *model = c->r->model;
    int j = model->count.objects[STX_JOINT];
    ModelJoint joint = {.label = label_at(c, "name_jntadr", j),
                        .type = (JointType)index_at(c, "jnt_type", j, 0, JOINT_HINGE + 1),
                        .body = index_at(c, "jnt_bodyid", j, body, body + 1),
                        .qpos = next->qpos,
                        .dof = next->dof,
                        .position = vec3_at(c, "jnt_pos", j),
                        .axis = vec3_at(c, "jnt_axis", j),
                        .limit = bounds_at(c, "jnt_", j),
                        .force = bounds_at(c, "jnt_actfrc", j),
                        .margin = number_at(c, "jnt_margin", j),
                        .spring_reference = number_at(c, "qpos_spring", next->qpos),
                        .stiffness = number_at(c, "jnt_stiffness", j),
                        .softness = softness_at(c, "jnt", "", j)};
    Range dofs = {joint.dof, joint.dof + joint_dofs(joint.type)};
    joint.armature = convert_dofs(c, "dof_armature", dofs, &model->dof_armature);
    joint.damping = convert_dofs(c, "dof_damping", dofs, &model->dof_damping);
    joint.friction = convert_dofs(c, "dof_frictionloss", dofs, &model->dof_frictionloss);
    if (joint_dofs(joint.type) == 1) {
        joint.reference = number_at(c, "qpos0", joint.qpos);
        if (norm(joint.axis) < 1e-10)
            COMPILED_FAIL(c, "row %d of jnt_axis is zero", j);
        else
            joint.axis = mul(joint.axis, 1 / norm(joint.axis));
    } else {
        check_spring(c, &joint);
        joint.axis = unit3(2);
        joint.spring_reference = 0;
        joint.force.limited = false;
    }
    /* MuJoCo starts a free body at qpos0, whatever its body_pos says. */
    if (joint.type == JOINT_FREE) {
        double pose[7];
        for (int k = 0; k < LENGTH(pose); k++)
            pose[k] = number_at(c, "qpos0", joint.qpos + k);
        quat rotation = load_quat(pose + 3);
        model->bodies[body].position = load3(pose);
        model->bodies[body].rotation =
            quat_squared_norm(rotation) > 0 ? quat_normalized(rotation) : identity_quat();
        joint.position = zero3();
        joint.limit.limited = false;
    }
    next->qpos += joint_positions(joint.type);
    next->dof = dofs.end;
    add_object(c, STX_JOINT, &joint);
}

/* Bodies are in depth-first order, so a parent is the previous body or one of its ancestors. */
static int convert_parent(const Compiled *c, int body) {
    int parent = index_at(c, "body_parentid", body, 0, body ? body : 1), ancestor = body - 1;
    while (ancestor > parent)
        ancestor = c->r->model->bodies[ancestor].parent;
    if (body && ancestor != parent)
        COMPILED_FAIL(c, "body_parentid is not in depth-first order at body %d", body);
    return parent;
}

void convert_bodies(const Compiled *c) {
    stx_model *model = c->r->model;
    ModelJoint next = {0};
    integer_at(c, "body_parentid", 0);
    FOR_ROWS(b, c, "body_parentid") {
        ModelBody body = empty_body(label_at(c, "name_bodyadr", b), convert_parent(c, b));
        body.joints.first = model->count.objects[STX_JOINT];
        body.joints.end = body.joints.first +
                          index_at(c, "body_jntnum", b, 0,
                                   b ? field_length(c, "jnt_type") - body.joints.first + 1 : 1);
        body.mocap = b && integer_at(c, "body_mocapid", b) >= 0 ? model->nmocap++ : NONE;
        body.gravcomp = number_at(c, "body_gravcomp", b);
        if (b) {
            body.position = vec3_at(c, "body_pos", b);
            body.rotation = quat_at(c, "body_quat", b);
            body.inertial = (Inertial){nonnegative_at(c, "body_mass", b),
                                       vec3_at(c, "body_ipos", b), quat_at(c, "body_iquat", b),
                                       v3(nonnegative_at(c, "body_inertia", 3LL * b),
                                          nonnegative_at(c, "body_inertia", 3LL * b + 1),
                                          nonnegative_at(c, "body_inertia", 3LL * b + 2))};
        }
        add_object(c, STX_BODY, &body);
        for (int j = body.joints.first; j < body.joints.end && reader_ok(c->r); j++)
            convert_joint(c, b, &next);
        if (reader_ok(c->r) && body_fault(model, &body))
            COMPILED_FAIL(c, "body '%s': %s", body.label.name, body_fault(model, &body));
    }
    if (model->count.objects[STX_JOINT] != field_length(c, "jnt_type"))
        COMPILED_FAIL(c, "body_jntnum does not add up to the number of joints");
}

void convert_sites(const Compiled *c) {
    FOR_ROWS(s, c, "site_type") {
        ModelSite site = {label_at(c, "name_siteadr", s),
                          (GeomType)index_at(c, "site_type", s, GEOM_SPHERE, GEOM_MESH + 1),
                          object_at(c, "site_bodyid", s, STX_BODY),
                          vec3_at(c, "site_pos", s),
                          vec3_at(c, "site_size", s),
                          quat_at(c, "site_quat", s)};
        if (site.type == GEOM_MESH) {
            COMPILED_UNSUPPORTED(c, "site '%s': the shape of a site of type mesh", site.label.name);
            site.type = GEOM_SPHERE;
        }
        add_object(c, STX_SITE, &site);
    }
}

void convert_cameras(const Compiled *c) {
    FOR_ROWS(i, c, "cam_mode") {
        Camera camera = {
            (CameraMode)index_at(c, "cam_mode", i, 0, CAMERA_TARGET_BODY_COM + 1),
            object_at(c, "cam_bodyid", i, STX_BODY),
            index_at(c, "cam_targetbodyid", i, NONE, c->r->model->count.objects[STX_BODY])};
        add_object(c, STX_CAMERA,
                   &(ModelCamera){label_at(c, "name_camadr", i), camera, vec3_at(c, "cam_pos", i),
                                  quat_at(c, "cam_quat", i), default_lens()});
    }
}
