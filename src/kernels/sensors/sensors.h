/* Reads all sensors, which have MuJoCo's meanings. They see the state from which a step starts, and
 * the accelerations and forces that its solver found. */
#pragma once

#include "kernels/collision/scene_tree.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/sensors/distance_sensors.h"
#include "kernels/sensors/forces.h"
#include "kernels/sensors/frame_sensors.h"
#include "kernels/sensors/joint_sensors.h"
#include "kernels/sensors/subtree.h"

STX_INLINE void read_sensor(const SensorContext *s) {
    switch (s->sensor->type) {
#define X(name, ...)                                                                               \
    case SENSOR_##name:                                                                            \
        sense_##name(s);                                                                           \
        break;
        /* NOLINTNEXTLINE(bugprone-branch-clone): joints and tendons share their limit sensors. */
        SENSORS(X)
#undef X
    }
}

STX_INLINE void add_solved_accelerations(const Pack *p) {
    TEAM_FOR(link, p->plan->senses_solution ? p->plan->count.links : 0) {
        vec6 link_dv = zero6();
        for (int ancestor = link; ancestor != NONE; ancestor = p->plan->links[ancestor].parent) {
            FOR_RANGE(dof, p->plan->links[ancestor].dofs) {
                link_dv = add_scaled6(link_dv, p->axis[dof], p->dv[dof]);
            }
        }
        p->frame[link].acceleration = add_scaled6(p->frame[link].acceleration, link_dv,
                                                  splat(1 / (end_weight(p->job) * p->timestep)));
    }
    team_sync();
}

/* Starts by recomputing the frames, whose memory the solver has reused. */
STX_NOINLINE void sense(const Pack *p, mask healthy) {
    LaneSet lanes = lanes_of(healthy);
    noinline_kinematics(p);
    measure_transmissions(p);
    if (has_any_field(p, FIELD_SENSED))
        write_forces(p, lanes);
    if (p->job->scene.shapes)
        place_scene(p, lanes);
    add_solved_accelerations(p);
    if (PRECOMPUTES_TERMS)
        precompute_momenta(p);
    TEAM_FOR(index, p->plan->count.sensors) {
        SensorContext context = {p, &p->plan->sensors[index], index, healthy};
        read_sensor(&context);
    }
    list_contacts(p, lanes);
    team_sync();
}
