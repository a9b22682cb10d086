/* Splits triangles by the surface area heuristic, over bins of their boxes' centres. */
#include "host/formats/drawn/mesh_bvh.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BINS = 16 };

/* The fourth coordinate is unused, and lets the compiler take a corner as one vector. */
typedef struct Box {
    float low[4], high[4];
} Box;

typedef struct Item {
    Box box;
    int triangle;
    float sort_key;
} Item;

typedef struct Bin {
    Box box;
    int count;
} Bin;

/* An item's bin along an axis is (center - start) * scale. */
typedef struct Binning {
    float start[3], scale[3];
    int bins;
} Binning;

/* The items in the bins below `bin` go to the first child. No split has a `bin` of 0. */
typedef struct Split {
    int axis, bin;
    float cost;
} Split;

static Box empty_box(void) {
    return (Box){{INFINITY, INFINITY, INFINITY, INFINITY},
                 {-INFINITY, -INFINITY, -INFINITY, -INFINITY}};
}

static inline void enclose(Box *restrict box, const float *restrict low,
                           const float *restrict high) {
    for (int k = 0; k < 4; k++)
        box->low[k] = box->low[k] < low[k] ? box->low[k] : low[k];
    for (int k = 0; k < 4; k++)
        box->high[k] = box->high[k] > high[k] ? box->high[k] : high[k];
}

static float half_area(const Box *box) {
    float x = box->high[0] - box->low[0], y = box->high[1] - box->low[1],
          z = box->high[2] - box->low[2];
    return x * y + y * z + z * x;
}

/* Returns twice the centre, which orders the items as well. */
static inline float center_of(const Item *item, int axis) {
    return item->box.low[axis] + item->box.high[axis];
}

static inline int bin_of(const Binning *binning, const Item *item, int axis) {
    int bin = (int)((center_of(item, axis) - binning->start[axis]) * binning->scale[axis]);
    return bin < 0 ? 0 : bin < binning->bins ? bin : binning->bins - 1;
}

static Binning make_binning(const Box *centers, int count) {
    Binning binning = {.bins = count < MAX_BINS ? count : MAX_BINS};
    for (int axis = 0; axis < 3; axis++) {
        float width = centers->high[axis] - centers->low[axis];
        binning.start[axis] = centers->low[axis];
        binning.scale[axis] = width > 1e-30F ? (float)binning.bins / width : 0;
    }
    return binning;
}

static void sweep_bins(const Bin *bins, int count, int axis, Split *best) {
    float above[MAX_BINS];
    Bin sum = {empty_box(), 0};
    for (int bin = count - 1; bin > 0; bin--) {
        enclose(&sum.box, bins[bin].box.low, bins[bin].box.high);
        sum.count += bins[bin].count;
        above[bin] = sum.count ? half_area(&sum.box) * (float)sum.count : INFINITY;
    }
    sum = (Bin){empty_box(), 0};
    for (int bin = 1; bin < count; bin++) {
        enclose(&sum.box, bins[bin - 1].box.low, bins[bin - 1].box.high);
        sum.count += bins[bin - 1].count;
        float cost = sum.count ? half_area(&sum.box) * (float)sum.count + above[bin] : INFINITY;
        if (cost < best->cost)
            *best = (Split){axis, bin, cost};
    }
}

static Split find_split(const Item *items, int count, const Binning *binning) {
    Bin bins[3][MAX_BINS];
    if (binning->bins < 2 || binning->bins > MAX_BINS)
        return (Split){0};
    for (int axis = 0; axis < 3; axis++)
        for (int bin = 0; bin < binning->bins; bin++)
            bins[axis][bin] = (Bin){empty_box(), 0};
    for (const Item *item = items; item < items + count; item++) {
        for (int axis = 0; axis < 3; axis++) {
            Bin *bin = &bins[axis][bin_of(binning, item, axis)];
            enclose(&bin->box, item->box.low, item->box.high);
            bin->count++;
        }
    }
    Split best = {.cost = INFINITY};
    for (int axis = 0; axis < 3; axis++)
        sweep_bins(bins[axis], binning->bins, axis, &best);
    return best;
}

