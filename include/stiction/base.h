/* Versions, errors and arrays. */
#ifndef STICTION_BASE_H
#define STICTION_BASE_H

#include <stddef.h>
#include <stdint.h>

#define STX_VERSION_MAJOR 1
#define STX_VERSION_MINOR 0
#define STX_VERSION_PATCH 0

#ifdef __cplusplus
#define STX_API extern "C" __attribute__((visibility("default")))
#else
#define STX_API __attribute__((visibility("default")))
#endif

/* Of the library that is loaded, as "major.minor.patch". */
STX_API const char *stx_version(void);

/* Later versions may add values: treat any but STX_OK as a failure. */
typedef enum stx_status {
    STX_OK = 0,
    STX_ERROR_ARGUMENT = 1,    /* a value that no model could make valid */
    STX_ERROR_FILE = 2,        /* a file cannot be read or written, or is damaged */
    STX_ERROR_MODEL = 3,       /* a model is malformed, or beyond a limit */
    STX_ERROR_MISMATCH = 4,    /* a name or a size does not fit this model or batch */
    STX_ERROR_UNSUPPORTED = 5, /* valid, but not something that this build or machine can do */
    STX_ERROR_MEMORY = 6,
    STX_ERROR_DEVICE = 7 /* a GPU is missing or has failed */
} stx_status;

/* The last argument of every function that can fail. It may be NULL, and is written only on
 * failure. The message is UTF-8, and starts with "file:line: " where there is a file. */
typedef struct stx_error {
    stx_status status;
    char message[2044];
} stx_error;

typedef enum stx_type { STX_FLOAT32 = 0, STX_FLOAT64 = 1, STX_INT32 = 2 } stx_type;

enum { STX_HOST = -1, STX_MAX_RANK = 6 };

/* A view of contiguous, row-major numbers, valid for as long as their owner is. */
typedef struct stx_array {
    void *data;
    stx_type type;
    int device; /* STX_HOST, or the number of a CUDA device */
    int rank;
    int64_t shape[STX_MAX_RANK];
    size_t count; /* the product of the shape */
} stx_array;

#endif
