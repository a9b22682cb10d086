/* This pass builds the tables of soft bodies, and the sparsity pattern of their stiffness
 * matrix. */
#include <stdlib.h>

#include "host/model/compile/pairing.h"
#include "host/model/compile/plan_build.h"
#include "host/model/soft.h"

static void add_nodes(const stx_model *model, Plan *plan) {
    plan->count.soft_nodes = model->count.nodes;
    for (int index = 0; index < model->count.nodes; index++) {
        const ModelNode *node = &model->nodes[index];
        const ModelBody *body = &model->bodies[node->body];
        SoftNode *own = &plan->soft_nodes[index];
        *own = (SoftNode){
            plan->bodies[node->body].link, NONE, NONE, node->geom, {0, 0}, {0, 0}, {0, 0}};
        PARAMS(plan, RestParams)[index].position = body->position;
        plan->markers[plan->count.markers++] = node->body;
        if (own->link == NONE)
            continue;
        own->dof = model->joints[body->joints.first].dof;
        own->qpos = model->joints[body->joints.first].qpos;
        plan->links[own->link].node = index;
        plan->count.node_links++;
    }
    for (int body = 0; body < plan->count.bodies; body++)
        if (model->bodies[body].is_segment)
            plan->markers[plan->count.markers++] = body;
}

static void add_tet(const stx_model *model, Plan *plan, const ModelFlex *flex,
                    const ModelTet *tet) {
    vec3 x[4];
    gather_corners(model, tet, x);
    vec3 a = sub(x[1], x[0]), b = sub(x[2], x[0]), c = sub(x[3], x[0]);
    double volume = tet_volume(x), scale = 1 / (6 * volume),
           mu = flex->young / (2 + 2 * flex->poisson);
    const int *node = tet->node;
    PARAMS(plan, TetParams)
    [plan->count.tets] =
        (TetParams){m3(mul(cross(b, c), scale), mul(cross(c, a), scale), mul(cross(a, b), scale)),
                    volume,
                    cbrt(volume),
                    mu,
                    2 * mu * flex->poisson / (1 - 2 * flex->poisson),
                    flex->damping};
    plan->tets[plan->count.tets++] =
        (Tet){{node[0], node[1], node[2], node[3]}, flex->is_neo_hookean};
    plan->has_neo_hookean |= flex->is_neo_hookean;
}

/* Turns the counts in each node's `end` members into empty ranges with that capacity. */
static void reserve_ranges(SoftNode *nodes, int count) {
    for (int index = 0, corners = 0, walls = 0; index < count; index++) {
        SoftNode *node = &nodes[index];
        int own_corners = node->corners.end, own_walls = node->walls.end;
        node->corners = (Range){corners, corners};
        node->walls = (Range){walls, walls};
        corners += own_corners;
        walls += own_walls;
    }
}

/* Lists each node's tetrahedron corners and chamber walls, or only counts them. A wall is listed
 * for each of its nodes, with that node first. */
static void list_corners(const stx_model *model, Plan *plan, bool only_counts) {
    for (int i = 0; i < 4 * plan->count.tets; i++) {
        int slot = plan->soft_nodes[plan->tets[i / 4].node[i % 4]].corners.end++;
        if (!only_counts)
            plan->tet_corners[slot] = (TetCorner){i / 4, i % 4, {0}};
    }
    for (const ModelChamber *c = model->chambers; c < model->chambers + model->count.chambers;
         c++) {
        for (int i = 0; i < 3 * c->wall_count; i++) {
            const int *node = c->walls[i / 3].node;
            int slot = plan->soft_nodes[node[i % 3]].walls.end++;
            if (!only_counts)
                plan->walls[slot] =
                    (SoftFace){{node[i % 3], node[(i + 1) % 3], node[(i + 2) % 3]}, c->actuator};
        }
    }
}

