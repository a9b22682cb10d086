/* Sensors, with MuJoCo's meanings. They read the state that a step starts from, and the
 * accelerations and forces that its solver found. */
#pragma once

#include "kernels/dynamics/kinematics.h"
#include "kernels/sensors/frame_sensors.h"
#include "kernels/sensors/joint_sensors.h"
#include "kernels/sensors/subtree.h"

STX_INLINE void read_sensor(const SensorContext *s) {
    switch (s->sensor->type) {
#define X(name, ...)                                                                               \
    case SENSOR_##name:                                                                            \
        sense_##name(s);                                                                           \
        break;
        SENSORS(
            X) /* NOLINT(bugprone-branch-clone): joints and tendons share their limit sensors. */
#undef X
    }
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
        SensorContext context = {p, &p->plan->sensors[index], index, healthy};
        read_sensor(&context);
    }
    list_contacts(p, lanes);
    team_sync();
}
