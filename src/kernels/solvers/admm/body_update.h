/* Runs the steps of subadmm.h on one body constraint: its update, and the changes of its penalty.
 */
#pragma once

#include "kernels/constraints/projection.h"
#include "kernels/linear/link_impulses.h"
#include "kernels/solvers/admm/penalties.h"

STX_INLINE void store_rows(vec3 *rows, BodyConstraintKind kind, mask live, vec3 value) {
    store_if(&rows->x, live, value.x);
    if (kind == CONTACT_FRICTIONLESS)
        return;
    store_if(&rows->y, live, value.y);
    store_if(&rows->z, live, value.z);
}

/* Returns beta (J_s dv - z_s) for a side of a body constraint. */
STX_INLINE vec3 side_residual(const Pack *p, const BodyConstraint *c, BodyConstraintKind kind,
                              int side) {
    vec3 velocity = side_rows(c, kind, side, side_dv(p, c, side));
    return add_scaled(sub(on_side(c->impulse, side), c->rhs_impulse[side]), velocity, c->penalty);
}

/* Returns y_s for a side of a body constraint. */
STX_INLINE vec3 relaxed_side(const Pack *p, const BodyConstraint *c, BodyConstraintKind kind,
                             int side, real alpha) {
    return add_scaled(add_scaled(c->rhs_impulse[side], on_side(c->impulse, side), splat(-2)),
                      side_residual(p, c, kind, side), alpha);
}

/* Updates lambda and z of one body constraint, and returns lambda. Callers pass `kind` as a
 * constant, so that the compiler drops the other kinds' work. */
STX_INLINE vec3 update_body_constraint(const Pack *p, BodyConstraint *c, BodyConstraintKind kind,
                                       real load, real alpha, mask live) {
    bool paired = c->link[1] != NONE;
    vec3 first = relaxed_side(p, c, kind, 0, alpha), second = zero3();
    vec3 x = add_scaled(neg(first), c->data.offset, -c->penalty);
    if (paired) {
        second = relaxed_side(p, c, kind, 1, alpha);
        x = mul(add(x, second), splat(K(0.5)));
    }
    vec3 impulse = project(p, c, kind, x, c->normal_scale, load);
    store_rows(&c->impulse, kind, live, impulse);
    store_rows(&c->rhs_impulse[0], kind, live, add_scaled(first, impulse, splat(2)));
    if (paired)
        store_rows(&c->rhs_impulse[1], kind, live, add_scaled(second, impulse, splat(-2)));
    return impulse;
}

/* Updates a body constraint. A torsional constraint is updated right after its contact, from the
 * new normal impulse. */
STX_INLINE void update_with_torsion(const Pack *p, int index, BodyConstraint *c, real alpha,
                                    mask live) {
    if (c->kind == CONTACT_FRICTIONLESS) {
        update_body_constraint(p, c, CONTACT_FRICTIONLESS, ZERO, alpha, live);
    } else if (c->kind == CONTACT_FRICTIONAL) {
        vec3 impulse = update_body_constraint(p, c, CONTACT_FRICTIONAL, ZERO, alpha, live);
        BodyConstraint *torsion = torsion_of(p, index);
        if (torsion)
            update_body_constraint(p, torsion, CONTACT_TORSIONAL, dot(impulse, c->data.normal),
                                   alpha, live);
    } else if (c->kind != CONTACT_TORSIONAL) {
        update_body_constraint(p, c, c->kind == EQ_POINT ? EQ_POINT : EQ_ORIENTATION, ZERO, alpha,
                               live);
    }
}

STX_INLINE void update_slot(const Pack *p, int index, real alpha, mask live) {
#ifdef __CUDACC__
    BodyConstraint copy;
    if (!load_unless_torsional(p, index, &copy))
        return;
    update_with_torsion(p, index, &copy, alpha, live);
    copy_chunks(constraint_at(p, index), &copy, offsetof(BodyConstraint, penalty));
    store_side_impulses(p, index, &copy);
#else
    BodyConstraint *c = constraint_at(p, index);
    update_with_torsion(p, index, c, alpha, lanes_in_slot(c, live));
#endif
}

STX_INLINE void set_constraint_penalty(BodyConstraint *c, real penalty) {
    real sides = splat(c->link[1] == NONE ? 1 : 2);
    c->penalty = penalty;
    c->normal_scale = any_lane(less(ZERO, c->data.compliance))
                          ? sides / mad(penalty, c->data.compliance, sides)
                          : ONE;
}

STX_INLINE void prepare_body_constraint(const Pack *p, int index) {
    BodyConstraint *c = constraint_at(p, index);
    set_constraint_penalty(c, sel(lanes_mask(c->lanes), constraint_penalty(p, index, false), ZERO));
    c->rhs_impulse[0] = c->rhs_impulse[1] = zero3();
}

/* Changes a body constraint's penalty, and keeps each z_s as it is. */
STX_INLINE void change_constraint_penalty(BodyConstraint *c, real penalty, mask lanes) {
    real ratio = penalty / c->penalty;
    lanes &= less(ZERO, c->penalty);
    set_constraint_penalty(c, sel(lanes, penalty, c->penalty));
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        vec3 applied = on_side(c->impulse, side);
        c->rhs_impulse[side] =
            sel3(lanes, add_scaled(applied, sub(c->rhs_impulse[side], applied), ratio),
                 c->rhs_impulse[side]);
    }
}

STX_INLINE void update_constraint_penalty(const Pack *p, int index, mask live) {
    BodyConstraint *c = constraint_at(p, index);
    if (!is_equality(c->kind))
        change_constraint_penalty(c, constraint_penalty(p, index, true), lanes_in_slot(c, live));
}
