/* Reads the points and elements of a <flexcomp>. */
#include <stdlib.h>

#include "host/formats/gmsh.h"
#include "host/formats/meshes/mesh_file.h"
#include "host/formats/mjcf/assets.h"
#include "host/formats/mjcf/flexes.h"

static void read_grid(Reader *r, const XmlNode *node, int counts[3], FlexSpec *spec) {
    vec3 wanted = v3(10, 10, 10), spacing = v3(0.02, 0.02, 0.02);
    read_vec3(r, node, "count", &wanted);
    read_vec3(r, node, "spacing", &spacing);
    for (int k = 2; k >= 0; k--) {
        double count = component(wanted, k);
        if (k >= spec->dimensions && count != 1)
            reader_fail(r, node->source, "a grid of dim=\"%d\" needs a count of 1 along %c",
                        spec->dimensions, 'x' + k);
        if (k < spec->dimensions &&
            (count < 2 || count != floor(count) || component(spacing, k) <= 0))
            reader_fail(r, node->source,
                        "a grid needs whole counts of 2 or more, and positive spacings");
    }
    if (wanted.x * wanted.y * wanted.z > MAX_BODIES)
        reader_fail(r, node->source, "the grid passes the limit of %d nodes", MAX_BODIES);
    if (!reader_ok(r))
        return;
    for (int k = 0; k < 3; k++)
        counts[k] = (int)component(wanted, k);
    if (!make_flex_grid(counts, spacing, r->scratch, &spec->mesh))
        reader_record(r, fail_memory(r->error));
}

static void check_chain(Reader *r, const XmlNode *node, const int *ends, int count, int points) {
    bool is_chain = !count || count == points - 1;
    for (int i = 0; i < count && is_chain; i++, ends += 2)
        is_chain = (ends[0] == i && ends[1] == i + 1) || (ends[1] == i && ends[0] == i + 1);
    if (!is_chain)
        reader_unsupported(
            r, node->source,
            "flexcomp '%s', a rod whose elements do not join its points once each and in order,",
            read_label(node).name);
}

static void read_direct(Reader *r, const XmlNode *node, int dimensions, FlexMesh *mesh) {
    double *points = NULL;
    int *corners = NULL;
    read_required(r, node, "point");
    if (dimensions > 1)
        read_required(r, node, "element");
    mesh->point_count = read_list(r, node, "point", 3, &points);
    mesh->points = (vec3 *)points;
    int count = read_indices(r, node, "element", dimensions + 1, mesh->point_count, &corners);
    if (dimensions == 1)
        check_chain(r, node, corners, count, mesh->point_count);
    else if (!count)
        reader_fail(r, node->source, "the <flexcomp> has no elements");
    else if (dimensions == 2)
        mesh->triangle_count = count, mesh->triangles = (int (*)[3])corners;
    else
        mesh->tet_count = count, mesh->tets = (int (*)[4])corners;
}

static void read_shell_file(Reader *r, const XmlNode *node, const char *path, FlexMesh *mesh) {
    Triangles file = {0};
    reader_record(r, mesh_read(&r->files, path, NULL, node->source, r->scratch, &file, r->error));
    if (reader_ok(r) && !file.count)
        reader_fail(r, node->source, "%s: it has no triangles", path);
    if (reader_ok(r) && !make_shell_mesh(file, r->scratch, mesh))
        reader_record(r, fail_memory(r->error));
}

