/* COND's iterations as a CUDA graph that repeats on the device: cuSPARSE's product, the caller's
 * kernel, and a last one that decides whether there is another round. */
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
    bool is_whole;
};

const SparseLibrary &sparse_library() {
    static const SparseLibrary loaded = [] {
        SparseLibrary found = {};
        void *library = dlopen(SPARSE_FILE, RTLD_NOW | RTLD_LOCAL);
        found.is_whole = true;
#define X(name) found.is_whole &= find_function(library, "cusparse" #name, &found.name);
        SPARSE_FUNCTIONS(X)
#undef X
        return found;
    }();
    return loaded;
}

struct Loop {
    cudaStream_t recorder;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t operand, result;
    void *workspace;
};

/* The one algorithm that gives the same bits every run. */
constexpr cusparseSpMVAlg_t ALGORITHM = CUSPARSE_SPMV_CSR_ALG2;

struct Factors {
    const void *one, *zero;
    cudaDataType type;
};

Factors factors_of(const LoopRecipe *r) {
    static const float singles[] = {1, 0};
    static const double doubles[] = {1, 0};
    return r->single ? Factors{&singles[0], &singles[1], CUDA_R_32F}
                     : Factors{&doubles[0], &doubles[1], CUDA_R_64F};
}

CudaFault describe_product(const LoopRecipe *r, Loop *loop) {
    const SparseLibrary &sparse = sparse_library();
    Factors f = factors_of(r);
    void *const *part = r->product.part;
    size_t bytes = 0;
    if (!sparse.is_whole)
        return "cond needs " SPARSE_FILE " for soft bodies, and it was not found";
    if (sparse.Create(&loop->handle) || sparse.SetStream(loop->handle, loop->recorder) ||
        sparse.CreateCsr(&loop->matrix, 3 * r->nodes, 4 * r->nodes, r->entries,
                         r->pattern.row_starts, r->pattern.columns, part[PRODUCT_MATRIX],
                         CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                         f.type) ||
        sparse.CreateDnVec(&loop->operand, 4 * r->nodes, part[PRODUCT_OPERAND], f.type) ||
        sparse.CreateDnVec(&loop->result, 3 * r->nodes, part[PRODUCT_RESULT], f.type) ||
        sparse.SpMV_bufferSize(loop->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, f.one, loop->matrix,
                               loop->operand, f.zero, loop->result, f.type, ALGORITHM, &bytes))
        return "cuSPARSE failed";
    return fault_of(cudaMalloc(&loop->workspace, bytes + 1));
}

__global__ void decide_kernel(cudaGraphConditionalHandle condition, int *continues) {
    cudaGraphSetConditional(condition, static_cast<unsigned>(*continues));
    *continues = 0;
}

CudaFault queue_round(const LoopRecipe *r, const Loop *loop, cudaGraphConditionalHandle condition) {
    Factors f = factors_of(r);
    if (r->entries && sparse_library().SpMV(loop->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, f.one,
                                            loop->matrix, loop->operand, f.zero, loop->result,
                                            f.type, ALGORITHM, loop->workspace))
        return "cuSPARSE failed";
    if (CudaFault fault = r->queue_iteration(r->context, loop->recorder))
        return fault;
    decide_kernel<<<1, 1, 0, loop->recorder>>>(condition, r->continues);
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

CudaFault record(const LoopRecipe *r, Loop *loop) {
    cudaGraphConditionalHandle condition = 0;
    cudaGraph_t body = nullptr;
    CudaFault fault = fault_of(cudaStreamCreateWithFlags(&loop->recorder, cudaStreamNonBlocking));
    fault = fault || !r->entries ? fault : describe_product(r, loop);
    fault = fault ? fault : fault_of(cudaGraphCreate(&loop->graph, 0));
    fault = fault ? fault : fault_of(add_while_node(loop->graph, &condition, &body));
    fault = fault ? fault
                  : fault_of(cudaStreamBeginCaptureToGraph(loop->recorder, body, nullptr, nullptr,
                                                           0, cudaStreamCaptureModeRelaxed));
    if (fault)
        return fault;
    fault = queue_round(r, loop, condition);
    CudaFault ending = fault_of(cudaStreamEndCapture(loop->recorder, &body));
    fault = fault ? fault : ending;
    return fault ? fault : fault_of(cudaGraphInstantiate(&loop->runnable, loop->graph, 0));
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

void close_loop(int device, void *opened) {
    auto *loop = static_cast<Loop *>(opened);
    if (!loop)
        return;
    on_device(device, [=] {
        if (loop->runnable)
            cudaGraphExecDestroy(loop->runnable);
        if (loop->graph)
            cudaGraphDestroy(loop->graph);
        if (loop->handle)
            free_product(loop);
        return loop->recorder ? cudaStreamDestroy(loop->recorder) : cudaSuccess;
    });
    delete loop;
}

CudaFault open_loop(int device, const LoopRecipe *recipe, void **opened) {
    auto *loop = new (std::nothrow) Loop{};
    CudaFault fault = loop ? nullptr : "out of memory";
    CudaFault scope = fault ? nullptr : on_device(device, [&] {
        fault = record(recipe, loop);
        return cudaSuccess;
    });
    fault = fault ? fault : scope;
    if (fault)
        close_loop(device, loop);
    *opened = fault ? nullptr : loop;
    return fault;
}

CudaFault run_loop(int device, void *loop, void *stream) {
    return on_device(device, [=] {
        return cudaGraphLaunch(static_cast<Loop *>(loop)->runnable,
                               static_cast<cudaStream_t>(stream));
    });
}
