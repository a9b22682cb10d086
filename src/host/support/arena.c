#include "host/support/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 16, ALIGNMENT = _Alignof(max_align_t) };

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    max_align_t data[];
} ArenaBlock;

static char *add_block(Arena *arena, size_t bytes) {
    ArenaBlock *block = calloc(1, sizeof(ArenaBlock) + bytes);
    if (!block) {
        arena->exhausted = true;
        return NULL;
    }
    block->older = arena->blocks;
    arena->blocks = block;
    return (char *)block->data;
}

/* Under AddressSanitizer each array has its own block, so that overruns are seen. */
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
    if (!arena->next || bytes > arena->room) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->room = BLOCK_BYTES;
        if (!arena->next)
            return NULL;
    }
    char *memory = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return memory;
}

char *arena_string(Arena *arena, const char *text) {
    size_t bytes = strlen(text) + 1;
    char *copy = arena_allocate(arena, bytes, 1);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list values, again;
    va_start(values, format);
    va_copy(again, values);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    char *text = arena_allocate(arena, bytes, 1);
    if (text)
        vsnprintf(text, bytes, format, again);
    va_end(again);
    va_end(values);
    return text;
}

void arena_free(Arena *arena) {
    while (arena->blocks) {
        ArenaBlock *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (Arena){0};
}
