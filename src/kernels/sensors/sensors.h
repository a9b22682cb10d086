/* Sensors, with MuJoCo's meanings. They read the state that a step starts from, and the
 * accelerations and forces that its solver found. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/sensors/subtree.h"

/* Up to four numbers. */
typedef quat Reading;

FN Reading one_number(real value) {
    return make_quat(value, zero3());
}

FN Reading three_numbers(vec3 value) {
    return make_quat(value.x, v3(value.y, value.z, ZERO));
}

FN Reading read_site(const Pack *p, int index, mask healthy) {
    const Sensor *sensor = &p->plan->sensors[index];
    int site = sensor->object.index, body = p->plan->sites[site].body;
    if (sensor->type == SENSOR_touch)
        return one_number(touch_force(p, site));
    Spot spot = object_spot(p, sensor->object);
    vec3 value = PARAM_VEC3(p, SensorParams, index, magnetic_field);
    if (sensor->type == SENSOR_rangefinder) {
        Ray ray;
        ray.start = spot_position(&spot);
        ray.direction = spot.pose.rotation.z;
        cast_ray(p, &ray, UINT32_MAX, body, healthy);
        return one_number(ray.distance);
    }
    if (sensor->type == SENSOR_force || sensor->type == SENSOR_torque) {
        vec6 wrench = transmitted_wrench(p, body, &spot);
        value = sensor->type == SENSOR_force ? wrench.v : wrench.w;
    } else if (sensor->type != SENSOR_magnetometer) {
        value = sensor->type == SENSOR_accelerometer ? spot_acceleration(&spot)
                : sensor->type == SENSOR_velocimeter ? spot_velocity(&spot)
                                                     : spot.velocity.w;
    }
    return three_numbers(unrotate(spot.pose.rotation, value));
}

/* Without a reference it is against body 0, the world. */
FN Reading read_frame(const Pack *p, const Sensor *sensor) {
    Spot spot = object_spot(p, sensor->object), base = object_spot(p, sensor->reference);
    mat3 rotation = compose(transpose(base.pose.rotation), spot.pose.rotation);
    vec3 value = spot_offset(&spot, &base);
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
        value = add_cross(sub(spot_velocity(&spot), spot_velocity(&base)), value, base.velocity.w);
        break;
    case SENSOR_frameangvel:
        value = sub(spot.velocity.w, base.velocity.w);
        break;
    case SENSOR_framelinacc:
        return three_numbers(spot_acceleration(&spot));
    case SENSOR_frameangacc:
        return three_numbers(spot.acceleration.w);
    default:
        break;
    }
    return three_numbers(unrotate(base.pose.rotation, value));
}

/* The gap, the parting speed or the force of a limit that carries load, by `which`; else zero. */
FN Reading read_limit(const Pack *p, const Sensor *sensor, int which) {
    real value = ZERO;
    FOR_RANGE(row, sensor->rows) {
        vec3 axis;
        int linkage = p->plan->rows[row].linkage[0];
        Stop stop = nearest_stop(p, row,
                                 linkage == NONE ? joint_coordinate(p, row, &axis)
                                                 : linkage_coordinate(p, linkage));
        real force = rabs(p->row_impulse[row]) * (1 / p->timestep);
        value = sel(less(ZERO, force), component(v3(stop.gap, stop.parting, force), which), value);
    }
    return one_number(value);
}

FN Reading read_joint(const Pack *p, const Sensor *sensor) {
    const Joint *joint = &p->plan->joints[sensor->object.index];
    switch (sensor->type) {
    case SENSOR_jointpos:
        return one_number(p->qpos[joint->qpos]);
    case SENSOR_jointvel:
        return one_number(p->qvel[joint->dof]);
    case SENSOR_jointactuatorfrc:
        return one_number(linkage_force(p, joint->dof, false));
    case SENSOR_ballquat:
        return quat_normalized(load_quat(p->qpos + joint->qpos));
    default:
        return three_numbers(load3(p->qvel + joint->dof));
    }
}

FN Reading read_linkage(const Pack *p, const Sensor *sensor) {
    int linkage = sensor->object.index +
                  (sensor->object.kind == OBJECT_TENDON ? p->plan->count.actuators : 0);
    Coordinate c = linkage_coordinate(p, linkage);
    if (sensor->type != SENSOR_actuatorfrc)
        return one_number(sensor->type == SENSOR_tendonpos || sensor->type == SENSOR_actuatorpos
                              ? c.length
                              : c.speed);
    for (int row = 0; is_rigid_linkage(p->plan, linkage) && row < p->plan->count.rows; row++)
        if (p->plan->rows[row].kind == ROW_SERVO && p->plan->rows[row].linkage[0] == linkage)
            return one_number(servo_force(p, row));
    Effort effort = actuator_effort(p, linkage, c);
    return one_number(limited_force(&effort));
}

FN Reading read_sensor(const Pack *p, int index, mask healthy) {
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
FN void restore_frames(const Pack *p) {
    outlined_kinematics(*p);
    measure_linkages(p);
    TEAM_FOR(link, p->plan->count.links) {
        vec6 change = zero6();
        for (int mover = link; mover != NONE; mover = p->plan->links[mover].parent) {
            FOR_RANGE(dof, p->plan->links[mover].dofs) {
                change = add_scaled6(change, p->axis[dof], p->dv[dof]);
            }
        }
        p->frame[link].acceleration = add_scaled6(p->frame[link].acceleration, change,
                                                  splat(1 / (end_share(p->job) * p->timestep)));
    }
    team_sync();
}

OUTLINED void sense(Pack pack, mask healthy) {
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
