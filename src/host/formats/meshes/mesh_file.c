/* Chooses the reader of a mesh file by its format. */
#include "host/formats/meshes/mesh_file.h"

#include <string.h>

static const struct {
    const char *name;
    stx_status (*read)(Bytes file, Polygons *mesh);
} FORMATS[] = {{"stl", read_stl}, {"obj", read_obj},   {"dae", read_collada}, {"msh", read_msh},
               {"ply", read_ply}, {"gltf", read_gltf}, {"glb", read_gltf}};

stx_status polygons_read(Polygons *mesh, const char *format, Source referrer) {
    const char *path = mesh->at.file;
    for (int i = 0; i < LENGTH(FORMATS); i++) {
        if (format ? strcmp(format, FORMATS[i].name) != 0 : !has_extension(path, FORMATS[i].name))
            continue;
        Bytes file;
        set_color(mesh, NULL);
        TRY(file_read(mesh->files, path, referrer, mesh->arena, &file, mesh->error));
        TRY(FORMATS[i].read(file, mesh));
        return mesh->triangles.point_count ? STX_OK
                                           : fail_at(mesh->error, STX_ERROR_FILE, referrer,
                                                     "%s: it has no triangles", path);
    }
    return fail_at(mesh->error, STX_ERROR_UNSUPPORTED, referrer,
                   "%s: a mesh must be an STL, OBJ, DAE, MSH, PLY, glTF or GLB file", path);
}

stx_status mesh_read(const Files *files, const char *path, const char *format, Source referrer,
                     Arena *arena, Triangles *triangles, stx_error *error) {
    Polygons mesh = {.at = {path, 0}, .files = files, .arena = arena, .error = error};
    TRY(polygons_read(&mesh, format, referrer));
    *triangles = mesh.triangles;
    return STX_OK;
}
