/* The suggestion for an unknown name is the valid name at the smallest edit distance. */
#include "host/support/known.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* A message lists at most this many names. */
enum { MAX_LISTED = 60 };

/* A name with more bytes than this is neither corrected nor suggested. */
enum { MAX_NAME_LENGTH = 63 };

KnownNames make_known_names(stx_error *error, const char *wanted) {
    size_t length = strlen(wanted);
    return (KnownNames){.error = error,
                        .wanted = wanted,
                        .hint_start = error ? strlen(error->message) : 0,
                        .edits_to_beat = length > MAX_NAME_LENGTH ? 0 : 1 + (length + 1) / 4};
}

static bool is_same_letter(char a, char b) {
    return a == b || ((a ^ b) == ' ' && (a | ' ') >= 'a' && (a | ' ') <= 'z');
}

static size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Counts the letters that must be inserted, deleted, replaced or swapped with a neighbour to turn
 * `a` into `b`. A change of case costs nothing. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strlen(a), columns = strlen(b), edits[3][MAX_NAME_LENGTH + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        size_t *row = edits[i % 3];
        const size_t *last = edits[(i + 2) % 3], *before = edits[(i + 1) % 3];
        for (size_t j = 0; j <= columns; j++) {
            row[j] = !i || !j ? i + j
                              : min_size(min_size(last[j], row[j - 1]) + 1,
                                         last[j - 1] + !is_same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = min_size(row[j], before[j - 2] + 1);
        }
    }
    return edits[rows % 3][columns];
}

/* Inserts the suggestion before the list, in place of any earlier suggestion. */
static void suggest(KnownNames *known, const char *name) {
    stx_error *error = known->error;
    char list[sizeof error->message];
    snprintf(list, sizeof list, "%s", error->message + known->hint_start + known->hint_length);
    error->message[known->hint_start] = '\0';
    error_append(error, " (did you mean '%s'?)", name);
    known->hint_length = strlen(error->message + known->hint_start);
    error_append(error, "%s", list);
}

void add_known_name(KnownNames *known, const char *name) {
    enum { HINT_BYTES = 2 * MAX_NAME_LENGTH };
    int index = known->listed++;
    if (!known->error || known->hint_start + HINT_BYTES > sizeof known->error->message)
        return;
    if (known->edits_to_beat && strlen(name) <= MAX_NAME_LENGTH) {
        size_t edits = edit_distance(known->wanted, name);
        if (edits < known->edits_to_beat)
            suggest(known, name);
        known->edits_to_beat = min_size(edits, known->edits_to_beat);
    }
    if (index <= MAX_LISTED)
        error_append(known->error, "%s%s",
                     index ? ", " : "; known: ", index < MAX_LISTED ? name : "...");
}

void add_known_words(KnownNames *known, const char *words) {
    while (words && *words) {
        char word[MAX_NAME_LENGTH + 1];
        size_t length = strcspn(words, " ");
        snprintf(word, sizeof word, "%.*s", (int)length, words);
        add_known_name(known, word);
        words += length + strspn(words + length, " ");
    }
}
