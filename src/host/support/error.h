/* Reporting failures. Each function returns the status that it was given. */
#pragma once

#include <stdarg.h>
#include <stiction/base.h>

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define TRY(call)                                                                                  \
    do {                                                                                           \
        stx_status tried = (call);                                                                 \
        if (tried != STX_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* A place in a file. Line 0 stands for the file as a whole, and a NULL file for no place. */
typedef struct Source {
    const char *file;
    int line;
} Source;

PRINTF_LIKE(4, 0)
void describe_failure(stx_error *error, stx_status status, Source source, const char *format,
                      va_list values);
PRINTF_LIKE(4, 5)
void set_failure(stx_error *error, stx_status status, Source source, const char *format, ...);

/* Macros, so that static analysis sees which status comes back. */
#define fail_at(error, status, source, ...)                                                        \
    (set_failure(error, status, source, __VA_ARGS__), status)
#define fail(error, status, ...) fail_at(error, status, ((Source){NULL, 0}), __VA_ARGS__)
#define fail_memory(error) fail(error, STX_ERROR_MEMORY, "out of memory")
#define fail_null(error) fail(error, STX_ERROR_ARGUMENT, "%s: an argument is NULL", __func__)

/* Adds to the message, as far as it has room. */
PRINTF_LIKE(2, 3) void error_append(stx_error *error, const char *format, ...);
