/* Declares what the fuzz targets share. A target takes any bytes as a file, and aborts if an
 * invariant is broken. */
#pragma once

#include <stdbool.h>
#include <stiction/stiction.h>

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void require(bool holds, const char *invariant, const char *detail);

/* Loads the first file as a model, and steps it if that works. `variant` picks the options. */
void load_and_step(stx_load_options options, const stx_file *files, int count, size_t variant);

/* Loads and steps a fixed model that names the fuzzed file. */
void step_with_asset(const char *model, const char *name, const uint8_t *data, size_t size);
