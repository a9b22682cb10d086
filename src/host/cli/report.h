/* These helpers print results to standard output, and everything else to standard error. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stiction/stiction.h>

#include "host/support/known.h"

typedef enum Exit { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_WORLD_FAILED } Exit;

/* Returns from the calling function unless `call` gives EXIT_DONE. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        Exit checked = (call);                                                                     \
        if (checked != EXIT_DONE)                                                                  \
            return checked;                                                                        \
    } while (0)

/* Reports the failure of a library call, whose last argument must be `&error`, and returns from the
 * calling function. */
#define CHECK_STX(call)                                                                            \
    do {                                                                                           \
        stx_error error;                                                                           \
        if ((call) != STX_OK)                                                                      \
            return fail_with(error.status == STX_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED, "%s",  \
                             error.message);                                                       \
    } while (0)

/* Prints a line to standard error. */
__attribute__((format(printf, 1, 2))) void print_message(const char *format, ...);

#define fail_with(status, ...) (print_message(__VA_ARGS__), (Exit)(status))

/* Returns zeroed memory. The program exits if there is none. */
void *allocate(size_t count, size_t size);

/* Returns a formatted string, which the caller frees. */
__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);

/* Prints an object as JSON, or its strings and numbers as a table. */
void print_result(const cJSON *result, bool as_json);
