/* This pass copies the sensors, and finds the rows that each limit sensor reads. */
#include "host/model/compile/plan_build.h"

static Range limit_rows(const Plan *plan, Object object) {
    Range rows = {0, 0};
    for (int index = 0; index < plan->count.rows; index++) {
        const JointRow *row = &plan->rows[index];
        bool is_on_object =
            object.kind == OBJECT_TENDON
                ? row->transmission[0] == plan->count.actuators + object.index
                : row->transmission[0] == NONE &&
                      plan->dofs[plan->row_entries[row->first_entry].dof].joint == object.index;
        if (is_on_object && is_limit(row->kind))
            rows = (Range){rows.end ? rows.first : index, index + 1};
    }
    return rows;
}

stx_status plan_sensors(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    plan->count.readings = model->nsensordata;
    plan->count.sensors = model->disabled.sensor ? 0 : MODEL_COUNT(planner, STX_SENSOR);
    NEW_TABLE(planner, sensors, plan->count.sensors);
    NEW_PARAMS(planner, SensorParams, plan->count.sensors);
    TRY(check_memory(planner));
    for (int index = 0; index < plan->count.sensors; index++) {
        const ModelSensor *source = &model->sensors[index];
        Sensor *sensor = &plan->sensors[index];
        *sensor = source->sensor;
        if (is_limit_sensor(sensor->type))
            sensor->rows = limit_rows(plan, sensor->object);
        PARAMS(plan, SensorParams)
        [index] =
            (SensorParams){source->cutoff > 0 ? source->cutoff : UNBOUNDED, model->magnetic_field};
    }
    return STX_OK;
}
