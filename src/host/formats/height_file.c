/* Decodes the files of height fields. */
#include "host/formats/height_file.h"

#include <string.h>

#include "host/formats/png_file.h"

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

/* A height is a pixel's first channel, with all of its bits and no gamma. */
static stx_status read_image(Bytes file, Source source, Arena *scratch, Arena *kept,
                             ModelHeightField *field, stx_error *error) {
    PngImage image;
    TRY(png_file_measure(file, source, scratch, &image, error));
    TRY(heights_allocate(field, image.height, image.width, source, kept, error));
    TRY(png_file_decode(file, source, scratch, &image, error));
    const uint8_t *sample = image.samples;
    for (ptrdiff_t row = field->rows - 1; row >= 0; row--) {
        for (int column = 0; column < field->columns; column++) {
            field->heights[row * field->columns + column] =
                image.sample_bytes == 2 ? sample[0] << 8 | sample[1] : sample[0];
            sample += (ptrdiff_t)image.channels * image.sample_bytes;
        }
    }
    return STX_OK;
}

stx_status heights_read(const Files *files, const char *path, bool is_png, Source referrer,
                        Arena *scratch, Arena *kept, ModelHeightField *field, stx_error *error) {
    Bytes file;
    Source source = {path, 0};
    TRY(file_read(files, path, referrer, scratch, &file, error));
    return is_png ? read_image(file, source, scratch, kept, field, error)
                  : read_binary(file, source, kept, field, error);
}
