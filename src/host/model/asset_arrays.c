#include "host/model/asset_arrays.h"

#include "host/model/model_arrays.h"
#include "host/support/dense.h"

/* Name, type, rows, and width or 0. */
#define ASSET_ARRAYS(X)                                                                            \
    X(mesh_vertadr, int32_t, model->count.meshes, 0)                                               \
    X(mesh_vertnum, int32_t, model->count.meshes, 0)                                               \
    X(mesh_faceadr, int32_t, model->count.meshes, 0)                                               \
    X(mesh_facenum, int32_t, model->count.meshes, 0)                                               \
    X(mesh_vert, double, vertices, 3)                                                              \
    X(mesh_face, int32_t, faces, 3)                                                                \
    X(hfield_adr, int32_t, model->count.height_fields, 0)                                          \
    X(hfield_nrow, int32_t, model->count.height_fields, 0)                                         \
    X(hfield_ncol, int32_t, model->count.height_fields, 0)                                         \
    X(hfield_size, double, model->count.height_fields, 4)                                          \
    X(hfield_data, double, heights, 0)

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
    _Static_assert(LENGTH(NAMES) == ASSET_ARRAY_COUNT, "the header counts them");
    return index < ASSET_ARRAY_COUNT ? NAMES[index] : NULL;
}

/* Each face is cut into a fan. */
static int count_triangles(const ConvexHull *hull) {
    return hull->corner_count - 2 * hull->face_count;
}

static void fill_meshes(const stx_model *model, const AssetArrays *a) {
    int vertices = 0, faces = 0;
    for (int mesh = 0; mesh < model->count.meshes; mesh++) {
        const ConvexHull *hull = &model->meshes[mesh].hull;
        a->mesh_vertadr[mesh] = vertices;
        a->mesh_vertnum[mesh] = hull->vertex_count;
        a->mesh_faceadr[mesh] = faces;
        a->mesh_facenum[mesh] = count_triangles(hull);
        for (int vertex = 0; vertex < hull->vertex_count; vertex++)
            store3(ROW(a->mesh_vert, vertices + vertex, 3), hull->positions[vertex]);
        vertices += hull->vertex_count;
        for (const Range *face = hull->faces; face < hull->faces + hull->face_count; face++) {
            for (int corner = face->first + 2; corner < face->end; corner++, faces++) {
                int32_t *triangle = ROW(a->mesh_face, faces, 3);
                triangle[0] = hull->corners[face->first];
                triangle[1] = hull->corners[corner - 1];
                triangle[2] = hull->corners[corner];
            }
        }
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

stx_status export_asset_arrays(stx_model *model, stx_array *arrays, stx_error *error) {
    int64_t vertices = 0, faces = 0, heights = 0;
    for (int mesh = 0; mesh < model->count.meshes; mesh++) {
        vertices += model->meshes[mesh].hull.vertex_count;
        faces += count_triangles(&model->meshes[mesh].hull);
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
    return STX_OK;
}
