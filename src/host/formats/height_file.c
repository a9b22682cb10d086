/* Decodes the files of height fields, with libpng for images. */
#include "host/formats/height_file.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

/* The file holds the numbers of rows and columns as 32-bit integers, and then the heights as
 * floats. */
static stx_status read_binary(Bytes file, Source source, Arena *kept, ModelHeightField *field,
                              stx_error *error) {
    int32_t shape[2] = {0, 0};
    if (file.size >= sizeof shape)
        memcpy(shape, file.data, sizeof shape);
    size_t count = (size_t)shape[0] * (size_t)shape[1];
    if (shape[0] < 1 || shape[1] < 1 || file.size != sizeof shape + sizeof(float) * count)
        return fail_at(error, STX_ERROR_FILE, source,
                       "the file's length does not fit the rows and columns that it starts with");
    TRY(heights_allocate(field, shape[0], shape[1], source, kept, error));
    for (size_t i = 0; i < count; i++) {
        float height = 0;
        memcpy(&height, file.data + sizeof shape + i * sizeof height, sizeof height);
        if (!isfinite(height))
            return fail_at(error, STX_ERROR_FILE, source, "a height is not finite");
        field->heights[i] = height;
    }
    return STX_OK;
}

static void on_read(png_structp png, png_bytep out, size_t count) {
    Bytes *rest = png_get_io_ptr(png);
    if (count > rest->size)
        png_error(png, "cut off");
    memcpy(out, rest->data, count);
    *rest = (Bytes){rest->data + count, rest->size - count};
}

static void on_error(png_structp png, png_const_charp message) {
    (void)message;
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

/* Notes a failed allocation in the arena, so that it is not reported as a damaged file. */
static png_voidp on_allocate(png_structp png, png_alloc_size_t bytes) {
    void *memory = malloc(bytes);
    ((Arena *)png_get_mem_ptr(png))->exhausted |= !memory;
    return memory;
}

/* A height is a pixel's first channel, with all of its bits and no gamma. */
static stx_status decode_png(png_structp png, png_infop info, Source source, Arena *scratch,
                             Arena *kept, ModelHeightField *field, stx_error *error) {
    if (setjmp(png_jmpbuf(png)))
        return fail_at(error, STX_ERROR_FILE, source, "this is not a whole PNG image");
    png_read_info(png, info);
    TRY(heights_allocate(field, png_get_image_height(png, info), png_get_image_width(png, info),
                         source, kept, error));
    png_set_expand(png);

    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t row_bytes = png_get_rowbytes(png, info), channels = png_get_channels(png, info);
    png_bytep pixels = arena_allocate(scratch, (size_t)field->rows, row_bytes);
    if (!pixels)
        return fail_memory(error);
    for (int row = 0; row < passes * field->rows; row++)
        png_read_row(png, pixels + row_bytes * (size_t)(field->rows - 1 - row % field->rows), NULL);
    bool is_wide = png_get_bit_depth(png, info) == 16;
    for (size_t i = 0; i < (size_t)field->rows * (size_t)field->columns; i++)
        field->heights[i] =
            is_wide ? png_get_uint_16(pixels + 2 * i * channels) : pixels[i * channels];
    return STX_OK;
}

stx_status heights_read(const Files *files, const char *path, bool is_png, Source referrer,
                        Arena *scratch, Arena *kept, ModelHeightField *field, stx_error *error) {
    Bytes file;
    Source source = {path, 0};
    TRY(file_read(files, path, referrer, scratch, &file, error));
    if (!is_png)
        return read_binary(file, source, kept, field, error);
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning,
                                               scratch, on_allocate, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &file, on_read);
    stx_status status =
        info ? decode_png(png, info, source, scratch, kept, field, error) : fail_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}
