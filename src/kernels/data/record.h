/* A record holds the solution of one step, from which the adjoint differentiates it. It has only
 * reals, indices too, so its size for a world is the same on every target. Each pack has one run of
 * memory. */
#pragma once

#include "kernels/data/pack.h"

typedef struct RecordedConstraint {
    BodyConstraintData data;
    vec3 impulse;
    real pair, other;
    real is_present, kind, group;
} RecordedConstraint;

typedef struct RecordedRow {
    real offset, compliance, impulse;
} RecordedRow;

typedef struct RecordedIsland {
    real mass, applied; /* see constraints/recovery.h */
    real first_tree, size;
} RecordedIsland;

/* clang-format off */
#define RECORD_ARRAYS(X) \
    X(real, is_healthy, 1)                   /* after the step */ \
    X(real, constraint_count, 1) \
    X(real, dv, n->dofs)                     /* the solver's */ \
    X(real, correction, n->dofs)             /* what pipeline/velocity_products.h added */ \
    X(real, diagonal, n->dofs) \
    X(RecordedIsland, islands, n->trees)     /* each tree's */ \
    X(vec3, warm_start, n->body_equalities)  /* their last impulses */ \
    X(real, is_corrected, n->trees)          /* at the first tree of each group */ \
    X(vec3, equality_impulse, n->equalities) /* of that correction */ \
    X(RecordedRow, rows, n->rows) \
    X(RecordedConstraint, constraints, job->capacity)
/* clang-format on */

typedef struct Record {
#define X(type, name, length) type *name;
    RECORD_ARRAYS(X)
#undef X
} Record;

STX_HOST_DEVICE size_t record_words(const Job *job) {
    const Counts *n = &job->plan.count;
#define X(type, name, length) +(size_t)WORDS(type) * (size_t)(length)
    return 0 RECORD_ARRAYS(X);
#undef X
}

STX_INLINE Record make_record(const Pack *p) {
    const Job *job = p->job;
    const Counts *n = &p->plan->count;
    real *next = (real *)((scalar *)job->record + (size_t)p->first_world * record_words(job));
    Record record;
#define X(type, name, length) record.name = (type *)next, next += (ptrdiff_t)WORDS(type) * (length);
    RECORD_ARRAYS(X)
#undef X
    return record;
}
