/* This pass gathers the fixed geoms that every filter treats alike into static BVHs. */
#include "host/model/assets/bvh.h"
#include "host/model/compile/pairing.h"
#include "kernels/geometry/shape.h"

/* A static BVH has at least this many geoms. Fewer are listed one by one. */
enum { MIN_BVH_GEOMS = 8 };

/* Boxes are padded for single precision by this fraction of a geom's distance plus its size. */
#define PADDING_FRACTION 1e-6

/* Returns a fixed geom's bounding box in the world, with padding. */
static BvhNodeParams bounding_box(const Planner *planner, int index) {
    const ModelGeom *geom = &planner->model->geoms[index];
    Pose pose = PARAMS(planner->plan, GeomPose)[index].pose;
    Shape shape = {pose.position, pose.rotation, geom->size};
    if (geom->type == GEOM_MESH) /* Rays see the vertices that a simplified hull leaves out. */
        shape.size = max3(shape.size, planner->model->meshes[geom->asset].full_extents);
    if (geom->type == GEOM_HFIELD) {
        double base = planner->model->height_fields[geom->asset].size[3];
        shape.center = along_axis(&shape, (geom->size.z - base) / 2);
        shape.size.z = (geom->size.z + base) / 2;
    }
    double half[3], padding = PADDING_FRACTION * (norm(shape.center) + norm(shape.size));
    for (int k = 0; k < 3; k++)
        half[k] = shape_extent(geom->type, &shape, unit3(k)) + padding;
    return (BvhNodeParams){sub(shape.center, load3(half)), add(shape.center, load3(half))};
}

/* Lists geoms with equal traits as targets, in one BVH if there are enough. `items` is scratch
 * memory with capacity for them. */
static void add_targets(const Planner *planner, const GeomKey *keys, int count, BoxedItem *items) {
    Plan *plan = planner->plan;
    if (count < MIN_BVH_GEOMS) {
        for (int i = 0; i < count; i++)
            plan->ray_targets[plan->count.ray_targets++] = (GeomOrBvh){keys[i].geom, {0, 0}};
        return;
    }
    for (int i = 0; i < count; i++) {
        int geom = keys[i].geom;
        items[i] = (BoxedItem){bounding_box(planner, geom), 0, geom};
    }
    Range nodes = {plan->count.bvh_nodes, plan->count.bvh_nodes + 2 * count - 1};
    build_bvh(items, count, nodes.first, plan->bvh_nodes, PARAMS(plan, BvhNodeParams));
    plan->ray_targets[plan->count.ray_targets++] = (GeomOrBvh){keys[0].geom, nodes};
    plan->count.bvh_nodes = nodes.end;
}

stx_status plan_static_bvh(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    int geoms = plan->count.geoms, count = 0;
    NEW_TABLE(planner, ray_targets, geoms);
    NEW_TABLE(planner, bvh_nodes, 2 * geoms);
    NEW_PARAMS(planner, BvhNodeParams, 2 * geoms);
    GeomKey *keys = ARENA_ARRAY(&planner->scratch, GeomKey, geoms);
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
        if (geom->flex != NONE ||
            (plan->geoms[g].group == NONE && !geom->contype && !geom->conaffinity))
            continue;
        GeomKey key = {{plan->geoms[g].group, excluded[geom->body] ? geom->body : NONE}, g};
        list_pairing_traits(geom, key.traits + 2);
        if (plan->geoms[g].link != NONE || geom->type == GEOM_PLANE || named[g] || !has_shape(geom))
            add_targets(planner, &key, 1, items);
        else
            keys[count++] = key;
    }
    sort_by_traits(keys, count);
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && have_same_traits(&keys[first], &keys[end]))
            end++;
        add_targets(planner, keys + first, end - first, items);
    }
    return STX_OK;
}
