/* Reads PLY files, as text or in either byte order. The header lists elements, each with a count
 * and typed properties, and the body has their values in that order. */
#include <math.h>

#include "host/formats/meshes/lines.h"

enum { MAX_ELEMENTS = 16, MAX_PROPERTIES = 256 };

typedef enum Storage { TEXT, LITTLE_ENDIAN_BYTES, BIG_ENDIAN_BYTES, STORAGES } Storage;
typedef enum Meaning { X, Y, Z, CORNERS, UNUSED } Meaning;
typedef enum Type { INT8, UINT8, INT16, UINT16, INT32, UINT32, FLOAT32, FLOAT64, NO_TYPE } Type;

typedef struct Property {
    Type type, length_type; /* the second is NO_TYPE unless the property is a list */
    Meaning meaning;
} Property;

typedef struct Element {
    int count, first, end; /* its properties are those from `first` to before `end` */
    bool is_vertex, is_face;
} Element;

typedef struct Ply {
    const char *next, *end;
    Storage storage;
    Element elements[MAX_ELEMENTS];
    Property properties[MAX_PROPERTIES];
    int element_count, property_count, vertex_count;
    vec3 *vertices;
    Polygons *mesh;
} Ply;

/* Returns the place of the line's next word among `words`, or `count` if it is none of them. */
static int accept_choice(Ply *ply, const char *const *words, int count) {
    int place = seek_word(&ply->next, ply->mesh) ? 0 : count;
    while (place < count && !accept_word(&ply->next, words[place]))
        place++;
    return place;
}

static bool accept(Ply *ply, const char *word) {
    return accept_choice(ply, &word, 1) == 0;
}

static Type accept_type(Ply *ply) {
    static const char *const NAMES[] = {"char",  "uchar",  "short",   "ushort", "int",   "uint",
                                        "float", "double", "int8",    "uint8",  "int16", "uint16",
                                        "int32", "uint32", "float32", "float64"};
    int place = accept_choice(ply, NAMES, LENGTH(NAMES));
    return place == LENGTH(NAMES) ? NO_TYPE : (Type)(place % NO_TYPE);
}

static bool is_count(double value, double limit) {
    return value >= 0 && value <= limit && value == floor(value);
}

static bool read_element(Ply *ply) {
    Element element = {.first = ply->property_count, .end = ply->property_count};
    element.is_vertex = accept(ply, "vertex");
    element.is_face = !element.is_vertex && accept(ply, "face");
    if (!element.is_vertex && !element.is_face)
        ply->next += word_length(ply->next);
    double count = 0;
    if (ply->element_count == MAX_ELEMENTS || !seek_word(&ply->next, ply->mesh) ||
        !scan_number(&ply->next, &count) || !is_count(count, MAX_MESH_CORNERS))
        return false;
    element.count = (int)count;
    ply->elements[ply->element_count++] = element;
    return true;
}

static bool read_property(Ply *ply) {
    static const char *const NAMES[] = {"x", "y", "z", "vertex_indices", "vertex_index"};
    if (!ply->element_count || ply->property_count == MAX_PROPERTIES)
        return false;
    Element *element = &ply->elements[ply->element_count - 1];
    bool is_list = accept(ply, "list");
    Property property = {.length_type = is_list ? accept_type(ply) : NO_TYPE, .meaning = UNUSED};
    property.type = accept_type(ply);
    int name = accept_choice(ply, NAMES, LENGTH(NAMES));
    if (element->is_vertex && !is_list && name < CORNERS)
        property.meaning = (Meaning)name;
    if (element->is_face && is_list && name >= CORNERS && name < LENGTH(NAMES))
        property.meaning = CORNERS;
    ply->properties[ply->property_count++] = property;
    element->end++;
    return property.type != NO_TYPE && is_list == (property.length_type != NO_TYPE);
}

