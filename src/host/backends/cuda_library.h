/* Loads the CUDA library at run time, so that everything else works on a machine without the
 * toolkit. */
#pragma once

#include <string.h>

#include "host/support/error.h"
#include "kernels/targets/cuda/api.h"

/* Loads the library, and fails with the reason unless there is at least one device. */
stx_status cuda_load(const CudaApi **api, int *devices, stx_error *error);

/* Returns whether NVIDIA's driver offers a GPU, whether or not the library can use it. */
bool has_nvidia_gpu(void);

/* Replaces a negative `device` by that of the stream, or without one by the current device. */
stx_status cuda_choose_device(void *stream, int *device, stx_error *error);

/* Loads the library likewise, and describes one device. */
stx_status cuda_load_device(int device, const CudaApi **api, stx_device *description,
                            CudaLimits *limits, stx_error *error);

static inline stx_status cuda_status(CudaFault fault, stx_error *error) {
    if (!fault)
        return STX_OK;
    stx_status status = strstr(fault, "out of memory") ? STX_ERROR_MEMORY : STX_ERROR_DEVICE;
    return fail(error, status, "CUDA: %s", fault);
}
