/* Each array of assets concatenates the rows of all meshes, height fields, soft bodies or visuals.
 */
#include "host/model/compile/asset_arrays.h"

#include "host/model/assets/mesh.h"
#include "host/model/compile/model_arrays.h"
#include "host/support/dense.h"

/* The columns are an array's name, its type, its rows, and its width or 0 for a vector. */
#define ASSET_ARRAYS(X)                                                                            \
    X(mesh_vertadr, int32_t, model->count.objects[STX_MESH], 0)                                    \
    X(mesh_vertnum, int32_t, model->count.objects[STX_MESH], 0)                                    \
    X(mesh_faceadr, int32_t, model->count.objects[STX_MESH], 0)                                    \
    X(mesh_facenum, int32_t, model->count.objects[STX_MESH], 0)                                    \
    X(mesh_vert, double, vertices, 3)                                                              \
    X(mesh_face, int32_t, faces, 3)                                                                \
    X(hfield_adr, int32_t, model->count.height_fields, 0)                                          \
    X(hfield_nrow, int32_t, model->count.height_fields, 0)                                         \
    X(hfield_ncol, int32_t, model->count.height_fields, 0)                                         \
    X(hfield_size, double, model->count.height_fields, 4)                                          \
    X(hfield_data, double, heights, 0)                                                             \
    X(flex_faceadr, int32_t, model->count.flexes, 0)                                               \
    X(flex_facenum, int32_t, model->count.flexes, 0)                                               \
    X(flex_face, int32_t, surface_triangles, 3)                                                    \
    X(node_bodyid, int32_t, model->count.nodes, 0)                                                 \
    X(visual_bodyid, int32_t, model->count.visuals, 0)                                             \
    X(visual_type, int32_t, model->count.visuals, 0)                                               \
    X(visual_pos, double, model->count.visuals, 3)                                                 \
    X(visual_quat, double, model->count.visuals, 4)                                                \
    X(visual_size, double, model->count.visuals, 3)                                                \
    X(visual_rgba, double, model->count.visuals, 4)                                                \
    X(visual_hasrgba, int32_t, model->count.visuals, 0)                                            \
    X(visual_trimeshid, int32_t, model->count.visuals, 0)

typedef struct AssetArrays {
#define X(name, type, rows, width) type *name;
    ASSET_ARRAYS(X)
#undef X
} AssetArrays;

const char *asset_array_name(int index) {
    static const char *const NAMES[] = {
#define X(name, type, rows, width) #name,
        ASSET_ARRAYS(X)
#undef X
    };
    _Static_assert(LENGTH(NAMES) == ASSET_ARRAY_COUNT, "ASSET_ARRAY_COUNT must count the rows");
    return index < ASSET_ARRAY_COUNT ? NAMES[index] : NULL;
}

static bool is_sdf(const ModelMesh *mesh) {
    return mesh->distance_field.sdf.facets.end > 0;
}

static int count_vertices(const ModelMesh *mesh) {
    return is_sdf(mesh) ? mesh->distance_field.sdf.fans.end : mesh->hull.vertex_count;
}

static int count_triangles(const ModelMesh *mesh) {
    return is_sdf(mesh) ? mesh->distance_field.sdf.facets.end
                        : mesh->hull.corner_count - 2 * mesh->hull.face_count;
}

static void fill_meshes(const stx_model *model, const AssetArrays *a) {
    int vertices = 0, faces = 0;
    for (int index = 0; index < model->count.objects[STX_MESH]; index++) {
        const ModelMesh *mesh = &model->meshes[index];
        const SdfView *tables = &mesh->distance_field.tables;
        a->mesh_vertadr[index] = vertices;
        a->mesh_vertnum[index] = count_vertices(mesh);
        a->mesh_faceadr[index] = faces;
        a->mesh_facenum[index] = count_triangles(mesh);
        for (int k = 0; k < count_vertices(mesh); k++)
            store3(ROW(a->mesh_vert, vertices + k, 3),
                   is_sdf(mesh) ? tables->points[k].position : mesh->hull.positions[k]);
        int (*corners)[3] = (int (*)[3])a->mesh_face + faces;
        for (int k = 0; k < 3 * mesh->distance_field.sdf.facets.end; k++)
            corners[k / 3][k % 3] = tables->facets[k / 3].corner[k % 3];
        if (!is_sdf(mesh))
            hull_triangles(&mesh->hull, corners);
        vertices += count_vertices(mesh);
        faces += count_triangles(mesh);
    }
}

