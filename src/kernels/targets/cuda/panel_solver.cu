/* Calls cuSOLVER's dense Cholesky factorisation, for CANAL in a large world. */
#include <cusolverDn.h>

#include "kernels/targets/cuda/device_scope.h"

#define SOLVER_FILE LIBRARY_FILE("cusolver", CUSOLVER_VER_MAJOR)

namespace {

#define SOLVER_FUNCTIONS(X)                                                                        \
    X(Create) X(Destroy) X(SetStream) X(Dpotrf_bufferSize) X(Dpotrf) X(Dpotrs)

struct SolverLibrary {
#define X(name) decltype(&cusolverDn##name) name;
    SOLVER_FUNCTIONS(X)
#undef X
    bool is_complete;
};

SolverLibrary load_solver() {
    SolverLibrary loaded = {};
    void *library = dlopen(SOLVER_FILE, RTLD_NOW | RTLD_LOCAL);
    loaded.is_complete = true;
#define X(name) loaded.is_complete &= find_function(library, "cusolverDn" #name, &loaded.name);
    SOLVER_FUNCTIONS(X)
#undef X
    return loaded;
}

const SolverLibrary &solver_library() {
    static const SolverLibrary library = load_solver();
    return library;
}

template <typename Call> CudaFault call_solver(int device, Call call) {
    cusolverStatus_t status = CUSOLVER_STATUS_SUCCESS;
    CudaFault fault = on_device(device, [&] {
        status = call(solver_library());
        return cudaSuccess;
    });
    if (fault || status == CUSOLVER_STATUS_SUCCESS)
        return fault;
    return status == CUSOLVER_STATUS_ALLOC_FAILED ? "cuSOLVER is out of memory" : "cuSOLVER failed";
}

} // namespace

CudaFault create_solver(int device, void *stream, void **solver) {
    if (!solver_library().is_complete)
        return "canal needs " SOLVER_FILE " for a large world, and it was not found";
    auto *handle = reinterpret_cast<cusolverDnHandle_t *>(solver);
    return call_solver(device, [=](const SolverLibrary &library) {
        cusolverStatus_t status = library.Create(handle);
        return status == CUSOLVER_STATUS_SUCCESS
                   ? library.SetStream(*handle, static_cast<cudaStream_t>(stream))
                   : status;
    });
}

/* NOLINTBEGIN(clang-analyzer-core.CallAndMessage): a solver implies a complete library. */

/* Solves one panel. The start of the workspace takes cuSOLVER's info code, which is never read,
 * since CANAL drops a direction that is not one of descent. */
CudaFault solve_panel(int device, void *solver, PanelSolve *s) {
    auto *handle = static_cast<cusolverDnHandle_t>(solver);
    return call_solver(device, [=](const SolverLibrary &library) {
        constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
        constexpr int info_doubles = 32;
        int n = s->order, needed = 0, *info = reinterpret_cast<int *>(s->memory);
        cusolverStatus_t status =
            library.Dpotrf_bufferSize(handle, lower, n, s->matrix, n, &needed);
        s->doubles = static_cast<size_t>(needed) + info_doubles;
        if (status != CUSOLVER_STATUS_SUCCESS || !s->memory)
            return status;
        status =
            library.Dpotrf(handle, lower, n, s->matrix, n, s->memory + info_doubles, needed, info);
        return status == CUSOLVER_STATUS_SUCCESS
                   ? library.Dpotrs(handle, lower, n, 1, s->matrix, n, s->vector, n, info)
                   : status;
    });
}

void destroy_solver(int device, void *solver) {
    if (solver)
        call_solver(device, [=](const SolverLibrary &library) {
            return library.Destroy(static_cast<cusolverDnHandle_t>(solver));
        });
}

/* NOLINTEND(clang-analyzer-core.CallAndMessage) */
