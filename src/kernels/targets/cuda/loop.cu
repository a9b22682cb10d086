/* Runs COND's iterations as a CUDA graph that repeats on the device. A round is cuSPARSE's product,
 * the caller's kernel, and a kernel that decides whether there is another round. */
#include <cusparse.h>

#include <new>

#include "kernels/targets/cuda/device_scope.h"

#define SPARSE_FILE LIBRARY_FILE("cusparse", CUSPARSE_VER_MAJOR)

namespace {

#define SPARSE_FUNCTIONS(X)                                                                        \
    X(Create)                                                                                      \
    X(Destroy)                                                                                     \
    X(SetStream)                                                                                   \
    X(CreateCsr) X(CreateDnVec) X(DestroySpMat) X(DestroyDnVec) X(SpMV_bufferSize) X(SpMV)

struct SparseLibrary {
#define X(name) decltype(&cusparse##name) name;
    SPARSE_FUNCTIONS(X)
#undef X
    bool is_complete;
};

const SparseLibrary &sparse_library() {
    static const SparseLibrary loaded = [] {
        SparseLibrary found = {};
        void *library = dlopen(SPARSE_FILE, RTLD_NOW | RTLD_LOCAL);
        found.is_complete = true;
#define X(name) found.is_complete &= find_function(library, "cusparse" #name, &found.name);
        SPARSE_FUNCTIONS(X)
#undef X
        return found;
    }();
    return loaded;
}

struct Loop {
    cudaStream_t capture_stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t operand, result;
    void *workspace;
};

/* This is the only algorithm that gives the same bits in every run. */
constexpr cusparseSpMVAlg_t ALGORITHM = CUSPARSE_SPMV_CSR_ALG2;

struct Factors {
    const void *one, *zero;
    cudaDataType type;
};

Factors factors_of(const LoopSpec *spec) {
    static const float singles[] = {1, 0};
    static const double doubles[] = {1, 0};
    return spec->single ? Factors{&singles[0], &singles[1], CUDA_R_32F}
                        : Factors{&doubles[0], &doubles[1], CUDA_R_64F};
}

CudaFault describe_product(const LoopSpec *spec, Loop *loop) {
    const SparseLibrary &sparse = sparse_library();
    Factors f = factors_of(spec);
    void *const *part = spec->product.part;
    size_t bytes = 0;
    if (!sparse.is_complete)
        return "cond needs " SPARSE_FILE " for soft bodies, and it was not found";
    if (sparse.Create(&loop->handle) || sparse.SetStream(loop->handle, loop->capture_stream) ||
        sparse.CreateCsr(&loop->matrix, 3 * spec->nodes, 4 * spec->nodes, spec->entries,
                         spec->pattern.row_starts, spec->pattern.columns, part[PRODUCT_MATRIX],
                         CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                         f.type) ||
        sparse.CreateDnVec(&loop->operand, 4 * spec->nodes, part[PRODUCT_OPERAND], f.type) ||
        sparse.CreateDnVec(&loop->result, 3 * spec->nodes, part[PRODUCT_RESULT], f.type) ||
        sparse.SpMV_bufferSize(loop->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, f.one, loop->matrix,
                               loop->operand, f.zero, loop->result, f.type, ALGORITHM, &bytes))
        return "cuSPARSE failed";
    return fault_of(cudaMalloc(&loop->workspace, bytes + 1));
}

__global__ void decide_kernel(cudaGraphConditionalHandle condition, int *continues) {
    cudaGraphSetConditional(condition, static_cast<unsigned>(*continues));
    *continues = 0;
}

CudaFault queue_round(const LoopSpec *spec, const Loop *loop,
                      cudaGraphConditionalHandle condition) {
    Factors f = factors_of(spec);
    if (spec->entries && sparse_library().SpMV(loop->handle, CUSPARSE_OPERATION_NON_TRANSPOSE,
                                               f.one, loop->matrix, loop->operand, f.zero,
                                               loop->result, f.type, ALGORITHM, loop->workspace))
        return "cuSPARSE failed";
    if (CudaFault fault = spec->queue_iteration(spec->context, loop->capture_stream))
        return fault;
    decide_kernel<<<1, 1, 0, loop->capture_stream>>>(condition, spec->continues);
    return fault_of(cudaPeekAtLastError());
}

cudaError_t add_while_node(cudaGraph_t graph, cudaGraphConditionalHandle *condition,
                           cudaGraph_t *body) {
    cudaError_t error =
        cudaGraphConditionalHandleCreate(condition, graph, 1, cudaGraphCondAssignDefault);
    cudaGraphNodeParams node = {};
    cudaGraphNode_t added = nullptr;
    node.type = cudaGraphNodeTypeConditional;
    node.conditional.handle = *condition;
    node.conditional.type = cudaGraphCondTypeWhile;
    node.conditional.size = 1;
    if (error == cudaSuccess)
#if CUDART_VERSION >= 13000
        error = cudaGraphAddNode(&added, graph, nullptr, nullptr, 0, &node);
#else
        error = cudaGraphAddNode(&added, graph, nullptr, 0, &node);
#endif
    *body = error == cudaSuccess ? node.conditional.phGraph_out[0] : nullptr;
    return error;
}

CudaFault capture_graph(const LoopSpec *spec, Loop *loop) {
    cudaGraphConditionalHandle condition = 0;
    cudaGraph_t body = nullptr;
    CudaFault fault =
        fault_of(cudaStreamCreateWithFlags(&loop->capture_stream, cudaStreamNonBlocking));
    fault = fault || !spec->entries ? fault : describe_product(spec, loop);
    fault = fault ? fault : fault_of(cudaGraphCreate(&loop->graph, 0));
    fault = fault ? fault : fault_of(add_while_node(loop->graph, &condition, &body));
    fault = fault
                ? fault
                : fault_of(cudaStreamBeginCaptureToGraph(loop->capture_stream, body, nullptr,
                                                         nullptr, 0, cudaStreamCaptureModeRelaxed));
    if (fault)
        return fault;
    fault = queue_round(spec, loop, condition);
    CudaFault end_fault = fault_of(cudaStreamEndCapture(loop->capture_stream, &body));
    fault = fault ? fault : end_fault;
    return fault ? fault : fault_of(cudaGraphInstantiate(&loop->executable, loop->graph, 0));
}

void free_product(const Loop *loop) {
    const SparseLibrary &sparse = sparse_library();
    if (loop->result)
        sparse.DestroyDnVec(loop->result);
    if (loop->operand)
        sparse.DestroyDnVec(loop->operand);
    if (loop->matrix)
        sparse.DestroySpMat(loop->matrix);
    sparse.Destroy(loop->handle);
    cudaFree(loop->workspace);
}

} // namespace

void destroy_loop(int device, void *created) {
    auto *loop = static_cast<Loop *>(created);
    if (!loop)
        return;
    on_device(device, [=] {
        if (loop->executable)
            cudaGraphExecDestroy(loop->executable);
        if (loop->graph)
            cudaGraphDestroy(loop->graph);
        if (loop->handle)
            free_product(loop);
        return loop->capture_stream ? cudaStreamDestroy(loop->capture_stream) : cudaSuccess;
    });
    delete loop;
}

CudaFault create_loop(int device, const LoopSpec *spec, void **created) {
    auto *loop = new (std::nothrow) Loop{};
    CudaFault fault = loop ? nullptr : "out of memory";
    CudaFault device_fault = fault ? nullptr : on_device(device, [&] {
        fault = capture_graph(spec, loop);
        return cudaSuccess;
    });
    fault = fault ? fault : device_fault;
    if (fault)
        destroy_loop(device, loop);
    *created = fault ? nullptr : loop;
    return fault;
}

CudaFault run_loop(int device, void *loop, void *stream) {
    return on_device(device, [=] {
        return cudaGraphLaunch(static_cast<Loop *>(loop)->executable,
                               static_cast<cudaStream_t>(stream));
    });
}
