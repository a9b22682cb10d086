/* Converts and checks single elements of the caller's arrays. */
#include "host/formats/compiled/fields.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* A larger number would overflow in single precision. An infinite bound is clamped to this one. */
#define MAX_NUMBER 1e30

enum { MAX_FIELDS = 1 << 16 };

Compiled index_fields(Reader *r, const stx_named_array *arrays, size_t count) {
    Compiled c = {.r = r, .arrays = arrays, .count = count < MAX_FIELDS ? (int)count : 0};
    c.by_name = name_table(r->scratch, c.count);
    c.was_read = ARENA_ARRAY(r->scratch, bool, c.count);
    for (int i = 0; i < c.count && reader_allocated(r, c.was_read); i++) {
        const stx_named_array *a = &arrays[i];
        if (!a->name || (a->count && !a->data) || a->count > INT_MAX || a->type < 0 ||
            a->type > STX_UINT8)
            reader_record(r, fail(r->error, STX_ERROR_ARGUMENT,
                                  "array %d lacks a valid name, address, count or type", i));
        else if (name_find(&c.by_name, a->name) >= 0)
            reader_record(
                r, fail(r->error, STX_ERROR_ARGUMENT, "the field %s is given twice", a->name));
        else
            name_insert(&c.by_name, a->name, i);
    }
    return c;
}

const stx_named_array *field_array(const Compiled *c, const char *field) {
    int index = name_find(&c->by_name, field);
    if (index < 0)
        return NULL;
    c->was_read[index] = true;
    return &c->arrays[index];
}

int field_length(const Compiled *c, const char *field) {
    const stx_named_array *array = field_array(c, field);
    return array ? (int)array->count : 0;
}

static double element_at(const Compiled *c, const char *field, int64_t index) {
    const stx_named_array *array = field_array(c, field);
    if (array && index >= 0 && (size_t)index < array->count)
        return element_of(array, (size_t)index);
    COMPILED_FAIL(c, "the field %s is %s", field, array ? "too short" : "missing");
    return 0;
}

static double checked(const Compiled *c, const char *field, int64_t index, double value,
                      bool is_valid) {
    if (!is_valid)
        COMPILED_FAIL(c, "element %lld of %s cannot be %g", (long long)index, field, value);
    return is_valid ? value : 0;
}

double number_at(const Compiled *c, const char *field, int64_t index) {
    double value = element_at(c, field, index);
    return checked(c, field, index, value, fabs(value) <= MAX_NUMBER);
}

double nonnegative_at(const Compiled *c, const char *field, int64_t index) {
    double value = number_at(c, field, index);
    return checked(c, field, index, value, value >= 0);
}

double optional_at(const Compiled *c, const char *field, int64_t index) {
    return field_array(c, field) ? number_at(c, field, index) : 0;
}

int index_at(const Compiled *c, const char *field, int64_t index, int low, int bound) {
    double value = element_at(c, field, index);
    return (int)checked(c, field, index, value,
                        value >= low && value < bound && value == floor(value));
}

int integer_at(const Compiled *c, const char *field, int64_t index) {
    double value = element_at(c, field, index);
    return (int)checked(c, field, index, value, value >= INT_MIN && value <= INT_MAX);
}

int object_at(const Compiled *c, const char *field, int64_t index, stx_object kind) {
    return index_at(c, field, index, 0, c->r->model->count.objects[kind]);
}

void read_field_row(const Compiled *c, const char *field, int64_t row, int width, double *values) {
    for (int k = 0; k < width; k++)
        values[k] = number_at(c, field, row * width + k);
}

vec3 vec3_at(const Compiled *c, const char *field, int64_t row) {
    double values[3];
    read_field_row(c, field, row, 3, values);
    return load3(values);
}

quat quat_at(const Compiled *c, const char *field, int64_t row) {
    double values[4];
    read_field_row(c, field, row, 4, values);
    quat q = load_quat(values);
    return quat_squared_norm(q) > 1e-28 ? quat_normalized(q) : identity_quat();
}

Bounds bounds_at(const Compiled *c, const char *prefix, int64_t row) {
    char field[64];
    snprintf(field, sizeof field, "%slimited", prefix);
    Bounds bounds = {.limited = number_at(c, field, row) != 0};
    snprintf(field, sizeof field, "%srange", prefix);
    for (int k = 0; k < 2; k++) {
        double value = element_at(c, field, 2 * row + k);
        bounds.range[k] = fmax(
            -MAX_NUMBER, fmin(checked(c, field, 2 * row + k, value, !isnan(value)), MAX_NUMBER));
    }
    if (bounds.limited && bounds.range[0] > bounds.range[1])
        COMPILED_FAIL(c, "row %lld of %s runs backwards", (long long)row, field);
    return bounds;
}

Softness softness_at(const Compiled *c, const char *prefix, const char *suffix, int64_t row) {
    Softness softness = {0}, usual = default_softness();
    char field[64];
    snprintf(field, sizeof field, "%s_solref%s", prefix, suffix);
    read_field_row(c, field, row, LENGTH(softness.solref), softness.solref);
    snprintf(field, sizeof field, "%s_solimp%s", prefix, suffix);
    read_field_row(c, field, row, LENGTH(softness.solimp), softness.solimp);
    replace_mixed_solref(&softness);
    for (int k = 0; k < LENGTH(softness.solref); k++)
        softness.is_given |= softness.solref[k] != usual.solref[k];
    for (int k = 0; k < LENGTH(softness.solimp); k++)
        softness.is_given |= softness.solimp[k] != usual.solimp[k];
    return softness.is_given ? softness : (Softness){0};
}

const char *text_at(const Compiled *c, const char *field, int address) {
    const stx_named_array *array = field_array(c, field);
    if (array && array->type == STX_UINT8 && address >= 0 && (size_t)address < array->count &&
        memchr((const char *)array->data + address, 0, array->count - (size_t)address))
        return (const char *)array->data + address;
    COMPILED_FAIL(c, "the field %s has no text at the address %d", field, address);
    return "";
}

Label label_at(const Compiled *c, const char *field, int64_t index) {
    return (Label){text_at(c, "names", integer_at(c, field, index)), c->r->model->source};
}

void add_object(const Compiled *c, stx_object kind, const void *object) {
    if (reader_ok(c->r))
        reader_record(c->r, model_add(c->r->model, kind, object, c->r->error));
}

int count_drawn(const Compiled *c, const char *field) {
    Lenient lenient;
    Compiled l = lenient_fields(c, &lenient);
    int count = field_length(c, field);
    if (!field_array(c, field))
        COMPILED_FAIL(&l, "the field %s is missing", field);
    else if (count > MAX_XML_ELEMENTS)
        COMPILED_FAIL(&l, "%s passes the limit of %d objects", field, MAX_XML_ELEMENTS);
    return end_lenient(c->r, &lenient) ? count : 0;
}
