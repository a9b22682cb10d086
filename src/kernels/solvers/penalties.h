/* The fixed penalty of each constraint in SubADMM, and where a row's impulse starts. */
#pragma once

#include "kernels/constraints/joint_rows.h"

FN real contact_penalty(const Pack *p, const Contact *c) {
    return K(c->link[1] == NONE ? ADMM_GROUND_PENALTY : ADMM_PAIR_PENALTY) /
           contact_invweight(p, c);
}

FN mask row_is_active(const Pack *p, int row) {
    return less(p->row[row].low, p->row[row].high) | less(ZERO, p->row[row].compliance);
}

/* A servo's is at most its own resistance, with which one solve is exact unless it saturates. */
FN real row_penalty(const Pack *p, int row) {
    return ONE / rmax(row_invweight(p, row) * K(1 / ADMM_ROW_PENALTY), p->row[row].compliance);
}

/* A control may have jumped since the last step, so such a servo starts from its own law. */
FN real row_warm_start(const Pack *p, int row) {
    const RowData *data = &p->row[row];
    real impulse = p->row_impulse[row];
    if (p->plan->rows[row].kind == ROW_SERVO) {
        real wanted = -(row_velocity(p, row, p->dv) + data->offset) / data->compliance;
        mask stiff = less(data->compliance, row_invweight(p, row) * K(1 / ADMM_ROW_PENALTY));
        impulse = sel(stiff, impulse, wanted);
    }
    return clamp(impulse, data->low, data->high);
}
