/* Lists the types of sensor, and defines the plan's table of sensors. */
#pragma once

#include "kernels/model/mechanism.h"

typedef enum ObjectKind {
    OBJECT_NONE,
    OBJECT_INERTIAL, /* a body's centre of mass and principal axes */
    OBJECT_BODY,
    OBJECT_SUBTREE,
    OBJECT_GEOM,
    OBJECT_SITE,
    OBJECT_JOINT,
    OBJECT_ACTUATOR,
    OBJECT_TENDON,
    OBJECT_NAMED /* only in SENSORS: the kind that the model file names */
} ObjectKind;

#define FRAME_ATTRIBUTES "objtype objname reftype refname"
#define DISTANCE_ATTRIBUTES "geom1 geom2 body1 body2 site1 site2"
#define CONTACT_ATTRIBUTES "geom1 geom2 body1 body2 subtree1 subtree2 site num data reduce"

/* This table lists every type of sensor. Its columns are:
 *
 *   name         The element in MJCF. A function sense_<name>() in kernels/sensors reads it.
 *   width        How many numbers the sensor writes, or 0 if its attributes decide.
 *   object       The kind of object that the sensor is attached to.
 *   dofs         How many dofs the sensor's joint must have, or 0 for any.
 *   limit        Whether the sensor reads the rows of a limit.
 *   solved       Whether the reading depends on the forces or accelerations that a solve finds.
 *   attributes   The attributes of the element, besides those that all sensors have. */
/* clang-format off */
#define SENSORS(X) \
/*    name              width  object           dofs  limit  solved  attributes */ \
    X(touch,            1,     OBJECT_SITE,     0,    0,     1,      "site") \
    X(accelerometer,    3,     OBJECT_SITE,     0,    0,     1,      "site") \
    X(velocimeter,      3,     OBJECT_SITE,     0,    0,     0,      "site") \
    X(gyro,             3,     OBJECT_SITE,     0,    0,     0,      "site") \
    X(force,            3,     OBJECT_SITE,     0,    0,     1,      "site") \
    X(torque,           3,     OBJECT_SITE,     0,    0,     1,      "site") \
    X(magnetometer,     3,     OBJECT_SITE,     0,    0,     0,      "site") \
    X(rangefinder,      1,     OBJECT_SITE,     0,    0,     0,      "site camera data") \
    X(jointpos,         1,     OBJECT_JOINT,    1,    0,     0,      "joint") \
    X(jointvel,         1,     OBJECT_JOINT,    1,    0,     0,      "joint") \
    X(jointactuatorfrc, 1,     OBJECT_JOINT,    1,    0,     1,      "joint") \
    X(ballquat,         4,     OBJECT_JOINT,    3,    0,     0,      "joint") \
    X(ballangvel,       3,     OBJECT_JOINT,    3,    0,     0,      "joint") \
    X(jointlimitpos,    1,     OBJECT_JOINT,    0,    1,     1,      "joint") \
    X(jointlimitvel,    1,     OBJECT_JOINT,    0,    1,     1,      "joint") \
    X(jointlimitfrc,    1,     OBJECT_JOINT,    0,    1,     1,      "joint") \
    X(tendonlimitpos,   1,     OBJECT_TENDON,   0,    1,     1,      "tendon") \
    X(tendonlimitvel,   1,     OBJECT_TENDON,   0,    1,     1,      "tendon") \
    X(tendonlimitfrc,   1,     OBJECT_TENDON,   0,    1,     1,      "tendon") \
    X(tendonpos,        1,     OBJECT_TENDON,   0,    0,     0,      "tendon") \
    X(tendonvel,        1,     OBJECT_TENDON,   0,    0,     0,      "tendon") \
    X(actuatorpos,      1,     OBJECT_ACTUATOR, 0,    0,     0,      "actuator") \
    X(actuatorvel,      1,     OBJECT_ACTUATOR, 0,    0,     0,      "actuator") \
    X(actuatorfrc,      1,     OBJECT_ACTUATOR, 0,    0,     1,      "actuator") \
    X(framepos,         3,     OBJECT_NAMED,    0,    0,     0,      FRAME_ATTRIBUTES) \
    X(framequat,        4,     OBJECT_NAMED,    0,    0,     0,      FRAME_ATTRIBUTES) \
    X(framexaxis,       3,     OBJECT_NAMED,    0,    0,     0,      FRAME_ATTRIBUTES) \
    X(frameyaxis,       3,     OBJECT_NAMED,    0,    0,     0,      FRAME_ATTRIBUTES) \
    X(framezaxis,       3,     OBJECT_NAMED,    0,    0,     0,      FRAME_ATTRIBUTES) \
    X(framelinvel,      3,     OBJECT_NAMED,    0,    0,     0,      FRAME_ATTRIBUTES) \
    X(frameangvel,      3,     OBJECT_NAMED,    0,    0,     0,      FRAME_ATTRIBUTES) \
    X(framelinacc,      3,     OBJECT_NAMED,    0,    0,     1,      "objtype objname") \
    X(frameangacc,      3,     OBJECT_NAMED,    0,    0,     1,      "objtype objname") \
    X(subtreecom,       3,     OBJECT_SUBTREE,  0,    0,     0,      "body") \
    X(subtreelinvel,    3,     OBJECT_SUBTREE,  0,    0,     0,      "body") \
    X(subtreeangmom,    3,     OBJECT_SUBTREE,  0,    0,     0,      "body") \
    X(distance,         1,     OBJECT_NONE,     0,    0,     0,      DISTANCE_ATTRIBUTES) \
    X(normal,           3,     OBJECT_NONE,     0,    0,     0,      DISTANCE_ATTRIBUTES) \
    X(fromto,           6,     OBJECT_NONE,     0,    0,     0,      DISTANCE_ATTRIBUTES) \
    X(clock,            1,     OBJECT_NONE,     0,    0,     0,      "") \
    X(contact,          0,     OBJECT_NONE,     0,    0,     1,      CONTACT_ATTRIBUTES)
