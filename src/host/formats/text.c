#include "host/formats/text.h"

#include <string.h>

static char *put_utf8(char *out, uint32_t code) {
    int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(trailing ? (0xFF80U >> trailing) | (code >> 6 * trailing) : code);
    while (trailing--)
        *out++ = (char)(0x80 | ((code >> 6 * trailing) & 0x3F));
    return out;
}

static bool is_utf8(const uint8_t *bytes, size_t size) {
    int pending = 0;
    for (size_t i = 0; i < size; i++) {
        if (((bytes[i] & 0xC0) == 0x80) != (pending > 0) || bytes[i] >= 0xF8)
            return false;
        pending =
            pending ? pending - 1 : (bytes[i] >= 0xC0) + (bytes[i] >= 0xE0) + (bytes[i] >= 0xF0);
    }
    return pending == 0;
}

static char *from_utf16(const uint8_t *bytes, size_t size, bool big_endian, char *out) {
    uint32_t high_half = 0;
    for (size_t i = 0; i + 1 < size; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        if ((unit & 0xFC00) == 0xD800)
            high_half = unit & 0x3FF;
        else if ((unit & 0xFC00) == 0xDC00)
            out = put_utf8(out, 0x10000 + (high_half << 10 | (unit & 0x3FF)));
        else
            out = put_utf8(out, unit);
    }
    return out;
}

/* `out` has room for twice the size. Returns its end. */
static char *to_utf8(const uint8_t *bytes, size_t size, char *out) {
    unsigned start = size >= 2 ? (unsigned)bytes[0] << 8 | bytes[1] : 0;
    if (start == 0xFEFF || start == 0xFFFE || start == '<' || start == '<' << 8)
        return from_utf16(bytes, size, start == 0xFEFF || start == '<', out);
    if (is_utf8(bytes, size))
        return (char *)memcpy(out, bytes, size) + size;
    for (size_t i = 0; i < size; i++)
        out = put_utf8(out, bytes[i]);
    return out;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

stx_status text_decode(const char *bytes, size_t size, const char *name, Arena *arena, char **text,
                       stx_error *error) {
    Source file = {name, 0};
    char *out = ARENA_ARRAY(arena, char, 2 * size + 1);
    if (!out)
        return fail_memory(error);
    const char *end = to_utf8((const uint8_t *)bytes, size, out);
    if (out + strlen(out) != end)
        return fail_at(error, STX_ERROR_FILE, file, "this is not a text file");
    *text = starts_with(out, "\xEF\xBB\xBF") ? out + 3 : out;
    return STX_OK;
}
