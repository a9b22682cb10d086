/* Finds and scans MTL files. */
#include "host/formats/meshes/mtl.h"

#include "host/formats/encoding.h"
#include "host/formats/meshes/lines.h"

/* Exporters name the library within this many bytes. */
enum { HEADER_BYTES = 4096 };

static const char *library_path(const char *obj_path, const char *line, Arena *arena) {
    const char *name = scan_name(line, arena);
    return name ? path_beside(arena, obj_path, name) : NULL;
}

const char *find_material_library(const Files *files, const char *path, Arena *arena) {
    char start[HEADER_BYTES];
    Polygons lines = {0};
    file_peek(files, path, start, sizeof start);
    /* The bytes of a byte order mark may come first. */
    for (const char *text = start + strspn(start, "\xEF\xBB\xBF"); *text; skip_line(&text, &lines))
        if (seek_word(&text, &lines) && accept_word(&text, "mtllib"))
            return library_path(path, text, arena);
    return NULL;
}

static int count_materials(const char *text) {
    Polygons lines = {0};
    int count = 0;
    for (; *text; skip_line(&text, &lines))
        count += seek_word(&text, &lines) && accept_word(&text, "newmtl");
    return count;
}

static void scan_colors(const char *text, Arena *arena, MaterialLibrary *library) {
    Polygons lines = {0};
    const char *name = NULL;
    vec3 color;
    for (int count = 0; *text; skip_line(&text, &lines)) {
        if (!seek_word(&text, &lines))
            continue;
        if (accept_word(&text, "newmtl")) {
            name = scan_name(text, arena);
        } else if (name && accept_word(&text, "Kd") && name_find(&library->names, name) < 0 &&
                   scan_point(&text, &lines, &color) == STX_OK) {
            store3(library->colors[count], color);
            name_insert(&library->names, name, count++);
        }
    }
}

stx_status read_material_library(const Polygons *mesh, const char *name, MaterialLibrary *library) {
    Arena *arena = mesh->arena;
    const char *path = library_path(mesh->at.file, name, arena);
    Bytes file;
    DecodedText decoded;
    stx_status status =
        path ? file_read(mesh->files, path, mesh->at, arena, &file, NULL) : STX_ERROR_MEMORY;
    if (status == STX_OK)
        status = decode_text(file, NULL, mesh->at, arena, &decoded, NULL);
    if (status != STX_OK)
        return status == STX_ERROR_MEMORY ? fail_memory(mesh->error) : STX_OK;
    int count = count_materials(decoded.text);
    library->names = name_table(arena, count);
    library->colors = arena_allocate(arena, (size_t)count, sizeof *library->colors);
    if (!arena->exhausted)
        scan_colors(decoded.text, arena, library);
    return arena->exhausted ? fail_memory(mesh->error) : STX_OK;
}
