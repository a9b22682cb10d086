/* Runs packs on the CPU's threads, with the SIMD kernels or the reference's. */
#pragma once

#include "host/backends/backend.h"
#include "kernels/targets/cpu/kernels.h"

typedef struct SimdChoice {
    const char *name;
    const CpuKernels *kernels;
} SimdChoice;

/* Chooses the kernels. `wanted` is "auto", or an instruction set that this machine must have. */
stx_status choose_simd(const char *wanted, bool single, int worlds_per_thread, SimdChoice *choice,
                       stx_error *error);

void describe_host(stx_device *description);

/* The `tracing` kernels trace rays, and may have more lanes than those that step. */
stx_status cpu_backend_open(const CpuKernels *kernels, const CpuKernels *tracing, bool single,
                            int threads, Backend **backend, stx_error *error);
