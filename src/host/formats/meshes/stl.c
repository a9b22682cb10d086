/* STL, as text or binary. Its normals are not read: a facet's corners say which way it faces. */
#include "host/formats/meshes/formats.h"
#include "host/formats/meshes/lines.h"
#include "host/formats/text.h"

enum { HEADER_BYTES = 84, FACET_BYTES = 50, NORMAL_BYTES = 12 };

/* By its length, since many a binary file starts with "solid" as text ones do. */
static bool is_binary(Bytes file) {
    uint32_t facets = 0;
    if (file.size >= HEADER_BYTES)
        memcpy(&facets, file.data + HEADER_BYTES - sizeof facets, sizeof facets);
    return file.size == HEADER_BYTES + FACET_BYTES * (size_t)facets;
}

static stx_status read_binary(Bytes file, Polygons *mesh) {
    for (size_t facet = HEADER_BYTES; facet < file.size; facet += FACET_BYTES) {
        float corners[3][3];
        memcpy(corners, file.data + facet + NORMAL_BYTES, sizeof corners);
        for (int k = 0; k < 3; k++)
            TRY(add_corner(mesh, v3(corners[k][0], corners[k][1], corners[k][2])));
        TRY(end_polygon(mesh));
    }
    return STX_OK;
}

/* A solid's name may be any words, so a vertex counts only inside a loop. */
static stx_status read_text(const char *text, Polygons *mesh) {
    bool in_loop = false;
    vec3 point;
    for (mesh->at.line = 1; *text;) {
        if (!seek_word(&text, mesh)) {
            skip_line(&text, mesh);
        } else if (take_word(&text, "loop")) {
            in_loop = true;
        } else if (in_loop && take_word(&text, "vertex")) {
            TRY(scan_point(&text, mesh, &point));
            TRY(add_corner(mesh, point));
        } else if (take_word(&text, "endloop")) {
            if (mesh->triangles.point_count - mesh->first < 3)
                return fail_mesh(mesh, "a facet needs three vertices");
            in_loop = false;
            TRY(end_polygon(mesh));
        } else {
            text += word_length(text);
        }
    }
    return in_loop ? fail_mesh(mesh, "a facet lacks its endloop") : STX_OK;
}

static bool ends_its_last_solid(const char *text) {
    for (const char *end = text + strlen(text); end-- > text;) {
        if (strncasecmp(end, "endsolid", strlen("endsolid")) == 0)
            return true;
        if (strncasecmp(end, "endloop", strlen("endloop")) == 0)
            return false;
    }
    return false;
}

stx_status read_stl(Bytes file, Polygons *mesh) {
    if (is_binary(file))
        return read_binary(file, mesh);
    char *text = NULL;
    if (text_decode(file.data, file.size, mesh->at.file, mesh->arena, &text, NULL) ==
        STX_ERROR_MEMORY)
        return fail_memory(mesh->error);
    if (!text || !ends_its_last_solid(text))
        return fail_mesh(mesh, "this STL file is cut off or damaged");
    return read_text(text, mesh);
}
