/* Numbers are hashed as floats, so that a later version's round-off does not affect them. */
#pragma once

#include <string.h>

#include "host/model/model.h"

#define FIRST_HASH 0xCBF29CE484222325U

/* Adds the bytes of a word to an FNV-1a hash, lowest byte first. */
static inline uint64_t add_word(uint64_t hash, uint32_t word) {
    for (int byte = 0; byte < 4; byte++)
        hash = (hash ^ (word >> 8 * byte & 0xFF)) * 0x100000001B3U;
    return hash;
}

static inline uint32_t word_of_number(double value) {
    float rounded = fabs(value) < 1e-9 ? 0 : (float)value;
    uint32_t word = 0;
    memcpy(&word, &rounded, sizeof word);
    return word;
}
