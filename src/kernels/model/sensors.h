/* The table of a plan's sensors. */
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
    OBJECT_NAMED /* only in the table below: whatever kind the file says */
} ObjectKind;

/* MJCF's name, how many numbers it reads, and what it is attached to. Those that one function reads
 * stand together. */
#define SENSORS(X)                                                                                 \
    X(touch, 1, OBJECT_SITE)                                                                       \
    X(accelerometer, 3, OBJECT_SITE)                                                               \
    X(velocimeter, 3, OBJECT_SITE)                                                                 \
    X(gyro, 3, OBJECT_SITE)                                                                        \
    X(force, 3, OBJECT_SITE)                                                                       \
    X(torque, 3, OBJECT_SITE)                                                                      \
    X(magnetometer, 3, OBJECT_SITE)                                                                \
    X(rangefinder, 1, OBJECT_SITE)                                                                 \
    X(jointpos, 1, OBJECT_JOINT)                                                                   \
    X(jointvel, 1, OBJECT_JOINT)                                                                   \
    X(jointactuatorfrc, 1, OBJECT_JOINT)                                                           \
    X(ballquat, 4, OBJECT_JOINT)                                                                   \
    X(ballangvel, 3, OBJECT_JOINT)                                                                 \
    X(jointlimitpos, 1, OBJECT_JOINT)                                                              \
    X(jointlimitvel, 1, OBJECT_JOINT)                                                              \
    X(jointlimitfrc, 1, OBJECT_JOINT)                                                              \
    X(tendonlimitpos, 1, OBJECT_TENDON)                                                            \
    X(tendonlimitvel, 1, OBJECT_TENDON)                                                            \
    X(tendonlimitfrc, 1, OBJECT_TENDON)                                                            \
    X(tendonpos, 1, OBJECT_TENDON)                                                                 \
    X(tendonvel, 1, OBJECT_TENDON)                                                                 \
    X(actuatorpos, 1, OBJECT_ACTUATOR)                                                             \
    X(actuatorvel, 1, OBJECT_ACTUATOR)                                                             \
    X(actuatorfrc, 1, OBJECT_ACTUATOR)                                                             \
    X(framepos, 3, OBJECT_NAMED)                                                                   \
    X(framequat, 4, OBJECT_NAMED)                                                                  \
    X(framexaxis, 3, OBJECT_NAMED)                                                                 \
    X(frameyaxis, 3, OBJECT_NAMED)                                                                 \
    X(framezaxis, 3, OBJECT_NAMED)                                                                 \
    X(framelinvel, 3, OBJECT_NAMED)                                                                \
    X(frameangvel, 3, OBJECT_NAMED)                                                                \
    X(framelinacc, 3, OBJECT_NAMED)                                                                \
    X(frameangacc, 3, OBJECT_NAMED)                                                                \
    X(subtreecom, 3, OBJECT_SUBTREE)                                                               \
    X(subtreelinvel, 3, OBJECT_SUBTREE)                                                            \
    X(subtreeangmom, 3, OBJECT_SUBTREE)                                                            \
    X(clock, 1, OBJECT_NONE)                                                                       \
    X(contact, 0, OBJECT_NONE)

typedef enum SensorType {
#define X(name, width, object) SENSOR_##name,
    SENSORS(X)
#undef X
} SensorType;

typedef struct Object {
    ObjectKind kind;
    int index;
} Object;

/* What a contact sensor can say of each contact, in this order. */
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
    int address, width;
    Object object, reference;
    Range rows;      /* of a limit */
    int slots, data; /* of a contact sensor: how many it reports, and a bit for each datum */
    Reduction reduction;
} Sensor;
