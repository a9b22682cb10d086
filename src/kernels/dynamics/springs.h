/* Keeps a spring of any stiffness k stable, in any pose. With I the inertia that it meets at qpos0,
 * the part of h^2 k beyond 4 I is too fast for the step to follow, and is implicit, which damps it.
 * The rest k' is explicit, and adds a little more than h^2 k' / 4 to the inertia. That is Newmark's
 * average acceleration, which keeps the swing and is stable however small the true inertia gets. */
#pragma once

#include "kernels/dynamics/transmissions.h"

/* An explicit spring is stable up to this h^2 k over its inertia. */
#define EXPLICIT_SPRING_LIMIT 4.0

/* This share of h^2 k' is added, so that the limit is never reached. */
#define NEWMARK_SHARE 0.3

/* An inertia that depends on the pose is trusted not to fall below this share of its value. */
#define LEAST_INERTIA_SHARE 1e-3

typedef struct SpringSplit {
    real implicit;   /* the implicit part of the stiffness */
    real inertia;    /* what the explicit part adds */
    real uses_least; /* 1 where that inertia only makes up what the least one lacks, or else 0 */
} SpringSplit;

/* The spring meets the inertia `least` in every pose, and needs only what that lacks. */
STX_INLINE SpringSplit split_spring(const Pack *p, real stiffness, real inertia, real least) {
    scalar squared = p->timestep * p->timestep;
    real implicit =
        rmax(stiffness - K(EXPLICIT_SPRING_LIMIT) / squared * rmax(inertia, ZERO), ZERO);
    real needed = squared * mad(splat(K(NEWMARK_SHARE)), stiffness - implicit, K(-0.25) * implicit);
    real trusted = K(LEAST_INERTIA_SHARE) * inertia;
    SpringSplit split = {implicit, rmax(needed - rmax(least, trusted), ZERO),
                         one_if(less(trusted, least) & less(least, needed))};
    return split;
}

/* Returns the geometric stiffness that a path under unit tension gives a dof, as it turns the
 * path's segments and the levers of their ends. */
STX_NOINLINE real path_stiffness(const Pack *p, int index, int dof) {
    real sum = ZERO;
    FOR_RANGE(waypoint, p->plan->transmissions[index].waypoints) {
        if (p->plan->waypoints[waypoint].starts_branch)
            continue;
        FrameState ends[2];
        vec3 motion = zero3();
        for (int k = 0; k < 2; k++) {
            int site = p->plan->waypoints[waypoint - k].site;
            ends[k] = site_frame(p, site);
            if (dof_moves_link(p->plan, dof, site_link(p, site)))
                motion = add_scaled(motion, velocity_at(p->axis[dof], ends[k].pose.position),
                                    splat(k ? -1 : 1));
        }
        vec3 segment = frame_offset(&ends[0], &ends[1]), along = normalized(segment),
             across = cross(along, motion);
        real own = dot(across, across) / rmax(norm(segment), splat(K(1e-6))) +
                   dot(along, cross(p->axis[dof].w, motion));
        sum = mad(PARAM(p, WaypointParams, waypoint, gear), own, sum);
    }
    return sum;
}
