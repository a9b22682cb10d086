/* A camera sees a URDF link's visuals in one group, and the collision shapes that they cover in
 * another, which are the groups that MuJoCo's robots use for them. */
#include "host/model/compile/scene_shapes.h"

enum { VISUAL_GROUP = 2, COVERED_GROUP = 3 };

typedef struct Lister {
    const stx_model *model;
    uint32_t groups;
    const bool *is_covered;
    SceneShapes *list;
} Lister;

static bool is_wanted(const Lister *l, int group) {
    return group != NONE && (l->groups >> group & 1);
}

static bool is_seen(const Lister *l, int index) {
    const Geom *geom = &l->model->plan.geoms[index];
    return geom->group != NONE &&
           is_wanted(l, l->is_covered && l->is_covered[geom->body] ? COVERED_GROUP : geom->group);
}

static void note_mesh(const Lister *l, int index) {
    const Geom *geom = &l->model->plan.geoms[index];
    if (geom->type != GEOM_MESH)
        return;
    l->list->has_mesh[geom->triangle_mesh] = true;
    l->list->has_meshes = true;
}

static void add_geom(const Lister *l, int geom) {
    if (!is_seen(l, geom))
        return;
    l->list->shapes[l->list->shape_count++] = shape_of_geom(&l->model->plan, geom);
    note_mesh(l, geom);
}

/* Visuals may cover some geoms of a BVH and not others, so those are then listed one by one. */
static void add_bvh(const Lister *l, const GeomOrBvh *bvh, bool has_visuals) {
    if (!has_visuals && !is_seen(l, bvh->geom))
        return;
    if (!has_visuals)
        l->list->static_bvhs[l->list->bvh_count++] = bvh->nodes;
    for (int node = bvh->nodes.first; node < bvh->nodes.end; node++)
        if (l->model->plan.bvh_nodes[node].item != NONE)
            (has_visuals ? add_geom : note_mesh)(l, l->model->plan.bvh_nodes[node].item);
}

static void add_soft_surfaces(const Lister *l) {
    const Plan *plan = &l->model->plan;
    for (const Flex *flex = plan->flexes; flex < plan->flexes + plan->count.flexes; flex++) {
        for (int k = flex->triangles.first; k < flex->triangles.end && is_wanted(l, flex->group);
             k++) {
            SceneShape shape =
                shape_of_geom(plan, plan->soft_nodes[plan->surface_triangles[k].node[0]].geom);
            shape.triangle = k;
            l->list->shapes[l->list->shape_count++] = shape;
            l->list->has_soft_bodies = true;
        }
    }
}

static void copy_floats(float *to, const double *from, int count) {
    for (int k = 0; k < count; k++)
        to[k] = (float)from[k];
}

static void add_visual(const Lister *l, int index) {
    const ModelVisual *visual = &l->model->visuals[index];
    SceneVisual *row = &l->list->visuals[index];
    copy_floats(row->position, (const double *)&visual->position, LENGTH(row->position));
    copy_floats(row->rotation, (const double *)&visual->rotation, LENGTH(row->rotation));
    copy_floats(row->size, (const double *)&visual->size, LENGTH(row->size));
    row->has_color = visual->has_color;
    copy_floats(row->color, visual->color, LENGTH(row->color));
    l->list->shapes[l->list->shape_count++] =
        (SceneShape){visual->type, l->model->plan.count.geoms + index, visual->body,
                     visual->triangle_mesh, NONE};
    if (visual->triangle_mesh != NONE)
        l->list->has_mesh[visual->triangle_mesh] = true;
}

bool list_scene_shapes(const stx_model *model, uint32_t groups, const bool *is_covered,
                       Arena *arena, SceneShapes *list) {
    const Plan *plan = &model->plan;
    const Counts *n = &plan->count;
    int visuals = is_covered ? model->count.visuals : 0;
    *list = (SceneShapes){
        .shapes = ARENA_ARRAY(arena, SceneShape, n->geoms + n->surface_triangles + visuals + 1),
        .static_bvhs = ARENA_ARRAY(arena, Range, n->bvh_nodes),
        .visuals = ARENA_ARRAY(arena, SceneVisual, model->count.visuals),
        .has_mesh = ARENA_ARRAY(arena, bool, model->count.triangle_meshes)};
    Lister l = {model, groups, is_covered, list};
    if (arena->exhausted)
        return false;
    for (int geom = 0; geom < n->geoms; geom++)
        if (plan->geoms[geom].type == GEOM_PLANE)
            add_geom(&l, geom);
    list->plane_count = list->shape_count;
    for (const GeomOrBvh *t = plan->ray_targets; t < plan->ray_targets + n->ray_targets; t++) {
        if (is_bvh(t))
            add_bvh(&l, t, visuals > 0);
        else if (plan->geoms[t->geom].type != GEOM_PLANE)
            add_geom(&l, t->geom);
    }
    add_soft_surfaces(&l);
    for (int index = 0; index < visuals && is_wanted(&l, VISUAL_GROUP); index++)
        add_visual(&l, index);
    return true;
}
