/* Runs Qhull, and converts its result to the tables of a ConvexHull. */
#include "host/model/assets/hull.h"

#include <libqhull_r/qhull_ra.h>

/* Faces are merged if they are coplanar within this fraction of the points' extent, which is a
 * little above the round-off of mesh files. */
#define COPLANAR_FRACTION 2e-5

/* Normals that differ by less than this are the same but for round-off. */
#define SAME_NORMAL 0x1p-26

/* Returns a face's normal without Qhull's round-off, which depends on the CPU that Qhull was built
 * for. A flat face has the direction of its vector area. A merged face needs Qhull's plane, which
 * no point lies far outside, so that is rounded. */
static vec3 face_normal(vec3 given, vec3 area) {
    double size = copysign(norm(area), dot(area, given));
    if (size != 0 && norm(sub(mul(area, 1 / size), given)) < SAME_NORMAL)
        return mul(area, 1 / size);
    vec3 steps = mul(given, 1 / SAME_NORMAL),
         rounded = v3(round(steps.x), round(steps.y), round(steps.z));
    return mul(rounded, 1 / norm(rounded));
}

/* Appends a face. `hull_indices` holds each point's index in the hull plus one, or 0 if it has
 * none. */
static void add_face(qhT *qh, facetT *facet, const vec3 *points, int *hull_indices,
                     ConvexHull *hull) {
    setT *ordered = qh_facet3vertex(qh, facet);
    int count = qh_setsize(qh, ordered), *corners = hull->corners + hull->corner_count;
    vec3 twice_area = zero3();
    for (int k = 0; k < count; k++) {
        int point = qh_pointid(qh, SETelemt_(ordered, k, vertexT)->point);
        if (!hull_indices[point]) {
            hull->positions[hull->vertex_count++] = points[point];
            hull_indices[point] = hull->vertex_count;
        }
        corners[k] = hull_indices[point] - 1;
        vec3 first = hull->positions[corners[0]], last = hull->positions[corners[k ? k - 1 : 0]];
        twice_area = add(twice_area, cross(sub(last, first), sub(points[point], first)));
    }
    qh_settempfree(qh, &ordered);
    FaceParams plane = {face_normal(load3(facet->normal), twice_area), -UNBOUNDED, 0};
    for (int k = 0; k < count; k++)
        plane.offset = fmax(plane.offset, dot(plane.normal, hull->positions[corners[k]]));
    double area = dot(twice_area, plane.normal) / 2;
    for (int k = 0; area < 0 && k < count / 2; k++) {
        int swapped = corners[k];
        corners[k] = corners[count - 1 - k];
        corners[count - 1 - k] = swapped;
    }
    plane.breadth = sqrt(fabs(area)) / 2;
    hull->planes[hull->face_count] = plane;
    hull->faces[hull->face_count++] = (Range){hull->corner_count, hull->corner_count + count};
    hull->corner_count += count;
}

static void add_edges(ConvexHull *hull) {
    for (int corner = 0; corner < hull->corner_count; corner++)
        hull->vertices[hull->corners[corner]].end++;
    for (int v = 0, first = 0; v < hull->vertex_count; v++) {
        int degree = hull->vertices[v].end;
        hull->vertices[v] = (Range){first, first};
        first += degree;
    }
    for (int face = 0; face < hull->face_count; face++) {
        Range corners = hull->faces[face];
        for (int k = corners.first, before = corners.end - 1; k < corners.end; before = k++)
            hull->edges[hull->vertices[hull->corners[before]].end++] =
                (HalfEdge){hull->corners[k], face};
    }
}

static bool copy_hull(qhT *qh, const vec3 *points, int count, Arena *arena, ConvexHull *hull) {
    int corners = 0;
    for (facetT *facet = qh->facet_list; facet && facet->next; facet = facet->next)
        corners += qh_setsize(qh, facet->vertices);
    *hull = (ConvexHull){.positions = ARENA_ARRAY(arena, vec3, qh->num_vertices),
                         .vertices = ARENA_ARRAY(arena, Range, qh->num_vertices),
                         .faces = ARENA_ARRAY(arena, Range, qh->num_facets),
                         .edges = ARENA_ARRAY(arena, HalfEdge, corners),
                         .planes = ARENA_ARRAY(arena, FaceParams, qh->num_facets),
                         .corners = ARENA_ARRAY(arena, int, corners)};
    int *hull_indices = ARENA_ARRAY(arena, int, count);
    if (arena->exhausted)
        return false;
    /* Qhull reports a failure by a long jump, and would otherwise end the program. */
    if (setjmp(qh->errexit))
        return false;
    qh->NOerrexit = False;
    for (facetT *facet = qh->facet_list; facet && facet->next; facet = facet->next)
        add_face(qh, facet, points, hull_indices, hull);
    qh->NOerrexit = True;
    add_edges(hull);
    return true;
}

static bool try_hull(char *command, const vec3 *points, int count, Arena *arena, ConvexHull *hull) {
    char *messages = NULL;
    size_t size = 0;
    FILE *quiet = open_memstream(&messages, &size);
    qhT *qh = malloc(sizeof *qh);
    bool made = false;
    if (quiet && qh) {
        qh_zero(qh, quiet);
        int exit_code = qh_new_qhull(qh, 3, count, (coordT *)points, False, command, NULL, quiet);
        arena->exhausted |= exit_code == qh_ERRmem;
        made = !exit_code && copy_hull(qh, points, count, arena, hull);
        qh->NOerrexit = True;
        qh_freeqhull(qh, !qh_ALL);
        /* Qhull leaks these two tables if memory ran out before it had filled them. */
        if (!qh->qhmem.LASTsize) {
            free(qh->qhmem.sizetable);
            free((void *)qh->qhmem.freelists);
        }
        qh_memfreeshort(qh, &(int){0}, &(int){0});
    } else {
        arena->exhausted = true;
    }
    if (quiet)
        fclose(quiet);
    free(messages);
    free(qh);
    return made;
}

bool convex_hull(const vec3 *points, int count, int max_vertices, Arena *arena, ConvexHull *hull) {
    double size = 0;
    for (int i = 1; i < count; i++)
        size = fmax(size, norm(sub(points[i], points[0])));
    char limit[32] = "", merged[96], plain[96], joggled[96];
    if (max_vertices != NONE)
        snprintf(limit, sizeof limit, " Q9 TA%d", max_vertices - 4);
    /* Q5 skips a last search for points outside the faces, which is quadratic in the repeated
     * corners of an STL file. Removing those instead would change the hull a little, and with it
     * the model's hash. */
    snprintf(merged, sizeof merged, "qhull Q5 C-0 C%g%s", COPLANAR_FRACTION * size, limit);
    snprintf(plain, sizeof plain, "qhull%s", limit);
    /* The last attempt joggles the input, which gives coplanar points a sliver of thickness. */
    snprintf(joggled, sizeof joggled, "qhull QJ%s", limit);
    return count >= 4 && size > 0 &&
           (try_hull(merged, points, count, arena, hull) ||
            try_hull(plain, points, count, arena, hull) ||
            try_hull(joggled, points, count, arena, hull));
}
