/* Implements the public functions that describe this library and this machine's devices. */
#include "host/backends/cpu_backend.h"
#include "host/backends/cuda_library.h"
#include "host/support/sized.h"

#define TEXT(token) #token
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *stx_version(void) {
    return VERSION_TEXT(STX_VERSION_MAJOR, STX_VERSION_MINOR, STX_VERSION_PATCH);
}

stx_status stx_cuda_device_count(int *count, stx_error *error) {
    const CudaApi *api = NULL;
    return count ? cuda_load(&api, count, error) : fail_null(error);
}

stx_status stx_device_describe(int index, stx_device *device, stx_error *error) {
    if (!device)
        return fail_null(error);
    stx_device found = stx_device_defaults();
    const CudaApi *api = NULL;
    CudaLimits limits;
    if (index == STX_HOST)
        describe_host(&found);
    else
        TRY(cuda_load_device(index, &api, &found, &limits, error));
    return export_struct(device, &found, error);
}
