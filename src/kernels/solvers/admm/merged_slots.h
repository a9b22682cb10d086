/* Compacts a pack's slots while SubADMM iterates. The worlds of a grasp touch at different links,
 * so most lanes of most slots are idle. The solver therefore works on a copy, in which neighbouring
 * slots between the same links share one vector. No bits change.
 *
 * A pack also iterates until its slowest world has converged. Whenever half of the worlds have,
 * they are retired: their results are set aside, and the copy is made again without them. */
#pragma once

#include "kernels/constraints/order.h"
#include "kernels/data/scratch.h"
#include "kernels/linear/aba.h"

#if MERGES_SLOTS
typedef struct MergedSlots {
    Pack pack; /* the source, with the merged constraints and their lists in place of its own */
    const Pack *source;
    LaneOrder *places; /* A merged slot's places start within the indices of its own run. */
    int count;         /* of merged slots; zero while the solver works on the source itself */
    LaneSet worlds;    /* the worlds that are not retired */
} MergedSlots;

/* The solver reads the first words of a constraint, and writes only those before its data. */
enum {
    READ_WORDS = offsetof(BodyConstraint, data.separation) / sizeof(real),
    WRITTEN_WORDS = offsetof(BodyConstraint, data) / sizeof(real)
};

/* Returns the number of slots of a constraint: two for a contact that has a torsional one. */
STX_INLINE int slots_at(const Pack *p, int index) {
    return torsion_of(p, index) ? 2 : 1;
}

/* Returns whether a slot is left out, since only retired worlds have its constraint. */
STX_INLINE bool is_retired(const BodyConstraint *c, LaneSet worlds) {
    return c->lanes && !(c->lanes & worlds);
}

STX_INLINE bool have_same_rows(const Pack *p, int first, int second) {
    const BodyConstraint *a = constraint_at(p, first), *b = constraint_at(p, second);
    return a->link[0] == b->link[0] && a->link[1] == b->link[1] && a->kind == b->kind &&
           slots_at(p, first) == slots_at(p, second);
}

STX_INLINE void start_merged_slot(BodyConstraint *merged, const BodyConstraint *first, int index,
                                  const LaneOrder *places) {
    merged->worlds = lane_indices();
    merged->places = places;
    merged->parts = 0;
    merged->lanes = 0;
    merged->kind = first->kind;
    merged->link[0] = first->link[0];
    merged->link[1] = first->link[1];
    merged->sorted = index;
}

/* Appends some worlds' constraints of a slot to a merged one, as its next part. */
STX_INLINE void add_part(BodyConstraint *merged, const BodyConstraint *c, LaneSet worlds,
                         LaneOrder *places) {
    LaneSet filled =
        (1U << compact_lanes(worlds, count_lanes(merged->lanes), &merged->worlds, places)) - 1;
    mask added = lanes_mask(filled & ~merged->lanes);
    LaneOrder order = merged->worlds;
    real *to = (real *)merged;
    const real *from = (const real *)c;
    if (merged->parts++) {
        UNROLLED
        for (int word = 0; word < READ_WORDS; word++)
            to[word] = sel(added, permute(from[word], order), to[word]);
    } else {
        UNROLLED
        for (int word = 0; word < READ_WORDS; word++)
            to[word] = sel(added, permute(from[word], order), ZERO);
    }
    merged->lanes = filled;
}

/* A SlotRun is neighbouring slots that fit one vector. Its parts are those that are not retired. */
typedef struct SlotRun {
    int end, parts;
} SlotRun;

STX_INLINE SlotRun find_run(const Pack *p, int first, LaneSet worlds) {
    SlotRun run = {first, 0};
    for (int lanes = 0; run.end < *p->constraint_count; run.end += slots_at(p, first)) {
        const BodyConstraint *c = constraint_at(p, run.end);
        lanes += count_lanes(c->lanes & worlds);
        if (run.end > first && (lanes > LANES || !have_same_rows(p, first, run.end)))
            break;
        run.parts += !is_retired(c, worlds);
    }
    return run;
}

/* Returns the number of slots that would be left after merging those of some worlds. */
STX_STAGE int count_merged(const Pack *p, LaneSet worlds) {
    int count = 0;
    for (int index = 0; index < *p->constraint_count;) {
        SlotRun run = find_run(p, index, worlds);
        count += run.parts ? slots_at(p, index) : 0;
        index = run.end;
    }
    return count;
}

