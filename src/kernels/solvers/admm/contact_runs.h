/* A large world has one lane, but most of its constraints are frictional contacts between two
 * moving links. On the CPU, SubADMM hands those to targets/cpu/contact_lanes.c in runs. That file
 * calls the same functions with a contact in each lane. No bits change. */
#pragma once

#include "kernels/solvers/admm/body_update.h"

enum { RUN_CONTACTS = 64 };

/* A sweep applies one function of body_update.h to every constraint. */
typedef enum AdmmSweep { SWEEP_PREPARE, SWEEP_UPDATE, SWEEP_PENALTIES } AdmmSweep;

/* A RunSide holds what a run needs of the link on one side of each contact. */
typedef struct RunSide {
    scalar *dv[RUN_CONTACTS];
    scalar *impulse[RUN_CONTACTS]; /* the PaddedWrench that gets the side's new impulse */
    scalar invweight[RUN_CONTACTS];
    scalar count[RUN_CONTACTS]; /* of inactive contacts for a sweep, and of all for a test */
} RunSide;

/* A ContactRun holds no `real`, since both builds read it. */
typedef struct ContactRun {
    int count;
    int bytes_ahead; /* from a contact to the one that is prefetched while it is worked on */
    scalar timestep;
    scalar *constraint[RUN_CONTACTS];
    RunSide side[2];
    scalar free_trees[RUN_CONTACTS], error[RUN_CONTACTS]; /* for a test */
} ContactRun;

#ifdef STX_LANES
#define LANES_NAME(name) EXPAND_AND_PASTE(STX_LANES, name)

STX_EXTERN void LANES_NAME(sweep_contacts)(ContactRun *run, AdmmSweep sweep, scalar alpha);

/* Sets each contact's `error`, and its impulse if the test `adopts` the nearest one. */
STX_EXTERN void LANES_NAME(test_contacts)(ContactRun *run, bool adopts);
#endif

#ifdef STX_LARGE_ON_CPU
STX_INLINE void start_run(const Pack *p, ContactRun *run) {
    run->count = 0;
    run->bytes_ahead = 2 * RUN_CONTACTS * (int)sizeof(BodyConstraint);
    run->timestep = p->timestep;
}

STX_INLINE bool fits_run(const Pack *p, int index) {
    const BodyConstraint *c = constraint_at(p, index);
    return c->kind == CONTACT_FRICTIONAL && c->link[1] != NONE && !p->plan->has_anisotropy &&
           !torsion_of(p, index);
}

STX_INLINE void put_in_run(const Pack *p, ContactRun *run, int k, BodyConstraint *c) {
    run->constraint[k] = (scalar *)c;
    run->side[0].dv[k] = (scalar *)&p->link_dv[c->link[0]];
    run->side[1].dv[k] = (scalar *)&p->link_dv[c->link[1]];
}

STX_INLINE void weigh_run(const Pack *p, ContactRun *run, bool is_test) {
    for (int k = 0; k < run->count; k++) {
        const BodyConstraint *c = (const BodyConstraint *)run->constraint[k];
        UNROLLED
        for (int side = 0; side < 2; side++) {
            const SideCounts *counts = &p->side_counts[c->link[side]];
            run->side[side].invweight[k] = PARAM(p, LinkWeight, c->link[side], linear);
            run->side[side].count[k] = is_test ? counts->all : counts->inactive;
        }
        if (is_test)
            run->free_trees[k] = *tree_value(p, c->link[0], TREE_FREE_TREES);
    }
}

/* Sweeps a constraint that fits no run, with its torsional one, and gives its sides' impulses. */
STX_NOINLINE void sweep_alone(const Pack *p, int index, AdmmSweep sweep, real alpha,
                              PaddedWrench impulses[2]) {
    const BodyConstraint *c = constraint_at(p, index), *torsion = torsion_of(p, index);
    for (int slot = index; slot <= index + (torsion != NULL); slot++) {
        if (sweep == SWEEP_PREPARE)
            prepare_body_constraint(p, slot);
        else if (sweep == SWEEP_PENALTIES)
            update_constraint_penalty(p, slot, true);
        else
            update_slot(p, slot, alpha, true);
    }
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        LinkSide own = {c, torsion, side};
        impulses[side].wrench = side_impulse(own);
    }
}

STX_INLINE void add_padded(PaddedWrench *sum, const PaddedWrench *term) {
    typedef real Vector __attribute__((vector_size(sizeof *sum), aligned(sizeof(real)), may_alias));
    *(Vector *)sum += *(const Vector *)term;
}

/* Sweeps a thread's constraints, and adds their sides' impulses to their links' sums in order. */
STX_INLINE void sweep_in_runs(const Pack *pack, AdmmSweep sweep, real alpha) {
    const Pack copy = *pack, *p = &copy; /* The stores below cannot change a copy's pointers. */
    Range own = team_range(0, *p->constraint_count);
    ContactRun run;
    PaddedWrench impulses[RUN_CONTACTS][2] = {0}, *sums[RUN_CONTACTS][2], spare = {0};
    start_run(p, &run);
    for (int index = own.first; index < own.end;) {
        int count = 0, in_run = 0;
        for (; index < own.end && count < RUN_CONTACTS; index++) {
            BodyConstraint *c = constraint_at(p, index);
            if (has_constraint_converged(p, index) || c->kind == CONTACT_TORSIONAL)
                continue;
            if (fits_run(p, index)) {
                run.side[0].impulse[in_run] = impulses[count][0].words;
                run.side[1].impulse[in_run] = impulses[count][1].words;
                put_in_run(p, &run, in_run++, c);
            } else {
                sweep_alone(pack, index, sweep, alpha, impulses[count]);
            }
            sums[count][0] = partial_sum(p, c->link[0], own.first, &spare);
            sums[count++][1] = partial_sum(p, c->link[1], own.first, &spare);
        }
        run.count = in_run;
        if (sweep != SWEEP_UPDATE)
            weigh_run(p, &run, false);
        LANES_NAME(sweep_contacts)(&run, sweep, alpha);
        for (int k = 0; sweep != SWEEP_PREPARE && k < count; k++) {
            add_padded(sums[k][0], &impulses[k][0]);
            add_padded(sums[k][1], &impulses[k][1]);
        }
    }
}
#endif
