/* Reads text and binary STL files. Normals are not read, since the order of a facet's corners says
 * which way it faces. */
#include "host/formats/encoding.h"
#include "host/formats/meshes/lines.h"
#include "host/formats/meshes/polygons.h"

/* The binary format has these sizes, in bytes. */
enum {
    HEADER_BYTES = 84, /* a title, and the number of facets */
    FACET_BYTES = 50,  /* a normal, three corners and an attribute */
    NORMAL_BYTES = 12  /* three floats */
};

/* Tells a binary file by its length, since many start with "solid" as text files do. */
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
        } else if (accept_word(&text, "loop")) {
            in_loop = true;
        } else if (in_loop && accept_word(&text, "vertex")) {
            TRY(scan_point(&text, mesh, &point));
            TRY(add_corner(mesh, point));
        } else if (accept_word(&text, "endloop")) {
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
    DecodedText decoded = {0};
    if (decode_text(file, NULL, mesh->at, mesh->arena, &decoded, NULL) == STX_ERROR_MEMORY)
        return fail_memory(mesh->error);
    if (!decoded.text || !ends_its_last_solid(decoded.text))
        return fail_mesh(mesh, "this STL file is cut off or damaged");
    return read_text(decoded.text, mesh);
}
