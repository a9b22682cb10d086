/* When SubADMM tests its estimate, and when auto revises its penalties. The reference keeps to the
 * same schedule, so that the two can be compared iterate by iterate. */
#pragma once

#include "kernels/math/lane.h"
#include "kernels/method.h"
#include "kernels/tuning.h"

/* The first test after an iteration. */
FN int next_check(const Method *method, int after, int cap) {
    int next = after == 0 ? 1 : (after / ADMM_PERIOD + 1) * ADMM_PERIOD;
    if (method->revises_penalty && next >= AUTO_FIRST_REVISION)
        next =
            after < AUTO_FIRST_SLACK ? AUTO_FIRST_SLACK : (after / AUTO_PERIOD + 1) * AUTO_PERIOD;
    return method->tolerance > 0 && next < cap ? next : cap;
}

/* The first revision after an iteration, or 0 if it would come too late to pay. From the first test
 * with slack on, one follows every other test. */
FN int next_revision(const Method *method, int after, int cap) {
    int next = after < AUTO_FIRST_REVISION    ? AUTO_FIRST_REVISION
               : after == AUTO_FIRST_REVISION ? AUTO_FIRST_SLACK + 1
                                              : after + 2 * AUTO_PERIOD;
    return method->revises_penalty && next + AUTO_PERIOD <= cap ? next : 0;
}

FN bool allows_slack(const Method *method, int iteration, int cap) {
    return method->revises_penalty && method->tolerance > 0 &&
           (iteration >= AUTO_FIRST_SLACK || iteration == cap);
}
