/* These helpers extend the message about an unknown name with a list of the valid names. If one of
 * them is close enough to be what was meant, the message suggests it first. */
#pragma once

#include "host/support/error.h"

typedef struct Known {
    stx_error *error; /* the error to extend, or NULL */
    const char *wanted;
    int listed;
    size_t hint_start, hint_length; /* the suggestion's place in the message */
    size_t edits_to_beat;
} Known;

/* Starts the list. The message must already report the unknown name, `wanted`. */
Known open_known(stx_error *error, const char *wanted);

void list_known(Known *known, const char *name);

/* Lists each word of `words`, which is separated by spaces and may be NULL. */
void list_known_words(Known *known, const char *words);
