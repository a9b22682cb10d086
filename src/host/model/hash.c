/* The model hash identifies a model in snapshots and trajectories, so its inputs can never change.
 */
#include "host/model/hash.h"

static uint32_t word_of(const stx_array *array, size_t index) {
    if (array->type == STX_INT32)
        return (uint32_t)((const int32_t *)array->data)[index];
    return word_of_number(((const double *)array->data)[index]);
}

uint64_t stx_model_hash(const stx_model *model) {
    static const char *const NAMES[] = {
        "body_parentid",  "body_mocapid",     "body_pos",    "body_mass",   "jnt_type",
        "jnt_bodyid",     "geom_type",        "geom_bodyid", "site_bodyid", "actuator_trntype",
        "actuator_trnid", "actuator_dyntype", "eq_type",     "pair_geom1",  "pair_geom2",
        "body_quat",      "jnt_pos",          "jnt_axis"};
    uint64_t hash = FIRST_HASH;
    for (int i = 0; i < LENGTH(NAMES); i++) {
        stx_array array = {0};
        stx_model_array(model, NAMES[i], &array, NULL);
        hash = add_word(hash, (uint32_t)array.count);
        for (size_t k = 0; k < array.count; k++)
            hash = add_word(hash, word_of(&array, k));
    }
    return hash;
}
