/* Reads the elements of <sensor>. */
#include <stdio.h>
#include <string.h>

#include "host/formats/mjcf/sections.h"

/* A model's sensors give at most this many numbers in all. */
enum { MAX_READINGS = 1 << 24 };

static const struct {
    const char *tag;
    int width;
    ObjectKind object;
    int joint_dofs;
} TYPES[] = {
#define X(name, width, object, dofs, ...) {#name, width, object, dofs},
    SENSORS(X)
#undef X
};

static const struct {
    const char *attribute;
    stx_object kind;
} OBJECTS[] = {
    [OBJECT_INERTIAL] = {"body", STX_BODY},
    [OBJECT_BODY] = {"body", STX_BODY},
    [OBJECT_SUBTREE] = {"body", STX_BODY},
    [OBJECT_GEOM] = {"geom", STX_GEOM},
    [OBJECT_SITE] = {"site", STX_SITE},
    [OBJECT_JOINT] = {"joint", STX_JOINT},
    [OBJECT_ACTUATOR] = {"actuator", STX_ACTUATOR},
    [OBJECT_TENDON] = {"tendon", STX_TENDON},
};

static Object read_object(Reader *r, const XmlNode *node, const char *attribute, ObjectKind kind) {
    return (Object){kind, read_reference(r, node, attribute, OBJECTS[kind].kind)};
}

/* Returns the object that a frame sensor names. A camera is not supported, and gives
 * OBJECT_NONE. */
static Object read_frame(Reader *r, const XmlNode *node, const char *type, const char *name) {
    static const ObjectKind KINDS[] = {OBJECT_INERTIAL, OBJECT_BODY, OBJECT_GEOM, OBJECT_SITE,
                                       OBJECT_NONE};
    read_required(r, node, type);
    ObjectKind kind = KINDS[read_choice(r, node, type, "body xbody geom site camera", 0)];
    if (kind != OBJECT_NONE)
        return read_object(r, node, name, kind);
    reader_unsupported(r, node->source, "a <%s> sensor on a camera", node->tag);
    return (Object){OBJECT_NONE, 0};
}

static Object read_contact_side(Reader *r, const XmlNode *node, int side) {
    static const char *const NAMES[] = {"geom", "body", "subtree", "site"};
    static const ObjectKind KINDS[] = {OBJECT_GEOM, OBJECT_BODY, OBJECT_SUBTREE, OBJECT_SITE};
    Object object = {OBJECT_NONE, 0};
    for (int i = 0; i < LENGTH(NAMES) - (side == 2); i++) {
        char attribute[16];
        snprintf(attribute, sizeof attribute, KINDS[i] == OBJECT_SITE ? "%s" : "%s%d", NAMES[i],
                 side);
        if (xml_attribute(node, attribute) && object.kind != OBJECT_NONE)
            reader_fail(r, node->source, "<contact> has more than one choice of side %d", side);
        if (xml_attribute(node, attribute))
            object = read_object(r, node, attribute, KINDS[i]);
    }
    return object;
}

static void read_contact_sensor(Reader *r, const XmlNode *node, Sensor *sensor) {
    const char *data = xml_attribute(node, "data") ? xml_attribute(node, "data") : "found";
    int width = 0, count = 0;
    bool ordered = true;
#define X(name, words)                                                                             \
    if (word_index(data, #name) >= 0) {                                                            \
        sensor->data |= 1 << DATUM_##name;                                                         \
        ordered &= word_index(data, #name) == count++;                                             \
        width += words;                                                                            \
    }
    CONTACT_DATA(X)
#undef X
    if (!ordered || !count || (xml_attribute(node, "data") && count != count_numbers(node, "data")))
        reader_fail(r, node->source,
                    "data of <contact> takes some of found, force, torque, dist, pos, normal and "
                    "tangent, in that order");
    sensor->slots = 1;
    read_integer(r, node, "num", &sensor->slots);
    if (sensor->slots < 1 || sensor->slots > MAX_READINGS / 32)
        reader_fail(r, node->source, "num of <contact> must be from 1 to the limit of %d",
                    MAX_READINGS / 32);
    else
        sensor->width = sensor->slots * width;
    sensor->reduction =
        (Reduction)read_choice(r, node, "reduce", "none mindist maxforce netforce", 0);
    sensor->object = read_contact_side(r, node, 1);
    sensor->reference = read_contact_side(r, node, 2);
}

static void check_joint(Reader *r, const XmlNode *node, const Sensor *sensor) {
    JointType type = r->model->joints[sensor->object.index].type;
    int dofs = TYPES[sensor->type].joint_dofs;
    if (dofs && joint_dofs(type) != dofs)
        reader_fail(r, node->source, "<%s> needs a %s joint", node->tag,
                    dofs == 3 ? "ball" : "hinge or slide");
}

/* Reads the objects that a sensor measures. Returns false if the sensor must be left out. */
static bool read_attachment(Reader *r, const XmlNode *node, Sensor *sensor) {
    ObjectKind kind = TYPES[sensor->type].object;
    if (sensor->type == SENSOR_contact) {
        read_contact_sensor(r, node, sensor);
    } else if (kind == OBJECT_NAMED) {
        sensor->object = read_frame(r, node, "objtype", "objname");
        sensor->reference = xml_attribute(node, "refname")
                                ? read_frame(r, node, "reftype", "refname")
                                : (Object){OBJECT_BODY, 0};
        return sensor->object.kind != OBJECT_NONE && sensor->reference.kind != OBJECT_NONE;
    } else if (sensor->type == SENSOR_rangefinder &&
               (xml_attribute(node, "camera") ||
                (xml_attribute(node, "data") &&
                 strcmp(xml_attribute(node, "data"), "dist") != 0))) {
        reader_unsupported(r, node->source,
                           "a <rangefinder> on a camera, or with data beyond dist,");
        return false;
    } else if (kind != OBJECT_NONE) {
        sensor->object = read_object(r, node, OBJECTS[kind].attribute, kind);
    }
    if (kind == OBJECT_JOINT && reader_ok(r))
        check_joint(r, node, sensor);
    return true;
}

static void read_sensor(Reader *r, const XmlNode *node) {
    int type = 0;
    while (type + 1 < LENGTH(TYPES) && !xml_is(node, TYPES[type].tag))
        type++;
    ModelSensor added = {
        read_label(node),
        {.type = (SensorType)type, .address = r->model->nsensordata, .width = TYPES[type].width},
        0};
    read_nonnegative(r, node, "cutoff", &added.cutoff);
    if (!read_attachment(r, node, &added.sensor))
        return;
    if (added.sensor.width > MAX_READINGS - r->model->nsensordata)
        reader_fail(r, node->source, "the sensors pass the limit of %d readings", MAX_READINGS);
    else
        r->model->nsensordata += added.sensor.width;
    reader_record(r, model_add(r->model, STX_SENSOR, &added, r->error));
}

void read_sensors(Reader *r, XmlNode *root) {
    FOR_TAGGED(section, root, "sensor") {
        FOR_CHILDREN(node, section) {
            read_sensor(r, node);
        }
    }
}
