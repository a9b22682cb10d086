/* Looks up the types of sensor, for every reader that has sensors. */
#include "host/model/sensor_types.h"

#include <string.h>

const SensorForm SENSOR_FORMS[] = {
#define X(name, width, object, dofs, ...) {#name, width, object, dofs},
    SENSORS(X)
#undef X
};

int find_sensor_type(const char *tag) {
    for (int type = 0; type < LENGTH(SENSOR_FORMS); type++)
        if (strcmp(tag, SENSOR_FORMS[type].tag) == 0)
            return type;
    return NONE;
}

stx_object sensed_kind(ObjectKind kind) {
    static const stx_object KINDS[] = {
        [OBJECT_INERTIAL] = STX_BODY,     [OBJECT_BODY] = STX_BODY,    [OBJECT_SUBTREE] = STX_BODY,
        [OBJECT_GEOM] = STX_GEOM,         [OBJECT_SITE] = STX_SITE,    [OBJECT_JOINT] = STX_JOINT,
        [OBJECT_ACTUATOR] = STX_ACTUATOR, [OBJECT_TENDON] = STX_TENDON};
    return KINDS[kind];
}

stx_status model_add_sensor(stx_model *model, ModelSensor added, stx_error *error) {
    Sensor *sensor = &added.sensor;
    const SensorForm *form = &SENSOR_FORMS[sensor->type];
    if (form->joint_dofs &&
        joint_dofs(model->joints[sensor->object.index].type) != form->joint_dofs)
        return fail_at(error, STX_ERROR_MODEL, added.label.source, "<%s> needs a %s joint",
                       form->tag, form->joint_dofs == 3 ? "ball" : "hinge or slide");
    sensor->address = model->nsensordata;
    sensor->width = form->width ? form->width : sensor->width;
    if (sensor->width > MAX_READINGS - model->nsensordata)
        return fail_at(error, STX_ERROR_MODEL, added.label.source,
                       "the sensors pass the limit of %d readings", MAX_READINGS);
    model->nsensordata += sensor->width;
    return model_add(model, STX_SENSOR, &added, error);
}
