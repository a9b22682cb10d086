/* Sorts the broad phase's cell keys with CUB's radix sort. */
#include <cub/device/device_radix_sort.cuh>

#include "kernels/targets/cuda/device_scope.h"

CudaFault sort_cell_keys(int device, SortRequest *s, void *stream) {
    return on_device(device, [=] {
        return cub::DeviceRadixSort::SortPairs(
            s->memory, s->bytes, s->cell_keys.keys, s->cell_keys.sorted_keys, s->cell_keys.geoms,
            s->cell_keys.sorted_geoms, s->count, 0, s->key_bits, static_cast<cudaStream_t>(stream));
    });
}
