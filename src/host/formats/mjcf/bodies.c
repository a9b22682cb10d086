/* <worldbody>, <body> and <inertial> */
#include "host/formats/mjcf/body_parts.h"
#include "host/formats/mjcf/sections.h"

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

static void bound_inertial(Reader *r, Source source, Inertial *inertial) {
    const Compiler *c = &r->compiler;
    vec3 m = inertial->moments;
    if (!isfinite(inertial->mass + dot(m, m)))
        reader_fail(r, source, "the body's mass or inertia is too large");
    if (fmin(fmin(m.x, m.y), m.z) < -1e-14 * norm(m) && c->least_inertia == 0)
        reader_fail(r, source, "the inertia has a negative principal moment");
    inertial->mass = fmax(inertial->mass, c->least_mass);
    m = v3(fmax(m.x, c->least_inertia), fmax(m.y, c->least_inertia), fmax(m.z, c->least_inertia));
    double total = m.x + m.y + m.z;
    if (2 * fmax(fmax(m.x, m.y), m.z) > total * (1 + 1e-12)) {
        if (!c->balance_inertia)
            reader_fail(r, source,
                        "no body has this inertia: one principal moment exceeds the sum of the "
                        "others; <compiler balanceinertia=\"true\"/> averages them");
        m = mul(v3(1, 1, 1), total / 3);
    }
    inertial->moments = m;
}

static void read_mass_and_geoms(Reader *r, const XmlNode *node, const DefaultClass *inherited,
                                int index) {
    const XmlNode *given = xml_seek(node->first_child, "inertial");
    if (given && xml_seek(given->next, "inertial"))
        reader_fail(r, given->source, "a body has at most one <inertial>");
    Tristate policy = r->compiler.inertia_from_geoms;
    bool from_geoms = policy == IS_TRUE || (policy == IS_AUTO && !given);
    MassSum sum = {0};
    FOR_TAGGED(geom, node, "geom") {
        read_geom(r, geom, inherited, index, from_geoms ? &sum : NULL);
    }
    Inertial inertial = given ? read_inertial(r, given) : principal_inertial(&sum);
    if (sum.mass > 0)
        inertial = principal_inertial(&sum);
    bound_inertial(r, (given ? given : node)->source, &inertial);
    r->model->bodies[index].inertial = inertial;
}

static void read_joints(Reader *r, const XmlNode *node, const DefaultClass *inherited, int index) {
    stx_model *model = r->model;
    ModelBody *body = &model->bodies[index];
    body->joints.first = model->count.objects[STX_JOINT];
    FOR_CHILDREN(child, node) {
        if (xml_is(child, "joint") || xml_is(child, "freejoint"))
            read_joint(r, child, inherited, index);
    }
    body->joints.end = model->count.objects[STX_JOINT];
    for (int j = body->joints.first; j < body->joints.end; j++)
        if (model->joints[j].type == JOINT_FREE &&
            (body->parent != 0 || body->joints.end - body->joints.first > 1))
            reader_fail(r, model->joints[j].label.source,
                        "a free joint must be the only joint of a child of the world");
}

static void read_body(Reader *r, const XmlNode *node, const DefaultClass *inherited, int parent) {
    int index = r->model->count.objects[STX_BODY];
    ModelBody body = {.label = read_label(node), .parent = parent};
    Orientation orientation = {identity_quat(), false};
    read_vec3(r, node, "pos", &body.position);
    read_orientation(r, node, &orientation);
    body.rotation = orientation.rotation;
    inherited = read_class(r, node, "childclass", inherited);
    reader_take(r, model_add(r->model, STX_BODY, &body, r->error));
    if (!reader_ok(r))
        return;
    read_joints(r, node, inherited, index);
    read_mass_and_geoms(r, node, inherited, index);
    FOR_TAGGED(child, node, "body") {
        read_body(r, child, inherited, index);
    }
}

static void scale_to_total_mass(stx_model *model, double wanted) {
    double total = 0;
    for (int b = 0; b < model->count.objects[STX_BODY]; b++)
        total += model->bodies[b].inertial.mass;
    for (int b = 0; total > 0 && b < model->count.objects[STX_BODY]; b++) {
        Inertial *inertial = &model->bodies[b].inertial;
        inertial->mass *= wanted / total;
        inertial->moments = mul(inertial->moments, wanted / total);
    }
}

static void check_planes_are_fixed(Reader *r) {
    const stx_model *model = r->model;
    for (int g = 0; g < model->count.objects[STX_GEOM]; g++) {
        const ModelGeom *geom = &model->geoms[g];
        for (int b = geom->body; geom->type == GEOM_PLANE && b > 0; b = model->bodies[b].parent)
            if (model->bodies[b].joints.end > model->bodies[b].joints.first)
                reader_fail(r, geom->label.source, "a plane cannot be on a body that moves");
    }
}

void read_bodies(Reader *r, const XmlNode *root) {
    ModelBody world = {.label = {"world", root->source}, .rotation.w = 1, .inertial.axes.w = 1};
    reader_take(r, model_add(r->model, STX_BODY, &world, r->error));
    FOR_TAGGED(section, root, "worldbody") {
        FOR_TAGGED(geom, section, "geom") {
            read_geom(r, geom, r->classes, 0, NULL);
        }
    }
    FOR_TAGGED(section, root, "worldbody") {
        FOR_TAGGED(body, section, "body") {
            read_body(r, body, r->classes, 0);
        }
    }
    if (r->compiler.total_mass > 0)
        scale_to_total_mass(r->model, r->compiler.total_mass);
    check_planes_are_fixed(r);
}
