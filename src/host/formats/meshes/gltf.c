/* Reads glTF files with Assimp, which gets every file through file_read(). The transforms
 * of the nodes apply and its up axis does not, as in ROS. */
#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/material.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <pthread.h>
#include <string.h>

#include "host/formats/meshes/polygons.h"

typedef struct OpenFile {
    struct aiFile base;
    Bytes bytes;
    size_t position;
} OpenFile;

typedef struct FileSystem {
    struct aiFileIO base;
    Polygons *mesh;
    Bytes main;
} FileSystem;

static size_t on_read(struct aiFile *file, char *target, size_t size, size_t count) {
    OpenFile *own = (OpenFile *)file;
    size_t fitting = size ? (own->bytes.size - own->position) / size : 0;
    count = count < fitting ? count : fitting;
    memcpy(target, own->bytes.data + own->position, size * count);
    own->position += size * count;
    return count;
}

static size_t on_tell(struct aiFile *file) {
    return ((OpenFile *)file)->position;
}

static size_t on_size(struct aiFile *file) {
    return ((OpenFile *)file)->bytes.size;
}

static enum aiReturn on_seek(struct aiFile *file, size_t offset, enum aiOrigin origin) {
    OpenFile *own = (OpenFile *)file;
    size_t position = offset + (origin == aiOrigin_SET   ? 0
                                : origin == aiOrigin_CUR ? own->position
                                                         : own->bytes.size);
    if (position > own->bytes.size)
        return aiReturn_FAILURE;
    own->position = position;
    return aiReturn_SUCCESS;
}

static struct aiFile *on_open(struct aiFileIO *io, const char *path, const char *mode) {
    (void)mode;
    const FileSystem *system = (const FileSystem *)io;
    Polygons *mesh = system->mesh;
    Bytes bytes = system->main;
    if (strcmp(path, mesh->at.file) != 0 &&
        file_read(mesh->files, path, mesh->at, mesh->arena, &bytes, NULL) != STX_OK)
        return NULL;
    OpenFile *file = ARENA_ARRAY(mesh->arena, OpenFile, 1);
    if (!file)
        return NULL;
    *file = (OpenFile){
        {.ReadProc = on_read, .TellProc = on_tell, .FileSizeProc = on_size, .SeekProc = on_seek},
        bytes,
        0};
    return &file->base;
}

static void on_close(struct aiFileIO *io, struct aiFile *file) {
    (void)io, (void)file;
}

static vec3 transformed(const struct aiMatrix4x4 *m, struct aiVector3D point) {
    vec3 p = v3(point.x, point.y, point.z);
    return v3(add_dot(m->a4, v3(m->a1, m->a2, m->a3), p),
              add_dot(m->b4, v3(m->b1, m->b2, m->b3), p),
              add_dot(m->c4, v3(m->c1, m->c2, m->c3), p));
}

static stx_status add_part(const struct aiMesh *part, const struct aiMatrix4x4 *transform,
                           Polygons *mesh) {
    const struct aiMatrix4x4 *m = transform;
    bool mirrors =
        dot(v3(m->a1, m->a2, m->a3), cross(v3(m->b1, m->b2, m->b3), v3(m->c1, m->c2, m->c3))) < 0;
    for (const struct aiFace *face = part->mFaces; face && face < part->mFaces + part->mNumFaces;
         face++) {
        for (unsigned k = 0; k < face->mNumIndices; k++) {
            unsigned vertex = face->mIndices[mirrors ? face->mNumIndices - 1 - k : k];
            if (!part->mVertices || vertex >= part->mNumVertices)
                return fail_mesh(mesh, "a face names a vertex that the file does not have");
            TRY(add_corner(mesh, transformed(transform, part->mVertices[vertex])));
        }
        TRY(end_polygon(mesh));
    }
    return STX_OK;
}

/* The colours of glTF are linear, and all others here are in sRGB. White is its default. */
static void use_material(const struct aiScene *scene, unsigned index, Polygons *mesh) {
    struct aiColor4D color = {1, 1, 1, 1};
    if (index < scene->mNumMaterials)
        aiGetMaterialColor(scene->mMaterials[index], AI_MATKEY_COLOR_DIFFUSE, &color);
    double rgb[3] = {color.r, color.g, color.b};
    bool is_white = fmin(fmin(rgb[0], rgb[1]), rgb[2]) >= 1;
    for (int k = 0; k < 3; k++)
        rgb[k] = rgb[k] > 0.0031308 ? 1.055 * pow(rgb[k], 1 / 2.4) - 0.055 : 12.92 * rgb[k];
    set_color(mesh, is_white ? NULL : rgb);
}

static stx_status add_node(const struct aiScene *scene, const struct aiNode *node,
                           struct aiMatrix4x4 transform, Polygons *mesh) {
    aiMultiplyMatrix4(&transform, &node->mTransformation);
    for (unsigned k = 0; k < node->mNumMeshes; k++) {
        if (node->mMeshes[k] >= scene->mNumMeshes)
            continue;
        const struct aiMesh *part = scene->mMeshes[node->mMeshes[k]];
        if (mesh->detail == DETAIL_COLORS)
            use_material(scene, part->mMaterialIndex, mesh);
        TRY(add_part(part, &transform, mesh));
    }
    for (unsigned k = 0; k < node->mNumChildren; k++)
        TRY(add_node(scene, node->mChildren[k], transform, mesh));
    return STX_OK;
}

stx_status read_gltf(Bytes file, Polygons *mesh) {
    /* Assimp keeps its last error in one string for the whole process. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    FileSystem system = {{on_open, on_close, NULL}, mesh, file};
    struct aiMatrix4x4 identity;
    aiIdentityMatrix4(&identity);
    pthread_mutex_lock(&lock);
    const struct aiScene *scene = aiImportFileEx(mesh->at.file, 0, &system.base);
    stx_status status =
        mesh->arena->exhausted ? fail_memory(mesh->error)
        : scene && scene->mRootNode
            ? add_node(scene, scene->mRootNode, identity, mesh)
            : fail_mesh(mesh, "this file cannot be read: %.200s", aiGetErrorString());
    pthread_mutex_unlock(&lock);
    aiReleaseImport(scene);
    return status;
}
