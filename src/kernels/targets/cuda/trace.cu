/* Traces rays on a GPU. A block does one piece, and each of its warps a tile of 8 by 4 pixels. */
#include "kernels/render/trace.h"
#include "kernels/targets/cuda/device_scope.h"

#define PRECISION BY_PRECISION(single_precision, double_precision)

namespace PRECISION {

enum {
    WARP_COLUMNS = 8,
    WARP_ROWS = WARP / WARP_COLUMNS,
    WARPS_ACROSS = TRACE_SIDE / WARP_COLUMNS
};

/* A launch has at most this many pieces, which keeps it short for a display's watchdog. */
enum { MAX_PIECES = 1 << 16 };

namespace {
struct Piece {
    int world, index;
};
} // namespace

/* Returns a world of NONE if the block's world is not chosen. */
STX_INLINE Piece piece_of_block(const Job *job, int64_t first, int64_t in_world) {
    int64_t own = first + blockIdx.x;
    int world = static_cast<int>(own / in_world);
    return {!job->chosen || job->chosen[world] ? world : NONE, static_cast<int>(own % in_world)};
}

static __global__ void __launch_bounds__(TRACE_RAYS, 2)
    image_kernel(const __grid_constant__ Job job, int64_t first,
                 const __grid_constant__ ImageQuery images) {
    Piece piece = piece_of_block(&job, first, count_trace_pieces(&job, &images));
    int across = count_blocks_across(images.width), warp = static_cast<int>(threadIdx.x / WARP),
        lane = static_cast<int>(threadIdx.x % WARP);
    int column = piece.index % across * TRACE_SIDE + warp % WARPS_ACROSS * WARP_COLUMNS +
                 lane % WARP_COLUMNS,
        row = piece.index / across * TRACE_SIDE + warp / WARPS_ACROSS * WARP_ROWS +
              lane / WARP_COLUMNS;
    if (piece.world == NONE || column >= images.width || row >= images.height)
        return;
    View view = make_view(&job, &images, piece.world);
    trace_tile(&view, column, row);
}

static __global__ void __launch_bounds__(TRACE_RAYS, 2)
    ray_kernel(const __grid_constant__ Job job, int64_t first) {
    Piece piece = piece_of_block(&job, first, count_trace_pieces(&job, nullptr));
    int64_t ray = static_cast<int64_t>(piece.index) * TRACE_RAYS + threadIdx.x;
    if (piece.world != NONE && ray < job.rays.count)
        trace_packet(&job, piece.world, ray);
}

} // namespace PRECISION

CudaFault BY_PRECISION(trace_single, trace_double)(int device, const Job *job,
                                                   const ImageQuery *images, void *stream) {
    using namespace PRECISION;
    int64_t pieces = count_trace_pieces(job, images) * job->worlds.end;
    const auto *kernel = images ? reinterpret_cast<const void *>(image_kernel)
                                : reinterpret_cast<const void *>(ray_kernel);
    return on_device(device, [&] {
        cudaError_t error = cudaSuccess;
        for (int64_t first = 0; first < pieces && error == cudaSuccess; first += MAX_PIECES) {
            void *arguments[] = {const_cast<Job *>(job), &first, const_cast<ImageQuery *>(images)};
            auto blocks =
                static_cast<unsigned>(pieces - first < MAX_PIECES ? pieces - first : +MAX_PIECES);
            error = cudaLaunchKernel(kernel, blocks, TRACE_RAYS, static_cast<void **>(arguments), 0,
                                     static_cast<cudaStream_t>(stream));
        }
        return error;
    });
}
