/* Finds the static geoms of a BVH that overlap a box, which is their broad phase. Each lane
 * traverses by itself, and the lanes then work together on the leaves that they have reached. */
#pragma once

#include "kernels/data/access.h"
#include "kernels/geometry/shape.h"

/* Returns an axis-aligned box in the world's frame. It is grown by as much as a geom may stand out
 * of its own box. */
STX_INLINE BvhNodeParams make_bvh_query(const Pack *p, vec3 center, vec3 half) {
    real padding = PARAM(p, WorldParams, 0, bvh_padding);
    half = add(half, v3(padding, padding, padding));
    BvhNodeParams query = {sub(center, half), add(center, half)};
    return query;
}

STX_INLINE mask is_ordered(vec3 low, vec3 high) {
    return at_most(low.x, high.x) & at_most(low.y, high.y) & at_most(low.z, high.z);
}

STX_INLINE bool query_overlaps(const BvhNodeParams *query, int lane, const scalar *box) {
    (void)lane; /* A build with one lane does not use `lane`. */
    bool overlaps = true;
    UNROLLED
    for (int k = 0; k < 3; k++)
        overlaps &= (LANE(((const real *)query)[k], lane) <= box[3 + k]) &
                    (box[k] <= LANE(((const real *)query)[3 + k], lane));
    return overlaps;
}

/* Returns the first leaf among `nodes` that one lane's query overlaps, or `nodes.end`. */
STX_INLINE int find_leaf(const Pack *p, Range nodes, const BvhNodeParams *query, int lane) {
    while (nodes.first < nodes.end) {
        const BvhNode *node = &p->plan->bvh_nodes[nodes.first];
        bool overlaps =
            query_overlaps(query, lane, ENTRY_WORDS(p, BvhNodeParams, nodes.first).first);
        if (overlaps && node->item != NONE)
            return nodes.first;
        nodes.first = overlaps ? nodes.first + 1 : node->after;
    }
    return nodes.end;
}

/* A shortlist has room for this many leaves. */
enum { SHORTLIST_LENGTH = 24 };

/* A shortlist holds the leaves in a region, so that the many geoms of a robot share one traversal.
 * The last entry of a full list stands for all the nodes from there on. */
typedef struct Shortlist {
    BvhNodeParams region, box[SHORTLIST_LENGTH];
    int node[SHORTLIST_LENGTH][LANES];
    int length, root;
} Shortlist;

STX_STAGE void fill_shortlist(const Pack *p, Range nodes, mask lanes, Shortlist *list) {
    vec3 far = v3(splat(UNBOUNDED), splat(UNBOUNDED), splat(UNBOUNDED));
    BvhNodeParams nowhere = {far, neg(far)}, everywhere = {neg(far), far};
    list->root = nodes.first;
    list->length = 0;
    store_words_if(&list->region, and_not(all_lanes(), lanes), &nowhere, WORDS(BvhNodeParams));
    FOR_LANES(lane, lanes_of(lanes)) {
        Range left = nodes;
        for (int k = 0; k < SHORTLIST_LENGTH; k++, left.first++) {
            left.first = find_leaf(p, left, &list->region, lane);
            if (left.first == left.end)
                break;
            if (k == list->length)
                list->box[list->length++] = nowhere;
            list->node[k][lane] = left.first;
            load_lane(&list->box[k], WORDS(BvhNodeParams),
                      ENTRY_WORDS(p, BvhNodeParams, left.first), lane);
            if (k == SHORTLIST_LENGTH - 1)
                store_words_if(&list->box[k], lanes_mask(1U << lane), &everywhere,
                               WORDS(BvhNodeParams));
        }
    }
}

typedef struct BvhTraversal {
    BvhNodeParams query;
    integer listed;     /* a bit for each entry of the shortlist that is still to be searched */
    Range nodes[LANES]; /* the nodes that are being searched */
    const Shortlist *list;
    int end;
    LaneSet lanes; /* the lanes that have not finished */
} BvhTraversal;

/* Starts a search for the traversal's query. A `list`, if there is one, serves the lanes whose
 * query is within its region. They find the same leaves, in the same order. */
