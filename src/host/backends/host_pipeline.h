/* In the host pipeline, the CPU's SIMD kernels assemble each step, and the GPU solves and finishes
 * it. The batch is cut into chunks, each with a stream, so that one is assembled while the others
 * are being copied or solved. */
#pragma once

#include "host/backends/backend.h"

/* Takes ownership of both backends, even if it fails. `plan` is in the host's memory, in double
 * precision. */
stx_status host_pipeline_open(Backend *cuda, Backend *cpu, const Plan *plan, bool single,
                              Backend **backend, stx_error *error);
