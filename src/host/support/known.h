/* These helpers extend the message about an unknown name with a list of the valid names. If one of
 * them is close enough to be what was meant, the message suggests it first. */
#pragma once

#include "host/support/error.h"

typedef struct KnownNames {
    stx_error *error; /* the error to extend, or NULL */
    const char *wanted;
    int listed;
    size_t hint_start, hint_length; /* the suggestion's place in the message */
    size_t edits_to_beat;
} KnownNames;

/* Starts the list. The message must already report the unknown name, `wanted`. */
KnownNames make_known_names(stx_error *error, const char *wanted);

void add_known_name(KnownNames *known, const char *name);

/* Lists each word of `words`, which is separated by spaces and may be NULL. */
void add_known_words(KnownNames *known, const char *words);
