/* The step, as three phases: assemble, solve, finish. The file that includes this one defines
 * find_contacts(), solve() and solve_apart(). large/phases.h has these stages in another loop. */
#pragma once

#include "kernels/collision/collide.h"
#include "kernels/constraints/bonds.h"
#include "kernels/constraints/contact_memory.h"
#include "kernels/constraints/joint_rows.h"
#include "kernels/constraints/recovery.h"
#include "kernels/dynamics/integrate.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/dynamics/midpoint.h"
#include "kernels/handoff.h"
#include "kernels/outcome.h"
#include "kernels/sensors/sensors.h"
#include "kernels/state.h"

FN void find_contacts(const Pack *p, mask healthy);

/* Turns the warm start in dv and the impulses into the answer. */
FN Outcome solve(const Pack *p, mask healthy);

/* Returns false if the pack has to wait for more capacity. */
FN bool settle_overflow(const Pack *p, mask *healthy) {
    int count = *p->contact_count;
    bool overflows = count > p->job->capacity;
    if (!pack_any(overflows ? all_lanes() : no_lanes()))
        return true;
    if (!p->job->asynchronous) {
        if (overflows && TEAM_LEADER)
            raise_to(&p->job->demand->capacity, count);
        return false;
    }
    FOR_LANES(lane, overflows && TEAM_LEADER ? lanes_of(*healthy) : 0) {
        *WORLD_ROW(p, int32_t, ncon, lane) = count;
        *p->contact_count = 0;
    }
    *healthy =
        keep_sound(p, *healthy, overflows ? no_lanes() : all_lanes(), STX_WORLD_NEEDS_CAPACITY);
    return true;
}

/* All but the contacts. */
FN void assemble_mechanisms(const Pack *p, mask healthy) {
    kinematics(p);
    measure_linkages(p);
    link_forces(p);
    steady_lone_bodies(p);
    if (p->plan->has_gravcomp || HAS_FIELD(p, xfrc_applied))
        add_outer_wrenches(*p);
    joint_forces(p);
    joint_rows(p);
    place_geoms(p);
    team_sync();
    if (p->job->method.midpoint)
        double_masses(*p);
    if (p->plan->count.bonds)
        add_bonds(*p, healthy);
}

FN void set_warm_start(const Pack *p) {
    recall_contacts(p);
    if (p->job->method.post_stabilizes)
        withhold_recovery(*p);
}

FN mask finish(const Pack *p, const Outcome *outcome, mask healthy) {
    healthy = integrate(p, healthy);
    if (p->job->method.midpoint)
        add_second_half(*p, healthy);
    if (p->job->method.post_stabilizes)
        healthy = apply_recovery(*p, healthy);
    remember_contacts(p, healthy);
    record_outcome(p, outcome, healthy);
    team_sync();
    return healthy;
}

/* Brings in the problem that the task calls for. If it cannot, no state has changed. */
FN bool obtain_problem(const Pack *p, mask *healthy) {
#if LANES == 1
    if (p->job->task == TASK_SOLVE) {
        import_problem(p);
        return true;
    }
#endif
    assemble_mechanisms(p, *healthy);
    find_contacts(p, *healthy);
    team_sync();
    return settle_overflow(p, healthy);
}

/* `leader` is the first world of the pack, which on CUDA is the block's: a pack that lacks capacity
 * stops as a whole, and notes there how many steps it has left. */
FN void step_pack(const Pack *p, int leader) {
    const Job *job = p->job;
    int32_t *steps_left = (int32_t *)job->fields[FIELD_steps_left] + leader;
    int steps = job->task == TASK_RESUME ? *steps_left : job->steps;
    if (job->task == TASK_SENSE && !pack_any(lanes_mask(chosen_lanes(p))))
        return;
    gather_state(p);
    mask healthy = admit_worlds(p);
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
        Outcome outcome = solve(p, healthy);
        if (recovers_overlap(job))
            find_recovery(*p, healthy);
        if (job->senses && steps == 1)
            sense(*p, healthy);
        if (job->task == TASK_SENSE)
            break;
        healthy = finish(p, &outcome, healthy);
    }
    if (job->task == TASK_ASSEMBLE || job->task == TASK_SENSE)
        return;
    scatter_state(p, admitted);
    if (TEAM_LEADER && p->first_world == leader)
        *steps_left = steps;
}
