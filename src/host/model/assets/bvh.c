/* A BVH is built from the top down, by median splits. */
#include "host/model/assets/bvh.h"

#include <stdlib.h>

#include "kernels/geometry/shape.h"

static int compare_sort_keys(const void *first, const void *second) {
    const BoxedItem *a = first, *b = second;
    return a->sort_key != b->sort_key ? (a->sort_key < b->sort_key ? -1 : 1) : a->item - b->item;
}

BvhNodeParams join_boxes(BvhNodeParams a, BvhNodeParams b) {
    return (BvhNodeParams){
        v3(fmin(a.low.x, b.low.x), fmin(a.low.y, b.low.y), fmin(a.low.z, b.low.z)),
        v3(fmax(a.high.x, b.high.x), fmax(a.high.y, b.high.y), fmax(a.high.z, b.high.z))};
}

/* Each node halves its items along the axis over which their centres spread the most. */
void build_bvh(BoxedItem *items, int count, int first, BvhNode *nodes, BvhNodeParams *boxes) {
    BvhNodeParams box = items[0].box, centers = {add(box.low, box.high), add(box.low, box.high)};
    for (int i = 1; i < count; i++) {
        vec3 center = add(items[i].box.low, items[i].box.high);
        box = join_boxes(box, items[i].box);
        centers = join_boxes(centers, (BvhNodeParams){center, center});
    }
    boxes[first] = box;
    nodes[first] = (BvhNode){first + 2 * count - 1, count == 1 ? items[0].item : NONE};
    if (count == 1)
        return;
    int axis = largest_axis(sub(centers.high, centers.low)), half = count / 2;
    for (int i = 0; i < count; i++)
        items[i].sort_key = component(add(items[i].box.low, items[i].box.high), axis);
    qsort(items, (size_t)count, sizeof *items, compare_sort_keys);
    build_bvh(items, half, first + 1, nodes, boxes);
    build_bvh(items + half, count - half, first + 2 * half, nodes, boxes);
}
