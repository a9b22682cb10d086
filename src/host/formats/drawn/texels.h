/* Makes the texels of a texture from its source. */
#pragma once

#include "host/formats/sources.h"

/* A texture has at most this many texels in its first level, and this many on a side. */
enum { MAX_TEXELS = 1 << 26, MAX_TEXTURE_SIDE = 1 << 14 };

/* An Image has its faces in turn, each row by row, and texels as a Texture's. */
typedef struct Image {
    uint32_t *texels;
    int width, height, faces;
} Image;

/* Checks the size of an image, and allocates its texels. */
stx_status allocate_image(Image *image, Source source, Arena *arena, stx_error *error);

static inline size_t face_texels(const Image *image) {
    return (size_t)image->width * (size_t)image->height;
}

/* Returns an opaque texel. As in MuJoCo, the channels are rounded down. */
static inline uint32_t texel_of(vec3 color) {
    uint32_t texel = 0xFFU << 24;
    for (int k = 0; k < 3; k++)
        texel |= (uint32_t)(255 * fmin(fmax(component(color, k), 0), 1)) << 8 * k;
    return texel;
}

stx_status draw_builtin(const ModelTexture *texture, Arena *arena, Image *image, stx_error *error);

/* Reads the files of a texture, or its rows of a compiled model. */
stx_status read_texels(const Files *files, const ModelTexture *texture, Arena *arena, Image *image,
                       stx_error *error);

/* Returns one allocation that starts with the texture, or NULL if memory runs out. An image without
 * texels gives a texture without levels. */
Texture *make_texture(TextureType type, const Image *image);
