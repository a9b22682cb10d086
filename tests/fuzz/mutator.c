/* Mutates a text but keeps it well-formed, so that the search gets past the parser. It replaces a
 * number by an extreme one, or copies or drops a line or an attribute. */
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage) */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
__attribute__((visibility("default"))) size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                                                      size_t max_size,
                                                                      unsigned seed);
/* NOLINTEND(readability-identifier-naming, misc-use-internal-linkage) */

static const char *const EXTREMES[] = {
    "0",     "-1",   "1",     "2",      "3",      ".5",         "-.01",        "33",
    "130",   "1e-6", "1e-14", "1e-40",  "1e-160", "1e-320",     "1e6",         "1e12",
    "-1e20", "3e38", "1e160", "-1e308", "nan",    "2147483647", "-2147483648", "4294967296"};

typedef struct Text {
    char *bytes;
    size_t size, max_size;
    unsigned seed;
} Text;

typedef struct Span {
    size_t start, length;
} Span;

static size_t pick(Text *t, size_t count) {
    return (size_t)rand_r(&t->seed) % count;
}

static void replace(Text *t, Span old, const char *with, size_t length) {
    char copy[1024];
    if (length > sizeof copy || t->size - old.length + length > t->max_size)
        return;
    memcpy(copy, with, length);
    memmove(t->bytes + old.start + length, t->bytes + old.start + old.length,
            t->size - old.start - old.length);
    memcpy(t->bytes + old.start, copy, length);
    t->size += length - old.length;
}

static Span any_number(Text *t) {
    size_t start = pick(t, t->size);
    while (start < t->size && !isdigit((unsigned char)t->bytes[start]))
        start++;
    size_t end = start;
    while (start > 0 && strchr("0123456789.-", t->bytes[start - 1]))
        start--;
    while (end < t->size && strchr("0123456789.-e", t->bytes[end]))
        end++;
    return (Span){start, end - start};
}

static size_t seek(const Text *t, size_t at, char wanted) {
    const char *found = at < t->size ? memchr(t->bytes + at, wanted, t->size - at) : NULL;
    return found ? (size_t)(found - t->bytes) + 1 : t->size;
}

static Span any_line(Text *t) {
    size_t start = seek(t, pick(t, t->size), '\n');
    return (Span){start, seek(t, start, '\n') - start};
}

/* Picks an attribute, together with the space before it. */
static Span any_attribute(Text *t) {
    size_t equals = seek(t, pick(t, t->size), '='), start = equals - 1;
    while (start > 0 && t->bytes[start] != ' ')
        start--;
    return (Span){start, seek(t, equals + 1, '"') - start};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    Text t = {(char *)data, size, max_size, seed};
    size_t choice = pick(&t, 12);
    if (!size || choice < 3)
        return LLVMFuzzerMutate(data, size, max_size);
    if (choice < 7) {
        const char *number = EXTREMES[pick(&t, sizeof EXTREMES / sizeof *EXTREMES)];
        replace(&t, any_number(&t), number, strlen(number));
        return t.size;
    }
    Span (*any)(Text *) = choice < 9 || !memchr(data, '=', size) ? any_line : any_attribute;
    Span from = any(&t), to = any(&t);
    bool copies = pick(&t, 3) > 0;
    to.length = copies && pick(&t, 2) ? 0 : to.length;
    replace(&t, to, t.bytes + from.start, copies ? from.length : 0);
    return t.size;
}
