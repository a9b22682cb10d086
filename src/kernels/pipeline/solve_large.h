/* Runs the solve phases of a large world. advance_solve() returns whenever CANAL needs H^-1
 * applied. Under COND, the backend then calls iterate_nodes() until it returns false. */
#pragma once

#include "kernels/linear/build_rows.h"
#include "kernels/pipeline/large_world.h"
#include "kernels/pipeline/phases.h"
#include "kernels/pipeline/solve.h"
#include "kernels/solvers/cond/cond.h"
#include "kernels/solvers/rows/canal.h"

/* Restores the RowSystem that CANAL was working on in the previous phase. */
STX_INLINE void restore_system(const Pack *p, const Progress *progress, RowSystem *s) {
    const RowSystem *saved = &progress->system;
    init_system(s, p, saved->live);
    s->result = saved->result;

    s->count = saved->count;
}

STX_NOINLINE bool advance_canal(const Pack *p, Progress *progress, bool resumes,
                                SolverResult *result) {
    RowSystem s;
    Canal c;
    if (resumes) {
        restore_system(p, progress, &s);
        c = progress->canal;
        take_newton_step(&s, &c);
    } else {
        build_system(&s, p, true);
        c = start_canal(&s);
    }
    bool waits = advance_to_linear_solve(&s, &c);
    if (TEAM_LEADER) {
        progress->system = s;
        progress->canal = c;
    }
    *result = s.result;
    return waits;
}

/* Starts or resumes a solve. Returns true if CANAL is waiting for H^-1 to be applied, after which
 * the backend calls again with `resumes` set. */
STX_INLINE bool advance_solve(World w, bool solves_positions, bool resumes) {
    const Pack *p = &w.pack;
    if (!w.progress->healthy)
        return false;
    w.pack.solves_positions = solves_positions;
    if (!resumes && solves_positions)
        build_depenetration(p);
    else if (!resumes)
        prepare_solve(p);
    SolverResult result = {ZERO, ZERO, true};
    Cond cond = finished_cond(result);
    bool waits = false;
    if (p->job->next_qvel)
        invert_contacts(in_memory(p));
    else if (p->job->options.solver == SOLVER_COND)
        cond = start_cond(in_memory(p));
    else if (p->job->options.solver == SOLVER_CANAL)
        waits = advance_canal(in_memory(p), w.progress, resumes, &result);
    else
        result = TARGET_NAME(solve)(p, true);
    if (TEAM_LEADER)
        w.progress->cond = cond;
    if (TEAM_LEADER && !solves_positions)
        w.progress->result = result;
    team_sync();
    return waits;
}

/* Runs one iteration of COND, after advance_solve(). Returns whether another is needed. */
STX_INLINE bool iterate_nodes(const World *w) {
    if (!w->progress->healthy || w->progress->cond.is_finished)
        return false;
    Cond cond = w->progress->cond;
    iterate_cond(&w->pack, &cond);
    if (cond.is_finished)
        end_cond(&w->pack);
    if (TEAM_LEADER) {
        w->progress->cond = cond;
        w->progress->result = cond.result;
    }
    team_sync();
    return !cond.is_finished;
}
