/* These functions build bounding volume hierarchies of axis-aligned boxes, in depth-first order. */
#pragma once

#include "kernels/model/params.h"
#include "kernels/model/plan.h"

typedef struct BoxedItem {
    BvhNodeParams box;
    double sort_key; /* the position along the axis that is being split */
    int item;
} BoxedItem;

BvhNodeParams join_boxes(BvhNodeParams a, BvhNodeParams b);

/* Fills 2 count - 1 nodes from `first` on, and reorders the items. */
void build_bvh(BoxedItem *items, int count, int first, BvhNode *nodes, BvhNodeParams *boxes);
