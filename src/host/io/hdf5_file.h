/* An HDF5 file, during whose life HDF5 prints nothing. */
#pragma once

#include <hdf5.h>

#include "host/support/disk.h"

/* A zeroed one is closed. */
typedef struct Hdf5File {
    hid_t id;
    bool is_silenced;
    H5E_auto2_t printer; /* the caller's */
    void *printer_data;
} Hdf5File;

/* Close the file after either, even if it fails. */
stx_status hdf5_open(Hdf5File *file, const char *path, stx_error *error);
stx_status hdf5_create(Hdf5File *file, const Draft *draft, stx_error *error);

/* One value, on the root. It replaces an earlier one of the same type. */
bool hdf5_write_attribute(hid_t file, const char *name, hid_t type, const void *value);

/* Returns whether all was written. */
bool hdf5_close(Hdf5File *file);
