/* The CUDA library's files share these declarations and helpers. */
#pragma once

#include <cuda_runtime.h>
#include <dlfcn.h>

#include "kernels/targets/cuda/api.h"

/* NOLINTBEGIN(bugprone-dynamic-static-initializers): they hold only addresses. */
extern const CudaKernels cuda_single_kernels, cuda_double_kernels;
extern const LargeKernels cuda_single_large_kernels, cuda_double_large_kernels;
/* NOLINTEND(bugprone-dynamic-static-initializers) */

CudaFault sort_cell_keys(int device, SortRequest *s, void *stream);

CudaFault create_solver(int device, void *stream, void **solver);
CudaFault solve_panel(int device, void *solver, PanelSolve *s);
void destroy_solver(int device, void *solver);

CudaFault create_loop(int device, const LoopSpec *spec, void **created);
CudaFault run_loop(int device, void *loop, void *stream);
void destroy_loop(int device, void *created);

/* Returns the message of an error, or NULL. It also clears the runtime's last error, which the
 * caller's own code would otherwise find. */
inline CudaFault fault_of(cudaError_t error) {
    if (error == cudaSuccess)
        return nullptr;
    cudaGetLastError();
    return cudaGetErrorString(error);
}

/* NVIDIA's libraries take hundreds of megabytes, so each is loaded only when a batch needs it. */
#define QUOTED(text) #text
#define LIBRARY_FILE(name, major) "lib" name ".so." QUOTED(major)

/* Looks up a function, and returns false if it or the library is missing. */
template <typename Function>
bool find_function(void *library, const char *name, Function *function) {
    *function = library ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
    return *function != nullptr;
}

/* The runtime opens a device in order to make it current again. A thread that has no context yet
 * therefore borrows one from the driver, so that a batch on one GPU opens no other. The driver's
 * functions return 0 on success. */
struct Driver {
    int (*get_context)(void **context);
    int (*set_context)(void *context);
    int (*get_device)(int *handle, int device);
    int (*retain_context)(void **context, int handle);
    bool is_loaded;
};

inline const Driver &driver() {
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

/* Makes a device's primary context current if the thread has none. Returns whether it did. Like the
 * runtime, it keeps that context until the process ends. */
inline bool borrow_context(int device) {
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

/* Makes a call with a device current, and then restores the caller's. */
template <typename Call> CudaFault on_device(int device, Call call) {
    int previous = device;
    cudaError_t error = cudaGetDevice(&previous);
    bool borrows = previous != device && borrow_context(device);
    if (error == cudaSuccess && !borrows)
        error = cudaSetDevice(device);
    if (error == cudaSuccess)
        error = call();
    CudaFault fault = fault_of(error);
    if (borrows)
        driver().set_context(nullptr);
    else if (previous != device)
        cudaSetDevice(previous);
    return fault;
}
