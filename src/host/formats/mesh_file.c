#include "host/formats/mesh_file.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "host/formats/paths.h"
#include "host/formats/text.h"

enum { STL_HEADER_BYTES = 84, STL_FACET_BYTES = 50 };

/* By its length, since many a binary file starts with "solid" as text ones do. */
static bool is_binary_stl(Bytes file) {
    if (file.size < STL_HEADER_BYTES)
        return false;
    const uint8_t *count = (const uint8_t *)file.data + STL_HEADER_BYTES - 4;
    size_t facets = count[0] | count[1] << 8 | count[2] << 16 | (size_t)count[3] << 24;
    return file.size == STL_HEADER_BYTES + STL_FACET_BYTES * facets;
}

/* Assimp takes a text STL that is cut off as if it were whole. */
static stx_status decode_text_mesh(Bytes *file, const char *format, const char *path, Arena *arena,
                                   stx_error *error) {
    bool stl = strcmp(format, "stl") == 0;
    char *text = NULL;
    stx_status status = text_decode(file->data, file->size, path, arena, &text, error);
    if (status != STX_OK && !(stl && status == STX_ERROR_FILE))
        return status;
    for (char *c = text; stl && c && *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (stl && (!text || !strstr(text, "endsolid")))
        return fail_at(error, STX_ERROR_FILE, ((Source){path, 0}),
                       "this STL file is cut off or damaged");
    if (!text)
        return STX_ERROR_FILE;
    text += strspn(text, " \t\r\n");
    /* The declaration may name an encoding that the text no longer has. */
    if (strncmp(text, "<?xml", 5) == 0 && strstr(text, "?>"))
        text = strstr(text, "?>") + 2;
    *file = (Bytes){text, strlen(text)};
    return STX_OK;
}

static bool is_surface(const struct aiMesh *mesh) {
    return mesh->mPrimitiveTypes & aiPrimitiveType_TRIANGLE;
}

static void add_part(const struct aiMesh *mesh, Triangles *t) {
    for (const struct aiFace *face = mesh->mFaces; face < mesh->mFaces + mesh->mNumFaces; face++) {
        for (unsigned k = 0; face->mNumIndices == 3 && k < 3; k++)
            t->corners[t->count][k] = t->point_count + (int)face->mIndices[k];
        t->count += face->mNumIndices == 3;
    }
    for (const struct aiVector3D *v = mesh->mVertices; v < mesh->mVertices + mesh->mNumVertices;
         v++)
        t->points[t->point_count++] = v3(v->x, v->y, v->z);
}

static bool gather_parts(const struct aiScene *scene, Arena *arena, Triangles *t) {
    size_t points = 0, faces = 0;
    for (unsigned i = 0; i < scene->mNumMeshes; i++) {
        points += scene->mMeshes[i]->mNumVertices;
        faces += scene->mMeshes[i]->mNumFaces;
    }
    *t = (Triangles){ARENA_ARRAY(arena, vec3, points),
                     arena_allocate(arena, faces, sizeof *t->corners), 0, 0};
    for (unsigned i = 0; t->points && t->corners && i < scene->mNumMeshes; i++)
        if (is_surface(scene->mMeshes[i]))
            add_part(scene->mMeshes[i], t);
    return t->points && t->corners;
}

/* COLLADA's units and node matrices are applied, and its up axis is ignored, as ROS does. */
static const struct aiScene *import_scene(Bytes file, const char *format) {
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    const struct aiScene *scene = aiImportFileFromMemoryWithProperties(
        file.data, (unsigned)file.size,
        aiProcess_Triangulate | aiProcess_PreTransformVertices | aiProcess_ValidateDataStructure,
        format, settings);
    aiReleasePropertyStore(settings);
    return scene;
}

stx_status mesh_read(const Files *files, const char *path, const char *format, Source wanted_at,
                     Arena *arena, Triangles *triangles, stx_error *error) {
    static const char *const FORMATS[] = {"stl", "obj", "dae"};
    for (int i = 0; !format && i < LENGTH(FORMATS); i++)
        format = has_extension(path, FORMATS[i]) ? FORMATS[i] : NULL;
    if (!format)
        return fail_at(error, STX_ERROR_UNSUPPORTED, wanted_at,
                       "%s: a mesh must be an STL, OBJ or DAE file", path);
    Bytes file;
    TRY(file_read(files, path, wanted_at, arena, &file, error));
    if (strcmp(format, "stl") != 0 || !is_binary_stl(file))
        TRY(decode_text_mesh(&file, format, path, arena, error));
    const struct aiScene *scene = file.size ? import_scene(file, format) : NULL;
    bool gathered = scene && gather_parts(scene, arena, triangles);
    if (scene)
        aiReleaseImport(scene);
    if (arena->exhausted)
        return fail_memory(error);
    if (!gathered || !triangles->count)
        return fail_at(error, STX_ERROR_FILE, wanted_at,
                       "%s: the file is damaged, or has no triangles", path);
    return STX_OK;
}