bool read_flex_mesh(Reader *r, const XmlNode *node, int counts[3], FlexSpec *spec) {
    enum { GRID, DIRECT, GMSH, MESH };
    int type = read_choice(r, node, "type",
                           "grid direct gmsh mesh box cylinder ellipsoid square disc circle", GRID);
    spec->dimensions = type == GMSH ? 3 : 2;
    read_integer(r, node, "dim", &spec->dimensions);
    if (spec->dimensions < 1 || spec->dimensions > 3)
        reader_fail(r, node->source, "dim of <flexcomp> must be 1, 2 or 3");
    if (type > MESH || (type >= GMSH && spec->dimensions != (type == GMSH ? 3 : 2))) {
        reader_unsupported(r, node->source, "a <flexcomp> of type %s with dim=\"%d\"",
                           xml_attribute(node, "type"), spec->dimensions);
        return false;
    }
    if (!reader_ok(r))
        return false;
    if (type == GRID) {
        read_grid(r, node, counts, spec);
    } else if (type == DIRECT) {
        read_direct(r, node, spec->dimensions, &spec->mesh);
    } else {
        read_required(r, node, "file");
        const char *path = asset_path(r, node);
        if (path && type == MESH)
            read_shell_file(r, node, path, &spec->mesh);
        else if (path)
            reader_record(
                r, gmsh_read(&r->files, path, node->source, r->scratch, &spec->mesh, r->error));
    }
    return reader_ok(r);
}

/* A SortedElement has an element's points in increasing order. A triangle's first is NONE. */
typedef struct SortedElement {
    int points[4];
    int element;
} SortedElement;

static int compare_points(const SortedElement *a, const SortedElement *b) {
    for (int k = 0; k < 4; k++)
        if (a->points[k] != b->points[k])
            return a->points[k] - b->points[k];
    return 0;
}

static int compare_elements(const void *first, const void *second) {
    const SortedElement *a = first, *b = second;
    return compare_points(a, b) ? compare_points(a, b) : a->element - b->element;
}

static void refuse_repeats(Reader *r, const XmlNode *node, const FlexMesh *mesh) {
    int count = mesh->tet_count + mesh->triangle_count;
    SortedElement *sorted = ARENA_ARRAY(r->scratch, SortedElement, count);
    if (!reader_allocated(r, sorted))
        return;
    for (int t = 0; t < count; t++) {
        sorted[t].element = t;
        for (int k = 0; k < 4; k++) {
            int point = mesh->tet_count ? mesh->tets[t][k]
                        : k < 3         ? mesh->triangles[t][k]
                                        : NONE,
                place = k;
            for (; place > 0 && sorted[t].points[place - 1] > point; place--)
                sorted[t].points[place] = sorted[t].points[place - 1];
            sorted[t].points[place] = point;
        }
    }
    qsort(sorted, (size_t)count, sizeof *sorted, compare_elements);
    for (int i = 1; i < count && reader_ok(r); i++)
        if (!compare_points(&sorted[i - 1], &sorted[i]))
            reader_fail(
                r, node->source, "element %d of flexcomp '%s' repeats element %d%s",
                sorted[i].element, read_label(node).name, sorted[i - 1].element,
                mesh->tet_count ? "" : "; a shell needs each triangle once, for both of its sides");
}

void check_elements(Reader *r, const XmlNode *node, FlexMesh *mesh) {
    orient_tets(mesh);
    for (int t = 0; t < mesh->tet_count && reader_ok(r); t++) {
        const int *corners = mesh->tets[t];
        double quality = tet_quality(mesh, corners);
        if (!(quality > MIN_ELEMENT_QUALITY))
            reader_fail(r, node->source,
                        "element %d of flexcomp '%s', with points %d %d %d %d, is %s", t,
                        read_label(node).name, corners[0], corners[1], corners[2], corners[3],
                        quality < -MIN_ELEMENT_QUALITY ? "inverted: swap two of them" : "flat");
    }
    for (int t = 0; t < mesh->triangle_count && reader_ok(r); t++) {
        const int *corners = mesh->triangles[t];
        if (!(triangle_quality(mesh, corners) > MIN_ELEMENT_QUALITY))
            reader_fail(r, node->source,
                        "element %d of flexcomp '%s', with points %d %d %d, has no area", t,
                        read_label(node).name, corners[0], corners[1], corners[2]);
    }
    if (reader_ok(r))
        refuse_repeats(r, node, mesh);
}
