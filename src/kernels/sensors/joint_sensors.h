/* Reads the sensors of joints, tendons, actuators and their limits. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/sensors/reading.h"

STX_INLINE const Joint *sensor_joint(const SensorContext *s) {
    return &s->pack->plan->joints[s->sensor->object.index];
}

STX_INLINE void sense_jointpos(const SensorContext *s) {
    put_real(s, s->pack->qpos[sensor_joint(s)->qpos]);
}

STX_INLINE void sense_jointvel(const SensorContext *s) {
    put_real(s, s->pack->qvel[sensor_joint(s)->dof]);
}

STX_INLINE void sense_jointactuatorfrc(const SensorContext *s) {
    put_real(s, transmission_force(s->pack, sensor_joint(s)->dof, false));
}

STX_INLINE void sense_ballquat(const SensorContext *s) {
    put_quat(s, quat_normalized(load_quat(s->pack->qpos + sensor_joint(s)->qpos)));
}

STX_INLINE void sense_ballangvel(const SensorContext *s) {
    put_vec3(s, load3(s->pack->qvel + sensor_joint(s)->dof));
}

typedef struct LimitReading {
    real separation, velocity, force;
} LimitReading;

/* A limit that carries no load reads zero. */
STX_NOINLINE LimitReading read_limit(const SensorContext *s) {
    const Pack *p = s->pack;
    LimitReading reading = {ZERO, ZERO, ZERO};
    FOR_RANGE(row, s->sensor->rows) {
        vec3 axis;
        int transmission = p->plan->rows[row].transmission[0];
        ActiveLimit limit =
            active_limit(p, row,
                         transmission == NONE ? joint_coordinate(p, row, &axis)
                                              : transmission_coordinate(p, transmission));
        real force = rabs(p->row_impulse[row]) * (1 / p->timestep);
        mask is_loaded = less(ZERO, force);
        reading.separation = sel(is_loaded, limit.separation, reading.separation);
        reading.velocity = sel(is_loaded, limit.normal_velocity, reading.velocity);
        reading.force = sel(is_loaded, force, reading.force);
    }
    return reading;
}

STX_INLINE void sense_jointlimitpos(const SensorContext *s) {
    put_real(s, read_limit(s).separation);
}

STX_INLINE void sense_jointlimitvel(const SensorContext *s) {
    put_real(s, read_limit(s).velocity);
}

STX_INLINE void sense_jointlimitfrc(const SensorContext *s) {
    put_real(s, read_limit(s).force);
}

STX_INLINE void sense_tendonlimitpos(const SensorContext *s) {
    put_real(s, read_limit(s).separation);
}

STX_INLINE void sense_tendonlimitvel(const SensorContext *s) {
    put_real(s, read_limit(s).velocity);
}

STX_INLINE void sense_tendonlimitfrc(const SensorContext *s) {
    put_real(s, read_limit(s).force);
}

/* The transmissions of tendons follow those of actuators. */
STX_NOINLINE Coordinate sensor_coordinate(const SensorContext *s) {
    Object object = s->sensor->object;
    int first = object.kind == OBJECT_TENDON ? s->pack->plan->count.actuators : 0;
    return transmission_coordinate(s->pack, first + object.index);
}

STX_INLINE void sense_tendonpos(const SensorContext *s) {
    put_real(s, sensor_coordinate(s).length);
}

STX_INLINE void sense_tendonvel(const SensorContext *s) {
    put_real(s, sensor_coordinate(s).speed);
}

STX_INLINE void sense_actuatorpos(const SensorContext *s) {
    put_real(s, sensor_coordinate(s).length);
}

STX_INLINE void sense_actuatorvel(const SensorContext *s) {
    put_real(s, sensor_coordinate(s).speed);
}

STX_INLINE void sense_actuatorfrc(const SensorContext *s) {
    put_real(s, actuator_force(s->pack, s->sensor->object.index));
}
