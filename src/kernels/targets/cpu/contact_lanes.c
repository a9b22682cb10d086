/* Works on the runs of solvers/admm/contact_runs.h. This file is compiled with vectors, and sees
 * the contacts of one vector as a pack of worlds that each have two links and one contact. */

#include "kernels/solvers/admm/backward_error.h"

/* These count the first words of a constraint, which have the same order in both builds. */
enum {
    IMPULSE_WORDS = offsetof(BodyConstraint, penalty) / sizeof(real),
    SOLVER_WORDS = offsetof(BodyConstraint, data) / sizeof(real),
    READ_WORDS = offsetof(BodyConstraint, data.separation) / sizeof(real)
};

/* Fills a struct of `count` reals from an address for each lane. It reads whole vectors. */
STX_INLINE void gather(void *values, int count, scalar *const from[LANES]) {
    UNROLLED
    for (int first = 0; first < count; first += LANES) {
        real tile[LANES];
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            tile[lane] = load_first(from[lane] + first, LANES);
        transpose_lanes(tile);
        UNROLLED
        for (int word = 0; word < LANES; word++)
            if (first + word < count)
                ((real *)values)[first + word] = tile[word];
    }
}

STX_INLINE void scatter(scalar *const to[LANES], const void *values, int count) {
    UNROLLED
    for (int first = 0; first < count; first += LANES) {
        real tile[LANES];
        UNROLLED
        for (int word = 0; word < LANES; word++)
            tile[word] = first + word < count ? ((const real *)values)[first + word] : ZERO;
        transpose_lanes(tile);
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            store_first(to[lane] + first, count - first < LANES ? count - first : LANES,
                        tile[lane]);
    }
}

/* Repeats the last contact to the end of its vector. The copies write the same numbers. */
STX_INLINE void fill_last_vector(ContactRun *run) {
    for (int k = run->count; k % LANES; k++) {
        run->constraint[k] = run->constraint[k - 1];
        run->free_trees[k] = run->free_trees[k - 1];
        for (RunSide *side = run->side; side < run->side + 2; side++) {
            side->dv[k] = side->dv[k - 1];
            side->impulse[k] = side->impulse[k - 1];
            side->invweight[k] = side->invweight[k - 1];
            side->count[k] = side->count[k - 1];
        }
    }
}

/* In this job, both links are in the first tree, friction is isotropic, and each table is per world
 * and starts at the pack's first word. */
static const Link LINKS[2] = {0};
static const Job JOB = {.plan.links = (Link *)LINKS, .capacity = 1};

typedef struct ContactWorlds {
    BodyConstraint contact;
    vec6 dv[2];
    LinkWeight weights[2];
    SideCounts counts[2];
    TreeWork tree;
} ContactWorlds;

/* Loads a vector of contacts. The compiler drops the loads of numbers that are not used. */
STX_INLINE Pack load_contacts(const ContactRun *run, int first, ContactWorlds *w) {
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        prefetch_constraint((const char *)run->constraint[first + lane] + run->bytes_ahead);
    gather(&w->contact, READ_WORDS, run->constraint + first);
    w->contact.kind = CONTACT_FRICTIONAL;
    w->contact.lanes = (1U << LANES) - 1;
    keep_lanes_as_worlds(&w->contact);
    UNROLLED
    for (int side = 0; side < 2; side++) {
        w->contact.link[side] = side;
        gather(&w->dv[side], WORDS(vec6), run->side[side].dv + first);
        w->weights[side].linear = load_first(run->side[side].invweight + first, LANES);
        w->counts[side].all = load_first(run->side[side].count + first, LANES);
        w->counts[side].inactive = w->counts[side].all;
    }
    w->tree.value[TREE_FREE_TREES] = load_first(run->free_trees + first, LANES);
    return (Pack){.job = &JOB,
                  .plan = &JOB.plan,
                  .timestep = run->timestep,
                  .per_world = (scalar *)w->weights,
                  .link_dv = w->dv,
                  .side_counts = w->counts,
                  .tree = &w->tree,
                  .contacts = &w->contact};
}

STX_INLINE void sweep_vectors(const ContactRun *run, AdmmSweep sweep, scalar alpha) {
    for (int first = 0; first < run->count; first += LANES) {
        ContactWorlds w;
        const Pack pack = load_contacts(run, first, &w);
        if (sweep == SWEEP_PREPARE)
            prepare_body_constraint(&pack, 0);
        else if (sweep == SWEEP_PENALTIES)
            update_constraint_penalty(&pack, 0, all_lanes());
        else
            update_body_constraint(&pack, &w.contact, CONTACT_FRICTIONAL, ZERO, splat(alpha),
                                   all_lanes());
        scatter(run->constraint + first, &w.contact,
                sweep == SWEEP_UPDATE ? IMPULSE_WORDS : SOLVER_WORDS);
        if (sweep == SWEEP_PREPARE)
            continue;
        UNROLLED
        for (int side = 0; side < 2; side++) {
            LinkSide own = {&w.contact, NULL, side};
            PaddedWrench impulse = {0};
            impulse.wrench = side_impulse(own);
            scatter(run->side[side].impulse + first, &impulse, WORDS(PaddedWrench));
        }
    }
}

STX_EXTERN void LANES_NAME(sweep_contacts)(ContactRun *run, AdmmSweep sweep, scalar alpha) {
    fill_last_vector(run);
    if (sweep == SWEEP_PREPARE)
        sweep_vectors(run, SWEEP_PREPARE, alpha);
    else if (sweep == SWEEP_PENALTIES)
        sweep_vectors(run, SWEEP_PENALTIES, alpha);
    else
        sweep_vectors(run, SWEEP_UPDATE, alpha);
}

STX_EXTERN void LANES_NAME(test_contacts)(ContactRun *run, bool adopts) {
    fill_last_vector(run);
    for (int first = 0; first < run->count; first += LANES) {
        ContactWorlds w;
        const Pack pack = load_contacts(run, first, &w);
        vec3 nearest;
        store_first(run->error + first, LANES,
                    constraint_error(&pack, &w.contact, CONTACT_FRICTIONAL, ZERO, &nearest));
        if (adopts)
            scatter(run->constraint + first, &nearest, WORDS(vec3));
    }
}