/* Merges the run of slots at `first`, and returns the index after it. A torsional constraint gets
 * the lane of its contact, in the next merged slot. */
STX_INLINE int merge_run(MergedSlots *m, int first) {
    const Pack *p = m->source;
    SlotRun run = find_run(p, first, m->worlds);
    int slots = slots_at(p, first), end = run.end, parts = run.parts;
    for (int k = 0; k < slots && parts; k++) {
        BodyConstraint *merged = constraint_at(&m->pack, m->count);
        LaneOrder *places = m->places + first + (ptrdiff_t)k * parts;
        start_merged_slot(merged, constraint_at(p, first + k), m->count++, places);
        merged->group = first + k;
        for (int index = first + k; index < end; index += slots) {
            const BodyConstraint *c = constraint_at(p, index);
            if (!is_retired(c, m->worlds))
                add_part(merged, c, c->lanes & m->worlds, places++);
        }
    }
    return end;
}

STX_STAGE void merge_slots(MergedSlots *m) {
    Scratch scratch = make_scratch(m->source);
    m->pack.contacts = scratch.merged_slots;
    m->pack.first_side = scratch.merged_first_side;
    m->pack.constraint_count = &m->count;
    m->places = (LaneOrder *)scratch.merged_places;
    m->count = 0;
    for (int index = 0; index < *m->source->constraint_count;)
        index = merge_run(m, index);
    list_sides(&m->pack);
}

/* Copies the solver's results back to the slots that they came from. A merged slot's `group` is the
 * index of the first slot of its run. */
STX_STAGE void unmerge_slots(const MergedSlots *m) {
    mask worlds = lanes_mask(m->worlds);
    for (int index = 0; index < m->count; index++) {
        const BodyConstraint *merged = constraint_at(&m->pack, index);
        int slots = merged->kind == CONTACT_TORSIONAL ? 2 : slots_at(&m->pack, index);
        BodyConstraint *c = constraint_at(m->source, merged->group);
        FOR_PARTS(part, merged) {
            while (is_retired(c, m->worlds))
                c += slots;
            UNROLLED
            for (int word = 0; word < WRITTEN_WORDS; word++)
                store_if((real *)c + word, worlds,
                         to_worlds(merged, part, ((const real *)merged)[word]));
            c += slots;
        }
    }
}

/* A copy costs a few iterations, so it is made only if it has fewer slots than this. */
#define MERGED_FRACTION 0.6 /* of those that the solver has now */

STX_INLINE bool repays_merging(const MergedSlots *m, LaneSet worlds) {
    return count_merged(m->source, worlds) < MERGED_FRACTION * *m->pack.constraint_count;
}

/* Returns the pack that the solver works on. */
STX_INLINE const Pack *start_merging(MergedSlots *m, const Pack *p) {
    m->pack = *p;
    m->source = p;
    m->count = 0;
    m->worlds = lanes_of(all_lanes());
    if (repays_merging(m, m->worlds))
        merge_slots(m);
    return &m->pack;
}

/* Retires the worlds that are not `live`, if they are enough to repay it. Their dv waits in
 * `probe`. */
STX_INLINE void retire_worlds(MergedSlots *m, mask live) {
    const Pack *p = &m->pack;
    if (2 * count_lanes(lanes_of(live)) > count_lanes(m->worlds) ||
        !repays_merging(m, lanes_of(live)))
        return;
    tree_read_roots(p);
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        store_if(&p->probe[dof], lanes_mask(m->worlds), p->dv[dof]);
    unmerge_slots(m);
    m->worlds = lanes_of(live);
    merge_slots(m);
}

/* Gives the source its results. dv must be complete. */
STX_INLINE void end_merging(const MergedSlots *m) {
    const Pack *p = &m->pack;
    mask retired = and_not(all_lanes(), lanes_mask(m->worlds));
    for (int dof = 0; dof < (any_lane(retired) ? p->plan->count.dofs : 0); dof++)
        store_if(&p->dv[dof], retired, p->probe[dof]);
    unmerge_slots(m);
}
#else
typedef struct MergedSlots {
    int count; /* always zero */
} MergedSlots;

STX_INLINE const Pack *start_merging(MergedSlots *m, const Pack *p) {
    m->count = 0;
    return p;
}

STX_INLINE void retire_worlds(const MergedSlots *m, mask live) {
    (void)m, (void)live;
}

STX_INLINE void end_merging(const MergedSlots *m) {
    (void)m;
}
#endif
