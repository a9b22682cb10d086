/* Defines what the stages of the adjoint share.
 *
 * With z and m the solution of adjoint/implicit.h, the cotangent of anything that the problem of a
 * step depends on is the derivative by it of one number,
 *
 *     z . (b - A dv + J^T lambda) - m . (J dv + e + R lambda)
 *
 * with z, m, dv and lambda held fixed. Each stage differentiates its own terms of that. A function
 * <name>_adjoint() takes the cotangents of what <name>() returns, and adds to those of its inputs.
 * The cotangent of x is called of_x. */
#pragma once

#include "kernels/data/access.h"
#include "kernels/data/adjoint_arrays.h"
#include "kernels/data/record.h"

/* An Adjoint is one thread's view of a linearised step, and of its own cotangent. */
typedef struct Adjoint {
    const Pack *p;
    Record record;
#define X(type, name, length) type *name;
    LINEARIZATION_ARRAYS(X)
    COTANGENT_ARRAYS(X)
#undef X
    real *qvel, *act, *ctrl;
    vec3 *impulses;
    SparsePattern pattern;
    bool has_params;   /* whether the derivatives by the parameters are wanted */
    bool is_corrected; /* whether any lane has velocity products at the midpoint */
    bool is_stiffened; /* whether any lane has the geometric stiffness of a connect */
} Adjoint;

STX_INLINE void init_adjoint(Adjoint *a, const Pack *p) {
    const Job *job = p->job;
    const Counts *n = &p->plan->count;
    char *next = p->scratch;
    a->p = p;
    a->record = make_record(p);
#define X(type, name, length) a->name = (type *)next, next += ADJOINT_BYTES(type, length);
    LINEARIZATION_ARRAYS(X)
    next += (size_t)(TEAM_RANK % job->adjoint_threads) * cotangent_bytes(job);
    COTANGENT_ARRAYS(X)
#undef X
    a->start++, a->midpoint++, a->links++;
    a->qvel = a->qpos + n->dofs;
    a->act = a->qvel + n->dofs;
    a->ctrl = a->act + n->acts;
    a->impulses = (vec3 *)(a->ctrl + n->controls);
    SparsePattern pattern = {a->matrix_rows, a->matrix_columns, n->dofs};
    a->pattern = pattern;
    a->has_params = job->adjoint.by_params != NULL;
    a->is_corrected = a->is_stiffened = false;
}

STX_INLINE void clear_words(void *values, int count) {
    for (int k = 0; k < count; k++)
        ((real *)values)[k] = ZERO;
}

STX_INLINE void add_words(void *sum, const void *values, int count) {
    for (int k = 0; k < count; k++)
        ((real *)sum)[k] += ((const real *)values)[k];
}

STX_INLINE void copy_words(real *to, const real *from, int count) {
    for (int k = 0; k < count; k++)
        to[k] = from[k];
}

/* Returns the cotangent of a parameter, or NULL if it does not vary or is not wanted. */
STX_INLINE real *param_cotangent(const Adjoint *a, Field field) {
    const Job *job = a->p->job;
    return a->has_params && job->fields[field] ? a->params + job->first_applied[field] : NULL;
}

STX_INLINE void add_to_param(const Adjoint *a, Field field, int word, real value) {
    real *words = param_cotangent(a, field);
    if (words)
        words[word] += value;
}

STX_INLINE void add_to3(real *words, vec3 value) {
    store3(words, add(load3(words), value));
}

STX_INLINE void add_to_param3(const Adjoint *a, Field field, int word, vec3 value) {
    real *words = param_cotangent(a, field);
    if (words)
        add_to3(words + word, value);
}

STX_INLINE void add_to6(vec6 *sum, vec6 value) {
    *sum = add6(*sum, value);
}

/* Adds the cotangents of a point that is fixed to a link, and of a turn of the link about it. */
STX_INLINE void pose_adjoint(const Adjoint *a, int link, vec3 point, vec3 of_point, vec3 of_turn) {
    add_to6(&a->links[link].of_pose, add_force_at(v6(of_turn, zero3()), point, of_point));
}

/* A value at the very end of its range counts as inside, where it still has an effect. */
STX_INLINE real clamp_adjoint(real x, real low, real high, real of_result) {
    return sel(at_most(low, x) & at_most(x, high), of_result, ZERO);
}
