/* Runs the phases of a large world's step, except those in solve_large.h. The backend sorts the
 * cell keys between assemble_world() and collide_world(). Only finish_world() changes the batch's
 * state, apart from `status`. */
#pragma once

#include "kernels/collision/drives.h"
#include "kernels/collision/hash_grid.h"
#include "kernels/pipeline/large_world.h"
#include "kernels/pipeline/phases.h"
#include "kernels/soft/pressure.h"
#include "kernels/soft/stiffness.h"

STX_INLINE int32_t *steps_left(const Pack *p) {
    return WORLD_ROW(p, int32_t, steps_left, 0);
}

/* The first barrier lets every thread read the old flag before the leader overwrites it. */
STX_INLINE void set_health(const World *w, mask healthy) {
    team_sync();
    if (TEAM_LEADER)
        w->progress->healthy = healthy;
    team_sync();
}

/* Only COND needs the stiffness matrix. Newton's method has rows for the elements instead. */
STX_INLINE void assemble_soft_bodies(const Pack *p) {
    if (!p->plan->count.flexes)
        return;
    team_sync();
    add_pressures(p);
    ElementWorks work = {p->large.tet_work, p->large.shell_rows};
    if (p->job->options.solver == SOLVER_COND)
        assemble_stiffness(p, work, (real *)p->large.product.part[PRODUCT_MATRIX]);
}

/* Loads the world's state, and returns whether the world is healthy and has a step left. `is_first`
 * is true in the first step of a job. */
STX_INLINE mask validate_step(const World *w, bool is_first) {
    const Pack *p = &w->pack;
    Task task = p->job->task;
    int steps = is_first && task != TASK_RESUME ? p->job->steps : *steps_left(p);
    mask healthy = steps > 0;
    if (healthy) {
        gather_state(p);
        healthy = validate_worlds(p);
    }
    set_health(w, healthy);
    if (TEAM_LEADER && task_advances(task))
        *steps_left(p) = healthy ? steps : 0;
    if (healthy)
        gather_warm_start(p, task_solves(task));
    return healthy;
}

STX_INLINE void assemble_world(const World *w, bool is_first) {
    const Pack *p = &w->pack;
    mask healthy = validate_step(w, is_first);
    if (healthy) {
        clear_grid(p);
        assemble_mechanisms(p, healthy);
        anticipate_drives(p);
        hash_proxies(p);
        assemble_soft_bodies(p);
    }
    TEAM_FOR(proxy, healthy ? 0 : p->plan->count.proxies) {
        p->large.cell_keys.keys[proxy] = p->large.first_key;
        p->large.cell_keys.geoms[proxy] = NONE;
    }
}

STX_INLINE void collide_world(const World *w) {
    const Pack *p = &w->pack;
    mask healthy = w->progress->healthy;
    if (!healthy)
        return;
    collide_in_grid(p);
    if (!handle_overflow(p, &healthy) || !healthy) {
        set_health(w, false);
        return;
    }
    complete_problem(p);
}

STX_INLINE void import_world(const World *w) {
    const Pack *p = &w->pack;
    if (validate_step(w, true))
        import_problem(p);
}

STX_INLINE void finish_world(const World *w) {
    const Pack *p = &w->pack;
    if (!w->progress->healthy)
        return;
    bool advances = task_advances(p->job->task);
    finish_step(p, &w->progress->result, true, !advances || *steps_left(p) == 1);
    if (!advances)
        return;
    scatter_state(p, 1);
    if (TEAM_LEADER)
        --*steps_left(p);
    team_sync();
}
