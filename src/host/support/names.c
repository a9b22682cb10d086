/* Names are looked up by open addressing in a table, and by a linear search in a list. */
#include "host/support/names.h"

#include <string.h>

typedef struct NameSlot {
    const char *name;
    int value;
} NameSlot;

NameTable name_table(Arena *arena, int capacity) {
    size_t slots = 2;
    while (slots < 2 * (size_t)capacity)
        slots *= 2;
    return (NameTable){ARENA_ARRAY(arena, NameSlot, slots), slots - 1};
}

/* Returns the name's slot, or the empty slot where it belongs. The hash is FNV-1a, with linear
 * probing. */
static NameSlot *find_slot(const NameTable *table, const char *name) {
    uint32_t hash = 2166136261U;
    for (const char *c = name; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 16777619U;
    for (size_t index = hash;; index++) {
        NameSlot *slot = &table->slots[index & table->mask];
        if (!slot->name || strcmp(slot->name, name) == 0)
            return slot;
    }
}

int name_find(const NameTable *table, const char *name) {
    const NameSlot *slot = table->slots ? find_slot(table, name) : NULL;
    return slot && slot->name ? slot->value : -1;
}

void name_insert(NameTable *table, const char *name, int value) {
    if (table->slots)
        *find_slot(table, name) = (NameSlot){name, value};
}

static const char *next_word(const char *words) {
    words += strcspn(words, " ");
    return words + strspn(words, " ");
}

int word_index(const char *words, const char *word) {
    size_t length = strlen(word);
    for (int index = 0; words && *words; words = next_word(words), index++)
        if (strcspn(words, " ") == length && strncmp(words, word, length) == 0)
            return index;
    return -1;
}

stx_status check_name(const char *what, const char **name, const char *const *known, Source source,
                      stx_error *error) {
    if (!*name)
        return STX_OK;
    for (int i = 0; known[i]; i++) {
        if (strcmp(*name, known[i]) == 0) {
            *name = known[i];
            return STX_OK;
        }
    }
    stx_status status = source.file ? STX_ERROR_MODEL : STX_ERROR_ARGUMENT;
    set_failure(error, status, source, "unknown %s '%s'", what, *name);
    for (KnownNames list = make_known_names(error, *name); known[list.listed];)
        add_known_name(&list, known[list.listed]);
    return status;
}
