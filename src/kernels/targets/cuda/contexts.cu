/* The runtime opens a device in order to make it current again. A thread that has no context yet
 * therefore borrows one from the driver, so that a batch on one GPU opens no other. The driver's
 * functions return 0 on success. */
#include "kernels/targets/cuda/device_scope.h"

namespace {

struct Driver {
    int (*get_context)(void **context);
    int (*set_context)(void *context);
    int (*get_device)(int *handle, int device);
    int (*retain_context)(void **context, int handle);
    bool is_loaded;
};

const Driver &driver() {
    static const Driver found = [] {
        Driver d = {};
        void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
        d.is_loaded = find_function(library, "cuCtxGetCurrent", &d.get_context) &&
                      find_function(library, "cuCtxSetCurrent", &d.set_context) &&
                      find_function(library, "cuDeviceGet", &d.get_device) &&
                      find_function(library, "cuDevicePrimaryCtxRetain", &d.retain_context);
        return d;
    }();
    return found;
}

} // namespace

/* Like the runtime, this keeps the context until the process ends. */
bool borrow_context(int device) {
    thread_local int retained_device = -1;
    thread_local void *retained = nullptr;
    const Driver &d = driver();
    void *current = nullptr;
    int handle = 0;
    if (!d.is_loaded || d.get_context(&current) || current)
        return false;
    if (retained_device != device &&
        (d.get_device(&handle, device) || d.retain_context(&retained, handle)))
        return false;
    retained_device = device;
    return d.set_context(retained) == 0;
}

void return_context() {
    const Driver &d = driver();
    if (d.is_loaded)
        d.set_context(nullptr);
}
