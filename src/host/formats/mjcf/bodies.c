/* <worldbody>, <body>, <frame> and <inertial> */
#include "host/formats/mjcf/cables.h"
#include "host/formats/mjcf/flexes.h"
#include "host/formats/mjcf/sections.h"
#include "host/model/soft.h"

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

static void bound_inertial(Reader *r, const XmlNode *node, Inertial *inertial) {
    const Compiler *c = compiler_of(node);
    Source source = node->source;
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

/* A body's contents are read in these rounds, which gives MuJoCo's numbering. */
typedef enum Round { JOINTS_AND_INERTIAL, SHAPES, BODIES } Round;

typedef struct Contents {
    const XmlNode *inertial;
    Inertial given;
    GeomMass *geom_mass; /* NULL if the geoms give none */
} Contents;

/* The place inside a <frame> or a <body>, in the coordinates of the body around it. */
static Place enter(Reader *r, const XmlNode *node, const Place *outer) {
    Place inner = {outer->body, outer->depth + 1, zero3(), identity_quat(),
                   read_class(r, node, "childclass", outer->inherited)};
    Orientation orientation = {identity_quat(), false};
    read_vec3(r, node, "pos", &inner.position);
    read_orientation(r, node, &orientation);
    inner.rotation = orientation.rotation;
    leave_frames(outer, &inner.position, &inner.rotation);
    if (inner.depth > 3 * MAX_XML_DEPTH)
        reader_fail(r, node->source, "with their copies, bodies are nested beyond the limit of %d",
                    3 * MAX_XML_DEPTH);
    return inner;
}

static void take_inertial(Reader *r, const XmlNode *node, const Place *place, Contents *contents) {
    if (contents->inertial)
        reader_fail(r, node->source, "a body has at most one <inertial>");
    contents->inertial = node;
    contents->given = read_inertial(r, node);
    leave_frames(place, &contents->given.center, &contents->given.axes);
}

static void read_body(Reader *r, const XmlNode *node, const Place *outer);

static void read_round(Reader *r, const XmlNode *node, const Place *place, Round round,
                       Contents *contents) {
    for (XmlNode *child = node->first_child; child && reader_ok(r); child = child->next) {
        bool joint = xml_is(child, "joint") || xml_is(child, "freejoint"),
             inertial = xml_is(child, "inertial");
        if ((joint || inertial) && place->body == 0) {
            reader_fail(r, child->source, "the world cannot have a <%s>", child->tag);
        } else if (xml_is(child, "frame")) {
            Place inner = enter(r, child, place);
            read_round(r, child, &inner, round, contents);
        } else if (round == JOINTS_AND_INERTIAL && joint) {
            read_joint(r, child, place);
        } else if (round == JOINTS_AND_INERTIAL && inertial) {
            take_inertial(r, child, place, contents);
        } else if (round == SHAPES && xml_is(child, "geom")) {
            read_geom(r, child, place, contents->geom_mass);
        } else if (round == SHAPES && xml_is(child, "site")) {
            read_site(r, child, place);
        } else if (round == BODIES && xml_is(child, "body")) {
            read_body(r, child, place);
        } else if (round == BODIES && xml_is(child, "flexcomp")) {
            queue_flex(r, child, place);
        }
        if (place->body == 0)
            read_queued_flexes(r);
    }
}

static void check_joints(Reader *r, const ModelBody *body) {
    for (int j = body->joints.first; j < body->joints.end; j++)
        if (r->model->joints[j].type == JOINT_FREE &&
            (body->parent != 0 || body->joints.end - body->joints.first > 1))
            reader_fail(r, r->model->joints[j].label.source,
                        "a free joint must be the only joint of a child of the world");
    if (body->mocap != NONE && (body->parent != 0 || has_joints(body)))
        reader_fail(r, body->label.source,
                    "a mocap body must be a child of the world, with no joints");
}

static void read_contents(Reader *r, const XmlNode *node, const Place *place) {
    ModelBody *body = &r->model->bodies[place->body];
    Tristate policy = compiler_of(node)->inertia_from_geoms;
    Contents contents = {0};
    GeomMass geoms = {0};
    body->joints.first = r->model->count.objects[STX_JOINT];
    read_round(r, node, place, JOINTS_AND_INERTIAL, &contents);
    body->joints.end = r->model->count.objects[STX_JOINT];
    check_joints(r, body);
    contents.geom_mass =
        policy == IS_TRUE || (policy == IS_AUTO && !contents.inertial) ? &geoms : NULL;
    read_round(r, node, place, SHAPES, &contents);
    /* As in MuJoCo, a lone geom lends its axes in their own order. */
    body->inertial = contents.inertial && geoms.sum.mass == 0 ? contents.given
                     : geoms.parts == 1                       ? geoms.last
                                                              : principal_inertial(&geoms.sum);
    bound_inertial(r, contents.inertial ? contents.inertial : node, &body->inertial);
}

static void read_body(Reader *r, const XmlNode *node, const Place *outer) {
    Place place = enter(r, node, outer);
    ModelBody body = empty_body(read_label(node), outer->body);
    bool mocap = false;
    body.position = place.position;
    body.rotation = place.rotation;
    read_number(r, node, "gravcomp", &body.gravcomp);
    read_bool(r, node, "mocap", &mocap);
    body.mocap = mocap ? r->model->nmocap++ : NONE;
    place = (Place){r->model->count.objects[STX_BODY], place.depth, zero3(), identity_quat(),
                    place.inherited};
    reader_take(r, model_add(r->model, STX_BODY, &body, r->error));
    if (reader_ok(r))
        read_contents(r, node, &place);
    if (node->detail)
        finish_segment(r, node, place.body);
    read_round(r, node, &place, BODIES, &(Contents){0});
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

void read_bodies(Reader *r, XmlNode *root) {
    ModelBody world = empty_body((Label){"world", root->source}, 0);
    reader_take(r, model_add(r->model, STX_BODY, &world, r->error));
    for (int round = SHAPES; round <= BODIES; round++) {
        FOR_TAGGED(section, root, "worldbody") {
            read_round(r, section, &(Place){.rotation.w = 1}, (Round)round, &(Contents){0});
        }
    }
}

void settle_masses(Reader *r, XmlNode *root) {
    reader_take(r, model_lump_masses(r->model, r->error));
    if (compiler_of(root)->total_mass > 0)
        scale_to_total_mass(r->model, compiler_of(root)->total_mass);
}
