/* Allocates images, and averages the levels of a mipmap from them. */
#include <stdlib.h>
#include <string.h>

#include "host/formats/drawn/texels.h"

stx_status allocate_image(Image *image, Source source, Arena *arena, stx_error *error) {
    if (image->width < 1 || image->height < 1)
        return fail_at(error, STX_ERROR_MODEL, source,
                       "a texture needs a positive width and height");
    if (image->width > MAX_TEXTURE_SIDE || image->height > MAX_TEXTURE_SIDE ||
        face_texels(image) * (size_t)image->faces > MAX_TEXELS)
        return fail_at(
            error, STX_ERROR_MODEL, source,
            "a texture of %d by %d passes the limit of %d texels on a side, or %d in all",
            image->width, image->height, MAX_TEXTURE_SIDE, MAX_TEXELS);
    image->texels = ARENA_ARRAY(arena, uint32_t, face_texels(image) * (size_t)image->faces);
    return image->texels ? STX_OK : fail_memory(error);
}

/* Returns the mean of a rectangle of at most 3 by 3 texels. */
static uint32_t box_mean(const uint32_t *corner, ptrdiff_t stride, int columns, int rows) {
    uint32_t sums[4] = {0}, count = (uint32_t)(columns * rows), mean = 0;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            for (int k = 0; k < 4; k++)
                sums[k] += corner[row * stride + column] >> 8 * k & 0xFF;
    for (int k = 0; count && k < 4; k++)
        mean |= (sums[k] + count / 2) / count << 8 * k;
    return mean;
}

/* Where a side is odd, its last texel joins the two before it. */
static void halve(const uint32_t *from, int width, int height, uint32_t *to) {
    int columns = mipmap_side(width, 1), rows = mipmap_side(height, 1);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            *to++ = box_mean(from + 2 * ((ptrdiff_t)row * width + column), width,
                             column + 1 < columns ? 2 : width - 2 * column,
                             row + 1 < rows ? 2 : height - 2 * row);
}

Texture *make_texture(TextureType type, const Image *image) {
    Texture layout = {.type = type};
    if (image->texels)
        layout = (Texture){NULL, type, image->width, image->height, image->faces, 1};
    while (layout.levels && (layout.width | layout.height) >> layout.levels)
        layout.levels++;
    Texture *texture =
        malloc(sizeof layout + sizeof(uint32_t) * mipmap_start(&layout, layout.levels));
    if (!texture)
        return NULL;
    *texture = layout;
    if (!image->texels)
        return texture;
    uint32_t *texels = (uint32_t *)(texture + 1);
    texture->texels = memcpy(texels, image->texels, sizeof *texels * mipmap_start(texture, 1));
    for (int level = 0; level + 1 < texture->levels; level++) {
        size_t from = mipmap_start(texture, level), to = mipmap_start(texture, level + 1),
               end = mipmap_start(texture, level + 2), faces = (size_t)texture->faces;
        for (size_t face = 0; face < faces; face++)
            halve(texels + from + (to - from) / faces * face, mipmap_side(texture->width, level),
                  mipmap_side(texture->height, level), texels + to + (end - to) / faces * face);
    }
    return texture;
}
