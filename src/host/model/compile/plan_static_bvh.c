/* Gathers fixed geoms that every filter treats alike into clusters, each with a tree of boxes. */
#include "host/model/assets/bvh.h"
#include "host/model/compile/pairing.h"
#include "kernels/geometry/shape.h"

enum { SMALLEST_CLUSTER = 8 };

/* It is padded for the rounding of single precision. */
static BvhNodeParams box_around(const Plan *plan, const ModelGeom *geom, int index) {
    Pose pose = PARAMS(plan, GeomParams)[index].pose;
    Shape shape = {pose.position, pose.rotation, geom->size};
    double half[3], padding = 1e-6 * (norm(pose.position) + norm(geom->size));
    for (int k = 0; k < 3; k++)
        half[k] = shape_extent(geom->type, &shape, unit3(k)) + padding;
    return (BvhNodeParams){sub(pose.position, load3(half)), add(pose.position, load3(half))};
}

/* `items` has room for the members. */
static void add_targets(const Planner *planner, const TraitedGeom *members, int count,
                        BoxedItem *items) {
    Plan *plan = planner->plan;
    if (count < SMALLEST_CLUSTER) {
        for (int i = 0; i < count; i++)
            plan->ray_targets[plan->count.ray_targets++] = (GeomOrBvh){members[i].geom, {0, 0}};
        return;
    }
    for (int i = 0; i < count; i++) {
        int geom = members[i].geom;
        items[i] = (BoxedItem){box_around(plan, &planner->model->geoms[geom], geom), 0, geom};
    }
    Range nodes = {plan->count.bvh_nodes, plan->count.bvh_nodes + 2 * count - 1};
    build_box_tree(items, count, nodes.first, plan->bvh_nodes, PARAMS(plan, BvhNodeParams));
    plan->ray_targets[plan->count.ray_targets++] = (GeomOrBvh){members[0].geom, nodes};
    plan->count.bvh_nodes = nodes.end;
}

stx_status plan_clusters(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    int geoms = plan->count.geoms, count = 0;
    NEW_TABLE(planner, ray_targets, geoms);
    NEW_TABLE(planner, bvh_nodes, 2 * geoms);
    NEW_PARAMS(planner, BvhNodeParams, 2 * geoms);
    TraitedGeom *members = ARENA_ARRAY(&planner->scratch, TraitedGeom, geoms);
    BoxedItem *items = ARENA_ARRAY(&planner->scratch, BoxedItem, geoms);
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
        TraitedGeom member = {{plan->geoms[g].group, excluded[geom->body] ? geom->body : NONE}, g};
        list_pairing_traits(geom, member.traits + 2);
        if (plan->geoms[g].link != NONE || is_ground(geom->type) || named[g])
            add_targets(planner, &member, 1, items);
        else
            members[count++] = member;
    }
    sort_by_traits(members, count);
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && have_same_traits(&members[first], &members[end]))
            end++;
        add_targets(planner, members + first, end - first, items);
    }
    return STX_OK;
}