STX_INLINE void start_traversal(BvhTraversal *t, Range nodes, const Shortlist *list, mask wanted) {
    mask is_covered = no_lanes();
    real listed = ZERO;
    if (list) {
        is_covered = is_ordered(list->region.low, t->query.low) &
                     is_ordered(t->query.high, list->region.high);
        ROLLED
        for (int k = 0; k < list->length; k++)
            listed += sel(is_covered & is_ordered(list->box[k].low, t->query.high) &
                              is_ordered(t->query.low, list->box[k].high),
                          splat((scalar)(1 << k)), ZERO);
    }
    t->listed = to_integer(listed);
    t->list = list;
    t->end = nodes.end;
    t->lanes = lanes_of(and_not(wanted, is_covered & at_most(listed, ZERO)));
    FOR_LANES(lane, LANES > 1 ? t->lanes : 1) {
        t->nodes[lane].first = lanes_of(is_covered) >> lane & 1 ? nodes.end : nodes.first;
        t->nodes[lane].end = nodes.end;
    }
}

/* Advances each lane to the next geom whose box the query overlaps. Returns false if no lane has
 * one. */
STX_INLINE bool next_leaf(const Pack *p, BvhTraversal *t, int32_t *geoms) {
    LaneSet found = 0;
    FOR_LANES(lane, t->lanes) {
        Range *nodes = &t->nodes[lane];
        int entry =
            t->list && LANE(t->listed, lane) ? __builtin_ffs((int)LANE(t->listed, lane)) - 1 : NONE;
        if (entry != NONE) {
            LANE(t->listed, lane) ^= 1U << entry;
            nodes->first = t->list->node[entry][lane];
            nodes->end = entry == SHORTLIST_LENGTH - 1 ? t->end : nodes->first + 1;
        }
        int leaf = find_leaf(p, *nodes, &t->query, lane);
        if (leaf == nodes->end)
            continue;
        nodes->first = leaf + 1;
        geoms[lane] = p->plan->bvh_nodes[leaf].item;
        found |= 1U << lane;
    }
    t->lanes = found;
    return found != 0;
}

STX_INLINE Shape static_shapes(const Pack *p, const int32_t *geoms, LaneSet lanes) {
    Shape shape = {zero3(), identity3(), zero3()};
    FOR_LANES(lane, lanes) {
        load_lane(&shape, WORDS(Pose), PARAM_WORDS(p, GeomPose, geoms[lane], pose), lane);
        load_lane(&shape.size, WORDS(vec3), PARAM_WORDS(p, SizeParams, geoms[lane], size), lane);
    }
    return shape;
}

/* A tree has shortlists of this many BVHs. */
enum { MAX_SHORTLISTS = 4 };

/* These are the shortlists of the tree whose pairs are being collided. */
typedef struct Shortlists {
    Shortlist list[MAX_SHORTLISTS];
    int tree, count;
} Shortlists;

/* Returns the box around a tree's links, with a `padding`. The tree's origin is at minus `shift`.
 */
STX_INLINE BvhNodeParams tree_region(const Pack *p, int tree, vec3 shift, real padding) {
    vec3 high = v3(splat(-UNBOUNDED), splat(-UNBOUNDED), splat(-UNBOUNDED)), low = neg(high);
    FOR_RANGE(link, tree_links(p->plan, tree)) {
        const LinkBound *bound = &p->bound[link];
        if (p->plan->links[link].first_geom == NONE)
            continue;
        UNROLLED
        for (int k = 0; k < 3; k++) {
            real center = component(bound->center, k);
            set_component(&low, k, rmin(component(low, k), center - bound->radius));
            set_component(&high, k, rmax(component(high, k), center + bound->radius));
        }
    }
    return make_bvh_query(p, sub(mul(add(low, high), splat(K(0.5))), shift),
                          add_scaled(v3(padding, padding, padding), sub(high, low), splat(K(0.5))));
}

/* Returns a tree's shortlist of a BVH, which it fills on first use, or NULL. */
STX_INLINE const Shortlist *find_shortlist(const Pack *p, Shortlists *lists, int tree, Range nodes,
                                           vec3 shift, real padding, mask lanes) {
    if (!lists)
        return NULL;
    lists->count = lists->tree == tree ? lists->count : 0;
    lists->tree = tree;
    for (int k = 0; k < lists->count; k++)
        if (lists->list[k].root == nodes.first)
            return &lists->list[k];
    if (lists->count == MAX_SHORTLISTS)
        return NULL;
    Shortlist *list = &lists->list[lists->count++];
    list->region = tree_region(p, tree, shift, padding);
    fill_shortlist(p, nodes, lanes, list);
    return list;
}
