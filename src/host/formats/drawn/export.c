/* Implements the public functions that give a model's triangle meshes and textures. */
#include "host/formats/visuals.h"

typedef enum Quantity { CORNERS, NORMALS, TEXCOORDS, COLORS } Quantity;

static stx_status check_index(const char *kind, int index, int count, stx_error *error) {
    return index >= 0 && index < count
               ? STX_OK
               : fail(error, STX_ERROR_ARGUMENT, "there is no %s %d: the model has %d", kind, index,
                      count);
}

/* Returns how many numbers each triangle has. */
static int width_of(const TriangleMesh *mesh, Quantity quantity) {
    return quantity == TEXCOORDS ? (mesh->texcoords ? 6 : 0)
           : quantity == COLORS  ? (mesh->has_colors ? 3 : 0)
                                 : 9;
}

static float value_of(const TriangleMesh *mesh, Quantity quantity, int triangle, int k) {
    int corner = k / 3;
    switch (quantity) {
    case NORMALS:
        return (float)mesh->shading[triangle].normal[corner][k % 3] / 127;
    case TEXCOORDS:
        return mesh->texcoords[triangle].uv[k / 2][k % 2];
    case COLORS:
        return (float)mesh->shading[triangle].color[k] / 255;
    case CORNERS:
        break;
    }
    return mesh->triangles[triangle].corner[corner][k % 3];
}

stx_status stx_model_trimesh(const stx_model *model, int index, const char *quantity, float *values,
                             size_t *count, stx_error *error) {
    if (!model || !quantity || !count)
        return fail_null(error);
    const TriangleMesh *mesh = NULL;
    TRY(check_name("quantity", &quantity, NAME_LIST("corners", "normals", "texcoords", "colors"),
                   (Source){NULL, 0}, error));
    TRY(check_index("triangle mesh", index, model->count.triangle_meshes, error));
    TRY(model_triangle_mesh(model, index, &mesh, error));
    Quantity chosen = (Quantity)word_index("corners normals texcoords colors", quantity);
    int width = width_of(mesh, chosen);
    size_t needed = (size_t)mesh->triangle_count * (size_t)width;
    if (values && *count < needed)
        return fail(error, STX_ERROR_ARGUMENT, "the %s need room for %zu numbers, not %zu",
                    quantity, needed, *count);
    *count = needed;
    for (int triangle = 0; values && triangle < mesh->triangle_count; triangle++)
        for (int k = 0; k < width; k++)
            *values++ = value_of(mesh, chosen, triangle, k);
    return STX_OK;
}

stx_status stx_model_texture(const stx_model *model, int index, stx_array *texels,
                             stx_error *error) {
    if (!model || !texels)
        return fail_null(error);
    const Texture *texture = NULL;
    TRY(check_index("texture", index, model->count.objects[STX_TEXTURE], error));
    TRY(model_texture(model, index, &texture, error));
    *texels = (stx_array){(void *)texture->texels,
                          STX_INT32,
                          STX_HOST,
                          3,
                          {texture->faces, texture->height, texture->width},
                          mipmap_start(texture, 1)};
    return STX_OK;
}
