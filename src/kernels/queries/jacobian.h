/* Computes the Jacobian of a point on an object: its linear and angular velocity for each dof. */
#pragma once

#include "kernels/dynamics/transmissions.h"

STX_INLINE void write_jacobian(const Pack *p, LaneSet lanes) {
    const JacobianQuery *query = &p->job->jacobian;
    FrameState frame = object_frame(p, query->object);
    vec3 point = frame_position(&frame);
    FOR_LANES(lane, query->points ? lanes : 0) {
        Words given = {(scalar *)query->points + 3 * (ptrdiff_t)(p->first_world + lane), false};
        load_lane(&point, WORDS(vec3), given, lane);
    }
    point = query->points ? sub(point, frame.origin) : frame.pose.position;
    int link = object_link(p, query->object), dofs = p->plan->count.dofs;
    TEAM_FOR(dof, dofs) {
        vec6 axis = dof_moves_link(p->plan, dof, link) ? p->axis[dof] : zero6();
        real column[6];
        store3(column, velocity_at(axis, point));
        store3(column + 3, axis.w);
        FOR_LANES(lane, lanes) {
            scalar *values =
                (scalar *)query->values + 6 * (ptrdiff_t)(p->first_world + lane) * dofs;
            UNROLLED
            for (int row = 0; row < 6; row++)
                values[row * dofs + dof] = LANE(column[row], lane);
        }
    }
}
