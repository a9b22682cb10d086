#include "host/reference/kernels.h"

#include "host/reference/pack_motion.h"
#include "host/reference/pack_problem.h"
#include "host/reference/residual.h"
#include "host/reference/solvers.h"
#include "kernels/chores.h"
#include "kernels/large/roamers.h"
#include "kernels/materials/pressure.h"
#include "kernels/soft/flight.h"
#include "kernels/soft/inverse.h"
#include "kernels/step.h"

/* A large world's broad phase is here a look at every two roamers. */
FN void find_contacts(const Pack *p, mask healthy) {
    const int *first = p->plan->roamers, *end = first + p->plan->count.roamers;
    collide(p, healthy);
    add_pressures(p);
    for (const int *own = first; healthy && own < end - p->plan->count.skins; own++) {
        Tally tally = open_tally(p, *own);
        for (const int *other = first; other < end; other++)
            if (owns_pair(p, *own, *other) && are_neighbours(p, *own, *other) &&
                balls_meet(swept_ball(p, *own), swept_ball(p, *other), 0))
                collide_neighbour(p, &tally, *other);
        close_tally(p, &tally);
    }
}

FN Outcome solve(const Pack *p, mask healthy) {
    Problem problem = {0};
    Outcome outcome = {0};
    if (p->job->next_qvel)
        invert_contacts(p);
    if (!healthy || p->job->next_qvel)
        return outcome;
    bool solvable = problem_from_pack(p, &problem) && problem_prepare(&problem);
    if (solvable) {
        follow_pack_motion(p, &problem);
        SolverResult result = solve_problem(&problem, &p->job->method);
        answer_to_pack(&problem, p);
        if (p->job->method.solver == SOLVER_COND)
            keep_momentum_in_flight(p);
        outcome = (Outcome){result.iterations, problem_residual(&problem, p->job->method.convex),
                            result.converged};
    }
    if (problem.arena.exhausted)
        raise_to(&p->job->demand->out_of_memory, 1);
    if ((!solvable || problem.arena.exhausted) && p->plan->count.dofs)
        p->dv[0] = NAN; /* which flags the world, as a singular pivot does in the kernels */
    problem_free(&problem);
    return outcome;
}

OUTLINED Outcome solve_apart(const Pack *p, mask healthy) {
    return solve(p, healthy);
}

static size_t pack_bytes(const Job *job) {
    return pack_layout(&job->plan.count, 1).contacts + sizeof(Contact) * (size_t)job->capacity +
           scratch_bytes(job);
}

static void run(const Job *job, void *memory, int first_world, Member member) {
    (void)member;
    Layout layout = pack_layout(&job->plan.count, 1);
    Pack pack = pack_open(job, &layout, memory, first_world);
    if (IS_CHORE(job->task))
        do_chore(&pack);
    else
        step_pack(&pack, first_world);
}

const CpuKernels reference_kernels = {1, pack_bytes, run, NULL};

bool reference_problem(const Job *job, Problem *problem) {
    Demand demand = {.capacity = job->capacity};
    Job roomy = *job;
    roomy.task = TASK_STEP;
    roomy.demand = &demand;
    Layout layout = pack_layout(&job->plan.count, 1);
    for (;;) {
        roomy.capacity = demand.capacity;
        char *memory = ARENA_ARRAY(&problem->arena, char, pack_bytes(&roomy));
        if (!memory)
            return false;
        Pack pack = pack_open(&roomy, &layout, memory, 0);
        gather_state(&pack);
        mask healthy = admit_worlds(&pack);
        gather_warm_start(&pack);
        if (!obtain_problem(&pack, &healthy))
            continue;
        link_contacts(&pack);
        set_warm_start(&pack);
        return healthy && problem_from_pack(&pack, problem);
    }
}
