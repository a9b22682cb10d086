/* This pass copies the sensors, and finds the rows that each limit sensor reads. */
#include "host/model/compile/plan_build.h"

/* Returns the rows of each joint's limit, and then of each transmission's. */
static const Range *list_limit_rows(Planner *planner) {
    const Plan *plan = planner->plan;
    Range *rows =
        ARENA_ARRAY(&planner->scratch, Range, plan->count.joints + plan->count.transmissions);
    for (int index = 0; rows && index < plan->count.rows; index++) {
        const JointRow *row = &plan->rows[index];
        if (!is_limit(row->kind))
            continue;
        Range *own = &rows[row->transmission[0] == NONE
                               ? plan->dofs[plan->row_entries[row->first_entry].dof].joint
                               : plan->count.joints + row->transmission[0]];
        *own = (Range){own->end ? own->first : index, index + 1};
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
    const Range *limit_rows = list_limit_rows(planner);
    int first_tendon = plan->count.joints + plan->count.actuators;
    TRY(check_memory(planner));
    for (int index = 0; index < plan->count.sensors; index++) {
        const ModelSensor *source = &model->sensors[index];
        Sensor *sensor = &plan->sensors[index];
        *sensor = source->sensor;
        if (is_limit_sensor(sensor->type))
            sensor->rows = limit_rows[sensor->object.index +
                                      (sensor->object.kind == OBJECT_TENDON ? first_tendon : 0)];
        if (is_distance_sensor(sensor->type)) {
            sensor->shapes[0] = model_sensed_shapes(model, sensor->object);
            sensor->shapes[1] = model_sensed_shapes(model, sensor->reference);
        }
        plan->senses_solution |= reads_solution(sensor->type);
        PARAMS(plan, SensorParams)
        [index] =
            (SensorParams){source->cutoff > 0 ? source->cutoff : UNBOUNDED, model->magnetic_field};
    }
    return STX_OK;
}
