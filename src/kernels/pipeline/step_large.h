/* The step of a large world, cut wherever a library does some of the work. A backend runs
 *
 *     open_step, a sort of the CellKeys, pose_contacts, solve_problem, iterate_nodes ..., close_step
 *
 * and solve_problem() once more for post-stabilisation. That one returns whenever CANAL needs H^-1.
 * In the host pipeline the host runs the first three, and receive_problem() stands for them on the
 * device. Nothing outlives a phase but the world's memory, and only close_step() changes the
 * batch's state, but for `status`. */
#pragma once

#include "kernels/collision/hash_grid.h"
#include "kernels/soft/pressure.h"
#include "kernels/solvers/cond/cond.h"
#include "kernels/pipeline/solve.h"

typedef struct Progress {
    mask healthy; /* without that, the phases that are left do nothing */
    SolverResult result;
    RowSystem system; /* only its numbers are good in a later phase */
    Canal canal;
    Cond cond;
} Progress;

typedef struct World {
    Pack pack;
    Progress *progress;
} World;

/* Only SubADMM and COND solve a floating chain as one block. */
STX_HOST_DEVICE Layout large_layout(const Job *job) {
    const Counts *n = &job->plan.count;
    return lay_out(n, MAX_REDUCERS, scratch_sizes(job).blocks ? n->dofs : n->jointed_dofs);
}

STX_HOST_DEVICE size_t large_pack_bytes(const Job *job, const Layout *layout) {
    return whole_words(layout->contacts + sizeof(BodyConstraint) * (size_t)job->capacity +
                       scratch_bytes(job));
}

STX_HOST_DEVICE size_t world_bytes(const Job *job) {
    Layout layout = large_layout(job);
    return large_pack_bytes(job, &layout) + whole_words(sizeof(Progress)) +
           large_bytes(job, scratch_sizes(job).blocks);
}

STX_INLINE World make_world(const Job *job, const Layout *layout, char *memory, int world, CellKeys cell_keys,
                    Product product) {
    char *rest = memory + large_pack_bytes(job, layout);
    World w = {make_pack(job, layout, memory, world), (Progress *)rest};
    w.pack.large = make_large(job, scratch_sizes(job).blocks, rest + whole_words(sizeof(Progress)));
    w.pack.large.cell_keys = cell_keys;
    w.pack.large.product = product;
    w.pack.large.first_key = 0;
    return w;
}

STX_INLINE int32_t *steps_left(const Pack *p) {
    return WORLD_ROW(p, int32_t, steps_left, 0);
}

/* All members get the value of before the leader's. */
STX_INLINE void set_health(const World *w, mask healthy) {
    team_sync();
    if (TEAM_LEADER)
        w->progress->healthy = healthy;
    team_sync();
}

/* Newton's method has rows for the elements instead of a matrix. */
STX_INLINE void assemble_soft_bodies(const Pack *p) {
    if (!p->plan->count.tets)
        return;
    team_sync();
    add_pressures(p);
    if (p->job->options.solver == SOLVER_COND)
        assemble_stiffness(p, p->large.tet_work, (real *)p->large.product.part[PRODUCT_MATRIX]);
}

/* `is_first` tells the first step of a job. */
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
    if (TEAM_LEADER && task != TASK_SENSE && task != TASK_ASSEMBLE)
        *steps_left(p) = healthy ? steps : 0;
    if (healthy && task != TASK_ASSEMBLE)
        gather_warm_start(p);
    return healthy;
}

STX_INLINE void open_step(const World *w, bool is_first) {
    const Pack *p = &w->pack;
    mask healthy = validate_step(w, is_first);
    if (healthy) {
        clear_grid(p);
        assemble_mechanisms(p, healthy);
        hash_proxies(p);
        assemble_soft_bodies(p);
    }
    TEAM_FOR(proxy, healthy ? 0 : p->plan->count.proxies) {
        p->large.cell_keys.keys[proxy] = p->large.first_key;
        p->large.cell_keys.geoms[proxy] = NONE;
    }
}

