/* Holds the work of the STEP_PHASES that packed worlds, large worlds and the reference share. */
#pragma once

#include "kernels/collision/geom_poses.h"
#include "kernels/collision/surface_motion.h"
#include "kernels/constraints/adhesion.h"
#include "kernels/constraints/contact_cache.h"
#include "kernels/constraints/equalities.h"
#include "kernels/constraints/geometric_stiffness.h"
#include "kernels/constraints/joint_rows.h"
#include "kernels/constraints/recovery.h"
#include "kernels/constraints/rod_damping.h"
#include "kernels/data/solver_result.h"
#include "kernels/data/state.h"
#include "kernels/dynamics/integrate.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/dynamics/mocap.h"
#include "kernels/pipeline/depenetration.h"
#include "kernels/pipeline/handoff.h"
#include "kernels/pipeline/velocity_products.h"
#include "kernels/sensors/poses.h"
#include "kernels/sensors/sensors.h"

/* Moves the mocap geoms onto their tracks, once the equalities have seen the targets. */
STX_NOINLINE void place_mocap_geoms(const Pack *p) {
    team_sync();
    TEAM_FOR(link, p->plan->count.links) {
        if (p->plan->links[link].mocap == NONE || p->plan->links[link].first_geom == NONE ||
            carries_joints(p->plan, link))
            continue;
        follow_mocap_track(p, link);
        place_link_geoms(p, link);
    }
    team_sync();
}

/* Assembles A, b, the joint rows and the equalities: the whole rigid problem but its contacts. */
STX_INLINE void assemble_mechanisms(const Pack *p, mask healthy) {
    kinematics(p);
    measure_transmissions(p);
    link_forces(p);

    implicit_gyroscopic(p);
    if (has_external_wrenches(p))
        add_external_wrenches(in_memory(p), true);
    joint_forces(p);
    joint_rows(p);
    if (p->plan->has_jointed_mocap && p->job->task != TASK_SENSE)
        carry_jointed_mocaps(in_memory(p));
    place_geoms(p);
    team_sync();
    if (p->job->options.midpoint)
        double_masses(in_memory(p));
    if (p->plan->count.body_equalities)
        add_body_equalities(in_memory(p), healthy);
    if (p->plan->count.mocaps && p->job->task != TASK_SENSE)
        place_mocap_geoms(in_memory(p));
}

/* Handles a world with more constraints than slots. Returns false if the pack has to wait for more
 * capacity. An asynchronous job cannot wait, and flags the world instead. */
STX_INLINE bool handle_overflow(const Pack *p, mask *healthy) {
    int count = *p->constraint_count;
    bool overflows = count > p->job->capacity;
    if (!pack_any(overflows ? all_lanes() : no_lanes()))
        return true;
    if (!p->job->asynchronous) {
        if (overflows && TEAM_LEADER)
            atomic_max(&p->job->status->capacity, count);
        return false;
    }
    FOR_LANES(lane, overflows && TEAM_LEADER ? lanes_of(*healthy) : 0) {
        *WORLD_ROW(p, int32_t, ncon, lane) = count;
        *p->constraint_count = 0;
    }
    *healthy =
        flag_invalid(p, *healthy, overflows ? no_lanes() : all_lanes(), STX_WORLD_NEEDS_CAPACITY);
    return true;
}

/* Ends the collision phase. A job that does not solve the problem hands it off. */
STX_INLINE void complete_problem(const Pack *p) {
    if (p->plan->count.moving_surfaces)
        add_surface_motion(in_memory(p));
    order_constraints(p);
    if (!task_solves(p->job->task))
        export_problem(p);
}

/* Starts the solve phase: lists each link's constraints, loads the warm start, and adds the terms
 * of the problem that depend on it. Newton's method finds its own geometric stiffness. */
STX_INLINE void prepare_solve(const Pack *p) {
    STX_ASSERT(*p->constraint_count <= p->job->capacity);
    SET_HOLDS_FRAMES(p, false);
    list_sides(p);
    if (p->plan->has_rods)
        damp_rods(in_memory(p));
    if (p->plan->count.adhesive_surfaces)
        apply_adhesion(in_memory(p));
    load_contact_cache(p);
    find_islands(p);
    add_recovery(p);
    if (records(p))
        record_preparation(in_memory(p));
    if (p->plan->count.body_equalities && p->job->options.solver != SOLVER_NEWTON)
        add_geometric_stiffness(in_memory(p));
}

/* Reads the sensors and poses if this is the job's last step, and then advances the state if the
 * task does. Returns the lanes that are still healthy. */
STX_INLINE mask finish_step(const Pack *p, const SolverResult *result, mask healthy, bool is_last) {
    if (has_position_solve(p->job))
        restore_velocity_solution(in_memory(p));
    if (p->job->senses && is_last)
        sense(in_memory(p), healthy);
    if (!task_advances(p->job->task) && !records(p))
        return healthy;
    if (is_last && has_any_field(p, FIELD_POSE))
        write_step_poses(in_memory(p), healthy);
    if (records(p))
        record_solution(in_memory(p));
    if (p->plan->count.jointed_dofs || p->plan->count.equalities)
        correct_velocity_products(p, healthy);
    if (records(p)) {
        record_outcome(in_memory(p), healthy);
        return healthy;
    }
    healthy = integrate(p, healthy);
    if (p->plan->count.mocaps)
        advance_mocap_tracks(in_memory(p), healthy);

    if (p->job->options.midpoint)
        finish_midpoint_velocity(in_memory(p), healthy);
    if (p->job->options.post_stabilizes)
        healthy = apply_depenetration(in_memory(p), healthy);
    store_contact_cache(p, healthy);
    record_result(p, result, healthy);
    team_sync();
    return healthy;
}
