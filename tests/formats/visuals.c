/* Tests the hierarchies and mipmaps that are built on demand. tests/python compares the triangles
 * and the texels with MuJoCo's. */
#include "host/formats/visuals.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "host/formats/drawn/texels.h"
#include "host/formats/drawn/triangles.h"
#include "support/support.h"

enum { TRIANGLES = 3000 };

/* Checks a subtree, whose leaves must continue from `*next`. Returns its number of levels. */
static int check_node(const TriangleMesh *mesh, const MeshNode *node, int *next) {
    int first = *next, levels = 1;
    if (node->triangles <= MAX_LEAF_TRIANGLES) {
        *next += (int)node->triangles;
    } else {
        cr_assert(node->axis < 3 && node->children % 2 == 0 &&
                  node->children + 1 < mesh->node_count);
        const MeshNode *children = mesh->nodes + node->children;
        cr_assert(node->triangles == children[0].triangles + children[1].triangles);
        int axis = (int)node->axis, lower = check_node(mesh, children, next),
            upper = check_node(mesh, children + 1, next);
        cr_assert_leq(children[0].low[axis], children[1].high[axis]);
        levels += lower > upper ? lower : upper;
    }
    for (int axis = 0; axis < 3; axis++) {
        float low = INFINITY, high = -INFINITY;
        for (int k = 3 * first; k < 3 * *next; k++) {
            low = fminf(low, mesh->triangles[k / 3].corner[k % 3][axis]);
            high = fmaxf(high, mesh->triangles[k / 3].corner[k % 3][axis]);
        }
        cr_assert(node->low[axis] == low && node->high[axis] == high);
    }
    return levels;
}

typedef enum Layout { SCATTERED, COINCIDENT, GEOMETRIC, LAYOUTS } Layout;

/* Triangles that shrink geometrically make the heuristic split off a few at a time. */
static vec3 corner_of(Layout layout, int corner) {
    int triangle = corner / 3;
    vec3 offset = unit3(corner % 3);
    if (layout == SCATTERED)
        return add_scaled(
            v3(noise(3ULL * triangle), noise(3ULL * triangle + 1), noise(3ULL * triangle + 2)),
            offset, 0.05);
    return layout == COINCIDENT
               ? offset
               : mul(add_scaled(unit3(triangle % 3), offset, 0.01), 1e8 * pow(0.98, triangle));
}

Test(formats_visuals, a_hierarchy_holds_every_triangle_within_the_depth) {
    for (int layout = 0; layout < LAYOUTS; layout++) {
        Arena arena = {0};
        DrawnTriangles drawn = {{ARENA_ARRAY(&arena, vec3, 3 * TRIANGLES),
                                 arena_allocate(&arena, TRIANGLES, sizeof(int[3])), 3 * TRIANGLES,
                                 TRIANGLES, NULL, 0},
                                ARENA_ARRAY(&arena, TriangleTexcoords, TRIANGLES),
                                NULL};
        for (int k = 0; k < 3 * TRIANGLES; k++) {
            drawn.triangles.points[k] = corner_of((Layout)layout, k);
            drawn.triangles.corners[k / 3][k % 3] = k;
            drawn.texcoords[k / 3].uv[k % 3][0] = (float)k;
        }
        TriangleMesh *mesh = make_triangle_mesh(&drawn, &arena);
        int next = 0, levels = check_node(mesh, mesh->nodes, &next);
        cr_expect_leq(levels, layout == GEOMETRIC ? MAX_MESH_DEPTH : 16);
        cr_expect(next == TRIANGLES && (uintptr_t)mesh->nodes % 64 == 0);
        bool is_seen[3 * TRIANGLES] = {0};
        for (int k = 0; k < 3 * TRIANGLES; k++) {
            int original = (int)mesh->texcoords[k / 3].uv[k % 3][0];
            const float *xyz = mesh->triangles[k / 3].corner[k % 3];
            cr_assert(!is_seen[original] && xyz[1] == (float)drawn.triangles.points[original].y);
            cr_assert_leq(norm(v3(xyz[0], xyz[1], xyz[2])), mesh->radius);
            is_seen[original] = true;
        }
        free(mesh);
        arena_free(&arena);
    }
}

Test(formats_visuals, each_level_of_a_mipmap_averages_the_one_before) {
    uint32_t texels[2][2][5] = {{{0, 4, 10, 20, 30}, {8, 12, 40, 50, 60}}};
    for (int k = 0; k < 10; k++)
        texels[1][k / 5][k % 5] = texels[0][k / 5][k % 5] << 24 | 0xFF00;
    Texture *texture = make_texture(TEXTURE_CUBE, &(Image){(uint32_t *)texels, 5, 2, 2});
    const uint32_t smaller[] = {6, 35, 6 << 24 | 0xFF00, 35 << 24 | 0xFF00, 21, 21 << 24 | 0xFF00};
    cr_assert_eq(texture->levels, 3);
    cr_expect_arr_eq(texture->texels, texels, sizeof texels);
    cr_expect_arr_eq(texture->texels + mipmap_start(texture, 1), smaller, sizeof smaller);
    free(texture);
}

static void *read_first_mesh(void *model) {
    const TriangleMesh *mesh = NULL;
    model_triangle_mesh(model, 0, &mesh, NULL);
    return (void *)mesh;
}

Test(formats_visuals, a_file_in_memory_is_copied_and_read_once) {
    char text[] = "v 0 0 0\nv 1.5 0 0\nv 0 1 0\nf 1 2 3\n";
    stx_load_options options = stx_load_defaults();
    options.files = &(stx_file){"a.obj", text, strlen(text)};
    options.file_count = 1;
    stx_model *model = NULL;
    MUST(stx_model_from_string("<robot><link name='a'><visual><geometry><mesh filename='a.obj'/>"
                               "</geometry></visual></link></robot>",
                               &options, &model, &error));
    memset(text, '#', strlen(text));
    pthread_t thread;
    void *theirs = NULL;
    cr_assert_eq(pthread_create(&thread, NULL, read_first_mesh, model), 0);
    const TriangleMesh *mesh = read_first_mesh(model);
    pthread_join(thread, &theirs);
    cr_assert(mesh == theirs && mesh->triangle_count == 1);
    cr_expect_eq(mesh->nodes->high[0], 1.5F);
    cr_expect_eq(stx_model_trimesh(model, 0, "corners", (float[8]){0}, &(size_t){8}, NULL),
                 STX_ERROR_ARGUMENT);
    stx_model_free(model);
}

Test(formats_visuals, full_extents_pass_a_limited_hull) {
    stx_model *model = load_text("<asset><mesh name='a' maxhullvert='4' "
                                 "vertex='3 0 0 -3 0 0 0 2 0 0 -2 0 0 0 1 0 0 -1' "
                                 "face='0 2 4 2 1 4 1 3 4 3 0 4 2 0 5 1 2 5 3 1 5 0 3 5'/></asset>"
                                 "<worldbody><geom type='mesh' mesh='a'/></worldbody>");
    const ModelMesh *mesh = model->meshes;
    EXPECT_NEAR(norm(sub(mesh->full_extents, v3(1, 2, 3))), 0, 1e-9);
    cr_expect_eq(((const TriangleMesh *)read_first_mesh(model))->triangle_count, 8);
    cr_expect_eq(mesh->hull.vertex_count, 4);
    stx_model_free(model);
}
