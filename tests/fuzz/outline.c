/* Parses an outline, and writes its groups, datasets and attributes with HDF5. */
#include "fuzz/outline.h"

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz/harness.h"

/* An array with more values than this is declared, but left unwritten. */
enum { MAX_VALUES = 4096 };

/* An array has at most this many axes. */
enum { MAX_RANK = 5 };

/* Every string has this many bytes. */
enum { TEXT_BYTES = 64 };

typedef struct Entry {
    const char *path;
    hid_t type, space;
    double values[MAX_VALUES];
} Entry;

static char path[4096];

static void remove_file(void) {
    unlink(path);
}

static void make_path(void) {
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/stiction-fuzz-XXXXXX", folder ? folder : "/tmp");
    int file = mkstemp(path);
    require(file >= 0, "there is a temporary file", path);
    close(file);
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    atexit(remove_file);
}

static hid_t type_of(const char *name) {
    hid_t type = H5Tcopy(strcmp(name, "f32") == 0    ? H5T_NATIVE_FLOAT
                         : strcmp(name, "i32") == 0  ? H5T_NATIVE_INT32
                         : strcmp(name, "i64") == 0  ? H5T_NATIVE_INT64
                         : strcmp(name, "u8") == 0   ? H5T_NATIVE_UINT8
                         : strcmp(name, "text") == 0 ? H5T_C_S1
                                                     : H5T_NATIVE_DOUBLE);
    if (strcmp(name, "text") == 0)
        H5Tset_size(type, TEXT_BYTES);
    return type;
}

static int read_numbers(const char *text, double *numbers, int max_count) {
    int count = 0;
    for (char *end = NULL; count < max_count; text = end, count++) {
        numbers[count] = strtod(text, &end);
        if (end == text)
            break;
    }
    return count;
}

static hid_t space_of(const char *text) {
    double sizes[MAX_RANK];
    hsize_t shape[MAX_RANK];
    int rank = read_numbers(text, sizes, MAX_RANK);
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = sizes[axis] > 0 && sizes[axis] < 1e12 ? (hsize_t)sizes[axis] : 0;
    return H5Screate_simple(rank, shape, NULL);
}

static void write_entry(hid_t file, hid_t links, const Entry *e) {
    bool is_text = H5Tget_class(e->type) == H5T_STRING;
    hid_t held = is_text ? e->type : H5T_NATIVE_DOUBLE;
    hssize_t count = H5Sget_simple_extent_npoints(e->space);
    bool fits = count > 0 && (size_t)count <= sizeof e->values / H5Tget_size(held);
    if (*e->path == '@' && fits) {
        hid_t id = H5Acreate2(file, e->path + 1, e->type, e->space, H5P_DEFAULT, H5P_DEFAULT);
        H5Awrite(id, held, e->values);
        H5Aclose(id);
    } else if (*e->path != '@') {
        hid_t id = H5Dcreate2(file, e->path, e->type, e->space, links, H5P_DEFAULT, H5P_DEFAULT);
        if (fits)
            H5Dwrite(id, held, H5S_ALL, H5S_ALL, H5P_DEFAULT, e->values);
        H5Dclose(id);
    }
}

static void write_line(hid_t file, hid_t links, char *line) {
    char *rest = NULL;
    const char *name = strtok_r(line, " ", &rest), *type = strtok_r(NULL, " ", &rest);
    const char *values = type ? strstr(rest, ": ") : NULL;
    if (type && strcmp(type, "group") == 0)
        H5Gclose(H5Gcreate2(file, name, links, H5P_DEFAULT, H5P_DEFAULT));
    if (!values)
        return;
    Entry e = {name, type_of(type), space_of(rest), {0}};
    int given = read_numbers(values + 2, e.values, MAX_VALUES);
    for (int i = given; given && i < MAX_VALUES; i++)
        e.values[i] = e.values[i - given];
    if (strcmp(type, "text") == 0)
        snprintf((char *)e.values, TEXT_BYTES, "%s", values + 2);
    write_entry(file, links, &e);
    H5Sclose(e.space);
    H5Tclose(e.type);
}

const char *write_outline(const uint8_t *data, size_t size) {
    if (!*path)
        make_path();
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    require(file >= 0, "the last reader has closed its file", path);
    hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    char *text = strndup(size ? (const char *)data : "", size), *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        write_line(file, links, line);
    free(text);
    H5Pclose(links);
    H5Fclose(file);
    return path;
}
