/* Sums the statistics of a batch's steps over its worlds. */
#include <stdlib.h>

#include "host/runtime/fields.h"
#include "host/support/dense.h"
#include "host/support/sized.h"

static stx_statistics sum_totals(const double *totals, const int32_t *status, int worlds) {
    stx_statistics sum = stx_statistics_defaults();
    for (int world = 0; world < worlds; world++) {
        const double *own = ROW(totals, world, TOTAL_COUNT);
        sum.failed_worlds += status[world] != 0;
        sum.world_steps += (int64_t)own[TOTAL_STEPS];
        sum.unconverged_steps += (int64_t)own[TOTAL_UNCONVERGED];
        sum.iterations_mean += own[TOTAL_ITERATIONS];
        sum.residual_mean += own[TOTAL_RESIDUAL];
        sum.residual_max = fmax(sum.residual_max, own[TOTAL_WORST_RESIDUAL]);
    }
    sum.iterations_mean /= fmax((double)sum.world_steps, 1);
    sum.residual_mean /= fmax((double)sum.world_steps, 1);
    return sum;
}

stx_status stx_batch_statistics(stx_batch *batch, stx_statistics *statistics, stx_error *error) {
    if (!batch || !statistics)
        return fail_null(error);
    size_t worlds = (size_t)batch_worlds(batch);
    HostRows totals = {calloc(worlds, TOTAL_COUNT * sizeof(double)), STX_FLOAT64, TOTAL_COUNT,
                       worlds};
    HostRows flags = {calloc(worlds, sizeof(int32_t)), STX_INT32, 1, worlds};
    stx_status status = totals.data && flags.data ? field_read(batch, FIELD_totals, totals, error)
                                                  : fail_memory(error);
    if (status == STX_OK)
        status = field_read(batch, FIELD_status, flags, error);
    if (status == STX_OK) {
        stx_statistics sum = sum_totals(totals.data, flags.data, batch_worlds(batch));
        sum.bytes = (int64_t)batch_bytes(batch);
        status = export_struct(statistics, &sum, error);
    }
    free(totals.data);
    free(flags.data);
    return status;
}
