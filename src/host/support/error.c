/* An error message is formatted as "file:line: text" into the fixed buffer of a stx_error. */
#include "host/support/error.h"

#include <stdio.h>
#include <string.h>

PRINTF_LIKE(2, 0) static void append(stx_error *error, const char *format, va_list values) {
    size_t used = strlen(error->message), available = sizeof error->message - used;
    int length = vsnprintf(error->message + used, available, format, values);
    if (length < 0 || (size_t)length < available)
        return;
    /* A truncated message must not end inside a UTF-8 character. */
    size_t end = sizeof error->message - 1;
    while (end > 0 && (error->message[end - 1] & 0x80))
        end--;
    error->message[end] = '\0';
}

void error_append(stx_error *error, const char *format, ...) {
    if (!error)
        return;
    va_list values;
    va_start(values, format);
    append(error, format, values);
    va_end(values);
}

void describe_failure(stx_error *error, stx_status status, Source source, const char *format,
                      va_list values) {
    if (!error)
        return;
    error->status = status;
    error->message[0] = '\0';
    if (source.file && source.line)
        error_append(error, "%s:%d: ", source.file, source.line);
    else if (source.file)
        error_append(error, "%s: ", source.file);
    append(error, format, values);
}

void set_failure(stx_error *error, stx_status status, Source source, const char *format, ...) {
    va_list values;
    va_start(values, format);
    describe_failure(error, status, source, format, values);
    va_end(values);
}
