/* The step, as three phases: assemble, solve, finish. The file that includes this one defines
 * find_contacts(), solve() and solve_apart(). large/phases.h has these stages in another loop. */
#pragma once

#include "kernels/collision/narrowphase.h"
#include "kernels/constraints/equalities.h"
#include "kernels/constraints/contact_cache.h"
#include "kernels/constraints/joint_rows.h"
#include "kernels/pipeline/depenetration.h"
#include "kernels/dynamics/integrate.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/dynamics/midpoint.h"
#include "kernels/pipeline/handoff.h"
#include "kernels/data/solver_result.h"
#include "kernels/sensors/sensors.h"
#include "kernels/data/state.h"

STX_INLINE void find_contacts(const Pack *p, mask healthy);

/* Turns the warm start in dv and the impulses into the answer. */
STX_INLINE SolverResult solve(const Pack *p, mask healthy);

/* Returns false if the pack has to wait for more capacity. */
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

/* All but the contacts. */
STX_INLINE void assemble_mechanisms(const Pack *p, mask healthy) {
    kinematics(p);
    measure_transmissions(p);
    link_forces(p);
    implicit_gyroscopic(p);
    if (p->plan->has_gravcomp || HAS_FIELD(p, xfrc_applied))
        add_external_wrenches(*p);
    joint_forces(p);
    joint_rows(p);
    place_geoms(p);
    team_sync();
    if (p->job->options.midpoint)
        double_masses(*p);
    if (p->plan->count.body_equalities)
        add_body_equalities(*p, healthy);
}

STX_INLINE void set_warm_start(const Pack *p) {
    load_contact_cache(p);
    if (p->job->options.post_stabilizes)
        withhold_depenetration(*p);
}

STX_INLINE mask finish(const Pack *p, const SolverResult *result, mask healthy) {
    healthy = integrate(p, healthy);
    if (p->job->options.midpoint)
        add_second_half(*p, healthy);
    if (p->job->options.post_stabilizes)
        healthy = apply_depenetration(*p, healthy);
    store_contact_cache(p, healthy);
    record_result(p, result, healthy);
    team_sync();
    return healthy;
}

/* Brings in the problem that the task calls for. If it cannot, no state has changed. */
STX_INLINE bool obtain_problem(const Pack *p, mask *healthy) {
#if LANES == 1
    if (p->job->task == TASK_SOLVE) {
        import_problem(p);
        return true;
    }
#endif
    assemble_mechanisms(p, *healthy);
    find_contacts(p, *healthy);
    team_sync();
    return handle_overflow(p, healthy);
}

/* `leader` is the first world of the pack, which on CUDA is the block's: a pack that lacks capacity
 * stops as a whole, and notes there how many steps it has left. */
STX_INLINE void step_pack(const Pack *p, int leader) {
    const Job *job = p->job;
    int32_t *steps_left = (int32_t *)job->fields[FIELD_steps_left] + leader;
    int steps = job->task == TASK_RESUME ? *steps_left : job->steps;
    if (job->task == TASK_SENSE && !pack_any(lanes_mask(chosen_lanes(p))))
        return;
    gather_state(p);
    mask healthy = validate_worlds(p);
    LaneSet admitted = lanes_of(healthy);
    if (job->task != TASK_ASSEMBLE)
        gather_warm_start(p);
    for (; steps > 0 && obtain_problem(p, &healthy); steps--) {
        link_contacts(p);
        if (job->task == TASK_ASSEMBLE) {
            export_problem(p);
            break;
        }
        set_warm_start(p);
        SolverResult result = solve(p, healthy);
        if (has_position_solve(job))
            solve_positions(*p, healthy);
        if (job->senses && steps == 1)
            sense(*p, healthy);
        if (job->task == TASK_SENSE)
            break;
        healthy = finish(p, &result, healthy);
    }
    if (job->task == TASK_ASSEMBLE || job->task == TASK_SENSE)
        return;
    scatter_state(p, admitted);
    if (TEAM_LEADER && p->first_world == leader)
        *steps_left = steps;
}
