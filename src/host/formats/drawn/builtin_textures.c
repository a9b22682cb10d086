/* Draws MuJoCo's gradient, checker and flat textures, and their marks. */
#include <stdlib.h>

#include "host/formats/drawn/texels.h"

enum { FACE_UP = 2, FACE_DOWN = 3, FACE_FRONT = 4 };

/* A sigmoid leads from the second colour at a position of -1 to the first at 1. */
static uint32_t blend(const TextureSource *source, double position) {
    double weight = 0.5 * (1 + position / sqrt(1 + position * position) / (1 / sqrt(2)));
    weight = fmin(fmax(weight, 0), 1);
    return texel_of(add(mul(source->colors[0], weight), mul(source->colors[1], 1 - weight)));
}

/* A flat gradient goes by the distance from the middle, and a cube's by the elevation. */
static uint32_t gradient_texel(const TextureSource *source, const Image *image, int face, int row,
                               int column) {
    double x = 2.0 * column / fmax(image->width - 1, 1) - 1,
           y = 1 - 2.0 * row / fmax(image->height - 1, 1);
    if (image->faces == 1)
        return blend(source, 1 - 2 * sqrt(x * x + y * y));
    double distance = sqrt(1 + x * x + y * y);
    if (face != FACE_UP && face != FACE_DOWN)
        return blend(source, asin(y / distance) / (PI / 2));
    double elevation = 1 - acos(1 / distance) / (PI / 2);
    return blend(source, face == FACE_UP ? elevation : -elevation);
}

/* Returns a number from 0 to 1 that depends only on the index. */
static double noise(size_t index) {
    uint64_t bits = ((uint64_t)index + 1) * 0x9E3779B97F4A7C15ULL;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15ULL;
    return (double)(bits >> 11) * 0x1p-53;
}

static bool is_marked(const TextureSource *source, const Image *image, size_t index, int row,
                      int column) {
    switch (source->mark) {
    case MARK_EDGE:
        return row == 0 || column == 0 || row == image->height - 1 || column == image->width - 1;
    case MARK_CROSS:
        return abs(2 * row + 1 - image->height) < 2 || abs(2 * column + 1 - image->width) < 2;
    case MARK_RANDOM:
        return noise(index) < source->mark_probability;
    case MARK_NONE:
        break;
    }
    return false;
}

static void draw_face(const TextureSource *source, const Image *image, int face) {
    const uint32_t colors[2] = {texel_of(source->colors[0]), texel_of(source->colors[1])},
                   mark = texel_of(source->mark_color);
    size_t index = face_texels(image) * (size_t)face;
    for (int row = 0; row < image->height; row++) {
        for (int column = 0; column < image->width; column++, index++) {
            bool is_odd = (row < image->height / 2) != (column < image->width / 2);
            if (is_marked(source, image, index, row, column))
                image->texels[index] = mark;
            else if (source->builtin == BUILTIN_GRADIENT)
                image->texels[index] = gradient_texel(source, image, face, row, column);
            else if (source->builtin == BUILTIN_CHECKER)
                image->texels[index] = colors[is_odd != (face >= FACE_FRONT)];
            else
                image->texels[index] = colors[face == FACE_DOWN];
        }
    }
}

stx_status draw_builtin(const ModelTexture *texture, Arena *arena, Image *image, stx_error *error) {
    const TextureSource *source = texture->source;
    *image = texture->type == TEXTURE_2D ? (Image){NULL, source->width, source->height, 1}
                                         : (Image){NULL, source->width, source->width, CUBE_FACES};
    TRY(allocate_image(image, texture->label.source, arena, error));
    for (int face = 0; face < image->faces; face++)
        draw_face(source, image, face);
    return STX_OK;
}