static stx_status read_header(Ply *ply) {
    static const char *const FORMATS[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    Polygons *mesh = ply->mesh;
    mesh->at.line = 1;
    if (!accept(ply, "ply"))
        return fail_mesh(mesh, "a PLY file must start with the word ply");
    /* The first line shows whether a line feed after a carriage return belongs to the header. */
    int break_length = line_break(ply->next + strcspn(ply->next, "\r\n"));
    for (skip_line(&ply->next, mesh); !accept(ply, "end_header"); skip_line(&ply->next, mesh)) {
        if (!*ply->next)
            return fail_mesh(mesh, "this PLY file ends before its end_header");
        if (accept(ply, "format"))
            ply->storage = (Storage)accept_choice(ply, FORMATS, STORAGES);
        else if ((accept(ply, "element") && !read_element(ply)) ||
                 (accept(ply, "property") && !read_property(ply)))
            return fail_mesh(mesh, "this line of the PLY header is not valid");
    }
    if (ply->storage == STORAGES)
        return fail_mesh(mesh, "the PLY header names no known format");
    ply->next += strcspn(ply->next, "\r\n");
    ply->next += line_break(ply->next) < break_length ? line_break(ply->next) : break_length;
    mesh->at.line = ply->storage == TEXT ? mesh->at.line + 1 : 0;
    return STX_OK;
}

static double binary_value(const Ply *ply, Type type, size_t bytes) {
    uint64_t bits = 0;
    for (size_t k = 0; k < bytes; k++)
        bits = bits << 8 | (uint8_t)ply->next[ply->storage == BIG_ENDIAN_BYTES ? k : bytes - 1 - k];
    if (type == FLOAT32)
        return (union {
                   uint32_t bits;
                   float value;
               }){(uint32_t)bits}
            .value;
    if (type == FLOAT64)
        return (union {
                   uint64_t bits;
                   double value;
               }){bits}
            .value;
    double range = ldexp(1, 8 * (int)bytes);
    bool is_signed = type == INT8 || type == INT16 || type == INT32;
    return (double)bits - (is_signed && (double)bits >= range / 2 ? range : 0);
}

/* Gives NaN for a word that is no number, which matters only if the value is used. */
static stx_status read_value(Ply *ply, Type type, double *value) {
    static const size_t BYTES[NO_TYPE] = {1, 1, 2, 2, 4, 4, 4, 8};
    while (ply->storage == TEXT && !seek_word(&ply->next, ply->mesh) && *ply->next)
        skip_line(&ply->next, ply->mesh);
    size_t length = ply->storage == TEXT ? word_length(ply->next) : BYTES[type];
    if (!length || length > (size_t)(ply->end - ply->next))
        return fail_mesh(ply->mesh, "this PLY file is cut off, or has less than its header says");
    const char *word = ply->next;
    if (ply->storage != TEXT)
        *value = binary_value(ply, type, length);
    else if (!scan_number(&word, value) || word != ply->next + length)
        *value = NAN;
    ply->next += length;
    return STX_OK;
}

static stx_status read_values(Ply *ply, const Property *property, double xyz[3]) {
    double length = 1, value = 0;
    if (property->length_type != NO_TYPE)
        TRY(read_value(ply, property->length_type, &length));
    if (!is_count(length, MAX_MESH_CORNERS))
        return fail_mesh(ply->mesh, "a list has no valid length");
    for (int k = 0; k < (int)length; k++) {
        TRY(read_value(ply, property->type, &value));
        if (property->meaning < CORNERS)
            xyz[property->meaning] = value;
        if (property->meaning != CORNERS)
            continue;
        if (!is_count(value, ply->vertex_count - 1))
            return fail_mesh(ply->mesh, "a face names a vertex that the file has not given");
        TRY(add_corner(ply->mesh, ply->vertices[(int)value]));
    }
    return property->meaning == CORNERS ? end_polygon(ply->mesh) : STX_OK;
}

static stx_status read_instances(Ply *ply, const Element *element) {
    if (element->is_vertex) {
        ply->vertex_count = 0;
        ply->vertices = ARENA_ARRAY(ply->mesh->arena, vec3, element->count);
        if (!ply->vertices)
            return fail_memory(ply->mesh->error);
    }
    for (int i = 0; i < element->count; i++) {
        double xyz[3] = {NAN, NAN, NAN};
        for (int property = element->first; property < element->end; property++)
            TRY(read_values(ply, &ply->properties[property], xyz));
        if (!element->is_vertex)
            continue;
        if (!isfinite(xyz[X] + xyz[Y] + xyz[Z]))
            return fail_mesh(ply->mesh, "a vertex needs a finite x, y and z");
        ply->vertices[ply->vertex_count++] = load3(xyz);
    }
    return STX_OK;
}

stx_status read_ply(Bytes file, Polygons *mesh) {
    Ply ply = {.next = file.data, .end = file.data + file.size, .storage = STORAGES, .mesh = mesh};
    /* An editor may put a byte order mark before a text file. */
    ply.next += strncmp(file.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    TRY(read_header(&ply));
    for (int i = 0; i < ply.element_count; i++)
        TRY(read_instances(&ply, &ply.elements[i]));
    if (ply.next + strspn(ply.next, " \t\r\n") < ply.end)
        return fail_mesh(mesh, "this PLY file has more than its header says");
    /* A file without faces stands for the convex hull of its vertices. */
    for (int i = 0; !mesh->triangles.count && i < ply.vertex_count; i++)
        TRY(add_corner(mesh, ply.vertices[i]));
    return STX_OK;
}
