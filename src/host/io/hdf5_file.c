/* Wraps the HDF5 calls that FCLIB files, snapshots and the program's files share. */
#include "host/io/hdf5_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void silence(Hdf5File *file) {
    *file = (Hdf5File){.is_silenced = true};
    H5Eget_auto2(H5E_DEFAULT, &file->printer, &file->printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

/* Fails if the file is unreadable or a Git LFS pointer, since HDF5 would not report the cause. */
static stx_status check_start(const char *path, stx_error *error) {
    char start[64] = "";
    int stream = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int cause = stream < 0 || pread(stream, start, sizeof start - 1, 0) < 0 ? errno : 0;
    if (stream >= 0)
        close(stream);
    return cause ? fail_reading(path, cause, (Source){NULL, 0}, error)
                 : refuse_lfs_pointer(path, start, error);
}

stx_status hdf5_open(Hdf5File *file, const char *path, stx_error *error) {
    silence(file);
    TRY(check_start(path, error));
    file->id = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    return file->id >= 0
               ? STX_OK
               : fail_at(error, STX_ERROR_FILE, ((Source){path, 0}),
                         "this is not a whole HDF5 file, or it is still open for writing");
}

stx_status hdf5_create(Hdf5File *file, const TempFile *temp, stx_error *error) {
    silence(file);
    TRY(temp_file_check_space(temp, 0, error));
    /* The format of HDF5 1.8 has checksums on the file's structure, so that damage to it is
     * noticed. */
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    H5Pset_obj_track_times(creation, false);
    errno = 0;
    file->id = H5Fcreate(temp->partial, H5F_ACC_TRUNC, creation, access);
    int cause = errno;
    H5Pclose(creation);
    H5Pclose(access);
    return file->id >= 0 ? STX_OK : fail_writing(temp->name, cause, error);
}

bool hdf5_close(Hdf5File *file) {
    bool is_closed = file->id <= 0 || H5Fclose(file->id) >= 0;
    if (file->is_silenced)
        H5Eset_auto2(H5E_DEFAULT, file->printer, file->printer_data);
    *file = (Hdf5File){0};
    return is_closed;
}

bool hdf5_write_attribute(hid_t file, const char *name, hid_t type, const void *value) {
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Aexists(file, name) > 0
                          ? H5Aopen(file, name, H5P_DEFAULT)
                          : H5Acreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = H5Awrite(attribute, type, value) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    return written;
}
