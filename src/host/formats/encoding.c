/* Decodes text files with the C library's iconv(). */
#include "host/formats/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <strings.h>

/* A byte of input becomes at most this many bytes of UTF-8, as windows-1252's euro sign does. */
enum { MAX_EXPANSION = 3 };

typedef struct ByteOrderMark {
    const char *bytes;
    size_t size, code_unit; /* both in bytes */
    const char *encoding;
} ByteOrderMark;

/* The mark of UTF-32LE starts with that of UTF-16LE, so it comes first. */
static const ByteOrderMark MARKS[] = {
    {"\xEF\xBB\xBF", 3, 1, "UTF-8"},    {"\xFF\xFE\0\0", 4, 4, "UTF-32LE"},
    {"\0\0\xFE\xFF", 4, 4, "UTF-32BE"}, {"\xFF\xFE", 2, 2, "UTF-16LE"},
    {"\xFE\xFF", 2, 2, "UTF-16BE"},
};

/* Files use these names, for which iconv() has others. */
static const struct {
    const char *declared, *iconv;
} ALIASES[] = {
    {"latin-1", "ISO-8859-1"}, /* Python's spelling */
    {"Shift_JIS", "CP932"},    /* as on Windows, where a path's backslash is not a yen sign */
    {"GB2312", "GBK"},         /* the superset that Windows writes under this name */
};

static ByteOrderMark find_mark(Bytes file, const char *declared) {
    for (int i = 0; i < LENGTH(MARKS); i++)
        if (file.size >= MARKS[i].size && memcmp(file.data, MARKS[i].bytes, MARKS[i].size) == 0)
            return MARKS[i];
    return (ByteOrderMark){"", 0, 1, declared ? declared : "UTF-8"};
}

static const char *iconv_name(const char *encoding) {
    for (int i = 0; i < LENGTH(ALIASES); i++)
        if (strcasecmp(encoding, ALIASES[i].declared) == 0)
            return ALIASES[i].iconv;
    return encoding;
}

/* Writes at most `room` bytes. Returns false if the input is not text: it holds a null character,
 * or it outgrows that room. */
static bool convert(iconv_t converter, Bytes input, size_t code_unit, char *out, size_t room) {
    for (char *in = (char *)input.data; input.size;) {
        const char *start = out;
        bool is_done = iconv(converter, &in, &input.size, &out, &room) != (size_t)-1;
        if (memchr(start, '\0', (size_t)(out - start)) || (!is_done && (errno == E2BIG || !room)))
            return false;
        if (is_done)
            break;
        size_t skipped = input.size < code_unit ? input.size : code_unit;
        in += skipped;
        input.size -= skipped;
        *out++ = UNDECODABLE;
        room--;
    }
    /* Some converters hold the last letter back, in case a combining accent follows. */
    return iconv(converter, NULL, NULL, &out, &room) != (size_t)-1;
}

stx_status decode_text(Bytes file, const char *declared, Source source, Arena *arena,
                       DecodedText *decoded, stx_error *error) {
    ByteOrderMark mark = find_mark(file, declared);
    Bytes input = {file.data + mark.size, file.size - mark.size};
    size_t room = MAX_EXPANSION * input.size;
    char *text = ARENA_ARRAY(arena, char, room + 1);
    if (!text)
        return fail_memory(error);
    iconv_t converter = iconv_open("UTF-8", iconv_name(mark.encoding));
    if ((intptr_t)converter == -1)
        return errno == ENOMEM
                   ? fail_memory(error)
                   : fail_at(error, STX_ERROR_FILE, source,
                             "unknown encoding '%s'; declare a name that 'iconv -l' lists, or save "
                             "the file as UTF-8 and declare that",
                             mark.encoding);
    bool is_text = convert(converter, input, mark.code_unit, text, room);
    iconv_close(converter);
    if (!is_text)
        return fail_at(error, STX_ERROR_FILE,
                       ((Source){source.file, line_number(text, text + strlen(text))}),
                       "this is not a text file in %s; if it is UTF-16 without a byte order mark, "
                       "save it as UTF-8",
                       mark.encoding);
    *decoded = (DecodedText){text, mark.encoding, mark.size > 0};
    return STX_OK;
}

int line_number(const char *text, const char *position) {
    int line = 1;
    for (; text < position; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}
