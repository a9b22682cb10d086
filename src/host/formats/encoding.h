/* Turns the bytes of a text file into UTF-8. The encoding is never guessed. */
#pragma once

#include "host/formats/files.h"

/* This byte stands for input that does not fit the encoding. UTF-8 never contains it. */
#define UNDECODABLE '\xFF'

typedef struct DecodedText {
    char *text;           /* null-terminated, and without a byte order mark */
    const char *encoding; /* the name of the encoding that was used */
    bool has_mark;        /* a byte order mark chose it */
} DecodedText;

/* Decodes a file as its byte order mark says, or else as `declared`, or as UTF-8 if that is NULL.
 * Bytes that do not fit become UNDECODABLE, since only the caller knows whether they are in a
 * comment. `source` is the place of the declaration, for messages. */
stx_status decode_text(Bytes file, const char *declared, Source source, Arena *arena,
                       DecodedText *decoded, stx_error *error);

/* Returns the number of the line of `text` that `position` is in, counted from 1. */
int line_number(const char *text, const char *position);
