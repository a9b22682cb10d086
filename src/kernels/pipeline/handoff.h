/* Carries assembled problems from one backend to another. A world's words are its number of body
 * constraints, the problem arrays, COND's matrix, and then its body constraints in order. Integers
 * travel as scalars, which hold them exactly up to 2^24. */
#pragma once

#include "kernels/constraints/body_constraints.h"

/* A constraint's words are its BodyConstraintData, followed by these. */
enum {
    HANDOFF_GROUP = WORDS(BodyConstraintData),
    HANDOFF_LINK,
    HANDOFF_OTHER_LINK,
    HANDOFF_KIND,
    HANDOFF_PAIR,
    HANDOFF_OTHER,
    HANDOFF_FEATURE,
    HANDOFF_CONSTRAINT_WORDS
};

STX_HOST_DEVICE size_t words_before_constraints(const Job *job, size_t problem_words) {
    return 1 + problem_words + product_words(job, PRODUCT_MATRIX);
}

STX_INLINE scalar *handoff_word(const Pack *p, size_t word, int lane) {
    const Handoff *handoff = &p->job->handoff;
    return (scalar *)handoff->words + word * (size_t)handoff->stride +
           (p->first_world - p->job->worlds.first + lane);
}

STX_INLINE scalar *constraint_word(const Pack *p, int position, int word, int lane) {
    size_t first = words_before_constraints(p->job, (size_t)p->problem_words);
    return handoff_word(p, first + (size_t)position * HANDOFF_CONSTRAINT_WORDS + (size_t)word,
                        lane);
}

STX_INLINE void export_constraint(const Pack *p, const BodyConstraint *c, int place, int lane) {
    for (int word = 0; word < WORDS(BodyConstraintData); word++)
        *constraint_word(p, place, word, lane) = LANE(((const real *)&c->data)[word], lane);
    *constraint_word(p, place, HANDOFF_GROUP, lane) = (scalar)c->group;
    *constraint_word(p, place, HANDOFF_LINK, lane) = (scalar)c->link[0];
    *constraint_word(p, place, HANDOFF_OTHER_LINK, lane) = (scalar)c->link[1];
    *constraint_word(p, place, HANDOFF_KIND, lane) = (scalar)c->kind;
    *constraint_word(p, place, HANDOFF_OTHER, lane) = (scalar)c->other[lane];
    *constraint_word(p, place, HANDOFF_PAIR, lane) = (scalar)c->pair[lane];
    *constraint_word(p, place, HANDOFF_FEATURE, lane) = (scalar)c->feature[lane];
}

/* Copies COND's matrix to the handoff if the task is to assemble, and otherwise from it. */
STX_INLINE void hand_over_matrix(const Pack *p) {
#ifdef STX_LARGE
    real *matrix = (real *)p->large.product.part[PRODUCT_MATRIX];
    TEAM_FOR(word, (int)product_words(p->job, PRODUCT_MATRIX)) {
        scalar *handed = handoff_word(p, 1 + (size_t)p->problem_words + (size_t)word, 0);
        if (p->job->task == TASK_ASSEMBLE)
            *handed = matrix[word];
        else
            matrix[word] = *handed;
    }
#else
    (void)p;
#endif
}

STX_STAGE void export_problem(const Pack *p) {
    team_sync();
    hand_over_matrix(p);
    TEAM_FOR(word, p->problem_words) {
        FOR_LANES(lane, p->present) {
            *handoff_word(p, 1 + (size_t)word, lane) = LANE(p->problem[word], lane);
        }
    }
    if (!TEAM_LEADER)
        return;
    int count[LANES] = {0};
    for (int position = 0; position < *p->constraint_count; position++) {
        const BodyConstraint *c = sorted_constraint(p, position);
        FOR_LANES(lane, c->lanes) {
            export_constraint(p, c, count[lane]++, lane);
        }
    }
    FOR_LANES(lane, p->present) {
        *handoff_word(p, 0, lane) = (scalar)count[lane];
        atomic_max(&p->job->status->handoff_contacts, count[lane]);
    }
}

#if LANES == 1
STX_STAGE void import_problem(const Pack *p) {
    hand_over_matrix(p);
    int count = p->present ? (int)*handoff_word(p, 0, 0) : 0;
    TEAM_FOR(word, p->problem_words) {
        p->problem[word] = p->present ? *handoff_word(p, 1 + (size_t)word, 0) : 0;
    }
    TEAM_FOR(position, count) {
        BodyConstraint *c = constraint_at(p, position);
        clear_constraint(c);
        for (int word = 0; word < WORDS(BodyConstraintData); word++)
            ((real *)&c->data)[word] = *constraint_word(p, position, word, 0);
        c->group = (int)*constraint_word(p, position, HANDOFF_GROUP, 0);
        c->link[0] = (int)*constraint_word(p, position, HANDOFF_LINK, 0);
        c->link[1] = (int)*constraint_word(p, position, HANDOFF_OTHER_LINK, 0);
        c->kind = (BodyConstraintKind)(int)*constraint_word(p, position, HANDOFF_KIND, 0);
        c->pair[0] = (int32_t)*constraint_word(p, position, HANDOFF_PAIR, 0);
        c->other[0] = (int32_t)*constraint_word(p, position, HANDOFF_OTHER, 0);
        c->feature[0] = (int32_t)*constraint_word(p, position, HANDOFF_FEATURE, 0);
        c->lanes = 1;
        c->sorted = position;
    }
    if (TEAM_LEADER)
        *p->constraint_count = count;
    team_sync();
}
#endif
