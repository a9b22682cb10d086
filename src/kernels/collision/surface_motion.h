/* Lets the surface of a geom move while the geom stays, as that of a conveyor belt does. A contact
 * sees the part of that motion which is along its tangent plane, and the spin about its normal. */
#pragma once

#include "kernels/dynamics/frames.h"
#include "kernels/soft/surface_points.h"

/* Returns the angular velocity of one side's surface, and its velocity at the contact. All lanes
 * have their geoms on one link. */
STX_INLINE vec6 surface_velocity(const Pack *p, const BodyConstraint *c, int side) {
    SurfaceMotion motion = {zero3(), zero3()};
    Pose local = identity_pose();
    int link = NONE;
    FOR_LANES(lane, c->lanes) {
        int geom = contact_geom(p, c, side, lane);
        load_lane(&motion, WORDS(SurfaceMotion), ENTRY_WORDS(p, SurfaceMotion, geom), lane);
        load_lane(&local, WORDS(Pose), ENTRY_WORDS(p, GeomPose, geom), lane);
        link = p->plan->geoms[geom].link;
    }
    FrameState frame = frame_on(p, link, local);
    vec3 lever = add(sub(p->origin[tree_of(p, c->link[0])], frame.origin),
                     sub(contact_point(p, c), frame.pose.position));
    vec3 angular = rotate(frame.pose.rotation, motion.angular);
    return v6(angular, add_cross(rotate(frame.pose.rotation, motion.linear), angular, lever));
}

/* Adds the surfaces' motion to e, after collision detection. */
STX_NOINLINE void add_surface_motion(const Pack *p) {
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index), *torsional = torsion_of(p, index);
        if (c->kind != CONTACT_FRICTIONAL)
            continue;
        vec6 slip = add_scaled6(surface_velocity(p, c, 0), surface_velocity(p, c, 1), -ONE);
        vec3 normal = c->data.normal;
        c->data.offset = add(c->data.offset, add_scaled(slip.v, normal, -dot(slip.v, normal)));
        if (torsional)
            torsional->data.offset =
                add_scaled(torsional->data.offset, normal, dot(slip.w, normal));
    }
    team_sync();
}