static int compare_ints(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

/* Lists the blocks of a node's row of the matrix. `slots` is scratch memory, which is NONE for
 * every node before and after. */
static void list_blocks(Plan *plan, SoftNode *node, int *slots) {
    int *columns = plan->columns + plan->count.columns, count = 0;
    for (int c = node->corners.first; node->link != NONE && c < node->corners.end; c++) {
        for (int k = 0; k < 4; k++) {
            int other = plan->tets[plan->tet_corners[c].tet].node[k];
            if (slots[other] == NONE)
                slots[columns[count++] = other] = 0;
        }
    }
    qsort(columns, (size_t)count, sizeof *columns, compare_ints);
    for (int i = 0; i < count; i++)
        slots[columns[i]] = i;
    for (int c = node->corners.first; c < node->corners.end; c++)
        for (int k = 0; k < 4; k++)
            plan->tet_corners[c].block[k] = slots[plan->tets[plan->tet_corners[c].tet].node[k]];
    for (int i = 0; i < count; i++)
        slots[columns[i]] = NONE;
    node->blocks = (Range){plan->count.columns, plan->count.columns + count};
    plan->count.columns += count;
}

/* Adds a soft body. Its surface triangles are listed only if some node may touch them. */
static void add_flex(const stx_model *model, Plan *plan, int index) {
    const ModelFlex *flex = &model->flexes[index];
    bool is_touched = false;
    for (int other = 0; other < model->count.flexes && !is_touched; other++)
        is_touched = (other != index || flex->self_collides) &&
                     masks_match(&flex->node_geom, &model->flexes[other].node_geom);
    is_touched &= !model->disabled.contact && !model->disabled.constraint;
    plan->flexes[plan->count.flexes++] = (Flex){flex->nodes, flex->self_collides};
    for (int i = 0; is_touched && i < flex->surface_count; i++)
        plan->surface_triangles[plan->count.surface_triangles++] = flex->surface[i];
}

stx_status plan_soft(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    int64_t tets = 0, faces = 0, walls = 0, nodes = model->count.nodes, markers = nodes;
    for (const ModelFlex *flex = model->flexes; flex < model->flexes + model->count.flexes; flex++)
        tets += flex->tet_count, faces += flex->surface_count;
    for (int chamber = 0; chamber < model->count.chambers; chamber++)
        walls += 3 * (int64_t)model->chambers[chamber].wall_count;
    for (int body = 0; body < plan->count.bodies; body++)
        markers += model->bodies[body].is_segment;
    if (tets > MAX_TETS)
        return fail_at(planner->error, STX_ERROR_MODEL, model->source,
                       "the model passes the limit of %d tetrahedra", MAX_TETS);
    NEW_TABLE(planner, flexes, model->count.flexes);
    NEW_TABLE(planner, soft_nodes, nodes);
    NEW_TABLE(planner, tets, tets);
    NEW_TABLE(planner, tet_corners, 4 * tets);
    NEW_TABLE(planner, columns, 12 * tets + nodes);
    NEW_TABLE(planner, surface_triangles, faces);
    NEW_TABLE(planner, walls, walls);
    NEW_TABLE(planner, markers, markers);
    NEW_PARAMS(planner, RestParams, nodes);
    NEW_PARAMS(planner, TetParams, tets);
    int *slots = ARENA_ARRAY(&planner->scratch, int, nodes);
    TRY(check_memory(planner));
    add_nodes(model, plan);
    for (int flex = 0; flex < model->count.flexes; flex++) {
        for (int t = 0; t < model->flexes[flex].tet_count; t++)
            add_tet(model, plan, &model->flexes[flex], &model->flexes[flex].tets[t]);
        add_flex(model, plan, flex);
    }
    plan->count.tet_corners = 4 * plan->count.tets;
    plan->count.walls = (int)walls;
    if (tets && plan->count.max_row_width < 12) /* A tetrahedron has 12 dofs. */
        plan->count.max_row_width = 12;
    list_corners(model, plan, true);
    reserve_ranges(plan->soft_nodes, (int)nodes);
    list_corners(model, plan, false);
    for (int node = 0; node < nodes; node++)
        slots[node] = NONE;
    for (int node = 0; node < nodes; node++)
        list_blocks(plan, &plan->soft_nodes[node], slots);
    STX_ASSERT(plan->count.columns <= 12 * tets + nodes);
    return STX_OK;
}
