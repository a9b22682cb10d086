/* Finds and opens the shared library that holds the CUDA kernels. */
#include "host/backends/cuda_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char LIBRARY_NAME[] = "libstiction_cuda.so";

/* The CUDA library lies in the same folder as the file that holds this code. */
static void library_path(char *path, size_t size) {
    Dl_info self = {0};
    const char *file = dladdr(LIBRARY_NAME, &self) && self.dli_fname ? self.dli_fname : "";
    const char *slash = strrchr(file, '/');
    snprintf(path, size, "%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, LIBRARY_NAME);
}

stx_status cuda_load(const CudaApi **api, int *devices, stx_error *error) {
    char path[PATH_MAX];
    library_path(path, sizeof path);
    *devices = 0;
    /* The library is never closed, because the CUDA runtime does not survive being unloaded. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return fail(error, STX_ERROR_DEVICE, "no CUDA device: %s",
                    access(path, F_OK) == 0 ? dlerror() : "this build has no CUDA backend");
    *api = dlsym(library, "stx_cuda_api");
    if (!*api || (*api)->version != CUDA_API_VERSION)
        return fail(error, STX_ERROR_DEVICE, "no CUDA device: %s is from another build", path);
    CudaFault fault = (*api)->count(devices);
    if (!fault && *devices > 0)
        return STX_OK;
    *devices = 0;
    return fail(error, STX_ERROR_DEVICE, "no CUDA device: %s", fault ? fault : "none was found");
}

bool has_nvidia_gpu(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    int (*initialise)(unsigned flags) = NULL;
    if (driver)
        *(void **)&initialise = dlsym(driver, "cuInit");
    return initialise && initialise(0) == 0;
}

stx_status cuda_choose_device(void *stream, int *device, stx_error *error) {
    const CudaApi *api = NULL;
    int devices = 0, asked = *device;
    TRY(cuda_load(&api, &devices, error));
    TRY(cuda_status(api->find_device(stream, device), error));
    if (asked >= 0 && *device != asked)
        return fail(error, STX_ERROR_MISMATCH, "the stream belongs to CUDA device %d, not to %d",
                    *device, asked);
    return STX_OK;
}

stx_status cuda_load_device(int device, const CudaApi **api, stx_device *description,
                            CudaLimits *limits, stx_error *error) {
    int devices = 0;
    TRY(cuda_load(api, &devices, error));
    if (device < 0 || device >= devices)
        return fail(error, STX_ERROR_DEVICE, "no CUDA device %d: they are numbered 0 to %d", device,
                    devices - 1);
    return cuda_status((*api)->describe(device, description, limits), error);
}
