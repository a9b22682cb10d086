/* A scene lists the shapes that rays can hit, and has room to place them in every world. A pack
 * places them and builds their tree, after which any thread can trace any world's rays. */
#pragma once

#include "kernels/model/plan.h"

/* A shape is a geom, a triangle of a soft body's surface, or a visual of a URDF link. */
typedef struct SceneShape {
    GeomType type;
    int id; /* what a hit reports: a geom, or the number of geoms plus the index of a visual */
    int body;
    int asset;    /* that of a height field, or a visual's triangle mesh */
    int triangle; /* its index in Plan.surface_triangles, or NONE */
} SceneShape;

STX_HOST_DEVICE SceneShape shape_of_geom(const Plan *plan, int index) {
    const Geom *geom = &plan->geoms[index];
    SceneShape shape = {geom->type, index, geom->body, geom->asset, NONE};
    return shape;
}

/* A visual's pose is in its body's frame. */
typedef struct SceneVisual {
    float position[3], rotation[4], size[3], color[4];
    int has_color;
} SceneVisual;

/* A placed shape is a RayTarget and then its bounding box, which take these many scalars. */
enum { TARGET_WORDS = 21, BOX_WORDS = 6, PLACED_WORDS = TARGET_WORDS + BOX_WORDS };

/* A pose takes this many scalars. */
enum { POSE_WORDS = 12 };

/* The tree is a complete binary one over the shapes that follow the planes. Node 1 is its root,
 * node k has the children 2 k and 2 k + 1, and the leaves start at node 2^levels.
 *
 * A world's memory holds a sort key for each leaf, the placed shapes, the boxes of the nodes, the
 * poses of the mounts, and the point that a free camera follows. */
typedef struct Scene {
    const SceneShape *shapes; /* NULL if rays test the geoms one by one instead */
    const Range *static_bvhs; /* the nodes of each BVH of the plan that rays can hit */
    const SceneVisual *visuals;
    int shape_count, plane_count, bvh_count, levels;
    int places_mounts, followed_body; /* The body may be NONE. */
    int table_lanes;                  /* the worlds in a tile of the PerWorldTables */
    char *worlds;
    size_t world_bytes;
} Scene;

/* These are offsets in a world's memory, in scalars from the end of the keys. */
typedef struct SceneLayout {
    size_t boxes, mounts, followed, end;
} SceneLayout;

STX_HOST_DEVICE SceneLayout scene_layout(const Scene *scene, const Counts *counts) {
    SceneLayout at;
    at.boxes = PLACED_WORDS * (size_t)scene->shape_count;
    at.mounts = at.boxes + ((size_t)(2 * BOX_WORDS) << scene->levels);
    at.followed = at.mounts + POSE_WORDS * (size_t)counts->mounts;
    at.end = at.followed + 3;
    return at;
}

/* A FreeCamera is not in the model. Its position is measured from the point that it follows. */
typedef struct FreeCamera {
    double position[3], axes[9], fovy;
} FreeCamera;

/* An ImageQuery asks for images of every chosen world. Any of the three arrays may be NULL. */
typedef struct ImageQuery {
    int camera; /* NONE for the free camera */
    int width, height;
    int is_orthographic, has_shadows, has_daylight;
    double tile_side;     /* m, of plain ground in daylight */
    double near;          /* m */
    double pixel_size[2]; /* m on the sensor; zero unless the camera's intrinsics apply */
    FreeCamera free_camera;
    float headlight[3][3];   /* its ambient, diffuse and specular colours */
    const Texture *textures; /* NULL to draw none */
    int skybox;              /* a texture, or NONE */
    float background[3];
    float *depth;
    int32_t *segmentation;
    uint8_t *rgb;
} ImageQuery;

/* One piece of tracing is a block of this many pixels on a side, or as many of the caller's rays as
 * that block has. */
enum { TRACE_SIDE = 16, TRACE_RAYS = TRACE_SIDE * TRACE_SIDE };

STX_HOST_DEVICE int count_blocks_across(int pixels) {
    return (pixels + TRACE_SIDE - 1) / TRACE_SIDE;
}
