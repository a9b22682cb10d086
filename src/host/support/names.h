/* These helpers look up names in hash tables and in lists. */
#pragma once

#include "host/support/arena.h"
#include "host/support/known.h"

/* A NameTable is a hash table of fixed capacity. It does not copy its keys. */
typedef struct NameTable {
    struct NameSlot *slots;
    size_t mask;
} NameTable;

/* Returns an empty table, which stays empty if the arena is exhausted. */
NameTable name_table(Arena *arena, int capacity);

/* Returns the value of a name, or -1. */
int name_find(const NameTable *table, const char *name);

/* Inserts a name, which must be new. The table must not be full. */
void name_insert(NameTable *table, const char *name, int value);

/* Returns the index of a word in `words`, or -1. The list is separated by spaces and may be
 * NULL. */
int word_index(const char *words, const char *word);

#define NAME_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Points `*name` at the equal string in a NAME_LIST, unless it is NULL. An unknown name fails as a
 * bad model if `source` names a file, and as a bad argument otherwise. */
stx_status check_name(const char *what, const char **name, const char *const *known, Source source,
                      stx_error *error);
