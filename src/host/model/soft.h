/* Soft bodies in a model. A node is a body with three slides along the world's axes, or with none
 * if it is pinned to something fixed. One on the surface has a sphere, by which it touches. */
#pragma once

#include "host/model/model.h"

double tet_volume(const vec3 corners[4]);

/* Adding a flex takes these three, with the second for each of its nodes in turn. Its elements
 * count those from zero. */
stx_status model_add_flex(stx_model *model, const ModelFlex *flex, int (*tets)[4], int count,
                          stx_error *error);

typedef struct NewNode {
    Label label;
    vec3 position;
    bool is_pinned;
    int carrier; /* the body that a pin ties it to, or NONE if that cannot move */
    vec3 on_carrier;
} NewNode;

stx_status model_add_node(stx_model *model, const NewNode *node, stx_error *error);

/* Finds its surface. */
stx_status model_close_flex(stx_model *model, stx_error *error);

/* Makes an actuator's force the pressure in the cavity that its site is in. Elements whose centres
 * are in that site, if it is a box, are first taken out. */
stx_status model_add_chamber(stx_model *model, int actuator, Source source, stx_error *error);

/* Shares each flex's mass among its nodes, by the volume around them. */
stx_status model_lump_masses(stx_model *model, stx_error *error);

/* For those two files. */

void gather_corners(const stx_model *model, const ModelTet *tet, vec3 corners[4]);

/* The faces that only one element of a flex has, anticlockwise from outside. NULL without memory.
 */
SoftFace *find_surface(const stx_model *model, int flex, Arena *arena, int *count);
