/* The CUDA library's files share these declarations and helpers. */
#pragma once

#include <cuda_runtime.h>
#include <dlfcn.h>

#include "kernels/targets/cuda/api.h"

/* NOLINTBEGIN(bugprone-dynamic-static-initializers): they hold only addresses. */
extern const CudaKernels cuda_single_kernels, cuda_double_kernels;
extern const LargeKernels cuda_single_large_kernels, cuda_double_large_kernels;
/* NOLINTEND(bugprone-dynamic-static-initializers) */

CudaFault trace_single(int device, const Job *job, const ImageQuery *images, void *stream);
CudaFault trace_double(int device, const Job *job, const ImageQuery *images, void *stream);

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

/* Makes a device's primary context current if the thread has none. Returns whether it did. */
bool borrow_context(int device);
void return_context();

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
        return_context();
    else if (previous != device)
        cudaSetDevice(previous);
    return fault;
}