STX_INLINE void pose_contacts(const World *w) {
    const Pack *p = &w->pack;
    mask healthy = w->progress->healthy;
    if (!healthy)
        return;
    collide_in_grid(p);
    if (!handle_overflow(p, &healthy) || !healthy) {
        set_health(w, false);
        return;
    }
    if (p->job->task == TASK_ASSEMBLE) {
        order_contacts(p);
        export_problem(p);
        hand_over_matrix(p);
        return;
    }
    link_contacts(p);
    set_warm_start(p);
}

STX_INLINE void receive_problem(const World *w) {
    const Pack *p = &w->pack;
    if (!validate_step(w, true))
        return;
    hand_over_matrix(p);
    import_problem(p);
    list_sides(p);
    set_warm_start(p);
}

/* The RowSystem that CANAL was working on. */
STX_INLINE void restore_system(const World *w, RowSystem *s) {
    const RowSystem *kept = &w->progress->system;
    init_system(s, &w->pack, kept->live);
    s->result = kept->result;
    s->least = kept->least;
    s->stalled = kept->stalled;
    s->count = kept->count;
}

STX_NOINLINE bool advance_canal(const World *w, bool resumes, SolverResult *result) {
    RowSystem s;
    Canal c;
    if (resumes) {
        restore_system(w, &s);
        c = w->progress->canal;
        take_newton_step(&s, &c);
    } else {
        build_system(&s, &w->pack, true);
        c = start_canal(&s);
    }
    bool waits = wants_direction(&s, &c);
    if (TEAM_LEADER) {
        w->progress->system = s;
        w->progress->canal = c;
    }
    *result = s.result;
    return waits;
}

/* Returns whether it waits for H^-1 to be applied, after which it `resumes`. */
STX_INLINE bool solve_problem(World w, bool solves_positions, bool resumes) {
    const Pack *p = &w.pack;
    if (!w.progress->healthy)
        return false;
    w.pack.solves_positions = solves_positions;
    if (solves_positions && !resumes) {
        SavedSolution saved = saved_solution(p, false);
        build_depenetration(p, &saved);
    }
    SolverResult result = {ZERO, ZERO, true};
    Cond cond = {result, ONE, ZERO, ONE, 0, 0, true, true, true};
    bool waits = false;
    if (p->job->next_qvel)
        invert_contacts(p);
    else if (p->job->options.solver == SOLVER_COND)
        cond = start_cond(p);
    else if (p->job->options.solver == SOLVER_CANAL)
        waits = advance_canal(&w, resumes, &result);
    else
        result = solve(p, true);
    if (TEAM_LEADER)
        w.progress->cond = cond;
    if (TEAM_LEADER && !solves_positions)
        w.progress->result = result;
    team_sync();
    return waits;
}

/* One of COND's iterations, which follow solve_problem(). Returns whether there is another. */
STX_INLINE bool iterate_nodes(const World *w) {
    if (!w->progress->healthy || w->progress->cond.is_over)
        return false;
    Cond cond = w->progress->cond;
    iterate_cond(&w->pack, &cond);
    if (cond.is_over)
        end_cond(&w->pack);
    if (TEAM_LEADER) {
        w->progress->cond = cond;
        w->progress->result = cond.result;
    }
    team_sync();
    return !cond.is_over;
}

STX_INLINE void close_step(const World *w) {
    const Pack *p = &w->pack;
    if (!w->progress->healthy)
        return;
    if (has_position_solve(p->job)) {
        SavedSolution saved = saved_solution(p, false);
        swap_solution(p, &saved, true);
    }
    if (p->job->senses && (p->job->task == TASK_SENSE || *steps_left(p) == 1))
        sense(*p, true);
    if (p->job->task == TASK_SENSE)
        return;
    finish(p, &w->progress->result, true);
    scatter_state(p, 1);
    if (TEAM_LEADER)
        --*steps_left(p);
    team_sync();
}
