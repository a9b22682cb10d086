/* Reads <flexcomp>. Before copies are made, each is parsed into a spec, and gets a <body> child
 * that names each node. */
#pragma once

#include "host/formats/mjcf/bodies.h"
#include "host/model/soft/flex_mesh.h"

typedef struct FlexSpec {
    ModelFlex flex;
    FlexMesh mesh; /* in the coordinates of the enclosing frame */
    bool *pinned;  /* one flag for each point */
    int dimensions;
    double shear_modulus, edge_stiffness; /* of a rod */
    double box_section[2]; /* the half-sizes of a rod's section, or zeros if it is round */
} FlexSpec;

void expand_flex(Reader *r, XmlNode *node, XmlNode *root);

/* Replaces a flex of one dimension by a chain of bodies. */
void expand_rod(Reader *r, XmlNode *node, XmlNode *root, const FlexSpec *spec);

/* A flex's nodes are children of the world, so a flex inside a body is queued until the end of that
 * body's tree. */
void queue_flex(Reader *r, const XmlNode *node, const Scope *scope);
void read_queued_flexes(Reader *r);

/* Reads the mesh, before its pose and scale apply. Returns false after a failure, or if its type is
 * not supported. `counts` is set only for a grid. */
bool read_flex_mesh(Reader *r, const XmlNode *node, int counts[3], FlexSpec *spec);

/* Flips a mesh that is inverted as a whole, and then refuses any flat, inverted or repeated
 * element. */
void check_elements(Reader *r, const XmlNode *node, FlexMesh *mesh);
