/* These functions turn triangles into a model's mesh: its mass properties, its hull and its SDF. */
#pragma once

#include "host/model/model.h"

typedef struct Triangles {
    vec3 *points;
    int (*corners)[3];
    int point_count, count;
    const vec3 *listed; /* an OBJ file's vertices, in its own order */
    int listed_count;
} Triangles;

typedef enum MeshInertia { MESH_CONVEX, MESH_LEGACY, MESH_EXACT, MESH_SHELL } MeshInertia;

/* The points of a mesh are moved by -position, rotated by the inverse of `rotation`, and then
 * scaled. */
typedef struct MeshOptions {
    vec3 position, scale;
    quat rotation;
    MeshInertia inertia;
    int max_vertices;               /* the limit for the hull, or NONE */
    const ModelSdf *distance_field; /* the kind and sizes of the SDF, or NULL for none */
    bool keeps_frame; /* The points are already in the frame that `principal` gives. */
    Inertial principal;
} MeshOptions;

/* Triangulates each face of a hull as a fan, and stores the triangles in `corners`. */
Triangles hull_triangles(const ConvexHull *hull, int (*corners)[3]);

double signed_volume(const Triangles *t);

/* Returns the largest distance of the points from the origin along each axis. */
vec3 half_extents_of(const vec3 *points, int count);

/* Applies the position, rotation and scale of the options. Fails if a point is out of range. */
stx_status transform_points(const Triangles *t, const MeshOptions *options, Label label,
                            stx_error *error);

/* Moves points from the frame of a mesh's file to that of its centre and principal axes. */
void to_principal_axes(const Inertial *frame, vec3 *points, int count);

/* Adds a mesh, and modifies the given points and triangles in doing so. If there are no triangles,
 * the mesh is the hull of the points. */
stx_status model_add_mesh(stx_model *model, Triangles triangles, const MeshOptions *options,
                          Label label, stx_error *error);

/* Gives a geom a mesh, and moves its pose from the frame of the file to the mesh's principal
 * axes. */
void geom_set_mesh(const stx_model *model, int mesh, ModelGeom *geom);

/* Warns, once, if a mesh that collides as its hull fills much less than that hull. */
void warn_if_nonconvex(stx_model *model, int mesh, Label label);
