/* These helpers record a failure in a stx_error, which may be NULL, and pass its status up. */
#pragma once

#include <stdarg.h>
#include <stiction/base.h>

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        stx_status try_status = (call);                                                            \
        if (try_status != STX_OK)                                                                  \
            return try_status;                                                                     \
    } while (0)

/* A Source is a place in a file. Line 0 means the whole file, and a NULL file means no place. */
typedef struct Source {
    const char *file;
    int line;
} Source;

PRINTF_LIKE(4, 0)
void describe_failure(stx_error *error, stx_status status, Source source, const char *format,
                      va_list values);
PRINTF_LIKE(4, 5)
void set_failure(stx_error *error, stx_status status, Source source, const char *format, ...);

/* These record a failure and evaluate to its status. They are macros so that static analysis sees
 * which status is returned. */
#define fail_at(error, status, source, ...)                                                        \
    (set_failure(error, status, source, __VA_ARGS__), status)
#define fail(error, status, ...) fail_at(error, status, ((Source){NULL, 0}), __VA_ARGS__)
#define fail_memory(error) fail(error, STX_ERROR_MEMORY, "out of memory")
#define fail_null(error) fail(error, STX_ERROR_ARGUMENT, "%s: an argument is NULL", __func__)

/* Appends to the message, and truncates it if it is too long. */
PRINTF_LIKE(2, 3) void error_append(stx_error *error, const char *format, ...);
