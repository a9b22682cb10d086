/* Forms and factors the matrix A + J^T k F of adjoint/implicit.h. */
#pragma once

#include "kernels/adjoint/active_set.h"
#include "kernels/adjoint/mass_matrix.h"

/* A system has its matrix without the rows, and the factors of that with them. */
STX_INLINE MatrixEntry *bare_matrix(const Adjoint *a, SystemKind system) {
    return a->matrices + (size_t)(2 * system) * matrix_entries(&a->p->plan->count);
}

STX_INLINE MatrixEntry *factors(const Adjoint *a, SystemKind system) {
    return bare_matrix(a, system) + matrix_entries(&a->p->plan->count);
}

/* Returns the deepest dof that moves a link, or NONE. */
STX_INLINE int dof_of_link(const Plan *plan, int link) {
    return link == NONE ? NONE : plan->links[link].dofs.end - 1;
}

STX_INLINE bool has_gain(const LinearConstraint *own, SystemKind system) {
    return any_lane(less(ZERO, max_abs3(own->gain[system])));
}

/* Returns the number of entries in each matrix. */
STX_NOINLINE int find_pattern(const Adjoint *a) {
    const Pack *p = a->p;
    start_pattern(p->plan, a->pattern.rows);
    for (int index = 0; index < *p->constraint_count; index++) {
        const BodyConstraint *c = constraint_at(p, index);
        join_paths(a->pattern.rows, dof_of_link(p->plan, c->link[0]),
                   dof_of_link(p->plan, c->link[1]));
    }
    for (int row = 0; row < p->plan->count.rows; row++) {
        int deepest = NONE;
        FOR_ROW_ENTRIES(entry, p, row) {
            int dof = p->plan->row_entries[entry].dof;
            join_paths(a->pattern.rows, deepest, dof);
            deepest = dof > deepest ? dof : deepest;
        }
    }
    return finish_pattern(a->pattern);
}

/* Returns the motion of one side at a constraint's point. */
STX_INLINE vec6 motion_at(const BodyConstraint *c, int side, vec6 motion) {
    return v6(motion.w, velocity_at(motion, c->data.point[side]));
}

/* These return J and F times a relative motion at the point. */
STX_INLINE vec3 velocity_rows(const Adjoint *a, int index, const BodyConstraint *c, vec6 motion) {
    return unrotate(a->constraints[index].axes, is_angular(c->kind) ? motion.w : motion.v);
}

STX_INLINE vec3 force_rows(const Adjoint *a, int index, const BodyConstraint *c, vec6 motion) {
    vec3 rows = velocity_rows(a, index, c, motion);
    if (c->kind != CONTACT_FRICTIONAL)
        return rows;
    rows.x = add_dot(rows.x, a->constraints[index].carried, motion.v);
    if (torsion_of(a->p, index))
        rows.x = add_dot(rows.x, a->constraints[index + 1].carried, motion.w);
    return rows;
}

/* Adds J^T k F of a body constraint. Its dofs lie on one path, so each has its own depth. */
STX_NOINLINE void add_constraint_rows(const Adjoint *a, SystemKind system, int index) {
    const Pack *p = a->p;
    const BodyConstraint *c = constraint_at(p, index);
    int next[2] = {dof_of_link(p->plan, c->link[0]), dof_of_link(p->plan, c->link[1])};
    int deepest = next[0] > next[1] ? next[0] : next[1];
    vec6 *rows = a->dof_vectors; /* J as w, and k F as v */
    for (int dof = deepest; dof != NONE; dof = a->pattern.rows[dof].parent) {
        vec6 motion = zero6();
        for (int side = 0; side < 2; side++) {
            if (next[side] != dof)
                continue;
            motion = (side ? sub6(motion, motion_at(c, 1, p->axis[dof]))
                           : motion_at(c, 0, p->axis[dof]));
            next[side] = p->plan->dofs[dof].parent;
        }
        rows[a->pattern.rows[dof].depth] =
            v6(velocity_rows(a, index, c, motion),
               times(force_rows(a, index, c, motion), a->constraints[index].gain[system]));
    }
    for (int dof = deepest; dof != NONE; dof = a->pattern.rows[dof].parent) {
        MatrixEntry *entries = factors(a, system) + a->pattern.rows[dof].start;
        vec6 own = rows[a->pattern.rows[dof].depth];
        for (int k = 0; k <= a->pattern.rows[dof].depth; k++) {
            entries[k].lower = add_dot(entries[k].lower, own.w, rows[k].v);
            entries[k].upper = add_dot(entries[k].upper, own.v, rows[k].w);
        }
    }
}

STX_INLINE void add_joint_row(const Adjoint *a, SystemKind system, int row) {
    const Pack *p = a->p;
    FOR_ROW_ENTRIES(first, p, row) {
        FOR_ROW_ENTRIES(second, p, row) {
            int dof = p->plan->row_entries[first].dof, other = p->plan->row_entries[second].dof;
            real entry = a->rows[row].gain[system] * p->coefficient[first] * p->coefficient[second];
            if (other <= dof)
                add_to_entry(a->pattern, factors(a, system), dof, other, entry, entry);
        }
    }
}

STX_INLINE bool row_has_gain(const Adjoint *a, SystemKind system, int row) {
    return any_lane(less(ZERO, a->rows[row].gain[system]));
}

STX_INLINE void copy_matrix(MatrixEntry *to, const MatrixEntry *from, int entries) {
    for (int k = 0; k < entries; k++)
        to[k] = from[k];
}

STX_NOINLINE void factor_system(const Adjoint *a, SystemKind system, int entries) {
    const Pack *p = a->p;
    copy_matrix(factors(a, system), bare_matrix(a, system), entries);
    for (int index = 0; index < *p->constraint_count; index++)
        if (has_gain(&a->constraints[index], system))
            add_constraint_rows(a, system, index);
    for (int row = 0; row < p->plan->count.rows; row++)
        if (row_has_gain(a, system, row))
            add_joint_row(a, system, row);
    factor_sparse(a->pattern, factors(a, system));
}
