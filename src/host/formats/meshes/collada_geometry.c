/* Reads the triangles, polygons, fans and strips of COLLADA's <mesh> element. */
#include "host/formats/meshes/collada_geometry.h"

#include <stdlib.h>
#include <string.h>

#include "host/support/names.h"

typedef struct Numbers {
    double *values;
    int count;
} Numbers;

/* Moves to the next number, if there is one. Some exporters write line breaks as character
 * references, such as "&#13;". */
static bool seek_number(const char **text) {
    for (*text += strspn(*text, " \t\r\n"); strncmp(*text, "&#", 2) == 0;
         *text += strspn(*text, "; \t\r\n"))
        *text += strcspn(*text, ";");
    return **text && **text != '<';
}

/* Counts all the element's numbers, and stores as many as the buffer holds. */
static stx_status scan_numbers(const XmlNode *node, Polygons *mesh, Numbers buffer, int *count) {
    mesh->at = node->source;
    *count = 0;
    double dropped = 0;
    for (const char *text = node->text; seek_number(&text); ++*count)
        if (!scan_number(&text, *count < buffer.count ? &buffer.values[*count] : &dropped))
            return fail_mesh(mesh, "<%s> holds something that is not a finite number", node->tag);
    return STX_OK;
}

stx_status read_fixed_numbers(const XmlNode *node, Polygons *mesh, double *values, int count) {
    int found = 0;
    TRY(scan_numbers(node, mesh, (Numbers){values, count}, &found));
    return found == count
               ? STX_OK
               : fail_mesh(mesh, "<%s> has %d numbers, but takes %d", node->tag, found, count);
}

/* Parses an element's numbers once and caches them in it, since many faces may refer to them. */
static stx_status read_list(XmlNode *node, Polygons *mesh, Numbers *list) {
    if (!node->owner) {
        /* A number and the space after it take at least two characters. */
        int capacity = (int)(strcspn(node->text, "<") / 2 + 1);
        node->owner = ARENA_ARRAY(mesh->arena, double, capacity);
        if (!node->owner)
            return fail_memory(mesh->error);
        TRY(scan_numbers(node, mesh, (Numbers){node->owner, capacity}, &node->index));
    }
    *list = (Numbers){node->owner, node->index};
    return STX_OK;
}

const char *referred_id(const XmlNode *node, const char *attribute) {
    const char *url = xml_attribute(node, attribute);
    return url ? url + (*url == '#') : "";
}

static stx_status read_whole_number(const XmlNode *node, const char *name, Polygons *mesh,
                                    int *value) {
    const char *text = xml_attribute(node, name);
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : *value;
    mesh->at = node->source;
    if ((text && end == text) || number < 0 || number > MAX_FILE_BYTES)
        return fail_mesh(mesh, "%s of <%s> must be a whole number up to the limit of %d", name,
                         node->tag, MAX_FILE_BYTES);
    *value = (int)number;
    return STX_OK;
}

/* Finds a node's <input> with this semantic, and the sibling of the node that it refers to. */
static stx_status follow_input(const XmlNode *node, const char *semantic, const char *tag,
                               Polygons *mesh, const XmlNode **input, const XmlNode **target) {
    FOR_TAGGED(child, node, "input") {
        if (strcmp(referred_id(child, "semantic"), semantic) != 0)
            continue;
        FOR_TAGGED(sibling, node->parent, tag) {
            *input = child;
            *target = sibling;
            if (strcmp(referred_id(sibling, "id"), referred_id(child, "source")) == 0)
                return STX_OK;
        }
        break;
    }
    mesh->at = node->source;
    return fail_mesh(mesh, "<%s> needs a %s input that refers to a <%s> of its mesh", node->tag,
                     semantic, tag);
}

/* A primitive has `width` indices for each corner. The one at `column` selects the position, which
 * starts at `offset + stride * index` among the coordinates. */
typedef struct Corners {
    Numbers coordinates, indices;
    int offset, stride, width, column;
} Corners;

