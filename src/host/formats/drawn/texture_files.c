/* Reads the texels of a texture from its files or from a compiled model, and assembles cubes. */
#include <string.h>

#include "host/formats/drawn/texels.h"
#include "host/formats/named_array.h"
#include "host/formats/png_file.h"

/* A pixel of one or two channels is grey, and one of two or four ends with alpha. */
static uint32_t pack_pixel(const uint8_t *samples, ptrdiff_t stride, int channels) {
    uint32_t red = samples[0],
             alpha = channels == 2 || channels == 4 ? samples[(channels - 1) * stride] : 0xFF;
    return alpha << 24 | (channels < 3 ? red * 0x010101
                                       : red | (uint32_t)samples[stride] << 8 |
                                             (uint32_t)samples[2 * stride] << 16);
}

static stx_status unpack_array(const stx_named_array *array, int channels, Source source,
                               Arena *arena, Image *image, stx_error *error) {
    TRY(allocate_image(image, source, arena, error));
    for (size_t i = 0; i < array->count / (size_t)channels; i++) {
        uint8_t samples[4] = {0};
        for (size_t k = 0; k < (size_t)channels; k++) {
            double value = element_of(array, (size_t)channels * i + k);
            samples[k] = (uint8_t)(value >= 255 ? 255 : value > 0 ? value : 0);
        }
        image->texels[i] = pack_pixel(samples, 1, channels);
    }
    return STX_OK;
}

/* A texture of one channel takes the image's red, and only one of four takes its alpha. */
static stx_status decode_png(Bytes file, Source source, int channels, Arena *arena, Image *image,
                             stx_error *error) {
    PngImage png;
    TRY(png_file_measure(file, source, arena, &png, error));
    *image = (Image){NULL, png.width, png.height, 1};
    TRY(allocate_image(image, source, arena, error));
    TRY(png_file_decode(file, source, arena, &png, error));
    size_t pixel_bytes = (size_t)png.channels * (size_t)png.sample_bytes;
    uint32_t opaque = channels == 4 ? 0 : 0xFFU << 24;
    for (size_t i = 0; i < face_texels(image); i++)
        image->texels[i] = opaque | pack_pixel(png.samples + pixel_bytes * i, png.sample_bytes,
                                               channels == 1 ? 1 : png.channels);
    return STX_OK;
}

static void reverse_texels(uint32_t *first, size_t count) {
    for (uint32_t *last = first + count - 1; first < last; first++, last--) {
        uint32_t texel = *first;
        *first = *last;
        *last = texel;
    }
}

/* Reversing a whole image flips both its rows and its columns. */
static void flip_image(const TextureSource *source, const Image *image) {
    if (source->flips_rows)
        reverse_texels(image->texels, face_texels(image));
    for (ptrdiff_t row = 0; source->flips_rows != source->flips_columns && row < image->height;
         row++)
        reverse_texels(image->texels + row * image->width, (size_t)image->width);
}

static stx_status read_image(const Files *files, const ModelTexture *texture, const char *path,
                             Arena *arena, Image *image, stx_error *error) {
    static const char PNG_START[] = "\x89PNG";
    Bytes file;
    Source source = {path, 0};
    TRY(file_read(files, path, texture->label.source, arena, &file, error));
    if (strncmp(file.data, PNG_START, strlen(PNG_START)) != 0)
        return fail_at(error, STX_ERROR_FILE, source, "a texture must be a PNG image");
    TRY(decode_png(file, source, texture->source->channels, arena, image, error));
    flip_image(texture->source, image);
    return STX_OK;
}

/* A face that no file gives has the texture's first colour. */
static stx_status allocate_cube(const ModelTexture *texture, int side, Arena *arena, Image *cube,
                                stx_error *error) {
    *cube = (Image){NULL, side, side, CUBE_FACES};
    TRY(allocate_image(cube, texture->label.source, arena, error));
    uint32_t color = texel_of(texture->source->colors[0]);
    for (size_t i = 0; i < CUBE_FACES * face_texels(cube); i++)
        cube->texels[i] = color;
    return STX_OK;
}

static void copy_face(const Image *cube, ptrdiff_t face, const uint32_t *corner, ptrdiff_t stride) {
    for (ptrdiff_t row = 0; row < cube->height; row++)
        memcpy(cube->texels + (face * cube->height + row) * cube->width, corner + row * stride,
               sizeof *corner * (size_t)cube->width);
}

static stx_status cut_grid(const ModelTexture *texture, Arena *arena, Image *image,
                           stx_error *error) {
    static const char FACES[] = "RLUDFB";
    const TextureSource *source = texture->source;
    int rows = source->grid_rows, columns = source->grid_columns, side = image->width / columns;
    if (image->width != side * columns || image->height != side * rows)
        return fail_at(error, STX_ERROR_FILE, texture->label.source,
                       "%s is %d by %d, which is not a grid of %d rows and %d columns of squares",
                       source->path, image->width, image->height, rows, columns);
    if (rows * columns == 1)
        return STX_OK;
    Image grid = *image;
    TRY(allocate_cube(texture, side, arena, image, error));
    for (ptrdiff_t cell = 0; cell < (ptrdiff_t)rows * columns && source->grid_layout[cell];
         cell++) {
        const char *face = strchr(FACES, source->grid_layout[cell]);
        if (face)
            copy_face(image, face - FACES,
                      grid.texels + side * (cell / columns * grid.width + cell % columns),
                      grid.width);
    }
    return STX_OK;
}

static stx_status read_faces(const Files *files, const ModelTexture *texture, Arena *arena,
                             Image *cube, stx_error *error) {
    *cube = (Image){0};
    for (int face = 0; texture->type != TEXTURE_2D && face < CUBE_FACES; face++) {
        const char *path = texture->source->face_paths[face];
        Image image;
        if (!path)
            continue;
        TRY(read_image(files, texture, path, arena, &image, error));
        if (!cube->texels)
            TRY(allocate_cube(texture, image.width, arena, cube, error));
        if (image.width != cube->width || image.height != cube->height)
            return fail_at(error, STX_ERROR_FILE, texture->label.source,
                           "%s is %d by %d, but a cube's faces must be squares of one size", path,
                           image.width, image.height);
        copy_face(cube, face, image.texels, image.width);
    }
    return cube->texels ? STX_OK
                        : fail_at(error, STX_ERROR_MODEL, texture->label.source,
                                  "texture '%s' has no image", texture->label.name);
}

static stx_status read_compiled(const ModelTexture *texture, Arena *arena, Image *image,
                                stx_error *error) {
    const TextureSource *source = texture->source;
    int faces = texture->type != TEXTURE_2D && source->height != source->width ? CUBE_FACES : 1;
    if (faces > 1 && source->height != (int64_t)faces * source->width)
        return fail_at(error, STX_ERROR_MODEL, texture->label.source,
                       "the faces of texture '%s' are not square", texture->label.name);
    *image = (Image){NULL, source->width, source->height / faces, faces};
    return unpack_array(&source->texels, source->channels, texture->label.source, arena, image,
                        error);
}

stx_status read_texels(const Files *files, const ModelTexture *texture, Arena *arena, Image *image,
                       stx_error *error) {
    if (texture->source->texels.count)
        return read_compiled(texture, arena, image, error);
    if (!texture->source->path)
        return read_faces(files, texture, arena, image, error);
    TRY(read_image(files, texture, texture->source->path, arena, image, error));
    return texture->type == TEXTURE_2D ? STX_OK : cut_grid(texture, arena, image, error);
}
