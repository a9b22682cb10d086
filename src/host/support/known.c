#include "host/support/known.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LISTED = 60, LONGEST_COMPARED = 63 };

Known open_known(stx_error *error, const char *wanted) {
    size_t length = strlen(wanted);
    return (Known){.error = error,
                   .wanted = wanted,
                   .hint_start = error ? strlen(error->message) : 0,
                   .edits_to_beat = length > LONGEST_COMPARED ? 0 : 1 + (length + 1) / 4};
}

static bool is_same_letter(char a, char b) {
    return a == b || ((a ^ b) == ' ' && (a | ' ') >= 'a' && (a | ' ') <= 'z');
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Letters added, dropped, changed or swapped with the next, whatever their case. */
static size_t count_edits(const char *a, const char *b) {
    size_t rows = strlen(a), columns = strlen(b), edits[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        size_t *row = edits[i % 3];
        const size_t *last = edits[(i + 2) % 3], *before = edits[(i + 1) % 3];
        for (size_t j = 0; j <= columns; j++) {
            row[j] = !i || !j ? i + j
                              : least(least(last[j], row[j - 1]) + 1,
                                      last[j - 1] + !is_same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], before[j - 2] + 1);
        }
    }
    return edits[rows % 3][columns];
}

static void suggest(Known *known, const char *name) {
    stx_error *error = known->error;
    char list[sizeof error->message];
    snprintf(list, sizeof list, "%s", error->message + known->hint_start + known->hint_length);
    error->message[known->hint_start] = '\0';
    error_append(error, " (did you mean '%s'?)", name);
    known->hint_length = strlen(error->message + known->hint_start);
    error_append(error, "%s", list);
}

void list_known(Known *known, const char *name) {
    enum { ROOM_FOR_HINT = 2 * LONGEST_COMPARED };
    int place = known->listed++;
    if (!known->error || known->hint_start + ROOM_FOR_HINT > sizeof known->error->message)
        return;
    if (known->edits_to_beat && strlen(name) <= LONGEST_COMPARED) {
        size_t edits = count_edits(known->wanted, name);
        if (edits < known->edits_to_beat)
            suggest(known, name);
        known->edits_to_beat = least(edits, known->edits_to_beat);
    }
    if (place <= MAX_LISTED)
        error_append(known->error, "%s%s",
                     place ? ", " : "; known: ", place < MAX_LISTED ? name : "...");
}

void list_known_words(Known *known, const char *words) {
    while (words && *words) {
        char word[LONGEST_COMPARED + 1];
        size_t length = strcspn(words, " ");
        snprintf(word, sizeof word, "%.*s", (int)length, words);
        list_known(known, word);
        words += length + strspn(words + length, " ");
    }
}
