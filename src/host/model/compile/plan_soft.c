/* This pass builds the nodes and elements of soft bodies, and the sparsity pattern of their
 * stiffness matrix. */
#include <stdlib.h>

#include "host/model/compile/plan_build.h"
#include "host/model/compile/shell_params.h"
#include "host/model/soft/bodies.h"
#include "kernels/parallel/team.h"

static void add_nodes(const stx_model *model, Plan *plan) {
    plan->count.soft_nodes = model->count.nodes;
    for (int index = 0; index < model->count.nodes; index++) {
        const ModelNode *node = &model->nodes[index];
        const ModelBody *body = &model->bodies[node->body];
        SoftNode *own = &plan->soft_nodes[index];
        *own = (SoftNode){.link = plan->bodies[node->body].link,
                          .dof = NONE,
                          .qpos = NONE,
                          .geom = node->geom,
                          .is_pinned = node->is_pinned};
        if (node->geom != NONE)
            plan->geoms[node->geom].node = index;
        PARAMS(plan, RestParams)[index].position = body->position;
        plan->markers[plan->count.markers++] = node->body;
        if (own->link == NONE)
            continue;
        own->dof = model->joints[body->joints.first].dof;
        own->qpos = model->joints[body->joints.first].qpos;
        plan->links[own->link].node = index;
        plan->count.node_links++;
    }
    for (int link = 0; link < plan->count.links; link++) {
        Range *rigid = &plan->rigid_trees;
        int tree = plan->links[link].tree;
        if (plan->links[link].node == NONE)
            *rigid = (Range){rigid->end ? rigid->first : tree, tree + 1};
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

/* Returns one of the SHELL_NODES nodes that an element may have, or NONE. */
static int element_node(const Plan *plan, bool is_shell, int element, int k) {
    return is_shell ? plan->shells[element].node[k] : k < 4 ? plan->tets[element].node[k] : NONE;
}

/* Lists each node's element corners and chamber walls, or only counts them. A wall is listed for
 * each of its nodes, with that node first. */
static void list_corners(const stx_model *model, Plan *plan, bool only_counts) {
    for (int i = 0; i < SHELL_NODES * (plan->count.tets + plan->count.shells); i++) {
        bool is_shell = i / SHELL_NODES >= plan->count.tets;
        int element = i / SHELL_NODES - is_shell * plan->count.tets;
        int node = element_node(plan, is_shell, element, i % SHELL_NODES);
        if (node == NONE)
            continue;
        int slot = plan->soft_nodes[node].corners.end++;
        plan->count.element_corners += only_counts;
        if (!only_counts)
            plan->element_corners[slot] = (ElementCorner){element, i % SHELL_NODES, {0}};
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
    bool is_shell = plan->flexes[node->flex].is_shell;
    for (int c = node->corners.first; node->link != NONE && c < node->corners.end; c++) {
        for (int k = 0; k < SHELL_NODES; k++) {
            int other = element_node(plan, is_shell, plan->element_corners[c].element, k);
            if (other != NONE && slots[other] == NONE)
                slots[columns[count++] = other] = 0;
        }
    }
    qsort(columns, (size_t)count, sizeof *columns, compare_ints);
    for (int i = 0; i < count; i++)
        slots[columns[i]] = i;
    for (int c = node->corners.first; c < node->corners.end; c++) {
        for (int k = 0; k < SHELL_NODES; k++) {
            int other = element_node(plan, is_shell, plan->element_corners[c].element, k);
            plan->element_corners[c].block[k] = other == NONE ? NONE : slots[other];
        }
    }
    for (int i = 0; i < count; i++)
        slots[columns[i]] = NONE;
    node->blocks = (Range){plan->count.columns, plan->count.columns + count};
    plan->count.columns += count;
}

static stx_status add_shells(Planner *planner, const ModelFlex *flex) {
    Plan *plan = planner->plan;
    const SurfaceTriangle *triangles = connect_surface(flex, &planner->scratch);
    TRY(check_memory(planner));
    ShellModuli material = shell_moduli(planner->model, flex);
    for (const SurfaceTriangle *t = triangles; t < triangles + flex->surface_count; t++) {
        Shell shell = {{t->node[0], t->node[1], t->node[2]}, flex->is_neo_hookean};
        for (int k = 0; k < 3; k++)
            shell.node[3 + k] = material.rigidity > 0 ? t->wing[k] : NONE;
        PARAMS(plan, ShellParams)
        [plan->count.shells] = shell_params(planner->model, &material, &shell);
        plan->shells[plan->count.shells++] = shell;
    }
    return STX_OK;
}

static stx_status add_flex(Planner *planner, int index) {
    const ModelFlex *flex = &planner->model->flexes[index];
    Plan *plan = planner->plan;
    plan->flexes[plan->count.flexes++] =
        (Flex){.nodes = flex->nodes,
               .carrier = flex->carrier == NONE ? NONE : plan->bodies[flex->carrier].link,
               .group = ray_group(planner->model, &flex->node_geom),
               .is_shell = flex->is_shell,
               .self_collides = flex->self_collides,
               .inertia_box = flex->inertia_box};
    plan->has_neo_hookean |= flex->is_neo_hookean;
    FOR_RANGE(node, flex->nodes) {
        plan->soft_nodes[node].flex = index;
    }
    for (int t = 0; t < flex->tet_count; t++)
        add_tet(planner->model, plan, flex, &flex->tets[t]);
    return flex->is_shell ? add_shells(planner, flex) : STX_OK;
}

stx_status plan_soft(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    int64_t tets = 0, shells = 0, faces = 0, walls = 0, nodes = model->count.nodes, markers = nodes;
    for (const ModelFlex *flex = model->flexes; flex < model->flexes + model->count.flexes;
         flex++) {
        tets += flex->tet_count;
        faces += flex->surface_count;
        shells += flex->is_shell ? flex->surface_count : 0;
    }
    for (int chamber = 0; chamber < model->count.chambers; chamber++)
        walls += 3 * (int64_t)model->chambers[chamber].wall_count;
    for (int body = 0; body < plan->count.bodies; body++)
        markers += model->bodies[body].is_segment;
    if (tets > MAX_TETS || faces > MAX_SURFACE_TRIANGLES)
        return fail_at(planner->error, STX_ERROR_MODEL, model->source,
                       "the model passes the limit of %d %s",
                       tets > MAX_TETS ? MAX_TETS : MAX_SURFACE_TRIANGLES,
                       tets > MAX_TETS ? "tetrahedra" : "triangles on soft bodies");
    int64_t columns = 12 * tets + 30 * shells + nodes;
    NEW_TABLE(planner, flexes, model->count.flexes);
    NEW_TABLE(planner, soft_nodes, nodes);
    NEW_TABLE(planner, tets, tets);
    NEW_TABLE(planner, shells, shells);
    NEW_TABLE(planner, element_corners, 4 * tets + SHELL_NODES * shells);
    NEW_TABLE(planner, columns, columns);
    NEW_TABLE(planner, walls, walls);
    NEW_TABLE(planner, markers, markers);
    NEW_PARAMS(planner, RestParams, nodes);
    NEW_PARAMS(planner, TetParams, tets);
    NEW_PARAMS(planner, ShellParams, shells);
    int *slots = ARENA_ARRAY(&planner->scratch, int, nodes);
    TRY(check_memory(planner));
    add_nodes(model, plan);
    for (int flex = 0; flex < model->count.flexes; flex++)
        TRY(add_flex(planner, flex));
    plan->count.walls = (int)walls;
    /* A constraint acts on six nodes, or on three and a rigid link. */
    if (nodes)
        plan->count.max_row_width = (int)fmax(plan->count.max_row_width + 9, 3 * SHELL_NODES);
    list_corners(model, plan, true);
    reserve_ranges(plan->soft_nodes, (int)nodes);
    list_corners(model, plan, false);
    for (int node = 0; node < nodes; node++)
        slots[node] = NONE;
    for (int node = 0; node < nodes; node++)
        list_blocks(plan, &plan->soft_nodes[node], slots);
    STX_ASSERT(plan->count.columns <= columns);
    return STX_OK;
}
