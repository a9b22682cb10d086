/* Defines the triangle meshes and textures that rays and cameras see. They are read only when
 * something needs them, so they are not part of a plan, and have one precision. */
#pragma once

#include <stdalign.h>
#include <stdint.h>

#include "kernels/base/compiler.h"

/* A mesh's BVH has at most this many levels. */
enum { MAX_MESH_DEPTH = 40 };

/* A node with at most this many triangles is a leaf. */
enum { MAX_LEAF_TRIANGLES = 4 };

/* A vector load may read this many triangles past a mesh's last. */
enum { TRIANGLE_PADDING = 16 };

/* An inner node's children are `children` and the node after it, which is higher along the `axis`.
 * The triangles are in the order of the leaves. Node 0 is the root, and a box holds exactly its
 * triangles' corners. */
typedef struct MeshNode {
    alignas(16) float low[3];
    int32_t children;
    float high[3];
    unsigned triangles : 30, axis : 2;
} MeshNode;

/* The corners run anticlockwise as seen from outside. */
typedef struct MeshTriangle {
    float corner[3][3];
} MeshTriangle;

typedef struct TriangleShading {
    alignas(4) int8_t normal[3][3]; /* at each corner, with a length of 127 */
    uint8_t color[3];               /* the mesh file's own, which is white if it has none */
} TriangleShading;

/* A texture's first row has v = 0, and its first column u = 0. */
typedef struct TriangleTexcoords {
    float uv[3][2];
} TriangleTexcoords;

/* A mesh is in the frame of the geoms that have it. One that could not be read has no nodes. */
typedef struct TriangleMesh {
    const MeshNode *nodes;
    const MeshTriangle *triangles;
    const TriangleShading *shading;
    const TriangleTexcoords *texcoords; /* may be NULL */
    int node_count, triangle_count;
    float radius;                       /* the distance from the origin to the farthest corner */
    int has_colors, has_several_colors; /* in `shading` */
} TriangleMesh;

/* The types have MuJoCo's numbers, since users see them. */
typedef enum TextureType { TEXTURE_2D, TEXTURE_CUBE, TEXTURE_SKYBOX } TextureType;

/* A texture has 1 face, or the 6 of a cube in OpenGL's order and orientation: +x, -x, +y, -y, +z
 * and -z. A cube with 1 face shows it on every side. The texels are the levels of a mipmap, end to
 * end, down to 1 by 1. A level has its faces in turn, each row by row. A texel has red in its
 * lowest byte, and then green, blue and alpha. A texture that could not be read has no levels. */
typedef struct Texture {
    const uint32_t *texels;
    TextureType type;
    int width, height, faces, levels;
} Texture;

/* Returns the width or the height of a level of a mipmap. */
STX_HOST_DEVICE int mipmap_side(int side, int level) {
    return side >> level ? side >> level : 1;
}

/* Returns the number of texels before a level. */
STX_HOST_DEVICE size_t mipmap_start(const Texture *texture, int level) {
    size_t texels = 0;
    for (int k = 0; k < level; k++)
        texels += (size_t)mipmap_side(texture->width, k) * (size_t)mipmap_side(texture->height, k);
    return texels * (size_t)texture->faces;
}

/* The projections have MuJoCo's numbers, since users see them. */
typedef enum CameraProjection { PROJECTION_PERSPECTIVE, PROJECTION_ORTHOGRAPHIC } CameraProjection;

/* The types have MuJoCo's numbers, since users see them. */
typedef enum LightType { LIGHT_SPOT, LIGHT_DIRECTIONAL, LIGHT_POINT, LIGHT_IMAGE } LightType;

/* A material has a texture for each of MuJoCo's roles. These two roles give its colour. */
enum { TEXTURE_ROLE_RGB = 1, TEXTURE_ROLE_RGBA = 8, TEXTURE_ROLES = 10 };
