/* Runs libpng on a file in memory, and turns its failures into messages. */
#include "host/formats/png_file.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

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

/* The samples are read only if there is an arena for them. */
static stx_status decode(png_structp png, png_infop info, Arena *arena, PngImage *image) {
    if (setjmp(png_jmpbuf(png)))
        return STX_ERROR_FILE;
    png_read_info(png, info);
    png_set_expand(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    *image = (PngImage){(int)png_get_image_width(png, info), (int)png_get_image_height(png, info),
                        png_get_channels(png, info), png_get_bit_depth(png, info) / 8, NULL};
    if (!arena)
        return STX_OK;
    size_t row_bytes = png_get_rowbytes(png, info);
    png_bytep samples = arena_allocate(arena, (size_t)image->height, row_bytes);
    if (!samples)
        return STX_ERROR_MEMORY;
    for (int row = 0; row < passes * image->height; row++)
        png_read_row(png, samples + row_bytes * (size_t)(row % image->height), NULL);
    image->samples = samples;
    return STX_OK;
}

static stx_status read_png(Bytes file, Source source, bool with_samples, Arena *arena,
                           PngImage *image, stx_error *error) {
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning,
                                               arena, on_allocate, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &file, on_read);
    stx_status status =
        info ? decode(png, info, with_samples ? arena : NULL, image) : STX_ERROR_MEMORY;
    png_destroy_read_struct(&png, &info, NULL);
    if (status == STX_ERROR_MEMORY || arena->exhausted)
        return fail_memory(error);
    return status == STX_OK
               ? STX_OK
               : fail_at(error, STX_ERROR_FILE, source, "this is not a whole PNG image");
}

stx_status png_file_measure(Bytes file, Source source, Arena *arena, PngImage *image,
                            stx_error *error) {
    return read_png(file, source, false, arena, image, error);
}

stx_status png_file_decode(Bytes file, Source source, Arena *arena, PngImage *image,
                           stx_error *error) {
    return read_png(file, source, true, arena, image, error);
}
