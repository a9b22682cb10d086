/* Results go to standard output; everything else to standard error. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stiction/stiction.h>

#include "host/support/known.h"

typedef enum Exit { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_WORLD_FAILED } Exit;

#define CHECK(call)                                                                                \
    do {                                                                                           \
        Exit checked = (call);                                                                     \
        if (checked != EXIT_DONE)                                                                  \
            return checked;                                                                        \
    } while (0)

/* For a library call whose last argument is `&error`. */
#define CHECK_STX(call)                                                                            \
    do {                                                                                           \
        stx_error error;                                                                           \
        if ((call) != STX_OK)                                                                      \
            return complain(error.status == STX_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED, "%s",   \
                            error.message);                                                        \
    } while (0)

__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

#define complain(status, ...) (say(__VA_ARGS__), (Exit)(status))

/* Zeroed. The program ends if there is no memory. */
void *allocate(size_t count, size_t size);

/* A new string, to be freed. */
__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);

/* Prints an object as JSON, or its flat members as a table. */
void print_result(const cJSON *result, bool as_json);
