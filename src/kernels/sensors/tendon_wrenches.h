/* Finds the wrenches that spatial tendons exert on bodies. They count as external, as in MuJoCo 4.
 */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/sensors/contact_sensors.h"

/* Returns the force that lengthens a tendon: that of its spring and damper, actuators and rows. */
STX_NOINLINE real tendon_force(const Pack *p, int tendon) {
    const Plan *plan = p->plan;
    LinearizedForce passive = linearize_transmission(p, tendon);
    real sum = limited_force(&passive);
    for (int a = 0; a < plan->count.actuators; a++)
        if (plan->transmissions[a].tendon == tendon)
            sum = mad(PARAM(p, TransmissionParams, a, force_gear.x), actuator_force(p, a), sum);
    for (int row = 0; row < plan->count.rows; row++) {
        real force = p->row_impulse[row] * (1 / p->timestep);
        if (plan->rows[row].kind != ROW_SERVO && plan->rows[row].transmission[0] == tendon)
            sum += force;
        if (plan->rows[row].kind == ROW_EQUALITY && plan->rows[row].transmission[1] == tendon)
            sum = mad(-equality_state(p, row).slope, force, sum);
    }
    return sum;
}

/* A PathSum collects a path's wrench on a body or a subtree, about a frame, at unit force. */
typedef struct PathSum {
    Object object;
    PathPoint center;
    vec6 wrench;
} PathSum;

STX_NOINLINE void add_piece(const Pack *p, const PathPoint *from, int from_body,
                            const PathPoint *to, int to_body, real gear, PathSum *sum) {
    int share = body_is_in(p, to_body, sum->object) - body_is_in(p, from_body, sum->object);
    if (share)
        sum->wrench = add_force_at(sum->wrench, path_offset(to, &sum->center),
                                   mul(normalized(path_offset(to, from)), gear * (scalar)share));
}

STX_INLINE void add_tendon_path(const Pack *p, Range waypoints, PathSum *sum) {
    PathPoint from = sum->center, ends[2];
    int from_body = NONE;
    FOR_RANGE(index, waypoints) {
        const Waypoint *waypoint = &p->plan->waypoints[index];
        PathPoint to = site_point(p, waypoint->site);
        int to_body = p->plan->sites[waypoint->site].body;
        real gear = PARAM(p, WaypointParams, index, gear);
        if (waypoint->obstacle != NONE) {
            int body = p->plan->geoms[waypoint->obstacle].body;
            real own = sel(wrap_piece(p, waypoint, &from, &to, ends).touches, gear, ZERO);
            gear -= own;
            add_piece(p, &from, from_body, &ends[0], body, own, sum);
            add_piece(p, &ends[1], body, &to, to_body, own, sum);
        }
        if (!waypoint->starts_branch)
            add_piece(p, &from, from_body, &to, to_body, gear, sum);
        from = to;
        from_body = to_body;
    }
}

/* Subtracts the wrenches of all spatial tendons on a body, or on its subtree. */
STX_NOINLINE vec6 subtract_tendons(const Pack *p, Object object, const FrameState *at, vec6 sum) {
    for (int t = p->plan->count.actuators; t < p->plan->count.transmissions; t++) {
        if (p->plan->transmissions[t].kind != TRANSMISSION_PATH)
            continue;
        PathSum path = {object, {at->origin, at->pose.position, NONE}, zero6()};
        add_tendon_path(p, p->plan->transmissions[t].waypoints, &path);
        if (any_lane(less(ZERO, dot6(path.wrench, path.wrench))))
            sum = add_scaled6(sum, path.wrench, -tendon_force(p, t));
    }
    return sum;
}
