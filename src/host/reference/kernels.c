/* Drives a step on the reference backend, from the kernels' phases and a sparse solver. */
#include "host/reference/kernels.h"
#include "kernels/solvers/admm/momentum.h"

#include "host/reference/pack_motion.h"
#include "host/reference/pack_problem.h"
#include "host/sparse/residual.h"
#include "host/sparse/solvers.h"
#include "kernels/collision/drives.h"
#include "kernels/collision/proxies.h"
#include "kernels/pipeline/steps.h"
#include "kernels/queries/run_query.h"
#include "kernels/soft/pressure.h"
#include "kernels/solvers/cond/inverse.h"
#include "kernels/solvers/cond/momentum_correction.h"

/* The broad phase of a large world here tests every pair of proxies. */
static bool is_owned_pair(const Pack *p, int own, int other) {
    return owns_pair(p, own, other) && are_neighbours(p, own, other) &&
           spheres_overlap(swept_bound(p, own), swept_bound(p, other), 0);
}

static void find_contacts(const Pack *p, mask healthy) {
    const int *first = p->plan->proxies, *end = first + p->plan->count.proxies;
    collide(p, healthy, false, NULL);
    for (const int *own = first; healthy && own < end; own++) {
        int count = collide_explicit_and_global(p, *own);
        for (const int *other = first; other < end; other++)
            if (!is_soft_pair(p->plan, *own, *other) && is_owned_pair(p, *own, *other))
                count = collide_neighbour(p, *own, (GeomOrBvh){.geom = *other}, count);
        if (!is_node(p->plan, *own))
            continue;
        SoftQuery query = start_soft_query(p, *own, count);
        for (const int *other = first; other < end; other++)
            if (is_node(p->plan, *other) && is_owned_pair(p, *own, *other))
                collide_patches(p, &query, *other);
        finish_soft_query(p, &query);
    }
}

static bool collide_phase(const Pack *p, Steps *steps) {
    mask lanes = steps->healthy;
    int pass = 0;
    add_pressures(p);
    anticipate_drives(p);
    do
        find_contacts(p, lanes);
    while (repeats_collision(p, pass++, &lanes));
    return end_collision(p, steps);
}

/* Finishes a solution as the kernels do, and returns its exact residual. */
static double finish_solution(const Pack *p, Problem *problem) {
    const SolverOptions *options = &p->job->options;
    solution_to_pack(problem, p);
    if (options->solver == SOLVER_COND)
        correct_momentum(p);
    if (!solves_in_form(options->solver, FORM_TREE))
        return problem_residual(problem, options->convex);
    conserve_momentum(p, true);
    dense_copy(problem->v, p->dv, problem->dofs);
    return applied_error(problem, options->tolerance).error;
}

static SolverResult solve(const Pack *p, mask healthy) {
    Problem problem = {0};
    SolverResult summary = {0};
    if (p->job->next_qvel)
        invert_contacts(p);
    if (!healthy || p->job->next_qvel)
        return summary;
    bool solvable = problem_from_pack(p, &problem) && problem_prepare(&problem);
    if (solvable) {
        enable_relinearization(p, &problem);
        ReferenceResult result = solve_problem(&problem, &p->job->options);

        summary = (SolverResult){result.iterations, finish_solution(p, &problem), result.converged};
    }
    if (problem.arena.exhausted)
        atomic_max(&p->job->status->out_of_memory, 1);
    if ((!solvable || problem.arena.exhausted) && p->plan->count.dofs)
        p->dv[0] = NAN; /* The NaN flags the world, as a singular pivot does in the kernels. */
    problem_free(&problem);
    return summary;
}

static bool solve_phase(const Pack *p, Steps *steps) {
    prepare_solve(p);
    steps->result = solve(p, steps->healthy);
    return true;
}

static bool solve_positions_phase(const Pack *p, Steps *steps) {
    Pack pack = *p;
    pack.solves_positions = true;
    build_depenetration(&pack);
    solve(&pack, steps->healthy);
    return true;
}

static void step_pack(const Pack *p, int counter_world) {
    const Job *job = p->job;
    Steps steps;
    if (!begin_steps(p, counter_world, &steps))
        return;
    for (; steps.left > 0; steps.left--) {
#define X(name, condition)                                                                         \
    if ((condition) && !name##_phase(p, &steps))                                                   \
        break;
        STEP_PHASES(X)
#undef X
    }
    end_steps(p, counter_world, &steps);
}

static size_t pack_bytes(const Job *job) {
    return pack_layout(&job->plan.count, 1).contacts +
           sizeof(BodyConstraint) * (size_t)job->capacity + scratch_bytes(job);
}

static void run(const Job *job, void *memory, int first_world, ThreadRank rank) {
    (void)rank;
    Layout layout = pack_layout(&job->plan.count, 1);
    Pack pack = make_pack(job, &layout, memory, first_world);
    if (is_query(job->task))
        run_query(&pack);
    else
        step_pack(&pack, first_world);
}

const CpuKernels reference_kernels = {1, pack_bytes, run, NULL, NULL};

bool reference_problem(const Job *job, Problem *problem) {
    JobStatus status = {.capacity = job->capacity};
    Job grown = *job;
    grown.task = TASK_STEP;
    grown.steps = 1;
    grown.status = &status;
    Layout layout = pack_layout(&job->plan.count, 1);
    for (;;) {
        grown.capacity = status.capacity;
        char *memory = ARENA_ARRAY(&problem->arena, char, pack_bytes(&grown));
        if (!memory)
            return false;
        Pack pack = make_pack(&grown, &layout, memory, 0);
        Steps steps;
        begin_steps(&pack, 0, &steps);
        assemble_phase(&pack, &steps);
        if (!collide_phase(&pack, &steps))
            continue;
        prepare_solve(&pack);
        return steps.healthy && problem_from_pack(&pack, problem);
    }
}
