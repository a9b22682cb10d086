/* Implements the tests' helpers on the public API. */
#include "support/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char current_setup[128];

void require_success(stx_status status, const stx_error *error, const char *call) {
    if (status == STX_OK)
        return;
    cr_assert_fail("%s %s: %s", current_setup, call, error->message);
    abort();
}

void expect_near(double found, double expected, double bound, const char *what, const char *file,
                 int line) {
    cr_expect(fabs(found - expected) <= bound, "%s:%d: %s %s is %.10g, not %.10g within %g", file,
              line, current_setup, what, found, expected, bound);
}

bool is_full_run(void) {
    const char *full = getenv("STICTION_FULL_TESTS");
    return full && strcmp(full, "1") == 0;
}

bool note_variant(const char *solver, ptrdiff_t number) {
    size_t used = strcspn(current_setup, "(");
    snprintf(current_setup + used, sizeof current_setup - used, "(%td: %s)", number, solver);
    return true;
}

static bool can_run(const Setup *setup) {
    if (setup->only_in_full_run && !is_full_run())
        return false;
    if (!setup->simd)
        return true;
    stx_model *model = load_text(" ");
    stx_batch_options options = options_for(setup, 1);
    stx_batch *batch = NULL;
    stx_status status = stx_batch_create(model, &options, &batch, NULL);
    stx_batch_free(batch);
    stx_model_free(model);
    return status != STX_ERROR_UNSUPPORTED;
}

const Setup *next_setup(const Setup *setup) {
    while (setup->backend && !can_run(setup))
        setup++;
    if (!setup->backend)
        return NULL;
    const char *parts[] = {setup->backend, setup->precision, setup->pipeline,
                           setup->simd,    setup->solver,    setup->penalty};
    int used = 0;
    for (int i = 0; i < COUNT(parts); i++)
        if (parts[i])
            used += snprintf(current_setup + used, sizeof current_setup - (size_t)used, "[%s]",
                             parts[i]);
    return setup;
}

const char *setup_name(void) {
    return current_setup;
}

bool is_single_precision(const Setup *setup) {
    return strcmp(setup->precision, "single") == 0;
}

stx_batch_options options_for(const Setup *setup, int worlds) {
    stx_batch_options options = stx_batch_defaults();
    options.backend = setup->backend;
    options.precision = setup->precision;
    options.pipeline = setup->pipeline;
    options.simd = setup->simd;
    options.solver = setup->solver;
    options.penalty = setup->penalty;
    options.worlds = worlds;
    options.threads = 1;
    return options;
}

stx_model *load_file(const char *path) {
    stx_model *model = NULL;
    MUST(stx_model_load(path, NULL, &model, &error));
    return model;
}

stx_model *load_text(const char *format, ...) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        abort();
    va_list values;
    va_start(values, format);
    fputs("<mujoco>", stream);
    vfprintf(stream, format, values);
    fputs("</mujoco>", stream);
    va_end(values);
    fclose(stream);
    stx_model *model = NULL;
    MUST(stx_model_from_string(text, NULL, &model, &error));
    free(text);
    return model;
}

const double *model_numbers(const stx_model *model, const char *name) {
    stx_array array;
    MUST(stx_model_array(model, name, &array, &error));
    return array.data;
}

stx_batch *create_batch(stx_model *model, stx_batch_options options) {
    stx_batch *batch = NULL;
    MUST(stx_batch_create(model, &options, &batch, &error));
    stx_model_free(model);
    return batch;
}

stx_batch *create_world(stx_model *model, const Setup *setup) {
    return create_batch(model, options_for(setup, 1));
}

void step(stx_batch *batch, int steps) {
    MUST(stx_batch_step(batch, steps, &error));
}

size_t array_count(stx_batch *batch, const char *name) {
    stx_array array;
    MUST(stx_batch_array(batch, name, &array, &error));
    return array.count;
}

double *read_all(stx_batch *batch, const char *name) {
    stx_array array;
    MUST(stx_batch_array(batch, name, &array, &error));
    double *values = calloc(array.count + 1, sizeof(double));
    int32_t *integers = calloc(array.count + 1, sizeof(int32_t));
    if (!values || !integers)
        abort();
    if (array.type == STX_INT32) {
        MUST(stx_batch_read(batch, name, STX_INT32, integers, array.count, &error));
        for (size_t i = 0; i < array.count; i++)
            values[i] = integers[i];
    } else {
        MUST(stx_batch_read(batch, name, STX_FLOAT64, values, array.count, &error));
    }
    free(integers);
    return values;
}

double get(stx_batch *batch, const char *name, int index) {
    double *values = read_all(batch, name), value = values[index];
    free(values);
    return value;
}

void set(stx_batch *batch, const char *name, int index, double value) {
    double *values = read_all(batch, name);
    values[index] = value;
    MUST(stx_batch_write(batch, name, STX_FLOAT64, values, array_count(batch, name), &error));
    free(values);
}

double largest_difference(stx_batch *a, stx_batch *b, const char *name) {
    double *first = read_all(a, name), *second = read_all(b, name), largest = 0;
    for (size_t i = 0, count = array_count(a, name); i < count && !isnan(largest); i++)
        if (!(fabs(first[i] - second[i]) <= largest))
            largest = fabs(first[i] - second[i]);
    free(first);
    free(second);
    return largest;
}

double noise(uint64_t key) {
    for (int round = 0; round < 3; round++)
        key = ((key ^ key >> 29) + 1) * 0xD1342543DE82EF95U;
    return (double)(key >> 11) * 0x1p-52 - 1;
}

void randomize_worlds(stx_batch *batch, int first) {
    const char *names[] = {"qvel", "ctrl"};
    for (int k = 0; k < COUNT(names); k++) {
        stx_array array;
        MUST(stx_batch_array(batch, names[k], &array, &error));
        double *values = read_all(batch, names[k]);
        size_t width = (size_t)array.shape[1];
        for (size_t i = 0; i < array.count; i++)
            values[i] = noise(2 * ((size_t)first * width + i) + (size_t)k);
        MUST(stx_batch_write(batch, names[k], STX_FLOAT64, values, array.count, &error));
        free(values);
    }
}
