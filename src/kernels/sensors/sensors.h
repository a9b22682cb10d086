/* Sensors, with MuJoCo's meanings. They read the state that a step starts from, and the
 * accelerations and forces that its solver found. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/sensors/subtree.h"

/* Up to four numbers. */
typedef quat Reading;

STX_INLINE Reading one_number(real value) {
    return make_quat(value, zero3());
}

STX_INLINE Reading three_numbers(vec3 value) {
    return make_quat(value.x, v3(value.y, value.z, ZERO));
}

STX_INLINE Reading read_site(const Pack *p, int index, mask healthy) {
    const Sensor *sensor = &p->plan->sensors[index];
    int site = sensor->object.index, body = p->plan->sites[site].body;
    if (sensor->type == SENSOR_touch)
        return one_number(touch_force(p, site));
    FrameState frame_state = object_frame(p, sensor->object);
    vec3 value = PARAM_VEC3(p, SensorParams, index, magnetic_field);
    if (sensor->type == SENSOR_rangefinder) {
        Ray ray;
        ray.start = frame_position(&frame_state);
        ray.direction = frame_state.pose.rotation.z;
        cast_ray(p, &ray, UINT32_MAX, body, healthy);
        return one_number(ray.distance);
    }
    if (sensor->type == SENSOR_force || sensor->type == SENSOR_torque) {
        vec6 wrench = transmitted_wrench(p, body, &frame_state);
        value = sensor->type == SENSOR_force ? wrench.v : wrench.w;
    } else if (sensor->type != SENSOR_magnetometer) {
        value = sensor->type == SENSOR_accelerometer ? frame_acceleration(&frame_state)
                : sensor->type == SENSOR_velocimeter ? frame_velocity(&frame_state)
                                                     : frame_state.velocity.w;
    }
    return three_numbers(unrotate(frame_state.pose.rotation, value));
}

/* Without a reference it is against body 0, the world. */
STX_INLINE Reading read_frame(const Pack *p, const Sensor *sensor) {
    FrameState frame_state = object_frame(p, sensor->object), base = object_frame(p, sensor->reference);
    mat3 rotation = compose(transpose(base.pose.rotation), frame_state.pose.rotation);
    vec3 value = frame_offset(&frame_state, &base);
    switch (sensor->type) {
    case SENSOR_framequat:
        return matrix_quat(rotation);
    case SENSOR_framexaxis:
        return three_numbers(rotation.x);
    case SENSOR_frameyaxis:
        return three_numbers(rotation.y);
    case SENSOR_framezaxis:
        return three_numbers(rotation.z);
    case SENSOR_framelinvel:
        value = add_cross(sub(frame_velocity(&frame_state), frame_velocity(&base)), value, base.velocity.w);
        break;
    case SENSOR_frameangvel:
        value = sub(frame_state.velocity.w, base.velocity.w);
        break;
    case SENSOR_framelinacc:
        return three_numbers(frame_acceleration(&frame_state));
    case SENSOR_frameangacc:
        return three_numbers(frame_state.acceleration.w);
    default:
        break;
    }
    return three_numbers(unrotate(base.pose.rotation, value));
}

/* The gap, the parting speed or the force of a limit that carries load, by `which`; else zero. */
STX_INLINE Reading read_limit(const Pack *p, const Sensor *sensor, int which) {
    real value = ZERO;
    FOR_RANGE(row, sensor->rows) {
        vec3 axis;
        int transmission = p->plan->rows[row].transmission[0];
        ActiveLimit limit = active_limit(p, row,
                                 transmission == NONE ? joint_coordinate(p, row, &axis)
                                                 : transmission_coordinate(p, transmission));
        real force = rabs(p->row_impulse[row]) * (1 / p->timestep);
        value = sel(less(ZERO, force), component(v3(limit.separation, limit.normal_velocity, force), which), value);
    }
    return one_number(value);
}

