#include "host/reference/kernels.h"

#include "host/reference/canal.h"
#include "host/reference/pack_problem.h"
#include "host/reference/subadmm.h"
#include "kernels/chores.h"
#include "kernels/step.h"

typedef struct ReferencePack {
    Pack pack; /* first, so that solve() can find the rest */
    Problem empty;
    Canal canal;
    SubAdmm subadmm;
} ReferencePack;

static SolverResult run_solver(const ReferencePack *r, Problem *problem) {
    const Job *job = r->pack.job;
    SolverLimits limits = {job->method.iterations, job->method.tolerance};
    if (job->method.solver == SOLVER_CANAL)
        return canal_solve(problem, &r->canal, limits);
    return job->method.adapts_penalty ? subadmm_solve_adaptive(problem, &r->subadmm, limits)
                                      : subadmm_solve_fixed(problem, &r->subadmm, limits);
}

FN Outcome solve(const Pack *p, mask healthy) {
    const ReferencePack *r = (const ReferencePack *)p;
    Problem problem = r->empty;
    if (!healthy)
        return (Outcome){0};
    problem_from_pack(p, &problem);
    if (!problem_prepare(&problem)) {
        p->dv[0] = NAN; /* which flags the world, as a singular pivot does in the kernels */
        return (Outcome){0};
    }
    SolverResult result = run_solver(r, &problem);
    answer_to_pack(&problem, p);
    return (Outcome){result.iterations, problem_residual(&problem), result.converged};
}

OUTLINED Outcome solve_apart(const Pack *p, mask healthy) {
    return solve(p, healthy);
}

/* Returns where the pack's own arrays go. */
static char *carve_pack(const Job *job, Carver *carver, ReferencePack *r) {
    ProblemSize most = largest_problem(job);
    r->empty = problem_open(carver, most);
    r->canal = canal_open(carver, most);
    r->subadmm = subadmm_open(carver, most);
    size_t bytes = pack_layout(&job->plan.count, 1).contacts +
                   sizeof(Contact) * (size_t)job->capacity + scratch_bytes(job);
    return carve(carver, bytes, 1);
}

static size_t pack_bytes(const Job *job) {
    Carver carver = {NULL, 0};
    ReferencePack r;
    carve_pack(job, &carver, &r);
    return carver.used;
}

static void run(const Job *job, void *memory, int first_world) {
    Carver carver = {memory, 0};
    Layout layout = pack_layout(&job->plan.count, 1);
    ReferencePack r;
    char *arrays = carve_pack(job, &carver, &r);
    r.pack = pack_open(job, &layout, arrays, first_world);
    if (IS_CHORE(job->task))
        do_chore(&r.pack);
    else
        step_pack(&r.pack, first_world);
}

const CpuKernels reference_kernels = {1, pack_bytes, run};
