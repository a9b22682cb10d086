/* Implements the CUDA library's devices, memory and streams, and exports its interface. */
#include <cstdio>

#include "kernels/targets/cuda/device_scope.h"

namespace {

CudaFault count(int *devices) {
    cudaError_t error = cudaGetDeviceCount(devices);
    CudaFault fault = fault_of(error);
    /* A machine without any driver gives this error too. */
    return error == cudaErrorInsufficientDriver
               ? "no NVIDIA driver was found, or it is older than the CUDA runtime"
               : fault;
}

CudaFault find_device(void *stream, int *device) {
#if CUDART_VERSION >= 12080
    auto *given = static_cast<cudaStream_t>(stream);
    if (given && given != cudaStreamLegacy && given != cudaStreamPerThread)
        return fault_of(cudaStreamGetDevice(given, device));
#else
    (void)stream;
#endif
    return *device < 0 ? fault_of(cudaGetDevice(device)) : nullptr;
}

CudaFault describe(int device, stx_device *description, CudaLimits *limits) {
    cudaDeviceProp properties;
    if (CudaFault fault = fault_of(cudaGetDeviceProperties(&properties, device)))
        return fault;
    snprintf(description->name, sizeof description->name, "%s", properties.name);
    snprintf(description->architecture, sizeof description->architecture, "sm_%d%d",
             properties.major, properties.minor);
    description->processors = properties.multiProcessorCount;
    description->memory = static_cast<int64_t>(properties.totalGlobalMem);
    *limits = {properties.multiProcessorCount, 0, properties.sharedMemPerBlockOptin,
               properties.sharedMemPerMultiprocessor, properties.reservedSharedMemPerBlock};
    return fault_of(cudaDeviceGetAttribute(&limits->double_slowdown,
                                           cudaDevAttrSingleToDoublePrecisionPerfRatio, device));
}

CudaFault allocate(int device, size_t bytes, bool pinned, void **memory) {
    return on_device(
        device, [=] { return pinned ? cudaMallocHost(memory, bytes) : cudaMalloc(memory, bytes); });
}

void release(int device, bool pinned, void *memory) {
    if (memory)
        on_device(device, [=] { return pinned ? cudaFreeHost(memory) : cudaFree(memory); });
}

CudaFault create_stream(int device, void **stream) {
    return on_device(device,
                     [=] { return cudaStreamCreate(reinterpret_cast<cudaStream_t *>(stream)); });
}

void destroy_stream(int device, void *stream) {
    if (stream)
        on_device(device, [=] { return cudaStreamDestroy(static_cast<cudaStream_t>(stream)); });
}

CudaFault clear(int device, void *memory, size_t bytes, void *stream) {
    return on_device(device, [=] {
        return cudaMemsetAsync(memory, 0, bytes, static_cast<cudaStream_t>(stream));
    });
}

CudaFault copy(int device, void *to, const void *from, size_t bytes, void *stream) {
    return on_device(device, [=] {
        return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault,
                               static_cast<cudaStream_t>(stream));
    });
}

cudaError_t copy_at_once(void *to, const void *from, size_t bytes) {
    cudaStream_t own = nullptr;
    cudaError_t error = cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
    if (error != cudaSuccess)
        return error;
    error = cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, own);
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(own);
    cudaStreamDestroy(own);
    return error;
}

CudaFault install(int device, void **memory, const void *from, size_t bytes) {
    return on_device(device, [=] {
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        cudaError_t error = cudaThreadExchangeStreamCaptureMode(&mode);
        if (error != cudaSuccess)
            return error;
        error = *memory ? cudaSuccess : cudaMalloc(memory, bytes);
        if (error == cudaSuccess && from)
            error = copy_at_once(*memory, from, bytes);
        cudaThreadExchangeStreamCaptureMode(&mode);
        return error;
    });
}

CudaFault copy_rows(int device, RowCopy c, void *stream) {
    return on_device(device, [=] {
        return cudaMemcpy2DAsync(c.to, c.to_pitch, c.from, c.from_pitch, c.bytes, c.rows,
                                 cudaMemcpyDefault, static_cast<cudaStream_t>(stream));
    });
}

CudaFault wait(int device, void *stream) {
    return on_device(device,
                     [=] { return cudaStreamSynchronize(static_cast<cudaStream_t>(stream)); });
}

CudaFault order_after(int device, void *stream, void *earlier) {
    return on_device(device, [=] {
        auto *later = static_cast<cudaStream_t>(stream);
        cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
        cudaEvent_t event = nullptr;
        cudaError_t error = cudaStreamIsCapturing(later, &capture);
        /* A graph cannot wait for work outside it. */
        if (error != cudaSuccess || capture != cudaStreamCaptureStatusNone)
            return error;
        error = cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
        if (error != cudaSuccess)
            return error;
        error = cudaEventRecord(event, static_cast<cudaStream_t>(earlier));
        if (error == cudaSuccess)
            error = cudaStreamWaitEvent(later, event);
        cudaEventDestroy(event);
        return error;
    });
}

const CudaLibraries cuda_libraries = {sort_cell_keys, create_solver, solve_panel, destroy_solver,
                                      create_loop,    run_loop,      destroy_loop};

} // namespace

STX_API const CudaApi stx_cuda_api = {CUDA_API_VERSION,
                                      count,
                                      find_device,
                                      describe,
                                      allocate,
                                      release,
                                      create_stream,
                                      destroy_stream,
                                      clear,
                                      copy,
                                      install,
                                      copy_rows,
                                      wait,
                                      order_after,
                                      &cuda_single_kernels,
                                      &cuda_double_kernels,
                                      &cuda_libraries};