static stx_status find_corners(const XmlNode *primitive, Polygons *mesh, Corners *c) {
    const XmlNode *input = NULL, *vertices = NULL, *source = NULL;
    *c = (Corners){.stride = 3, .width = 1};
    TRY(follow_input(primitive, "VERTEX", "vertices", mesh, &input, &vertices));
    TRY(read_whole_number(input, "offset", mesh, &c->column));
    FOR_TAGGED(any, primitive, "input") {
        int column = 0;
        TRY(read_whole_number(any, "offset", mesh, &column));
        c->width = column < c->width ? c->width : column + 1;
    }
    TRY(follow_input(vertices, "POSITION", "source", mesh, &input, &source));
    FOR_TAGGED(technique, source, "technique_common") {
        FOR_TAGGED(accessor, technique, "accessor") {
            TRY(read_whole_number(accessor, "offset", mesh, &c->offset));
            TRY(read_whole_number(accessor, "stride", mesh, &c->stride));
        }
    }
    XmlNode *array = xml_seek(source->first_child, "float_array");
    mesh->at = source->source;
    return array && c->stride >= 3
               ? read_list(array, mesh, &c->coordinates)
               : fail_mesh(mesh, "positions need a <float_array> with three numbers for each");
}

static stx_status add_indexed(const Corners *c, int corner, Polygons *mesh) {
    double index = c->indices.values[corner * c->width + c->column];
    double first = c->offset + c->stride * index;
    if (index < 0 || index != floor(index) || first + 3 > c->coordinates.count)
        return fail_mesh(mesh, "a face names the vertex %.10g, which its mesh does not have",
                         index);
    return add_corner(mesh, load3(c->coordinates.values + (int)first));
}

static stx_status add_polygon(const Corners *c, int first, int count, Polygons *mesh) {
    for (int corner = first; corner < first + count; corner++)
        TRY(add_indexed(c, corner, mesh));
    return end_polygon(mesh);
}

typedef enum Primitive { TRIANGLES, POLYLIST, POLYGONS, FANS, STRIPS } Primitive;

static stx_status add_fan_or_strip(const Corners *c, Primitive kind, int count, Polygons *mesh) {
    for (int last = 2; last < count; last++) {
        int swapped = kind == STRIPS && last % 2;
        TRY(add_indexed(c, kind == FANS ? 0 : last - 2 + swapped, mesh));
        TRY(add_indexed(c, last - 1 - swapped, mesh));
        TRY(add_polygon(c, last, 1, mesh));
    }
    return STX_OK;
}

static stx_status add_faces(const Corners *c, Primitive kind, Numbers sizes, Polygons *mesh) {
    int count = c->indices.count / c->width, used = 0;
    if (c->indices.count % c->width)
        return fail_mesh(mesh, "<p> ends within a corner");
    if (kind == POLYGONS)
        return add_polygon(c, 0, count, mesh);
    if (kind == FANS || kind == STRIPS)
        return add_fan_or_strip(c, kind, count, mesh);
    for (int face = 0; used < count; face++) {
        double size = kind == TRIANGLES ? 3 : face < sizes.count ? sizes.values[face] : -1;
        if (size < 0 || size > count - used)
            return fail_mesh(mesh, "the corners in <p> do not make whole faces");
        TRY(add_polygon(c, used, (int)size, mesh));
        used += (int)size;
    }
    return STX_OK;
}

static stx_status read_primitive(const XmlNode *primitive, Primitive kind, Polygons *mesh) {
    Corners corners;
    Numbers sizes = {0};
    TRY(find_corners(primitive, mesh, &corners));
    FOR_CHILDREN(child, primitive) {
        if (xml_is(child, "vcount"))
            TRY(read_list(child, mesh, &sizes));
        mesh->at = child->source;
        if (xml_is(child, "ph"))
            return fail_mesh(mesh, "polygons with holes are not read; export triangles");
        if (!xml_is(child, "p"))
            continue;
        TRY(read_list(child, mesh, &corners.indices));
        TRY(add_faces(&corners, kind, sizes, mesh));
    }
    return STX_OK;
}

stx_status read_geometry(XmlNode *geometry, Polygons *mesh) {
    XmlNode *last = geometry;
    FOR_TAGGED(surface, geometry, "mesh") {
        FOR_CHILDREN(child, surface) {
            int kind = word_index("triangles polylist polygons trifans tristrips", child->tag);
            if (kind >= 0)
                TRY(read_primitive(child, (Primitive)kind, mesh));
            if (mesh->triangles.count > last->index) {
                child->index = mesh->triangles.count;
                last->related[0] = child;
                last = child;
            }
        }
    }
    return STX_OK;
}
