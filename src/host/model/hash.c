/* The model hash identifies a model in snapshots and trajectories, so its inputs can never change.
 * Numbers are hashed as floats, so that a later version's round-off does not affect them. */
#include <string.h>

#include "host/model/model.h"

/* Adds the bytes of a word to an FNV-1a hash, lowest byte first. */
static uint64_t add_word(uint64_t hash, uint32_t word) {
    for (int byte = 0; byte < 4; byte++)
        hash = (hash ^ (word >> 8 * byte & 0xFF)) * 0x100000001B3U;
    return hash;
}

static uint32_t word_of(const stx_array *array, size_t index) {
    if (array->type == STX_INT32)
        return (uint32_t)((const int32_t *)array->data)[index];
    double value = ((const double *)array->data)[index];
    float rounded = fabs(value) < 1e-9 ? 0 : (float)value;
    uint32_t word = 0;
    memcpy(&word, &rounded, sizeof word);
    return word;
}

uint64_t stx_model_hash(const stx_model *model) {
    static const char *const NAMES[] = {
        "body_parentid",  "body_mocapid",     "body_pos",    "body_mass",   "jnt_type",
        "jnt_bodyid",     "geom_type",        "geom_bodyid", "site_bodyid", "actuator_trntype",
        "actuator_trnid", "actuator_dyntype", "eq_type",     "pair_geom1",  "pair_geom2",
        "body_quat",      "jnt_pos",          "jnt_axis"};
    uint64_t hash = 0xCBF29CE484222325U;
    for (int i = 0; i < LENGTH(NAMES); i++) {
        stx_array array = {0};
        stx_model_array(model, NAMES[i], &array, NULL);
        hash = add_word(hash, (uint32_t)array.count);
        for (size_t k = 0; k < array.count; k++)
            hash = add_word(hash, word_of(&array, k));
    }
    return hash;
}
