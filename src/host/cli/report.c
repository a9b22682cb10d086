/* Prints the program's messages and results. */
#include "host/cli/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void print_message(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (memory)
        return memory;
    print_message("out of memory");
    _Exit(EXIT_FAILED);
}

char *format_text(const char *format, ...) {
    va_list values, values_copy;
    va_start(values, format);
    va_copy(values_copy, values);
    size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    char *text = allocate(size, 1);
    vsnprintf(text, size, format, values_copy);
    va_end(values_copy);
    va_end(values);
    return text;
}

static void print_table(const cJSON *result) {
    for (const cJSON *item = result->child; item; item = item->next) {
        double number = item->valuedouble;
        if (cJSON_IsString(item))
            printf("%-24s %s\n", item->string, item->valuestring);
        else if (cJSON_IsNumber(item))
            printf(number >= 1e4 && number < 1e15 ? "%-24s %.0f\n" : "%-24s %.4g\n", item->string,
                   number);
    }
}

void print_result(const cJSON *result, bool as_json) {
    if (as_json) {
        char *text = cJSON_PrintUnformatted(result);
        puts(text);
        cJSON_free(text);
    } else {
        print_table(result);
    }
}
