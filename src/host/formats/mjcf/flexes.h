/* <flexcomp>. Before copies are made, each gets a draft, and a <body> that names each node. */
#pragma once

#include "host/formats/gmsh.h"
#include "host/formats/mjcf/body_parts.h"

typedef struct FlexDraft {
    ModelFlex flex;
    TetMesh mesh; /* in the frame that the element stands in */
    bool *pinned; /* for each point */
} FlexDraft;

void draft_flex(Reader *r, XmlNode *node, const XmlNode *root);

/* The nodes of a flex inside a body are children of the world, so they wait for the end of that
 * body's tree. */
void queue_flex(Reader *r, const XmlNode *node, const Place *place);
void read_queued_flexes(Reader *r);

/* The mesh alone, with no place or scale. False after a failure, or if it is not supported. */
bool read_flex_mesh(Reader *r, const XmlNode *node, int counts[3], TetMesh *mesh);

/* Takes the points of a grid to the ellipsoid inside its box. */
void round_grid(TetMesh *mesh);

/* Refuses a flat or an inverted element. */
void check_tets(Reader *r, const XmlNode *node, TetMesh *mesh);
