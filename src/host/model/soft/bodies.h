/* These functions add soft bodies to a model. A node is a body with three slides along the world's
 * axes, or with none if it is pinned to something fixed. A node on the surface collides as a
 * sphere. */
#pragma once

#include "host/model/soft/flex_mesh.h"

double tet_volume(const vec3 corners[4]);

static inline vec3 node_at_rest(const stx_model *model, int node) {
    return model->bodies[model->nodes[node].body].position;
}

/* Returns a face's normal times its area, at rest. */
vec3 face_area(const stx_model *model, const SoftFace *face);

/* Starts a soft body. The caller then calls model_add_node() for each of its nodes in order, and
 * model_finish_flex() at the end. */
stx_status model_add_flex(stx_model *model, const ModelFlex *flex, const FlexMesh *mesh,
                          stx_error *error);

typedef struct NewNode {
    Label label;
    vec3 position;
    bool is_pinned;
    vec3 pin_position; /* in the frame of the flex's carrier */
} NewNode;

stx_status model_add_node(stx_model *model, const NewNode *node, stx_error *error);

/* Finds the surface of the latest soft body, and adds a geom for each node on it. */
stx_status model_finish_flex(stx_model *model, stx_error *error);

/* Makes an actuator's force the pressure in the cavity that holds its site. If the site is a box,
 * the tetrahedra whose centres are inside it are removed first. */
stx_status model_add_chamber(stx_model *model, int actuator, Source source, stx_error *error);

/* Distributes each soft body's mass among its nodes, in proportion to the volume or area around
 * them. */
stx_status model_lump_masses(stx_model *model, stx_error *error);

/* Copies the rest positions of a tetrahedron's nodes. */
void gather_corners(const stx_model *model, const ModelTet *tet, vec3 corners[4]);

/* Returns the faces that belong to only one tetrahedron of a soft body, anticlockwise from outside.
 * Returns NULL if memory runs out. */
SoftFace *find_surface(const stx_model *model, int flex, Arena *arena, int *count);

/* Returns a soft body's surface triangles with their wings, but with no apex and no edges yet. An
 * edge of more than two triangles has no wing. Returns NULL if memory runs out. */
SurfaceTriangle *connect_surface(const ModelFlex *flex, Arena *arena);
