/* Says what each type of sensor measures, and adds sensors to a model. */
#pragma once

#include "host/model/model.h"

/* A model's sensors give at most this many numbers in all. */
enum { MAX_READINGS = 1 << 24 };

/* A SensorForm has the first columns of SENSORS. */
typedef struct SensorForm {
    const char *tag;
    int width;
    ObjectKind object;
    int joint_dofs;
} SensorForm;

extern const SensorForm SENSOR_FORMS[];

/* Returns the type of the sensor that an element of MJCF stands for, or NONE. */
int find_sensor_type(const char *tag);

/* Returns the table that an Object's index refers to. */
stx_object sensed_kind(ObjectKind kind);

/* Checks a sensor's joint, and gives it its place in sensordata. Only a contact sensor brings its
 * width. */
stx_status model_add_sensor(stx_model *model, ModelSensor added, stx_error *error);
