/* These functions read the fields of a compiled model by name. A read that is out of bounds, or
 * finds a bad number, fails as any other read of the Reader does, and gives a harmless value. */
#pragma once

#include "host/formats/named_array.h"
#include "host/formats/reader.h"

typedef struct Compiled {
    Reader *r;
    const stx_named_array *arrays;
    int count;
    NameTable by_name;
    bool *was_read;
} Compiled;

#define COMPILED_FAIL(c, ...) reader_fail((c)->r, (c)->r->model->source, __VA_ARGS__)
#define COMPILED_UNSUPPORTED(c, ...) reader_unsupported((c)->r, (c)->r->model->source, __VA_ARGS__)

/* Loops over the rows of a field that has one number in each, until a read fails. */
#define FOR_ROWS(i, c, field) for (int i = 0; i < field_length(c, field) && reader_ok((c)->r); i++)

Compiled index_fields(Reader *r, const stx_named_array *arrays, size_t count);

/* Returns the number of a field's elements, which is 0 if it is absent. */
int field_length(const Compiled *c, const char *field);

/* Returns a field, or NULL if it is absent. */
const stx_named_array *field_array(const Compiled *c, const char *field);

double number_at(const Compiled *c, const char *field, int64_t index);
double nonnegative_at(const Compiled *c, const char *field, int64_t index);

/* Returns 0 if the field is absent, as it is in older releases of MuJoCo. */
double optional_at(const Compiled *c, const char *field, int64_t index);

/* Returns a whole number from `low` to `bound` - 1. */
int index_at(const Compiled *c, const char *field, int64_t index, int low, int bound);
int integer_at(const Compiled *c, const char *field, int64_t index);

/* Returns the index of an object that has been added. */
int object_at(const Compiled *c, const char *field, int64_t index, stx_object kind);

void read_field_row(const Compiled *c, const char *field, int64_t row, int width, double *values);
vec3 vec3_at(const Compiled *c, const char *field, int64_t row);

/* Returns a unit quaternion. As in MuJoCo, zeros stand for no rotation. */
quat quat_at(const Compiled *c, const char *field, int64_t row);

/* Reads the fields `prefix`limited and `prefix`range. */
Bounds bounds_at(const Compiled *c, const char *prefix, int64_t row);

/* Reads the fields `prefix`_solref`suffix` and `prefix`_solimp`suffix`. */
Softness softness_at(const Compiled *c, const char *prefix, const char *suffix, int64_t row);

/* Returns the text that starts at an address in a field of bytes. */
const char *text_at(const Compiled *c, const char *field, int address);

/* Returns the label whose name is at an address that the field gives. */
Label label_at(const Compiled *c, const char *field, int64_t index);

/* Adds an object, unless a read has failed. */
void add_object(const Compiled *c, stx_object kind, const void *object);

/* Returns the same fields, to be read as begin_lenient() describes. */
static inline Compiled lenient_fields(const Compiled *c, Lenient *lenient) {
    Compiled fields = *c;
    fields.r = begin_lenient(c->r, lenient);
    return fields;
}

/* Returns the number of objects that a field of the appearance counts, and warns if it is absent.
 */
int count_drawn(const Compiled *c, const char *field);
