#include "support/support.h"

/* The usual run has each backend, precision, instruction set and solver at least once. A
 * setup is skipped if the build or the CPU lacks its instruction set. */
const Setup SETUPS[] = {
    {"cpu", "single", .simd = "avx512"},
    {"cpu", "double", .simd = "avx512", .only_in_full_run = true},
    {"cpu", "single", .simd = "avx2"},
    {"cpu", "double", .simd = "avx2"},
    {"cpu", "single", .simd = "scalar"},
    {"cpu", "double", .simd = "scalar", .only_in_full_run = true},
    {"cpu", "single", .simd = "sse2", .only_in_full_run = true},
    {"cpu", "double", .simd = "sse2"},
    {"cpu", "single", .simd = "portable"},
    {"cpu", "double", .simd = "portable"},
    {"reference", "double", .solver = "subadmm"},
    {"reference", "double", .solver = "canal"},
    {0},
};