/* clang-format on */

typedef enum SensorType {
#define X(name, ...) SENSOR_##name,
    SENSORS(X)
#undef X
} SensorType;

STX_HOST_DEVICE bool is_limit_sensor(SensorType type) {
#define X(name, width, object, dofs, limit, ...) | ((limit) && type == SENSOR_##name)
    return 0 SENSORS(X);
#undef X
}

STX_HOST_DEVICE bool reads_solution(SensorType type) {
#define X(name, width, object, dofs, limit, solved, ...) | ((solved) && type == SENSOR_##name)
    return 0 SENSORS(X);
#undef X
}

STX_HOST_DEVICE bool is_distance_sensor(SensorType type) {
    return type == SENSOR_distance || type == SENSOR_normal || type == SENSOR_fromto;
}

typedef struct Object {
    ObjectKind kind;
    int index;
} Object;

/* A contact sensor can report these data of each contact, in this order and with these widths. */
#define CONTACT_DATA(X)                                                                            \
    X(found, 1) X(force, 3) X(torque, 3) X(dist, 1) X(pos, 3) X(normal, 3) X(tangent, 3)

typedef enum ContactDatum {
#define X(name, width) DATUM_##name,
    CONTACT_DATA(X)
#undef X
} ContactDatum;

typedef enum Reduction { REDUCE_NONE, REDUCE_MINDIST, REDUCE_MAXFORCE, REDUCE_NETFORCE } Reduction;

typedef struct Sensor {
    SensorType type;
    int address, width; /* its start and length in sensordata */
    Object object, reference;
    Range rows;      /* the joint rows of a limit sensor's limit */
    Range shapes[2]; /* the geoms or the site on each side of a distance sensor */
    int slots, data; /* a contact sensor's number of contacts, and a bit for each ContactDatum */
    Reduction reduction;
} Sensor;