STX_INLINE Reading read_joint(const Pack *p, const Sensor *sensor) {
    const Joint *joint = &p->plan->joints[sensor->object.index];
    switch (sensor->type) {
    case SENSOR_jointpos:
        return one_number(p->qpos[joint->qpos]);
    case SENSOR_jointvel:
        return one_number(p->qvel[joint->dof]);
    case SENSOR_jointactuatorfrc:
        return one_number(transmission_force(p, joint->dof, false));
    case SENSOR_ballquat:
        return quat_normalized(load_quat(p->qpos + joint->qpos));
    default:
        return three_numbers(load3(p->qvel + joint->dof));
    }
}

STX_INLINE Reading read_linkage(const Pack *p, const Sensor *sensor) {
    int transmission = sensor->object.index +
                  (sensor->object.kind == OBJECT_TENDON ? p->plan->count.actuators : 0);
    Coordinate c = transmission_coordinate(p, transmission);
    if (sensor->type != SENSOR_actuatorfrc)
        return one_number(sensor->type == SENSOR_tendonpos || sensor->type == SENSOR_actuatorpos
                              ? c.length
                              : c.speed);
    for (int row = 0; is_rigid_transmission(p->plan, transmission) && row < p->plan->count.rows; row++)
        if (p->plan->rows[row].kind == ROW_SERVO && p->plan->rows[row].transmission[0] == transmission)
            return one_number(servo_force(p, row));
    LinearizedForce actuation = linearize_actuator(p, transmission, c);
    return one_number(limited_force(&actuation));
}

STX_INLINE Reading read_sensor(const Pack *p, int index, mask healthy) {
    const Sensor *sensor = &p->plan->sensors[index];
    SensorType type = sensor->type;
    if (type <= SENSOR_rangefinder)
        return read_site(p, index, healthy);
    if (type <= SENSOR_ballangvel)
        return read_joint(p, sensor);
    if (type <= SENSOR_tendonlimitfrc)
        return read_limit(p, sensor, (int)(type - SENSOR_jointlimitpos) % 3);
    if (type <= SENSOR_actuatorfrc)
        return read_linkage(p, sensor);
    if (type <= SENSOR_frameangacc)
        return read_frame(p, sensor);
    if (type <= SENSOR_subtreeangmom) {
        Momentum m = subtree_momentum(p, sensor->object.index);
        return three_numbers(type == SENSOR_subtreecom      ? m.center
                             : type == SENSOR_subtreelinvel ? m.velocity
                                                            : m.angular);
    }
    real time = ZERO;
    FOR_LANES(lane, p->present) {
        LANE(time, lane) = (scalar)*WORLD_ROW(p, double, time, lane);
    }
    return one_number(time);
}

/* The solver has used the memory of the frames, so they are made again, with its accelerations. */
STX_INLINE void restore_frames(const Pack *p) {
    noinline_kinematics(*p);
    measure_transmissions(p);
    TEAM_FOR(link, p->plan->count.links) {
        vec6 change = zero6();
        for (int mover = link; mover != NONE; mover = p->plan->links[mover].parent) {
            FOR_RANGE(dof, p->plan->links[mover].dofs) {
                change = add_scaled6(change, p->axis[dof], p->dv[dof]);
            }
        }
        p->frame[link].acceleration = add_scaled6(p->frame[link].acceleration, change,
                                                  splat(1 / (end_weight(p->job) * p->timestep)));
    }
    team_sync();
}

STX_NOINLINE void sense(Pack pack, mask healthy) {
    const Pack *p = &pack;
    LaneSet lanes = lanes_of(healthy);
    restore_frames(p);
    TEAM_FOR(index, p->plan->count.sensors) {
        const Sensor *sensor = &p->plan->sensors[index];
        if (sensor->type == SENSOR_contact) {
            read_contact_sensor(p, sensor, lanes);
            continue;
        }
        Reading reading = read_sensor(p, index, healthy);
        real cutoff = PARAM(p, SensorParams, index, cutoff);
        for (int k = 0; k < sensor->width; k++)
            put_word(p, FIELD_sensordata, sensor->address + k,
                     clamp(((const real *)&reading)[k], -cutoff, cutoff), lanes);
    }
    list_contacts(p, lanes);
    team_sync();
}
