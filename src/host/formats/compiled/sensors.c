/* Reads the sensors of a compiled model. */
#include "host/formats/compiled/passes.h"
#include "host/model/checks.h"
#include "host/model/sensor_types.h"

/* These are the elements of MJCF in the order of MuJoCo's numbers. */
static const char *const TAGS[] = {"touch",
                                   "accelerometer",
                                   "velocimeter",
                                   "gyro",
                                   "force",
                                   "torque",
                                   "magnetometer",
                                   "rangefinder",
                                   "camprojection",
                                   "jointpos",
                                   "jointvel",
                                   "tendonpos",
                                   "tendonvel",
                                   "actuatorpos",
                                   "actuatorvel",
                                   "actuatorfrc",
                                   "jointactuatorfrc",
                                   "tendonactuatorfrc",
                                   "ballquat",
                                   "ballangvel",
                                   "jointlimitpos",
                                   "jointlimitvel",
                                   "jointlimitfrc",
                                   "tendonlimitpos",
                                   "tendonlimitvel",
                                   "tendonlimitfrc",
                                   "framepos",
                                   "framequat",
                                   "framexaxis",
                                   "frameyaxis",
                                   "framezaxis",
                                   "framelinvel",
                                   "frameangvel",
                                   "framelinacc",
                                   "frameangacc",
                                   "subtreecom",
                                   "subtreelinvel",
                                   "subtreeangmom",
                                   "insidesite",
                                   "distance",
                                   "normal",
                                   "fromto",
                                   "contact",
                                   "e_potential",
                                   "e_kinetic",
                                   "clock",
                                   "tactile",
                                   "plugin",
                                   "user"};

bool measures_shapes(int type) {
    int own = type >= 0 && type < LENGTH(TAGS) ? find_sensor_type(TAGS[type]) : NONE;
    return own != NONE && is_distance_sensor((SensorType)own);
}

/* MuJoCo has two kinds for a body, to which each type of sensor gives its own meanings. */
static Object side_at(const Compiled *c, int s, int side, ObjectKind body, ObjectKind body_frame) {
    int given = integer_at(c, side ? "sensor_reftype" : "sensor_objtype", s);
    ObjectKind kind = given == MJ_BODY         ? body
                      : given == MJ_BODY_FRAME ? body_frame
                      : given == MJ_GEOM       ? OBJECT_GEOM
                      : given == MJ_SITE       ? OBJECT_SITE
                                               : OBJECT_NONE;
    return (Object){kind, kind == OBJECT_NONE ? 0
                                              : object_at(c, side ? "sensor_refid" : "sensor_objid",
                                                          s, sensed_kind(kind))};
}

static void convert_contact_sensor(const Compiled *c, int s, Sensor *sensor) {
    int width = 0;
    sensor->data = index_at(c, "sensor_intprm", 3LL * s, 1, 2 << DATUM_tangent);
    sensor->reduction =
        (Reduction)index_at(c, "sensor_intprm", 3LL * s + 1, 0, REDUCE_NETFORCE + 1);
#define X(name, words) width += (sensor->data >> DATUM_##name & 1) * (words);
    CONTACT_DATA(X)
#undef X
    sensor->slots = width ? index_at(c, "sensor_dim", s, width, MAX_READINGS) / width : 0;
    sensor->width = sensor->slots * width;
    sensor->object = side_at(c, s, 0, OBJECT_BODY, OBJECT_SUBTREE);
    sensor->reference = side_at(c, s, 1, OBJECT_BODY, OBJECT_SUBTREE);
}

/* Reads the objects that a sensor measures. Returns what is not supported about them, or NULL. */
static const char *convert_attachment(const Compiled *c, int s, Sensor *sensor) {
    const stx_model *model = c->r->model;
    ObjectKind kind = SENSOR_FORMS[sensor->type].object;
    if (is_distance_sensor(sensor->type)) {
        sensor->object = side_at(c, s, 0, OBJECT_BODY, OBJECT_BODY);
        sensor->reference = side_at(c, s, 1, OBJECT_BODY, OBJECT_BODY);
        if (sensor->object.kind == OBJECT_NONE || sensor->reference.kind == OBJECT_NONE)
            COMPILED_FAIL(c, "sensor %d needs a geom, a body or a site on each side", s);
        return !reader_ok(c->r) || (has_convex_shapes(model, sensor->object) &&
                                    has_convex_shapes(model, sensor->reference))
                   ? NULL
                   : " on a height field or an SDF";
    }
    if (sensor->type == SENSOR_contact) {
        convert_contact_sensor(c, s, sensor);
    } else if (kind == OBJECT_NAMED) {
        sensor->object = side_at(c, s, 0, OBJECT_INERTIAL, OBJECT_BODY);
        sensor->reference = integer_at(c, "sensor_refid", s) < 0
                                ? (Object){OBJECT_BODY, 0}
                                : side_at(c, s, 1, OBJECT_INERTIAL, OBJECT_BODY);
        return sensor->object.kind == OBJECT_NONE || sensor->reference.kind == OBJECT_NONE
                   ? " on a camera"
                   : NULL;
    } else if (sensor->type == SENSOR_rangefinder &&
               (integer_at(c, "sensor_objtype", s) != MJ_SITE ||
                integer_at(c, "sensor_intprm", 3LL * s) != 1)) {
        return " on a camera, or with data beyond dist,";
    } else if (kind != OBJECT_NONE) {
        sensor->object = (Object){kind, object_at(c, "sensor_objid", s, sensed_kind(kind))};
    }
    return NULL;
}

void convert_sensors(const Compiled *c) {
    FOR_ROWS(s, c, "sensor_type") {
        const char *tag = TAGS[index_at(c, "sensor_type", s, 0, LENGTH(TAGS))];
        int type = find_sensor_type(tag);
        ModelSensor added = {label_at(c, "name_sensoradr", s),
                             {.type = (SensorType)type},
                             nonnegative_at(c, "sensor_cutoff", s)};
        const char *unsupported = type == NONE ? "" : convert_attachment(c, s, &added.sensor);
        if (unsupported)
            COMPILED_UNSUPPORTED(c, "sensor '%s': a %s sensor%s", added.label.name, tag,
                                 unsupported);
        else if (reader_ok(c->r))
            reader_record(c->r, model_add_sensor(c->r->model, added, c->r->error));
    }
}
