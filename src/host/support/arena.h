/* An arena allocates memory that is freed all at once. A zeroed Arena is ready to use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Arena {
    struct ArenaBlock *blocks;
    char *next;
    size_t bytes_left;
    bool exhausted; /* Some allocation has failed. One test can thus cover several. */
} Arena;

/* Returns zeroed memory that is aligned for any scalar type. Returns NULL only on failure, even for
 * a count of 0. */
void *arena_allocate(Arena *arena, size_t count, size_t size);
#define ARENA_ARRAY(arena, type, count)                                                            \
    ((type *)arena_allocate(arena, (size_t)(count), sizeof(type)))

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_string(Arena *arena, const char *text);
__attribute__((format(printf, 2, 3))) char *arena_format(Arena *arena, const char *format, ...);
void arena_free(Arena *arena);
