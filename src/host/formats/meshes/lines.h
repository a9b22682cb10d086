/* Scans the words of a text mesh, line by line. */
#pragma once

#include <string.h>
#include <strings.h>

#include "host/formats/meshes/polygons.h"

/* Returns the length of the line break at the start of `text`, or 0. */
static inline int line_break(const char *text) {
    return text[0] == '\r' && text[1] == '\n' ? 2 : text[0] == '\r' || text[0] == '\n';
}

/* Moves to the line's next word, and returns false if there is none. A backslash at the end of a
 * line joins it to the next. */
static inline bool seek_word(const char **text, Polygons *mesh) {
    *text += strspn(*text, " \t\v\f");
    while (**text == '\\' && line_break(*text + 1)) {
        *text += 1 + line_break(*text + 1);
        *text += strspn(*text, " \t\v\f");
        mesh->at.line++;
    }
    return **text && **text != '#' && !line_break(*text);
}

static inline size_t word_length(const char *text) {
    return strcspn(text, " \t\v\f\r\n");
}

/* Moves past the next word if it equals `word`, in either case. */
static inline bool accept_word(const char **text, const char *word) {
    bool matches = word_length(*text) == strlen(word) && !strncasecmp(*text, word, strlen(word));
    *text += matches ? strlen(word) : 0;
    return matches;
}

static inline void skip_line(const char **text, Polygons *mesh) {
    *text += strcspn(*text, "\r\n");
    *text += line_break(*text);
    mesh->at.line++;
}

static inline stx_status scan_point(const char **text, Polygons *mesh, vec3 *point) {
    double xyz[3];
    for (int axis = 0; axis < 3; axis++)
        if (!seek_word(text, mesh) || !scan_number(text, &xyz[axis]))
            return fail_mesh(mesh, "a vertex needs three finite numbers");
    *point = load3(xyz);
    return STX_OK;
}

/* Returns a copy of the rest of the line without the spaces around it, or NULL if memory runs out.
 */
static inline char *scan_name(const char *text, Arena *arena) {
    text += strspn(text, " \t");
    size_t length = strcspn(text, "\r\n");
    while (length && strchr(" \t", text[length - 1]))
        length--;
    return arena_format(arena, "%.*s", (int)length, text);
}
