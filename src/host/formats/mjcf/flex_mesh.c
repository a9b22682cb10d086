/* Reads the points and tetrahedra of a <flexcomp>. */
#include "host/formats/gmsh.h"
#include "host/formats/mjcf/assets.h"
#include "host/formats/mjcf/flexes.h"

static void read_grid(Reader *r, const XmlNode *node, int counts[3], TetMesh *mesh) {
    vec3 wanted = v3(10, 10, 10), spacing = v3(0.02, 0.02, 0.02);
    read_vec3(r, node, "count", &wanted);
    read_vec3(r, node, "spacing", &spacing);
    for (int k = 0; k < 3; k++)
        if (component(wanted, k) < 2 || component(wanted, k) != floor(component(wanted, k)) ||
            component(spacing, k) <= 0)
            reader_fail(r, node->source,
                        "a grid needs whole counts of 2 or more, and positive spacings");
    if (wanted.x * wanted.y * wanted.z > MAX_BODIES)
        reader_fail(r, node->source, "the grid passes the limit of %d nodes", MAX_BODIES);
    if (!reader_ok(r))
        return;
    for (int k = 0; k < 3; k++)
        counts[k] = (int)component(wanted, k);
    if (!make_tet_grid(counts, spacing, r->scratch, mesh))
        reader_record(r, fail_memory(r->error));
}

static void read_direct(Reader *r, const XmlNode *node, TetMesh *mesh) {
    double *points = NULL;
    int *corners = NULL;
    read_required(r, node, "point");
    read_required(r, node, "element");
    mesh->point_count = read_list(r, node, "point", 3, &points);
    mesh->tet_count = read_indices(r, node, "element", 4, mesh->point_count, &corners);
    mesh->points = (vec3 *)points;
    mesh->tets = (int (*)[4])corners;
    if (!mesh->tet_count)
        reader_fail(r, node->source, "the <flexcomp> has no elements");
}

bool read_flex_mesh(Reader *r, const XmlNode *node, int counts[3], TetMesh *mesh) {
    enum { GRID, DIRECT, GMSH };
    int type = read_choice(r, node, "type",
                           "grid direct gmsh box cylinder ellipsoid square disc circle mesh", GRID);
    bool is_supported_type = type == GRID || type == DIRECT || type == GMSH;
    int dimensions = type == GMSH ? 3 : 2;
    read_integer(r, node, "dim", &dimensions);
    if (!is_supported_type || dimensions != 3) {
        reader_unsupported(r, node->source, "a <flexcomp> %s",
                           !is_supported_type ? "of a type other than grid, direct or gmsh"
                                              : "without dim=\"3\"");
        return false;
    }
    if (type == GRID) {
        read_grid(r, node, counts, mesh);
    } else if (type == DIRECT) {
        read_direct(r, node, mesh);
    } else {
        read_required(r, node, "file");
        const char *path = asset_path(r, node);
        if (path)
            reader_record(r, gmsh_read(&r->files, path, node->source, r->scratch, mesh, r->error));
    }
    return reader_ok(r);
}

void check_tets(Reader *r, const XmlNode *node, TetMesh *mesh) {
    orient_tets(mesh);
    for (int t = 0; t < mesh->tet_count && reader_ok(r); t++) {
        const int *corners = mesh->tets[t];
        double quality = tet_quality(mesh, corners);
        if (!(quality > MIN_TET_QUALITY))
            reader_fail(r, node->source,
                        "element %d of flexcomp '%s', with points %d %d %d %d, is %s", t,
                        read_label(node).name, corners[0], corners[1], corners[2], corners[3],
                        quality < -MIN_TET_QUALITY ? "inverted: swap two of them" : "flat");
    }
}
