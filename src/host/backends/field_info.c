/* Expands the tables of parameters and arrays into their descriptions. */
#include "host/backends/field_info.h"

#include <stiction/batch.h>

#include "host/backends/numbers.h"
#include "kernels/model/params.h"

FieldInfo field_info(const Job *job, bool single, Field field) {
    const Counts *n = &job->plan.count;
    const stx_type types[] = {[FIELD_SCALAR] = scalar_type(single),
                              [FIELD_INT] = STX_INT32,
                              [FIELD_DOUBLE] = STX_FLOAT64};
    FieldInfo info = {0};
    switch (field) {
#define X(name, type, flags, length, width)                                                        \
    case FIELD_##name:                                                                             \
        info = (FieldInfo){#name, types[type], field_flags(field), length, width, 0, 0};           \
        break;
#define Y(name, length, width, ...) X(name, FIELD_SCALAR, 0, length, width)
        PARAMETERS(Y)
        BATCH_FIELDS(X)
#undef Y
#undef X
    case FIELD_COUNT:
        break;
    }
    info.words = (size_t)info.length * (size_t)(info.width ? info.width : 1);
    info.bytes = info.words * type_bytes(info.type);
    return info;
}

const char *stx_parameter_name(int index) {
    return index >= 0 && index < PARAMETER_COUNT ? field_info(&(Job){0}, true, (Field)index).name
                                                 : NULL;
}

/* Returns the public array at `index`, not counting parameters, or FIELD_COUNT past the last. */
static Field public_array(int index) {
    for (int field = 0; field < FIELD_COUNT; field++) {
        int flags = field_flags((Field)field);
        if ((flags & FIELD_PUBLIC) && !(flags & FIELD_PARAMETER) && index-- == 0)
            return (Field)field;
    }
    return FIELD_COUNT;
}

const char *stx_array_name(int index) {
    return index < 0 ? NULL : field_info(&(Job){0}, true, public_array(index)).name;
}

int stx_array_is_input(int index) {
    return index >= 0 && (field_flags(public_array(index)) & FIELD_WRITABLE);
}

_Static_assert(PARAMETER_COUNT <= 64 && DERIVED_TABLES <= 32, "each needs a bit of a set");

PerWorldTables per_world_tables(const Counts *counts, ParameterSet varied) {
    PerWorldTables tables = {0};
    uint32_t fed = fed_tables(varied);
#define X(type, rows)                                                                              \
    tables.first[TABLE_##type] = fed & FEEDS(type) ? tables.words_per_world : NONE;                \
    tables.words_per_world += fed & FEEDS(type) ? WORDS(type) * counts->rows : 0;
    DERIVED_PARAMS(X)
#undef X
    return tables;
}
