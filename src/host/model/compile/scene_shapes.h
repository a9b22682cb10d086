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
    bool has_meshes, has_soft_bodies;
} SceneShapes;

/* A camera also sees the visuals of URDF links. `is_covered` then says of each body whether they
 * stand for its geoms, and is otherwise NULL. Returns false if memory runs out. */
bool list_scene_shapes(const stx_model *model, uint32_t groups, const bool *is_covered,
                       Arena *arena, SceneShapes *list);
