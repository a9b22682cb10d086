/* This header describes the devices on which the machine can run batches. */
#ifndef STICTION_DEVICE_H
#define STICTION_DEVICE_H

#include <stiction/base.h>

/* A device is the CPU or one GPU. */
typedef struct stx_device {
    size_t size;
    /* The name of the processor. */
    char name[256];
    /* The CPU's widest instruction set, or the GPU's architecture, such as "sm_90". */
    char architecture[32];
    /* The number of CPU threads that may run, or of the GPU's multiprocessors. */
    int64_t processors;
    /* The size of the device's memory, in bytes. */
    int64_t memory;
} stx_device;

/* Returns an empty description, for stx_device_describe() to fill. */
static inline stx_device stx_device_defaults(void) {
    stx_device device = {sizeof(stx_device), "", "", 0, 0};
    return device;
}

/* Counts the CUDA devices. If there are none, the count is 0 and the call fails with the reason. */
STX_API stx_status stx_cuda_device_count(int *count, stx_error *error);

/* Describes the CUDA device with the number `index`, or the CPU if `index` is STX_HOST. */
STX_API stx_status stx_device_describe(int index, stx_device *device, stx_error *error);

#endif
