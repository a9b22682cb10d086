/* The penalty of each constraint in SubADMM, fixed for a step, and where a row's impulse starts.
 *
 * The best penalty is high for a constraint that ends up holding, and low for one that ends up
 * idle, where it only acts as added mass. The warm start and the approach speed foretell which it
 * is. */
#pragma once

#include "kernels/constraints/joint_rows.h"

FN real contact_penalty(const Pack *p, const Contact *c) {
    vec3 normal = row_normal(c);
    real load = dot(c->impulse, normal), friction = c->data.friction;
    real inner_cone = square(load) * mad(friction * K(0.98), friction, ONE);
    mask stuck = c->frictional ? less(dot(c->impulse, c->impulse), inner_cone) : less(ZERO, load);
    mask pressed = less(ZERO, load) | less(dot(c->data.offset, normal), ZERO);
    real factor = sel(pressed, splat(K(ADMM_PRESSED_CONTACT)), splat(K(ADMM_IDLE_CONTACT)));
    factor = sel(stuck & less(ZERO, load), splat(K(ADMM_STUCK_CONTACT)), factor);
    return factor * K(c->link[1] == NONE ? 1 : ADMM_PAIRED) / contact_invweight(p, c);
}

FN mask row_is_active(const Pack *p, int row) {
    return less(p->row[row].low, p->row[row].high) | less(ZERO, p->row[row].compliance);
}

/* A servo's is at most its own resistance, with which one solve is exact unless it saturates. */
FN real row_penalty(const Pack *p, int row) {
    const RowData *data = &p->row[row];
    if (p->plan->rows[row].kind == ROW_SERVO)
        return ONE / rmax(row_invweight(p, row) * K(1 / ADMM_SERVO_ROW), data->compliance);
    mask holding = less(data->low, p->row_impulse[row]) & less(p->row_impulse[row], data->high);
    mask arriving = less(data->offset * (data->low + data->high), ZERO);
    return sel(holding | arriving, splat(K(ADMM_PRESSED_ROW)), splat(K(ADMM_IDLE_ROW))) /
           row_invweight(p, row);
}

/* A control may have jumped since the last step, so such a servo starts from its own law. */
FN real row_warm_start(const Pack *p, int row) {
    const RowData *data = &p->row[row];
    real impulse = p->row_impulse[row];
    if (p->plan->rows[row].kind == ROW_SERVO) {
        real wanted = -(row_velocity(p, row, p->dv) + data->offset) / data->compliance;
        mask stiff = less(data->compliance, row_invweight(p, row) * K(1 / ADMM_SERVO_ROW));
        impulse = sel(stiff, impulse, wanted);
    }
    return clamp(impulse, data->low, data->high);
}
