/* This pass divides the surfaces of soft bodies into patches. A patch is a node with the triangles
 * that it owns, and collides as one proxy. */
#include <stdlib.h>

#include "host/model/compile/pairing.h"
#include "host/model/compile/plan_build.h"
#include "host/model/soft/bodies.h"
#include "kernels/parallel/team.h"

/* Returns a node's rank as an owner. The lowest is first, and a fixed node comes after all others.
 */
static int rank_of(const Plan *plan, int node) {
    return node + (plan->soft_nodes[node].link == NONE ? plan->count.soft_nodes : 0);
}

static int find_apex(const Plan *plan, const SurfaceTriangle *triangle) {
    FOR_RANGE(corner, plan->soft_nodes[triangle->node[0]].corners) {
        const int *node = plan->tets[plan->element_corners[corner].element].node;
        int others = 0, apex = NONE;
        for (int k = 0; k < 4; k++)
            if (node[k] != triangle->node[0] && node[k] != triangle->node[1] &&
                node[k] != triangle->node[2])
                others++, apex = node[k];
        if (others == 1)
            return apex;
    }
    return NONE;
}

/* Turns a triangle to start at its owner. Of an edge's two triangles, the one with the lower
 * opposite node owns it, which is then a triangle that can move if either can. */
static SurfaceTriangle assign_owners(const Plan *plan, const SurfaceTriangle *given) {
    int first = 0;
    for (int k = 1; k < 3; k++)
        first = rank_of(plan, given->node[k]) < rank_of(plan, given->node[first]) ? k : first;
    SurfaceTriangle own = {.apex = NONE};
    for (int k = 0; k < 3; k++) {
        int opposite = given->node[(first + k + 2) % 3];
        own.node[k] = given->node[(first + k) % 3];
        own.wing[k] = given->wing[(first + k) % 3];
        own.owned_edges |=
            (own.wing[k] == NONE || rank_of(plan, opposite) <= rank_of(plan, own.wing[k])) << k;
    }
    if (!plan->flexes[plan->soft_nodes[own.node[0]].flex].is_shell)
        own.apex = find_apex(plan, &own);
    return own;
}

static int compare_triangles(const void *first, const void *second) {
    const int *a = ((const SurfaceTriangle *)first)->node,
              *b = ((const SurfaceTriangle *)second)->node;
    return a[0] != b[0] ? a[0] - b[0] : a[1] != b[1] ? a[1] - b[1] : a[2] - b[2];
}

static bool touches_soft_bodies(const stx_model *model, int index) {
    const ModelFlex *flex = &model->flexes[index];
    for (int other = 0; other < model->count.flexes; other++)
        if ((other != index || flex->self_collides) &&
            masks_match(&flex->node_geom, &model->flexes[other].node_geom))
            return true;
    return false;
}

stx_status plan_soft_surfaces(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    int total = 0;
    for (int flex = 0; flex < model->count.flexes; flex++)
        total += model->flexes[flex].surface_count;
    NEW_TABLE(planner, surface_triangles, total);
    for (int flex = 0; flex < model->count.flexes; flex++) {
        const SurfaceTriangle *given = connect_surface(&model->flexes[flex], &planner->scratch);
        TRY(check_memory(planner));
        int first = plan->count.surface_triangles, count = model->flexes[flex].surface_count;
        for (int t = 0; t < count; t++)
            plan->surface_triangles[first + t] = assign_owners(plan, &given[t]);
        qsort(plan->surface_triangles + first, (size_t)count, sizeof *given, compare_triangles);
        plan->count.surface_triangles += count;
        plan->flexes[flex].triangles = (Range){first, first + count};
        plan->has_soft_pairs = plan->has_soft_pairs || touches_soft_bodies(model, flex);
    }
    for (int t = 0; t < total; t++) {
        Range *patch = &plan->soft_nodes[plan->surface_triangles[t].node[0]].triangles;
        *patch = (Range){patch->end > patch->first ? patch->first : t, t + 1};
    }
    return check_memory(planner);
}
