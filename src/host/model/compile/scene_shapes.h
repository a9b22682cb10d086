/* Lists the shapes that rays or cameras see in some groups. */
#pragma once

#include "host/model/model.h"
#include "kernels/model/scene.h"

/* These are the tables of a Scene, on the host. */
typedef struct SceneShapes {
    SceneShape *shapes;
    Range *static_bvhs;
    SceneVisual *visuals;
    int shape_count, plane_count, bvh_count;
    bool *has_mesh; /* for each triangle mesh, whether a shape or a BVH has it */
    bool has_hulls, has_soft_bodies;
} SceneShapes;

/* A camera also sees the visuals of URDF links. Returns false if memory runs out. */
bool list_scene_shapes(const stx_model *model, uint32_t groups, bool is_for_camera, Arena *arena,
                       SceneShapes *list);
