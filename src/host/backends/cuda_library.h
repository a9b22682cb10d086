/* Finds the CUDA library, so that all else starts on a machine without the toolkit. */
#pragma once

#include <string.h>

#include "host/support/error.h"
#include "kernels/targets/cuda/api.h"

/* Fails with the reason unless there is at least one device. */
stx_status cuda_load(const CudaApi **api, int *devices, stx_error *error);

/* The same, for one device. */
stx_status cuda_load_device(int device, const CudaApi **api, stx_device *description,
                            CudaLimits *limits, stx_error *error);

static inline stx_status cuda_status(CudaFault fault, stx_error *error) {
    if (!fault)
        return STX_OK;
    stx_status status = strstr(fault, "out of memory") ? STX_ERROR_MEMORY : STX_ERROR_DEVICE;
    return fail(error, status, "CUDA: %s", fault);
}
