/* Adds to the message about an unknown name the names that would have been right, and before them
 * the nearest, if it is near enough to be what was meant. */
#pragma once

#include "host/support/error.h"

typedef struct Known {
    stx_error *error; /* may be NULL */
    const char *wanted;
    int listed;
    size_t hint_start, hint_length; /* in the message */
    size_t edits_to_beat;
} Known;

/* Once the message names what was wanted. */
Known open_known(stx_error *error, const char *wanted);

void list_known(Known *known, const char *name);

/* Each word of a list separated by spaces, which may be NULL. */
void list_known_words(Known *known, const char *words);
