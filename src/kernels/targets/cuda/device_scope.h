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

/* The runtime opens a device in order to make it current. Only the driver can leave a thread with
 * no context, so that a batch on one GPU opens no other. Its functions return 0 on success. */
struct Contexts {
    int (*get_current)(void **context);
    int (*set_current)(void *context);
};

inline const Contexts &driver_contexts() {
    static const Contexts found = [] {
        Contexts functions = {};
        void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
        if (find_function(driver, "cuCtxSetCurrent", &functions.set_current))
            find_function(driver, "cuCtxGetCurrent", &functions.get_current);
        return functions;
    }();
    return found;
}

inline bool lacks_context() {
    void *context = nullptr;
    return driver_contexts().get_current && driver_contexts().get_current(&context) == 0 &&
           !context;
}

/* Makes a call with a device current, and then restores the caller's. */
template <typename Call> CudaFault on_device(int device, Call call) {
    int previous = device;
    cudaError_t error = cudaGetDevice(&previous);
    bool lacked_context = previous != device && lacks_context();
    if (error == cudaSuccess)
        error = cudaSetDevice(device);
    if (error == cudaSuccess)
        error = call();
    if (lacked_context)
        driver_contexts().set_current(nullptr);
    else if (previous != device)
        cudaSetDevice(previous);
    return fault_of(error);
}
