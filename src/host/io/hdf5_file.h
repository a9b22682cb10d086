/* These helpers open and close HDF5 files. HDF5 prints no errors of its own while one is open. */
#pragma once

#include <hdf5.h>

#include "host/support/disk.h"

/* A zeroed Hdf5File is closed. */
typedef struct Hdf5File {
    hid_t id;
    bool is_silenced;
    H5E_auto2_t printer; /* the caller's error handler, which closing restores */
    void *printer_data;
} Hdf5File;

/* The file must be closed after either of these calls, even if the call fails. */
stx_status hdf5_open(Hdf5File *file, const char *path, stx_error *error);
stx_status hdf5_create(Hdf5File *file, const TempFile *temp, stx_error *error);

/* Writes a scalar attribute of the root group. It replaces an earlier one of the same type. */
bool hdf5_write_attribute(hid_t file, const char *name, hid_t type, const void *value);

/* Closes the file, and returns whether everything was written. */
bool hdf5_close(Hdf5File *file);
