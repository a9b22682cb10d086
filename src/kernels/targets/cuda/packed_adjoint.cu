/* The adjoint has a kernel of its own, so that it takes no registers or stack from a step. */
#include "kernels/adjoint/query.h"
#include "kernels/targets/cuda/packed_launch.h"

namespace PRECISION {

__global__ void __launch_bounds__(MAX_BLOCK_THREADS)
    adjoint_kernel(const __grid_constant__ Job job, const __grid_constant__ Layout layout,
                   const __grid_constant__ LaunchConfig shape) {
    FOR_PACKS(first_world, job, shape) {
        Pack pack = make_block_pack(&job, &layout, &shape, shape.in_global_memory, first_world);
        run_adjoint(in_memory(&pack));
    }
}

} // namespace PRECISION