static void fill_height_fields(const stx_model *model, const AssetArrays *a) {
    for (int i = 0, first = 0; i < model->count.height_fields; i++) {
        const ModelHeightField *field = &model->height_fields[i];
        a->hfield_adr[i] = first;
        a->hfield_nrow[i] = field->rows;
        a->hfield_ncol[i] = field->columns;
        dense_copy(ROW(a->hfield_size, i, 4), field->size, 4);
        dense_copy(a->hfield_data + first, field->heights, (ptrdiff_t)field->rows * field->columns);
        first += field->rows * field->columns;
    }
}

static void fill_flexes(const stx_model *model, const AssetArrays *a) {
    for (int i = 0, first = 0; i < model->count.flexes; first += a->flex_facenum[i++]) {
        a->flex_faceadr[i] = first;
        a->flex_facenum[i] = model->flexes[i].surface_count;
        for (int k = 0; k < 3 * a->flex_facenum[i]; k++)
            a->flex_face[3 * first + k] = model->flexes[i].surface[k / 3].node[k % 3];
    }
    for (int node = 0; node < model->count.nodes; node++)
        a->node_bodyid[node] = model->nodes[node].body;
}

static void fill_visuals(const stx_model *model, const AssetArrays *a) {
    for (int i = 0; i < model->count.visuals; i++) {
        const ModelVisual *visual = &model->visuals[i];
        a->visual_bodyid[i] = visual->body;
        a->visual_type[i] = (int32_t)visual->type;
        store3(ROW(a->visual_pos, i, 3), visual->position);
        store_quat(ROW(a->visual_quat, i, 4), visual->rotation);
        store3(ROW(a->visual_size, i, 3), visual->size);
        dense_copy(ROW(a->visual_rgba, i, 4), visual->color, 4);
        a->visual_hasrgba[i] = visual->has_color;
        a->visual_trimeshid[i] = visual->triangle_mesh;
    }
}

stx_status export_asset_arrays(stx_model *model, stx_array *arrays, stx_error *error) {
    int64_t vertices = 0, faces = 0, heights = 0, surface_triangles = 0;
    for (int i = 0; i < model->count.flexes; i++)
        surface_triangles += model->flexes[i].surface_count;
    for (int mesh = 0; mesh < model->count.objects[STX_MESH]; mesh++) {
        vertices += count_vertices(&model->meshes[mesh]);
        faces += count_triangles(&model->meshes[mesh]);
    }
    for (int i = 0; i < model->count.height_fields; i++)
        heights += (int64_t)model->height_fields[i].rows * model->height_fields[i].columns;
    if (vertices + faces + heights > INT32_MAX)
        return fail_at(error, STX_ERROR_MODEL, model->source,
                       "its meshes and height fields pass the limit of %d points", INT32_MAX);
    AssetArrays a;
#define X(name, type, rows, width)                                                                 \
    a.name = ARENA_ARRAY(&model->arena, type, (size_t)(rows) * ((width) ? (width) : 1));           \
    *arrays++ = host_array(a.name, sizeof(type) == sizeof(double) ? STX_FLOAT64 : STX_INT32,       \
                           (width) ? 2 : 1, (int)(rows), width);
    ASSET_ARRAYS(X)
#undef X
    if (model->arena.exhausted)
        return fail_memory(error);
    fill_meshes(model, &a);
    fill_height_fields(model, &a);
    fill_flexes(model, &a);
    fill_visuals(model, &a);
    return STX_OK;
}
