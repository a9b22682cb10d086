/* Reads the tree of bodies: <worldbody>, <body>, <frame> and <inertial>. */
#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/flexes.h"
#include "host/formats/mjcf/sections.h"
#include "host/model/checks.h"
#include "host/model/rod.h"
#include "host/model/soft/bodies.h"

static Inertial read_inertial(Reader *r, const XmlNode *node) {
    Inertial inertial = {0};
    Orientation orientation = {identity_quat(), false};
    read_required(r, node, "pos");
    read_required(r, node, "mass");
    read_vec3(r, node, "pos", &inertial.center);
    read_nonnegative(r, node, "mass", &inertial.mass);
    bool in_own_axes = read_orientation(r, node, &orientation);
    in_own_axes |= read_vec3(r, node, "diaginertia", &inertial.moments);
    inertial.axes = orientation.rotation;
    double full[6];
    if (!read_numbers(r, node, "fullinertia", full, 6, 6))
        return inertial;
    if (in_own_axes)
        reader_fail(r, node->source, "fullinertia cannot go with diaginertia or an orientation");
    MassSum sum = {inertial.mass, inertial.center,
                   s3(full[0], full[1], full[2], full[3], full[4], full[5])};
    return principal_inertial(&sum);
}

static void check_inertial(Reader *r, const XmlNode *node, Inertial *inertial) {
    switch (bound_inertial(&compiler_of(node)->mass_bounds, inertial)) {
    case INERTIA_VALID:
        break;
    case INERTIA_TOO_LARGE:
        reader_fail(r, node->source, "the body's mass or inertia is too large");
        break;
    case INERTIA_NEGATIVE:
        reader_fail(r, node->source, "the inertia has a negative principal moment");
        break;
    case INERTIA_UNBALANCED:
        reader_fail(r, node->source,
                    "no body has this inertia: one principal moment exceeds the sum of the "
                    "others; <compiler balanceinertia=\"true\"/> averages them");
        break;
    }
}

/* A body's contents are read in these passes, which gives MuJoCo's numbering. */
typedef enum Pass { JOINTS_AND_INERTIAL, SHAPES, FUSED_BODIES, BODIES } Pass;

typedef struct Contents {
    const XmlNode *inertial;
    Inertial given;
    GeomMass *geom_mass; /* NULL if the geoms add no mass */
} Contents;

/* Returns the scope inside a <frame> or a <body>, in the coordinates of the enclosing body. */
static Scope enter_scope(Reader *r, const XmlNode *node, const Scope *outer) {
    Scope inner = {outer->body, outer->depth + 1, zero3(), identity_quat(),
                   read_class(r, node, "childclass", outer->inherited)};
    Orientation orientation = {identity_quat(), false};
    read_vec3(r, node, "pos", &inner.position);
    read_orientation(r, node, &orientation);
    inner.rotation = orientation.rotation;
    to_body_frame(outer, &inner.position, &inner.rotation);
    if (inner.depth > 3 * MAX_XML_DEPTH)
        reader_fail(r, node->source, "with their copies, bodies are nested beyond the limit of %d",
                    3 * MAX_XML_DEPTH);
    return inner;
}

static void add_given_inertial(Reader *r, const XmlNode *node, const Scope *scope,
                               Contents *contents) {
    if (contents->inertial)
        reader_fail(r, node->source, "a body has at most one <inertial>");
    contents->inertial = node;
    contents->given = read_inertial(r, node);
    to_body_frame(scope, &contents->given.center, &contents->given.axes);
}

static void read_body(Reader *r, const XmlNode *node, const Scope *outer);
static void fuse_body(Reader *r, const XmlNode *node, const Scope *scope);

static bool is_in_body(const XmlNode *node) {
    while (node && !xml_is(node, "body"))
        node = node->parent;
    return node != NULL;
}

static void read_shape(Reader *r, XmlNode *node, const Scope *scope, Contents *contents) {
    if (xml_is(node, "geom"))
        read_geom(r, node, scope, contents->geom_mass);
    else if (xml_is(node, "site"))
        read_site(r, node, scope);
    else if (xml_is(node, "camera"))
        read_camera(r, node, scope);
    else if (xml_is(node, "light"))
        read_light(r, node, scope);
}

static void read_pass(Reader *r, const XmlNode *node, const Scope *scope, Pass pass,
                      Contents *contents) {
    for (XmlNode *child = node->first_child; child && reader_ok(r); child = child->next) {
        bool joint = xml_is(child, "joint") || xml_is(child, "freejoint"),
             inertial = xml_is(child, "inertial");
        bool fuses = pass >= FUSED_BODIES && is_fused(r, child, &r->model->bodies[scope->body]);
        if ((joint || inertial) && scope->body == 0 && !is_in_body(child)) {
            reader_fail(r, child->source, "the world cannot have a <%s>", child->tag);
        } else if (xml_is(child, "frame") || fuses) {
            Scope inner = enter_scope(r, child, scope);
            if (fuses && pass == FUSED_BODIES)
                fuse_body(r, child, &inner);
            read_pass(r, child, &inner, pass, contents);
        } else if (pass == JOINTS_AND_INERTIAL && joint) {
            read_joint(r, child, scope);
        } else if (pass == JOINTS_AND_INERTIAL && inertial) {
            add_given_inertial(r, child, scope, contents);
        } else if (pass == SHAPES) {
            read_shape(r, child, scope, contents);
        } else if (pass == BODIES && xml_is(child, "body")) {
            read_body(r, child, scope);
        } else if (pass == BODIES && xml_is(child, "flexcomp")) {
            queue_flex(r, child, scope);
        }
        if (scope->body == 0)
            read_queued_flexes(r);
    }
}

