/* Builds a hierarchy of bounding spheres over each group of many pairs, so that two links of many
 * geoms do not test them all against each other. It keeps the order of the pairs, which is by the
 * first link's geom and then by the second's. */
#include "host/model/assets/bvh.h"
#include "host/model/compile/pairing.h"
#include "kernels/geometry/shape.h"

/* A node has at least this many pairs, since its test costs more than that of a pair. */
enum { MIN_NODE_PAIRS = 3 };

/* Spheres are padded for single precision by this fraction of their distance plus their size. */
#define PADDING_FRACTION 1e-5

/* A bound is a box, and a sphere about its middle. */
typedef struct Bound {
    BvhNodeParams box;
    double radius;
} Bound;

typedef struct PairBounds {
    Bound side[2];
    double margin;
} PairBounds;

static vec3 middle_of(const Bound *bound) {
    return mul(add(bound->box.low, bound->box.high), 0.5);
}

static Bound bound_geom(const Planner *planner, int index) {
    const ModelGeom *geom = &planner->model->geoms[index];
    vec3 center = PARAMS(planner->plan, GeomPose)[index].pose.position;
    double radius = shape_radius(geom->type, geom->size);
    radius += PADDING_FRACTION * (norm(center) + radius);
    vec3 half = v3(radius, radius, radius);
    return (Bound){{sub(center, half), add(center, half)}, radius};
}

static Bound join_bounds(const Bound *a, const Bound *b) {
    Bound both = {join_boxes(a->box, b->box), 0};
    both.radius = rmax(norm(sub(middle_of(a), middle_of(&both))) + a->radius,
                       norm(sub(middle_of(b), middle_of(&both))) + b->radius);

    both.radius = rmin(both.radius, norm(sub(both.box.high, both.box.low)) / 2);
    return both;
}

/* Returns a place near the middle, which parts two of the first link's geoms if there are two. */
static int split_pairs(const Pair *pairs, Range range) {
    int middle = (range.first + range.end) / 2, before = middle, after = middle;
    while (before > range.first && pairs[before - 1].geom == pairs[middle].geom)
        before--;
    while (after < range.end && pairs[after].geom == pairs[middle].geom)
        after++;
    return before > range.first ? before : after < range.end ? after : middle;
}

static bool has_only_bounded_geoms(const Plan *plan, Range pairs) {
    for (const Pair *pair = plan->pairs + pairs.first; pair < plan->pairs + pairs.end; pair++)
        if (is_ground(plan->geoms[pair->other.geom].type) || is_bvh(&pair->other))
            return false;
    return true;
}

/* Adds the nodes of some pairs, and returns their bounds. */
static PairBounds add_nodes(const Planner *planner, Range pairs, bool has_root) {
    Plan *plan = planner->plan;
    if (pairs.end - pairs.first == 1) {
        const Pair *pair = &plan->pairs[pairs.first];
        return (PairBounds){
            {bound_geom(planner, pair->geom), bound_geom(planner, pair->other.geom)},
            PARAMS(plan, PairParams)[pairs.first].margin};
    }
    has_root = has_root && pairs.end - pairs.first >= MIN_NODE_PAIRS &&
               has_only_bounded_geoms(plan, pairs);
    int node = has_root ? plan->count.pair_nodes++ : NONE, middle = split_pairs(plan->pairs, pairs);
    PairBounds a = add_nodes(planner, (Range){pairs.first, middle}, true);
    PairBounds b = add_nodes(planner, (Range){middle, pairs.end}, true);
    PairBounds both = {{join_bounds(&a.side[0], &b.side[0]), join_bounds(&a.side[1], &b.side[1])},
                       rmax(a.margin, b.margin)};
    if (has_root) {
        plan->pair_nodes[node] = (PairNode){pairs, plan->count.pair_nodes};
        PARAMS(plan, PairNodeParams)
        [node] = (PairNodeParams){middle_of(&both.side[0]), middle_of(&both.side[1]),
                                  both.side[0].radius + both.side[1].radius + both.margin};
    }
    return both;
}

stx_status add_pair_hierarchies(Planner *planner) {
    Plan *plan = planner->plan;
    /* The spheres are those of the model's own sizes and poses. */
    if (fed_tables(planner->request.varied) & (FEEDS(SizeParams) | FEEDS(GeomPose)))
        return STX_OK;
    NEW_TABLE(planner, pair_nodes, plan->count.pairs);
    NEW_PARAMS(planner, PairNodeParams, plan->count.pairs);
    TRY(check_memory(planner));
    for (PairGroup *group = plan->groups; group < plan->groups + plan->count.groups; group++) {
        int first = plan->count.pair_nodes;
        /* The broad phase has tested the spheres of two links that move. */
        if (group->pairs.end - group->pairs.first >= MIN_NODE_PAIRS)
            add_nodes(planner, group->pairs, !link_can_move(plan, group->link[1]));
        group->nodes = (Range){first, plan->count.pair_nodes};
    }
    return STX_OK;
}
