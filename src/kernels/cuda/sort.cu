/* CUB's radix sort. */
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/device_scope.h"

CudaFault sort_filing(int device, Sorting *s, void *stream) {
    return on_device(device, [=] {
        return cub::DeviceRadixSort::SortPairs(
            s->memory, s->bytes, s->filing.keys, s->filing.sorted_keys, s->filing.geoms,
            s->filing.sorted_geoms, s->count, 0, s->key_bits, static_cast<cudaStream_t>(stream));
    });
}
