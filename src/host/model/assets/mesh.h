/* From triangles to what a model keeps of a mesh: its mass properties, its hull and its sdf. */
#pragma once

#include "host/model/model.h"

typedef struct Triangles {
    vec3 *points;
    int (*corners)[3];
    int point_count, count;
} Triangles;

typedef enum MeshInertia { MESH_CONVEX, MESH_LEGACY, MESH_EXACT, MESH_SHELL } MeshInertia;

/* Points are moved by -position, turned by the inverse of `rotation`, and then scaled. */
typedef struct MeshRecipe {
    vec3 position, scale;
    quat rotation;
    MeshInertia inertia;
    int most_vertices;      /* or NONE */
    const ModelSdf *hollow; /* the kind and sizes of its sdf, or NULL for none */
} MeshRecipe;

/* Cuts each face into a fan, in `corners`. */
Triangles hull_triangles(const ConvexHull *hull, int (*corners)[3]);

double signed_volume(const Triangles *t);

/* Changes the points and triangles. Without triangles, the mesh is their hull. */
stx_status model_add_mesh(stx_model *model, Triangles triangles, const MeshRecipe *recipe,
                          Label label, stx_error *error);

/* Makes a geom of a mesh, whose pose so far is that of the mesh's file. */
void geom_take_mesh(const stx_model *model, int mesh, ModelGeom *geom);

/* Warns, once, if a mesh that collides is much less than its hull. */
void report_hollow_mesh(stx_model *model, int mesh, Label label);
