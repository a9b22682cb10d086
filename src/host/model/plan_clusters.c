/* Gathers fixed geoms that every filter treats alike into clusters, each with a tree of boxes. */
#include <stdlib.h>

#include "host/model/plan_build.h"
#include "kernels/collision/shape.h"

enum { SMALLEST_CLUSTER = 8, TRAITS = 11 };

typedef struct Member {
    double traits[TRAITS];
    NodeParams box;
    double place; /* along the axis that is being split */
    int geom;
} Member;

static int compare_traits(const Member *a, const Member *b) {
    for (int k = 0; k < TRAITS; k++)
        if (a->traits[k] != b->traits[k])
            return a->traits[k] < b->traits[k] ? -1 : 1;
    return 0;
}

static int compare_members(const void *first, const void *second) {
    const Member *a = first, *b = second;
    int order = compare_traits(a, b);
    return order                  ? order
           : a->place != b->place ? (a->place < b->place ? -1 : 1)
                                  : a->geom - b->geom;
}

/* It is padded for the rounding of single precision. */
static NodeParams box_around(const Plan *plan, const ModelGeom *geom, int index) {
    Pose pose = PARAMS(plan, GeomParams)[index].pose;
    Shape shape = {pose.position, pose.rotation, geom->size};
    double half[3], padding = 1e-6 * (norm(pose.position) + norm(geom->size));
    for (int k = 0; k < 3; k++)
        half[k] = shape_extent(geom->type, &shape, unit3(k)) + padding;
    return (NodeParams){sub(pose.position, load3(half)), add(pose.position, load3(half))};
}

static NodeParams join_boxes(NodeParams a, NodeParams b) {
    return (NodeParams){
        v3(fmin(a.low.x, b.low.x), fmin(a.low.y, b.low.y), fmin(a.low.z, b.low.z)),
        v3(fmax(a.high.x, b.high.x), fmax(a.high.y, b.high.y), fmax(a.high.z, b.high.z))};
}

/* Halves the members along the axis over which their centres spread the most. */
static void add_tree(Plan *plan, Member *members, int count) {
    int node = plan->count.nodes++;
    NodeParams box = members[0].box, centers = {add(box.low, box.high), add(box.low, box.high)};
    for (int i = 1; i < count; i++) {
        vec3 center = add(members[i].box.low, members[i].box.high);
        box = join_boxes(box, members[i].box);
        centers = join_boxes(centers, (NodeParams){center, center});
    }
    PARAMS(plan, NodeParams)[node] = box;
    plan->nodes[node] = (Node){node + 2 * count - 1, count == 1 ? members[0].geom : NONE};
    if (count == 1)
        return;
    int axis = largest_axis(sub(centers.high, centers.low));
    for (int i = 0; i < count; i++)
        members[i].place = component(add(members[i].box.low, members[i].box.high), axis);
    qsort(members, (size_t)count, sizeof *members, compare_members);
    add_tree(plan, members, count / 2);
    add_tree(plan, members + count / 2, count - count / 2);
}

static void add_targets(Plan *plan, Member *members, int count) {
    if (count < SMALLEST_CLUSTER) {
        for (int i = 0; i < count; i++)
            plan->targets[plan->count.targets++] = (Target){members[i].geom, {0, 0}};
        return;
    }
    plan->targets[plan->count.targets++] =
        (Target){members[0].geom, {plan->count.nodes, plan->count.nodes + 2 * count - 1}};
    add_tree(plan, members, count);
}

stx_status plan_clusters(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    int geoms = plan->count.geoms, count = 0;
    NEW_TABLE(planner, targets, geoms);
    NEW_TABLE(planner, nodes, 2 * geoms);
    NEW_PARAMS(planner, NodeParams, 2 * geoms);
    Member *members = ARENA_ARRAY(&planner->scratch, Member, geoms);
    bool *named = ARENA_ARRAY(&planner->scratch, bool, geoms);
    bool *excluded = ARENA_ARRAY(&planner->scratch, bool, plan->count.bodies);
    TRY(check_memory(planner));
    for (int i = 0; i < MODEL_COUNT(planner, STX_PAIR); i++)
        named[model->pairs[i].geom[0]] = named[model->pairs[i].geom[1]] = true;
    for (int i = 0; i < model->count.excludes; i++)
        excluded[model->excludes[i].body[0]] = excluded[model->excludes[i].body[1]] = true;
    for (int g = 0; g < geoms; g++) {
        const ModelGeom *geom = &model->geoms[g];
        if (plan->geoms[g].group == NONE && !geom->contype && !geom->conaffinity)
            continue;
        if (plan->geoms[g].link != NONE || geom->type <= GEOM_HFIELD || named[g])
            add_targets(plan, &(Member){.geom = g}, 1);
        else
            members[count++] =
                (Member){{geom->type, geom->contype, geom->conaffinity, geom->priority,
                          geom->condim, plan->geoms[g].group, geom->margin,
                          geom->material.restitution, geom->material.stiffness,
                          geom->material.damping, excluded[geom->body] ? geom->body : NONE},
                         box_around(plan, geom, g),
                         0,
                         g};
    }
    qsort(members, (size_t)count, sizeof *members, compare_members);
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && compare_traits(&members[first], &members[end]) == 0)
            end++;
        add_targets(plan, members + first, end - first);
    }
    return STX_OK;
}
