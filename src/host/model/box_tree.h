/* Trees of bounding boxes, in depth-first order. */
#pragma once

#include "kernels/params.h"
#include "kernels/plan.h"

typedef struct BoxedItem {
    NodeParams box;
    double place; /* along the axis that is being split */
    int item;
} BoxedItem;

NodeParams join_boxes(NodeParams a, NodeParams b);

/* Fills 2 count - 1 nodes from `first` on, and reorders the items. */
void build_box_tree(BoxedItem *items, int count, int first, Node *nodes, NodeParams *boxes);
