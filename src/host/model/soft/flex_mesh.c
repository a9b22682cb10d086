/* Builds the meshes of soft bodies, and measures the quality of elements. */
#include "host/model/soft/flex_mesh.h"

#include <string.h>

#include "host/model/assets/closed_mesh.h"
#include "host/model/soft/bodies.h"

/* Splits a cell into six tetrahedra around the diagonal that points away from the grid's middle.
 * A grid that is mirrored in this way bends alike in both directions, and no element has only
 * surface points. */
static void split_cell(const int counts[3], const int cell[3], FlexMesh *mesh) {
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

/* Splits a square along the same diagonal as MuJoCo. */
static void split_square(int first, int stride, FlexMesh *mesh) {
    for (int half = 0; half < 2; half++) {
        int *corners = mesh->triangles[mesh->triangle_count++];
        corners[0] = first;
        corners[1] = first + stride + half;
        corners[2] = half ? first + 1 : first + stride + 1;
    }
}

bool make_flex_grid(const int counts[3], vec3 spacing, Arena *arena, FlexMesh *mesh) {
    *mesh = (FlexMesh){.point_count = counts[0] * counts[1] * counts[2]};
    mesh->points = ARENA_ARRAY(arena, vec3, mesh->point_count);
    mesh->tets = arena_allocate(arena, 6 * (size_t)mesh->point_count, sizeof *mesh->tets);
    mesh->triangles = arena_allocate(arena, 2 * (size_t)mesh->point_count, sizeof *mesh->triangles);
    if (arena->exhausted)
        return false;
    vec3 extent = v3(counts[0], counts[1], counts[2]);
    for (int i = 0; i < mesh->point_count; i++) {
        const int cell[3] = {i / counts[2] / counts[1], i / counts[2] % counts[1], i % counts[2]};
        vec3 centered = add_scaled(v3(cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5), extent, -0.5);
        mesh->points[i] = times(centered, spacing);
        if (cell[0] + 1 == counts[0] || cell[1] + 1 == counts[1])
            continue;
        if (counts[2] == 1)
            split_square(i, counts[1], mesh);
        else if (cell[2] + 1 < counts[2])
            split_cell(counts, cell, mesh);
    }
    return true;
}

void map_grid_to_ellipsoid(FlexMesh *mesh) {
    vec3 half = abs3(mesh->points[0]);
    for (vec3 *point = mesh->points; point < mesh->points + mesh->point_count; point++) {
        vec3 unit = times(*point, v3(1 / half.x, 1 / half.y, half.z > 0 ? 1 / half.z : 0));
        *point = times(mul(normalized(unit), max_abs3(unit)), half);
    }
}

void transform_flex_mesh(FlexMesh *mesh, vec3 scale, quat rotation, vec3 translation) {
    for (vec3 *point = mesh->points; point < mesh->points + mesh->point_count; point++)
        *point = add_product(translation, quat_matrix(rotation), times(*point, scale));
}

double tet_quality(const FlexMesh *mesh, const int corners[4]) {
    vec3 points[4];
    double longest = 1e-100;
    for (int a = 0; a < 4; a++) {
        points[a] = mesh->points[corners[a]];
        for (int b = 0; b < a; b++)
            longest = fmax(longest, norm(sub(points[a], points[b])));
    }
    return tet_volume(points) / (longest * longest * longest);
}

double triangle_quality(const FlexMesh *mesh, const int corners[3]) {
    vec3 first = sub(mesh->points[corners[1]], mesh->points[corners[0]]),
         second = sub(mesh->points[corners[2]], mesh->points[corners[0]]);
    double longest = fmax(fmax(norm(first), norm(second)), fmax(norm(sub(first, second)), 1e-100));
    return norm(cross(first, second)) / (2 * longest * longest);
}

static bool is_flat(const Triangles *file, int triangle) {
    FlexMesh mesh = {.points = file->points};
    return !(triangle_quality(&mesh, file->corners[triangle]) > MIN_ELEMENT_QUALITY);
}

/* A polygon with three corners in a line may have been cut along that line. Flipping the flat
 * triangle's long edge uses the middle corner too. A polygon's triangles follow one another, and
 * share no point with another polygon's. */
static void flip_flat_triangle(Triangles *file, int flat, int other) {
    int *a = file->corners[flat], *b = file->corners[other];
    for (int i = 0; i < 9 && is_flat(file, flat) && !is_flat(file, other); i++) {
        int j = i / 3, k = i % 3, from = a[j], to = a[(j + 1) % 3], middle = a[(j + 2) % 3];
        vec3 at = file->points[middle];
        if (b[k] != to || b[(k + 1) % 3] != from ||
            dot(sub(file->points[from], at), sub(file->points[to], at)) >= 0)
            continue;
        /* The flat triangle's place gets the half that touches the rest of the fan. */
        int apex = b[(k + 2) % 3];
        memcpy(a, (int[]){to, middle, apex}, sizeof *file->corners);
        memcpy(b, (int[]){middle, from, apex}, sizeof *file->corners);
    }
}

bool make_shell_mesh(Triangles file, Arena *arena, FlexMesh *mesh) {
    for (int t = 1; t < file.count; t++)
        flip_flat_triangle(&file, t, t - 1);
    for (int t = file.count - 1; t > 0; t--)
        flip_flat_triangle(&file, t - 1, t);

    int total = file.listed_count + file.point_count, count = 0;
    vec3 *points = ARENA_ARRAY(arena, vec3, total);
    int *numbers = ARENA_ARRAY(arena, int, total);
    if (arena->exhausted)
        return false;
    for (int i = 0; i < total; i++)
        points[i] = i < file.listed_count ? file.listed[i] : file.points[i - file.listed_count];
    const RoundedPoint *sorted = sort_points(points, total, arena);
    if (!sorted)
        return false;
    for (int i = 0; i < total; i++)
        numbers[sorted[i].point] = i && !compare_rounded(&sorted[i - 1], &sorted[i])
                                       ? numbers[sorted[i - 1].point]
                                       : sorted[i].point;
    for (int i = 0; i < total; i++) {
        points[count] = points[i];
        numbers[i] = numbers[i] == i ? count++ : numbers[numbers[i]];
    }
    for (int i = 0; i < 3 * file.count; i++)
        file.corners[i / 3][i % 3] = numbers[file.listed_count + file.corners[i / 3][i % 3]];
    *mesh = (FlexMesh){count, 0, file.count, points, NULL, file.corners};
    return true;
}

void orient_tets(FlexMesh *mesh) {
    int inverted = 0;
    for (int t = 0; t < mesh->tet_count; t++)
        inverted += tet_quality(mesh, mesh->tets[t]) < 0;
    if (inverted < mesh->tet_count || inverted < 2)
        return;
    for (int t = 0; t < mesh->tet_count; t++) {
        int *corners = mesh->tets[t], last = corners[3];
        corners[3] = corners[2];
        corners[2] = last;
    }
}
