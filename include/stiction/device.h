/* What this machine can run batches on. */
#ifndef STICTION_DEVICE_H
#define STICTION_DEVICE_H

#include <stiction/base.h>

typedef struct stx_device {
    size_t size;
    char name[256];
    char architecture[32]; /* the widest vectors of the CPU, or such as "sm_90" */
    int64_t processors;    /* threads that may run, or multiprocessors */
    int64_t memory;        /* in bytes */
} stx_device;

static inline stx_device stx_device_defaults(void) {
    stx_device device = {sizeof(stx_device), "", "", 0, 0};
    return device;
}

/* Counts the CUDA devices. With none, this fails with the reason and the count is 0. */
STX_API stx_status stx_cuda_device_count(int *count, stx_error *error);

/* Describes STX_HOST or a CUDA device. */
STX_API stx_status stx_device_describe(int index, stx_device *device, stx_error *error);

#endif
