/* Writes an HDF5 file from an outline in text. Mutating a real file would mostly test HDF5's own
 * checks, whereas a mutated outline gives a valid file with the wrong contents. Each line is
 *
 *     PATH TYPE SIZE... : VALUE...
 *
 * TYPE is f64, f32, i32, i64, u8, text or group. The values repeat until the shape is full, and a
 * PATH that starts with @ is an attribute of the root. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns the path of a temporary file, which the next call overwrites. */
const char *write_outline(const uint8_t *data, size_t size);
