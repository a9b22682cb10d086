/* The points and tetrahedra of a <flexcomp>. */
#include "host/formats/mjcf/assets.h"
#include "host/formats/mjcf/flexes.h"
#include "host/model/soft.h"

/* An element is flat if its volume is below this share of the cube of its longest edge. */
#define MIN_FULLNESS 1e-7

/* Six around the diagonal that points away from the grid's middle. Mirrored so, a grid bends alike
 * both ways, and no element has only surface points. */
static void split_cell(const int counts[3], const int cell[3], TetMesh *mesh) {
    const int strides[3] = {counts[1] * counts[2], counts[2], 1};
    int start = 0, steps[3];
    for (int k = 0; k < 3; k++) {
        bool mirrored = 2 * cell[k] + 2 < counts[k];
        start += (cell[k] + mirrored) * strides[k];
        steps[k] = mirrored ? -strides[k] : strides[k];
    }
    for (int order = 0; order < 6; order++) {
        int first = order / 2, second = (first + 1 + order % 2) % 3;
        int *tet = mesh->tets[mesh->tet_count++];
        bool is_odd = (order + (steps[0] < 0) + (steps[1] < 0) + (steps[2] < 0)) % 2;
        tet[0] = start;
        tet[1 + is_odd] = start + steps[first];
        tet[2 - is_odd] = start + steps[first] + steps[second];
        tet[3] = start + steps[0] + steps[1] + steps[2];
    }
}

static void make_grid(Reader *r, const XmlNode *node, int counts[3], TetMesh *mesh) {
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
    mesh->point_count = counts[0] * counts[1] * counts[2];
    mesh->points = ARENA_ARRAY(r->scratch, vec3, mesh->point_count);
    mesh->tets = arena_allocate(r->scratch, 6 * (size_t)mesh->point_count, sizeof *mesh->tets);
    for (int i = 0; i < mesh->point_count && reader_has(r, mesh->tets); i++) {
        const int cell[3] = {i / counts[2] / counts[1], i / counts[2] % counts[1], i % counts[2]};
        vec3 place = add_scaled(v3(cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5), wanted, -0.5);
        mesh->points[i] = times(place, spacing);
        if (cell[0] + 1 < counts[0] && cell[1] + 1 < counts[1] && cell[2] + 1 < counts[2])
            split_cell(counts, cell, mesh);
    }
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
    int dimensions = type == GMSH ? 3 : 2;
    read_integer(r, node, "dim", &dimensions);
    if (type > GMSH || dimensions != 3) {
        reader_unsupported(r, node->source, "a <flexcomp> %s",
                           type > GMSH ? "of a type other than grid, direct or gmsh"
                                       : "without dim=\"3\"");
        return false;
    }
    if (type == GRID) {
        make_grid(r, node, counts, mesh);
    } else if (type == DIRECT) {
        read_direct(r, node, mesh);
    } else {
        read_required(r, node, "file");
        const char *path = asset_path(r, node);
        if (path)
            reader_take(r, gmsh_read(&r->files, path, node->source, r->scratch, mesh, r->error));
    }
    return reader_ok(r);
}

/* Each shell of the grid becomes an ellipsoid. */
void round_grid(TetMesh *mesh) {
    vec3 half = abs3(mesh->points[0]);
    for (vec3 *point = mesh->points; point < mesh->points + mesh->point_count; point++) {
        vec3 unit = times(*point, v3(1 / half.x, 1 / half.y, 1 / half.z));
        *point = times(mul(normalized(unit), largest_part(unit)), half);
    }
}

static double fullness(const TetMesh *mesh, const int corners[4]) {
    vec3 points[4];
    double longest = 1e-100;
    for (int a = 0; a < 4; a++) {
        points[a] = mesh->points[corners[a]];
        for (int b = 0; b < a; b++)
            longest = fmax(longest, norm(sub(points[a], points[b])));
    }
    return tet_volume(points) / (longest * longest * longest);
}

/* A whole mesh may have the other hand. */
void check_tets(Reader *r, const XmlNode *node, TetMesh *mesh) {
    int inverted = 0;
    for (int t = 0; t < mesh->tet_count; t++)
        inverted += fullness(mesh, mesh->tets[t]) < 0;
    for (int t = 0; t < mesh->tet_count && reader_ok(r); t++) {
        int *corners = mesh->tets[t], last = corners[3];
        if (inverted == mesh->tet_count && inverted > 1)
            corners[3] = corners[2], corners[2] = last;
        double share = fullness(mesh, corners);
        if (!(share > MIN_FULLNESS))
            reader_fail(r, node->source,
                        "element %d of flexcomp '%s', with points %d %d %d %d, is %s", t,
                        read_label(node).name, corners[0], corners[1], corners[2], corners[3],
                        share < -MIN_FULLNESS ? "inverted: swap two of them" : "flat");
    }
}
