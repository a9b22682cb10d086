/* Looking things up by name. */
#pragma once

#include "host/support/arena.h"
#include "host/support/known.h"

/* A hash table of fixed capacity. It does not copy its keys. */
typedef struct NameTable {
    struct NameSlot *slots;
    size_t mask;
} NameTable;

/* If the arena is exhausted, the table stays empty. */
NameTable name_table(Arena *arena, int capacity);

/* The value of a name, or -1. */
int name_find(const NameTable *table, const char *name);

/* The name must be new, and the table not full. */
void name_insert(NameTable *table, const char *name, int value);

/* The place of a word in a list separated by spaces, or -1. The list may be NULL. */
int word_index(const char *words, const char *word);

#define NAME_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Points a name that is not NULL at its twin in a NAME_LIST, or fails: as a bad model if it comes
 * from a file, and as a bad argument if not. */
stx_status check_name(const char *what, const char **name, const char *const *known, Source source,
                      stx_error *error);
