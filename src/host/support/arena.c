/* The arena serves small arrays from shared blocks, and gives each large array its own block. */
#include "host/support/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A shared block has this many bytes. */
enum { BLOCK_BYTES = 1 << 16 };

/* Every array starts at a multiple of this many bytes. */
enum { ALIGNMENT = _Alignof(max_align_t) };

typedef struct ArenaBlock {
    struct ArenaBlock *previous;
    max_align_t data[];
} ArenaBlock;

static char *add_block(Arena *arena, size_t bytes) {
    ArenaBlock *block = calloc(1, sizeof(ArenaBlock) + bytes);
    if (!block) {
        arena->exhausted = true;
        return NULL;
    }
    block->previous = arena->blocks;
    arena->blocks = block;
    return (char *)block->data;
}

/* AddressSanitizer sees an overrun only if each array has its own block. */
static bool shares_a_block(size_t bytes) {
#ifdef STX_SANITIZE
    (void)bytes;
    return false;
#else
    return bytes <= BLOCK_BYTES / 4;
#endif
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size) {
        arena->exhausted = true;
        return NULL;
    }
    if (!shares_a_block(count * size))
        return add_block(arena, count * size);
    size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->next || bytes > arena->bytes_left) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->bytes_left = BLOCK_BYTES;
        if (!arena->next)
            return NULL;
    }
    char *memory = arena->next;
    arena->next += bytes;
    arena->bytes_left -= bytes;
    return memory;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_allocate(arena, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(Arena *arena, const char *text) {
    size_t bytes = strlen(text) + 1;
    char *copy = arena_allocate(arena, bytes, 1);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list values, values_copy;
    va_start(values, format);
    va_copy(values_copy, values);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    char *text = arena_allocate(arena, bytes, 1);
    if (text)
        vsnprintf(text, bytes, format, values_copy);
    va_end(values_copy);
    va_end(values);
    return text;
}

void arena_free(Arena *arena) {
    while (arena->blocks) {
        ArenaBlock *previous = arena->blocks->previous;
        free(arena->blocks);
        arena->blocks = previous;
    }
    *arena = (Arena){0};
}