/* Reads a body's joints and shapes, and returns its mass. */
static Inertial read_contents(Reader *r, const XmlNode *node, const Scope *scope) {
    Tristate policy = compiler_of(node)->inertia_from_geoms;
    Contents contents = {0};
    GeomMass geoms = {0};
    Range *joints = &r->model->bodies[scope->body].joints;
    int first = r->model->count.objects[STX_JOINT];
    read_pass(r, node, scope, JOINTS_AND_INERTIAL, &contents);
    joints->end += r->model->count.objects[STX_JOINT] - first;
    contents.geom_mass =
        policy == IS_TRUE || (policy == IS_AUTO && !contents.inertial) ? &geoms : NULL;
    read_pass(r, node, scope, SHAPES, &contents);
    /* As in MuJoCo, a body with one geom takes that geom's axes, without sorting the moments. */
    Inertial inertial = contents.inertial && geoms.sum.mass == 0 ? contents.given
                        : geoms.parts == 1                       ? geoms.last
                                                                 : principal_inertial(&geoms.sum);
    check_inertial(r, contents.inertial ? contents.inertial : node, &inertial);
    return inertial;
}

/* Adds the contents of a <body> to the scope's body. The world takes no mass. */
static void fuse_body(Reader *r, const XmlNode *node, const Scope *scope) {
    Inertial part = read_contents(r, node, scope), *whole = &r->model->bodies[scope->body].inertial;
    MassSum sum = add_inertial(add_inertial((MassSum){0}, whole), &part);
    if (scope->body && part.mass > 0)
        *whole = principal_inertial(&sum);
}

static void read_own_contents(Reader *r, const XmlNode *node, const Scope *scope) {
    ModelBody *body = &r->model->bodies[scope->body];
    body->joints.first = body->joints.end = r->model->count.objects[STX_JOINT];
    body->inertial = read_contents(r, node, scope);
    if (body_fault(r->model, body))
        reader_fail(r,
                    body->mocap == NONE ? r->model->joints[body->joints.first].label.source
                                        : node->source,
                    "%s", body_fault(r->model, body));
    if (r->may_sleep && read_choice(r, node, "sleep", "init auto never allowed", 1) == 0)
        reader_unsupported(r, node->source, "sleep=\"init\" of <body>");
    if (r->fuses_static)
        read_pass(r, node, scope, FUSED_BODIES, &(Contents){0});
}

static void read_body(Reader *r, const XmlNode *node, const Scope *outer) {
    Scope scope = enter_scope(r, node, outer);
    ModelBody body = empty_body(read_label(node), outer->body);
    bool mocap = false;
    body.position = scope.position;
    body.rotation = scope.rotation;
    read_number(r, node, "gravcomp", &body.gravcomp);
    read_bool(r, node, "mocap", &mocap);
    body.mocap = mocap ? r->model->nmocap++ : NONE;
    scope = (Scope){r->model->count.objects[STX_BODY], scope.depth, zero3(), identity_quat(),
                    scope.inherited};
    reader_record(r, model_add(r->model, STX_BODY, &body, r->error));
    if (reader_ok(r))
        read_own_contents(r, node, &scope);
    if (node->detail && reader_ok(r))
        model_set_rod_segment(r->model, scope.body, node->detail);
    read_pass(r, node, &scope, BODIES, &(Contents){0});
}

void read_bodies(Reader *r, XmlNode *root) {
    ModelBody world = empty_body((Label){"world", root->source}, 0);
    reader_record(r, model_add(r->model, STX_BODY, &world, r->error));
    static const Pass PASSES[] = {SHAPES, FUSED_BODIES, BODIES};
    for (int i = 0; i < LENGTH(PASSES); i++) {
        FOR_TAGGED(section, root, "worldbody") {
            read_pass(r, section, &(Scope){.rotation.w = 1}, PASSES[i], &(Contents){0});
        }
    }
    aim_cameras(r, root);
    FOR_TAGGED(section, root, "worldbody") {
        aim_lights(r, section);
    }
}

void finish_masses(Reader *r, XmlNode *root) {
    reader_record(r, model_lump_masses(r->model, r->error));
    if (compiler_of(root)->total_mass > 0)
        model_set_total_mass(r->model, compiler_of(root)->total_mass);
}