/* Returns the number of items that go to the first child. */
static int partition(Item *items, int count, const Binning *binning, Split split) {
    int below = 0;
    for (int i = 0; i < count; i++) {
        Item item = items[i];
        items[i] = items[below];
        items[below] = item;
        below += bin_of(binning, &item, split.axis) < split.bin;
    }
    return below;
}

static int compare_items(const void *first, const void *second) {
    const Item *a = first, *b = second;
    return a->sort_key < b->sort_key   ? -1
           : a->sort_key > b->sort_key ? 1
                                       : a->triangle - b->triangle;
}

/* Sorts the items along the axis on which their centres spread most, and returns that axis. */
static int sort_items(Item *items, int count, const Box *centers) {
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (centers->high[k] - centers->low[k] > centers->high[axis] - centers->low[axis])
            axis = k;
    for (Item *item = items; item < items + count; item++)
        item->sort_key = center_of(item, axis);
    qsort(items, (size_t)count, sizeof *items, compare_items);
    return axis;
}

/* Returns the number of levels that splits at the median need. */
static int balanced_levels(int count) {
    int levels = 1;
    for (; count > MAX_LEAF_TRIANGLES; count = (count + 1) / 2)
        levels++;
    return levels;
}

/* The node's subtree has at most `levels` levels. */
static void build_node(MeshBvh *bvh, MeshNode *node, Item *all, int first, int count, int levels) {
    Item *items = all + first;
    Box box = empty_box(), centers = empty_box();
    for (const Item *item = items; item < items + count; item++) {
        float center[4];
        for (int k = 0; k < 4; k++)
            center[k] = center_of(item, k);
        enclose(&box, item->box.low, item->box.high);
        enclose(&centers, center, center);
    }
    *node = (MeshNode){.triangles = (unsigned)count};
    memcpy(node->low, box.low, sizeof node->low);
    memcpy(node->high, box.high, sizeof node->high);
    if (count <= MAX_LEAF_TRIANGLES)
        return;
    Binning binning = make_binning(&centers, count);
    Split split = balanced_levels(count) < levels ? find_split(items, count, &binning) : (Split){0};
    int below = split.bin ? partition(items, count, &binning, split) : count / 2;
    node->axis = (unsigned)(split.bin ? split.axis : sort_items(items, count, &centers));
    node->children = bvh->node_count;
    bvh->node_count += 2;
    build_node(bvh, &bvh->nodes[node->children], all, first, below, levels - 1);
    build_node(bvh, &bvh->nodes[node->children + 1], all, first + below, count - below, levels - 1);
}

bool build_mesh_bvh(const MeshTriangle *triangles, int count, Arena *arena, MeshBvh *bvh) {
    Item *items = ARENA_ARRAY(arena, Item, count);
    /* Node 1 is unused, so that each two siblings share a cache line. */
    *bvh = (MeshBvh){ARENA_ARRAY(arena, MeshNode, 2 * (size_t)count),
                     count > MAX_LEAF_TRIANGLES ? 2 : 1, ARENA_ARRAY(arena, int, count)};
    if (!items || !bvh->nodes || !bvh->order)
        return false;
    for (int i = 0; i < count; i++) {
        items[i] = (Item){.box = empty_box(), .triangle = i};
        for (int k = 0; k < 3; k++) {
            const float *xyz = triangles[i].corner[k], corner[4] = {xyz[0], xyz[1], xyz[2], 0};
            enclose(&items[i].box, corner, corner);
        }
    }
    build_node(bvh, bvh->nodes, items, 0, count, MAX_MESH_DEPTH);
    for (int i = 0; i < count; i++)
        bvh->order[i] = items[i].triangle;
    return true;
}
