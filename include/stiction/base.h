/* This header declares the version, the errors and the array views that the others use. */
#ifndef STICTION_BASE_H
#define STICTION_BASE_H

#include <stddef.h>
#include <stdint.h>

/* These macros give the version of the headers. */
#define STX_VERSION_MAJOR 1
#define STX_VERSION_MINOR 10
#define STX_VERSION_PATCH 0

#ifdef __cplusplus
#define STX_API extern "C" __attribute__((visibility("default")))
#else
#define STX_API __attribute__((visibility("default")))
#endif

/* Returns the version of the loaded library, as "major.minor.patch". */
STX_API const char *stx_version(void);

/* Every function that can fail returns a status. Later releases may add values, so treat
 * anything but STX_OK as a failure. */
typedef enum stx_status {
    /* The call succeeded. */
    STX_OK = 0,
    /* An argument has a value that no model could make valid. */
    STX_ERROR_ARGUMENT = 1,
    /* A file cannot be read or written, or is damaged. */
    STX_ERROR_FILE = 2,
    /* A model is malformed, or exceeds a limit. */
    STX_ERROR_MODEL = 3,
    /* A name or a size does not fit this model or batch. */
    STX_ERROR_MISMATCH = 4,
    /* The request is valid, but this build or machine cannot carry it out. */
    STX_ERROR_UNSUPPORTED = 5,
    /* The host or the device is out of memory. */
    STX_ERROR_MEMORY = 6,
    /* A GPU is missing or has failed. */
    STX_ERROR_DEVICE = 7
} stx_status;

/* Every function that can fail takes an error as its last argument. The argument may be NULL,
 * and it is written only on failure. */
typedef struct stx_error {
    /* The status that the function returned. */
    stx_status status;
    /* The cause, in UTF-8. It starts with "file:line: " if the fault is in a file. */
    char message[2044];
} stx_error;

/* The elements of an array are `float`, `double` or `int32_t`. Only stx_model_from_arrays() takes
 * `uint8_t`. */
typedef enum stx_type { STX_FLOAT32 = 0, STX_FLOAT64 = 1, STX_INT32 = 2, STX_UINT8 = 3 } stx_type;

/* STX_HOST is the device number of host memory. An array has at most STX_MAX_RANK axes. */
enum { STX_HOST = -1, STX_MAX_RANK = 6 };

/* An array is a view of contiguous, row-major numbers. It is valid for as long as the model or
 * the batch that owns the numbers. */
typedef struct stx_array {
    /* The address of the first element. */
    void *data;
    /* The type of the elements. */
    stx_type type;
    /* STX_HOST, or the number of the CUDA device that holds the elements. */
    int device;
    /* The number of axes. */
    int rank;
    /* The length of each axis. */
    int64_t shape[STX_MAX_RANK];
    /* The number of elements, which is the product of the shape. */
    size_t count;
} stx_array;

#endif
