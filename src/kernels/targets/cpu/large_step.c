/* Steps a large world on the CPU. The build sets the precision, and whether multiplies and adds are
 * fused. */

#include "kernels/pipeline/step_large.h"
#include "kernels/targets/cpu/entries.h"
#include "kernels/targets/cpu/kernels.h"

STX_EXTERN _Thread_local ThreadRank TARGET_NAME(thread);

static size_t cell_key_bytes(const Job *job) {
    return round_up_to_chunks(4 * sizeof(int) * (size_t)job->plan.count.proxies);
}

/* Returns the memory of one world. The CPU does not store the result of COND's product, which reads
 * a few numbers beyond its operand. */
static size_t pack_bytes(const Job *job) {
    return world_bytes(job) + cell_key_bytes(job) +
           sizeof(real) *
               (product_words(job, PRODUCT_MATRIX) + product_words(job, PRODUCT_OPERAND) + 8);
}

static Product make_product(const Job *job, char *memory) {
    real *matrix = (real *)(memory + world_bytes(job) + cell_key_bytes(job));
    return (Product){{matrix, matrix + product_words(job, PRODUCT_MATRIX), NULL}};
}

static CellKeys make_cell_keys(const Job *job, char *memory) {
    int *words = (int *)(memory + world_bytes(job));
    ptrdiff_t count = job->plan.count.proxies;
    return (CellKeys){(uint32_t *)words, (uint32_t *)words + count, words + 2 * count,
                      words + 3 * count};
}

/* Sorts the proxies by key with a counting sort. One thread does it in a few thousandths of a
 * step. */
static void sort_cell_keys(const Pack *p) {
    const CellKeys *cell_keys = &p->large.cell_keys;
    int proxies = p->plan->count.proxies, buckets = count_buckets(proxies);
    int *ends = p->large.bucket_start;
    for (int bucket = 0; bucket < buckets; bucket++)
        ends[bucket] = 0;
    for (int proxy = 0; proxy < proxies; proxy++)
        ends[cell_keys->keys[proxy]]++;
    for (int bucket = 1; bucket < buckets; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (int proxy = proxies - 1; proxy >= 0; proxy--) {
        int slot = --ends[cell_keys->keys[proxy]];
        p->large.sorted_index[proxy] = slot;
        cell_keys->sorted_keys[slot] = cell_keys->keys[proxy];
        cell_keys->sorted_geoms[slot] = cell_keys->geoms[proxy];
    }
}

static void assemble_phase(const World *w, bool is_first) {
    assemble_world(w, is_first);
}

static void collide_phase(const World *w, bool is_first) {
    (void)is_first;
    team_sync();
    if (TEAM_LEADER)
        sort_cell_keys(&w->pack);
    team_sync();
    collide_world(w);
}

static void import_phase(const World *w, bool is_first) {
    (void)is_first;
    import_world(w);
}

static void solve_phase(const World *w, bool is_first) {
    (void)is_first;
    TARGET_NAME(solve_world)(w, false);
}

static void solve_positions_phase(const World *w, bool is_first) {
    (void)is_first;
    TARGET_NAME(solve_world)(w, true);
}

static void finish_phase(const World *w, bool is_first) {
    (void)is_first;
    finish_world(w);
}

static void step_world(const World *w) {
    const Job *job = w->pack.job;
    bool is_first = true;
    do {
#define X(name, condition)                                                                         \
    if (condition)                                                                                 \
        name##_phase(w, is_first);
        STEP_PHASES(X)
#undef X
        is_first = false;
    } while (task_advances(job->task) && w->progress->healthy && *steps_left(&w->pack) > 0);
}

static void run(const Job *job, void *memory, int world, ThreadRank thread) {
    Layout layout = large_layout(job);
    World w = make_world(job, &layout, memory, world, make_cell_keys(job, memory),
                         make_product(job, memory));
    TARGET_NAME(thread) = thread;
    if (is_query(job->task))
        TARGET_NAME(run_query)(&w.pack);
    else
        step_world(&w);
    team_sync();
}

/* NOLINTNEXTLINE(misc-use-internal-linkage): packed_step.c points to it. */
const CpuKernels TARGET_NAME(kernels) = {1, pack_bytes, run, NULL, NULL};
