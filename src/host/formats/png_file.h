/* Decodes PNG images with libpng, without any correction of gamma. */
#pragma once

#include "host/formats/files.h"

/* A pixel is grey or RGB, and may then have alpha. The top row comes first. */
typedef struct PngImage {
    int width, height, channels;
    int sample_bytes; /* 1, or 2 with the high byte first */
    const uint8_t *samples;
} PngImage;

/* Reads all but the samples, so that the caller can refuse an image that is too large. */
stx_status png_file_measure(Bytes file, Source source, Arena *arena, PngImage *image,
                            stx_error *error);

stx_status png_file_decode(Bytes file, Source source, Arena *arena, PngImage *image,
                           stx_error *error);
