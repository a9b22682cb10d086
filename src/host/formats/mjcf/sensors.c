/* Reads the elements of <sensor>. */
#include <stdio.h>
#include <string.h>

#include "host/formats/mjcf/sections.h"
#include "host/model/checks.h"
#include "host/model/sensor_types.h"

static const char *const ATTRIBUTES[] = {[OBJECT_BODY] = "body",    [OBJECT_SUBTREE] = "body",
                                         [OBJECT_GEOM] = "geom",    [OBJECT_SITE] = "site",
                                         [OBJECT_JOINT] = "joint",  [OBJECT_ACTUATOR] = "actuator",
                                         [OBJECT_TENDON] = "tendon"};

static Object read_object(Reader *r, const XmlNode *node, const char *attribute, ObjectKind kind) {
    return (Object){kind, read_reference(r, node, attribute, sensed_kind(kind))};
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

static Object read_distance_side(Reader *r, const XmlNode *node, int side) {
    static const ObjectKind KINDS[] = {OBJECT_GEOM, OBJECT_BODY, OBJECT_SITE};
    Object object = {OBJECT_NONE, 0};
    int given = 0;
    for (int i = 0; i < LENGTH(KINDS); i++) {
        char attribute[16];
        snprintf(attribute, sizeof attribute, "%s%d", ATTRIBUTES[KINDS[i]], side);
        if (xml_attribute(node, attribute) && !given++)
            object = read_object(r, node, attribute, KINDS[i]);
    }
    if (given != 1)
        reader_fail(r, node->source, "<%s> needs one of geom%d, body%d and site%d", node->tag, side,
                    side, side);
    return object;
}

static bool read_distance_sensor(Reader *r, const XmlNode *node, Sensor *sensor) {
    sensor->object = read_distance_side(r, node, 1);
    sensor->reference = read_distance_side(r, node, 2);
    if (!reader_ok(r) || (has_convex_shapes(r->model, sensor->object) &&
                          has_convex_shapes(r->model, sensor->reference)))
        return true;
    reader_unsupported(r, node->source, "a <%s> sensor on a height field or an SDF", node->tag);
    return false;
}

/* Reads the objects that a sensor measures. Returns false if the sensor must be left out. */
static bool read_attachment(Reader *r, const XmlNode *node, Sensor *sensor) {
    ObjectKind kind = SENSOR_FORMS[sensor->type].object;
    if (is_distance_sensor(sensor->type))
        return read_distance_sensor(r, node, sensor);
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
        sensor->object = read_object(r, node, ATTRIBUTES[kind], kind);
    }

    return true;
}

static void read_sensor(Reader *r, const XmlNode *node) {
    ModelSensor added = {read_label(node), {.type = (SensorType)find_sensor_type(node->tag)}, 0};
    read_nonnegative(r, node, "cutoff", &added.cutoff);
    if (read_attachment(r, node, &added.sensor) && reader_ok(r))
        reader_record(r, model_add_sensor(r->model, added, r->error));
}

void read_sensors(Reader *r, XmlNode *root) {
    FOR_TAGGED(section, root, "sensor") {
        FOR_CHILDREN(node, section) {
            read_sensor(r, node);
        }
    }
}
