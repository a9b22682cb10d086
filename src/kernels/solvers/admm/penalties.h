/* Chooses SubADMM's initial penalty for each constraint, and the initial impulse of each joint row.
 *
 * The best penalty is high for a constraint that ends up sticking. It is low for one that ends up
 * inactive, where it only acts as added mass. The warm start and the approach speed predict which
 * case applies. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/model/solver_constants.h"

STX_INLINE mask is_sticking(const BodyConstraint *c) {
    real load = contact_load(c), friction = c->data.friction;
    real inner_cone = square(load) * mad(friction * K(STICKING_FRACTION), friction, ONE);
    mask is_loaded = less(ZERO, load);
    return c->kind == CONTACT_FRICTIONAL ? is_loaded & less(dot(c->impulse, c->impulse), inner_cone)
                                         : is_loaded;
}

STX_INLINE real contact_factor(const BodyConstraint *c) {
    mask pressed = less(ZERO, contact_load(c)) | less(dot(c->data.offset, row_normal(c)), ZERO);
    real factor = sel(pressed, splat(K(ADMM_ACTIVE_CONTACT)), splat(K(ADMM_INACTIVE_CONTACT)));
    return sel(is_sticking(c), splat(K(ADMM_STICKING_CONTACT)), factor);
}

STX_INLINE real constraint_penalty(const Pack *p, int index) {
    const BodyConstraint *c = constraint_at(p, index);
    real factor = is_contact(c->kind) ? contact_factor(c)
                  : c->kind == CONTACT_TORSIONAL
                      ? K(ADMM_TORSIONAL) * contact_factor(constraint_at(p, index - 1))
                      : splat(K(c->link[1] == NONE ? ADMM_GROUND_EQUALITY : ADMM_PAIRED_EQUALITY));
    return factor * K(c->link[1] == NONE ? 1 : ADMM_PAIRED) / constraint_invweight(p, c);
}

/* Returns the impulse that a servo would apply at the previous step's dv. */
STX_INLINE real servo_impulse(const Pack *p, int row) {
    return -(row_velocity(p, row, p->dv) + p->row[row].offset) / p->row[row].compliance;
}

STX_INLINE mask is_within_bounds(const RowData *data, real impulse) {
    return less(data->low, impulse) & less(impulse, data->high);
}

/* Returns a row's penalty factor: each entry's penalty is the factor over its dof's inverse weight.
 * A servo's penalty is at most 1 / compliance, at which one solve is exact unless the servo
 * saturates. */
STX_INLINE real row_factor(const Pack *p, int row, real invweight) {
    const RowData *data = &p->row[row];
    if (p->plan->rows[row].kind == ROW_SERVO) {
        bool has_one_dof = p->plan->rows[row].second_entry == NONE;
        mask unsaturated = is_within_bounds(data, p->row_impulse[row]) &
                           is_within_bounds(data, servo_impulse(p, row));
        return rmin(invweight / data->compliance,
                    sel(unsaturated, splat(K(has_one_dof ? ADMM_FREE_SERVO : ADMM_SERVO_ROW)),
                        splat(K(ADMM_SERVO_ROW))));
    }
    if (p->plan->rows[row].kind == ROW_EQUALITY)
        return splat(K(ADMM_EQUALITY_ROW));
    mask active = is_within_bounds(data, p->row_impulse[row]);
    mask closing = less(data->offset * (data->low + data->high), ZERO);
    real inactive_factor = sel(within(data->offset, K(NEAR_LIMIT_SPEED)),
                               splat(K(ADMM_INACTIVE_ROW)), splat(K(ADMM_FAR_ROW)));
    return sel(active | closing, splat(K(ADMM_ACTIVE_ROW)), inactive_factor);
}

/* Returns a row's initial impulse. The control may have jumped since the previous step, so a servo
 * that is not stiff starts from servo_impulse() instead of its old impulse. */
STX_INLINE real row_warm_start(const Pack *p, int row, real invweight) {
    const RowData *data = &p->row[row];
    real impulse = p->row_impulse[row];
    if (p->plan->rows[row].kind == ROW_SERVO) {
        mask stiff = less(data->compliance, invweight * K(1 / ADMM_SERVO_ROW));
        impulse = sel(stiff, impulse, servo_impulse(p, row));
    }
    return clamp(impulse, data->low, data->high);
}
