/* Reads <flexcomp>. Before copies are made, each is parsed into a spec, and gets a <body> child
 * that names each node. */
#pragma once

#include "host/formats/mjcf/bodies.h"
#include "host/model/assets/tet_mesh.h"

typedef struct FlexSpec {
    ModelFlex flex;
    TetMesh mesh; /* in the coordinates of the enclosing frame */
    bool *pinned; /* one flag for each point */
} FlexSpec;

void expand_flex(Reader *r, XmlNode *node, const XmlNode *root);

/* A flex's nodes are children of the world, so a flex inside a body is queued until the end of that
 * body's tree. */
void queue_flex(Reader *r, const XmlNode *node, const Scope *scope);
void read_queued_flexes(Reader *r);

/* Reads the mesh, before its pose and scale apply. Returns false after a failure, or if its type is
 * not supported. `counts` is set only for a grid. */
bool read_flex_mesh(Reader *r, const XmlNode *node, int counts[3], TetMesh *mesh);

/* Flips a mesh that is inverted as a whole, and then refuses any flat or inverted element. */
void check_tets(Reader *r, const XmlNode *node, TetMesh *mesh);
