/* The step of a large world on the CPU. The build sets the precision, and whether it fuses
 * multiplies and adds. */
#define STX_LARGE

#include "kernels/chores.h"
#include "kernels/cpu/sparse_hessian.h"
#include "kernels/large/phases.h"

static size_t filing_bytes(const Job *job) {
    return whole_words(4 * sizeof(int) * (size_t)job->plan.count.roamers);
}

/* The product's result is not stored here. */
static size_t pack_bytes(const Job *job) {
    return world_bytes(job) + filing_bytes(job) +
           sizeof(real) *
               (product_words(job, PRODUCT_MATRIX) + product_words(job, PRODUCT_OPERAND));
}

static Product open_product(const Job *job, char *memory) {
    real *matrix = (real *)(memory + world_bytes(job) + filing_bytes(job));
    return (Product){{matrix, matrix + product_words(job, PRODUCT_MATRIX), NULL}};
}

static Filing open_filing(const Job *job, char *memory) {
    int *words = (int *)(memory + world_bytes(job));
    ptrdiff_t count = job->plan.count.roamers;
    return (Filing){(uint32_t *)words, (uint32_t *)words + count, words + 2 * count,
                    words + 3 * count};
}

/* By counting, which takes one thread a few thousandths of a step. */
static void sort_filing(const Pack *p) {
    const Filing *filing = &p->large.filing;
    int roamers = p->plan->count.roamers, buckets = count_buckets(roamers);
    int *ends = p->large.bucket_start;
    for (int bucket = 0; bucket < buckets; bucket++)
        ends[bucket] = 0;
    for (int roamer = 0; roamer < roamers; roamer++)
        ends[filing->keys[roamer]]++;
    for (int bucket = 1; bucket < buckets; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (int roamer = roamers - 1; roamer >= 0; roamer--) {
        int place = --ends[filing->keys[roamer]];
        filing->sorted_keys[place] = filing->keys[roamer];
        filing->sorted_geoms[place] = filing->geoms[roamer];
    }
}

static void find_direction(const World *w) {
    System s;
    reopen_system(w, &s);
    if (solve_sparse_hessian(&s, dof_vector(&s, CANAL_RETREAT)))
        return;
    raise_to(&w->pack.job->demand->out_of_memory, 1);
    w->progress->healthy = false;
}

static void solve_to_the_end(const World *w, bool recovers) {
    for (bool resumes = false; solve_problem(*w, recovers, resumes); resumes = true) {
        if (TEAM_LEADER)
            find_direction(w);
        team_sync();
    }
    while (iterate_nodes(w)) {
    }
}

static void step_world(const World *w) {
    const Job *job = w->pack.job;
    bool is_first = true;
    do {
        open_step(w, is_first);
        team_sync();
        if (TEAM_LEADER)
            sort_filing(&w->pack);
        team_sync();
        pose_contacts(w);
        if (job->task == TASK_ASSEMBLE)
            return;
        solve_to_the_end(w, false);
        if (recovers_overlap(job))
            solve_to_the_end(w, true);
        close_step(w);
        is_first = false;
    } while (w->progress->healthy && job->task != TASK_SENSE && *steps_left(&w->pack) > 0);
}

static void run(const Job *job, void *memory, int world, Member place) {
    Layout layout = large_layout(job);
    World w = open_world(job, &layout, memory, world, open_filing(job, memory),
                         open_product(job, memory));
    member = place;
    if (IS_CHORE(job->task))
        do_chore(&w.pack);
    else
        step_world(&w);
    team_sync();
}

/* NOLINTNEXTLINE(misc-use-internal-linkage): kernels.c points to it. */
const CpuKernels ONE_WORLD(kernels) = {1, pack_bytes, run, NULL};
