/* Makes every side of a constraint act on a node of three dofs, for COND. A soft node takes its
 * first constraint itself. Any other side or row entry gets a massless virtual node z, which a
 * virtual spring joins to its point:
 *
 *     impulse on the point = kappa (z - J x) + multiplier
 *
 * The paper has no multiplier, so its springs deflect by lambda / kappa. Here the multiplier
 * follows lambda, which prevents creep even with a low kappa. Contacts have none if the options ask
 * for a softness. */
#pragma once

#include "kernels/model/solver_constants.h"
#include "kernels/parallel/lists.h"
#include "kernels/soft/stiffness.h"
#include "kernels/solvers/admm/subadmm.h"
#include "kernels/solvers/cond/inverse.h"

/* A spring to soft nodes has both ends moving in the same iteration, so its stiffness counts this
 * many times in their step sizes. */
#define SHARED_SPRING_WEIGHT K(1.5)

STX_INLINE CondNode *virtual_of_entry(const Pack *p, int entry) {
    return &p->large.cond_nodes[p->plan->count.soft_nodes + entry];
}

STX_INLINE CondNode *virtual_of_side(const Pack *p, int index, int side) {
    return virtual_of_entry(p, p->plan->count.row_entries + 2 * index + side);
}

STX_INLINE int node_of_side(const Pack *p, const BodyConstraint *c, int side) {
    return p->plan->links[c->link[side]].node;
}

/* Returns a soft node's x in the operand of the stiffness product, which has four words a node. */
STX_INLINE vec3 *operand_of(const Pack *p, int node) {
    return (vec3 *)((real *)p->large.product.part[PRODUCT_OPERAND] + 4 * (ptrdiff_t)node);
}

STX_INLINE NodeRows stiffness_rows(const Pack *p, const SoftNode *node) {
    return rows_of_node(node, (real *)p->large.product.part[PRODUCT_MATRIX]);
}

/* Returns J x for a side that is not fixed. */
STX_INLINE vec3 side_velocity(const Pack *p, const BodyConstraint *c, const VirtualSpring *spring,
                              int side) {
    SideRole role = (SideRole)spring->role[side];
    if (role == SIDE_RIGID)
        return side_rows(c, c->kind, side, p->link_dv[c->link[side]]);
    if (role != SIDE_TRIANGLE)
        return to_rows(c, *operand_of(p, node_of_side(p, c, side)));
    const int *node = spring->point[side].node;
    mat3 corners = m3(*operand_of(p, node[0]), *operand_of(p, node[1]), *operand_of(p, node[2]));
    return to_rows(c, rotate(corners, spring->point[side].weights));
}

STX_INLINE Lists triangle_lists(const Pack *p) {
    Lists lists = {p->large.springs->next_on_triangle, NULL, sizeof(VirtualSpring) / sizeof(int),
                   3};
    return lists;
}

/* Initialises a soft node. All diagonals are needed before any step size, since a node's step
 * depends on its neighbours'. */
STX_INLINE void init_node(const Pack *p, int index) {
    const SoftNode *node = &p->plan->soft_nodes[index];
    CondNode own = {node_vector(p, index, p->dv),
                    node_vector(p, index, p->dv),
                    zero3(),
                    node_vector(p, index, p->dv),
                    ZERO,
                    ZERO,
                    ZERO,
                    {ZERO, ZERO}};
    NodeLoad load = {zero3(), zero3(), UNBOUNDED, ZERO, ONE, NONE, false};
    if (node->link != NONE) {
        real mass = p->inertia[node->link].mass;
        load.impulse = add(p->bias[node->link].v, load3(p->impulse + node->dof));
        load.mass = add(v3(mass, mass, mass), load3(p->diagonal + node->dof));
        mat3 block = block_rows(stiffness_rows(p, node), diagonal_block(p->plan, node));
        load.diagonal = K(1.0 / 3) * (block.x.x + block.y.y + block.z.z) + max_component(load.mass);
        load.inverse_root = ONE / square_root(load.diagonal);
        own.weight = ONE / mass;
        own.floor = K(COND_ROUNDING) * load.diagonal;
        p->large.converged[node->link] = true; /* The tree solves then skip this link. */
    }
    p->large.cond_nodes[index] = own;
    p->large.node_loads[index] = load;
    p->large.first_on_triangle[index] = NONE;
    *operand_of(p, index) = own.value;
    (&operand_of(p, index)->x)[3] = ZERO;
}

/* Gershgorin's bound on the eigenvalues of 0.9 W A is kept to this, since 2 would be unstable. */
#define GERSHGORIN_LIMIT 1.96

/* Returns a node's 1 / W without virtual springs. It is the Frobenius step on the matrix scaled to
 * a unit diagonal, unless that would pass the limit. */
STX_INLINE real frobenius_weight(const Pack *p, int index) {
    const SoftNode *node = &p->plan->soft_nodes[index];
    const NodeLoad *loads = p->large.node_loads;
    NodeRows rows = stiffness_rows(p, node);
    real squares = ZERO;
    vec3 sums = zero3();
    FOR_RANGE(block, node->blocks) {
        int other = p->plan->columns[block];
        mat3 a = block_rows(rows, block - node->blocks.first);
        vec3 mass = other == index ? loads[index].mass : zero3();
        a.x.x += mass.x, a.y.y += mass.y, a.z.z += mass.z;
        real inverse_root = loads[other].inverse_root;
        squares = mad(dot(a.x, a.x) + dot(a.y, a.y) + dot(a.z, a.z), square(inverse_root), squares);
        sums = add_scaled(sums, unrotate(m3(abs3(a.x), abs3(a.y), abs3(a.z)), v3(ONE, ONE, ONE)),
                          inverse_root);
    }
    return rmax(K(1.0 / 3) * squares, K(COND_RELAXATION / GERSHGORIN_LIMIT) * max_component(sums) /
                                          loads[index].inverse_root);
}

STX_INLINE SideRole role_of(const Pack *p, int index, int side) {
    const BodyConstraint *c = constraint_at(p, index);
    if (is_on_triangle(p, c, side))
        return SIDE_TRIANGLE;
    if (c->link[side] == NONE)
        return SIDE_FIXED;
    if (node_of_side(p, c, side) == NONE)
        return SIDE_RIGID;
    if (is_angular(c->kind))
        return SIDE_FIXED;
    return p->first_side[c->link[side]] == 2 * index + side ? SIDE_OWN : SIDE_SHARED;
}

/* The springs on a node share its mass, so that together they shorten its step no more than one. */
STX_INLINE real node_mobility(const Pack *p, int node) {
    return p->large.node_loads[node].sharing / p->large.node_loads[node].diagonal;
}

/* Estimates the change of a side's velocity under a unit impulse. */
STX_INLINE real side_mobility(const Pack *p, const BodyConstraint *c, const VirtualSpring *spring,
                              int side) {
    SideRole role = (SideRole)spring->role[side];
    if (role == SIDE_RIGID)
        return word_at(ENTRY_WORDS(p, LinkWeight, c->link[side]), is_angular(c->kind));
    if (role == SIDE_FIXED)
        return ZERO;
    if (role != SIDE_TRIANGLE)
        return node_mobility(p, node_of_side(p, c, side));
    real mobility = ZERO;
    for (int k = 0; k < 3; k++)
        mobility += component(spring->point[side].weights, k) *
                    node_mobility(p, spring->point[side].node[k]);
    return mobility;
}

STX_INLINE void init_virtual(CondNode *z, vec3 value, real step, real weight) {
    CondNode node = {
        value,       value, zero3(), value, step, weight, step > 0 ? K(COND_ROUNDING) / step : ZERO,
        {ZERO, ZERO}};
    *z = node;
}

STX_INLINE void assign_roles(const Pack *p, int index) {
    VirtualSpring *spring = &p->large.springs[index];
    for (int side = 0; side < 2; side++) {
        spring->role[side] = (uint8_t)role_of(p, index, side);
        if (spring->role[side] != SIDE_TRIANGLE)
            continue;
        spring->point[side] = point_of_side(p, constraint_at(p, index), side);
        for (int k = 0; k < 3; k++)
            if (component(spring->point[side].weights, k) != 0)
                push_entry(triangle_lists(p),
                           &p->large.first_on_triangle[spring->point[side].node[k]],
                           8 * index + 4 * side + k);
    }
}

STX_INLINE void attach_body_constraint(const Pack *p, int index) {
    BodyConstraint *c = constraint_at(p, index);
    VirtualSpring *spring = &p->large.springs[index];
    real mobility = K(1e-20), virtuals = ZERO;
    for (int side = 0; side < 2; side++) {
        mobility += side_mobility(p, c, spring, side);
        virtuals += (scalar)(has_virtual_node(spring->role[side]));
    }
    real softness = is_contact(c->kind) ? (scalar)p->job->options.softness : ZERO;
    spring->has_multiplier = softness == 0;
    spring->softness = virtuals > 0 ? ZERO : softness;
    spring->multiplier = spring->has_multiplier ? c->impulse : zero3();
    spring->stiffness = c->penalty =
        spring->has_multiplier
            ? K(COND_STIFFNESS_FACTOR) * constraint_factor(p, index, false) / mobility
            : virtuals / softness;
    for (int side = 0; side < 2; side++) {
        SideRole role = (SideRole)spring->role[side];
        real weight = role == SIDE_RIGID ? ONE : SHARED_SPRING_WEIGHT;
        if (!has_virtual_node(role)) {
            init_virtual(virtual_of_side(p, index, side), zero3(), ZERO, ZERO);
            continue;
        }
        vec3 deflection =
            mul(on_side(sub(c->impulse, spring->multiplier), side), ONE / spring->stiffness);
        init_virtual(virtual_of_side(p, index, side),
                     add(side_velocity(p, c, spring, side), deflection),
                     ONE / (weight * spring->stiffness), side_mobility(p, c, spring, side));
    }
}

/* Gives each entry of a joint row a virtual node. The row's multiplier is its `row_work`. */
STX_INLINE void attach_row(const Pack *p, int row) {
    prepare_row(p, row);
    p->row_work[row] = p->row_impulse[row];
    FOR_ROW_ENTRIES(entry, p, row) {
        real stiffness = p->entry_work[entry].penalty;
        init_virtual(virtual_of_entry(p, entry),
                     v3(p->dv[p->plan->row_entries[entry].dof], ZERO, ZERO),
                     stiffness > 0 ? ONE / stiffness : ZERO, entry_invweight(p, entry));
    }
}

#define FOR_TRIANGLE_SIDES(entry, p, node)                                                         \
    for (int entry = (p)->large.first_on_triangle[node]; entry != NONE;                            \
         entry = (p)->large.springs[entry >> 3].next_on_triangle[entry & 7])

STX_INLINE real triangle_weight(const Pack *p, int entry) {
    return component(p->large.springs[entry >> 3].point[entry >> 2 & 1].weights, entry & 3);
}

/* Sums over the virtual springs on a node: their stiffnesses, or else their weights alone. */
STX_INLINE real sum_springs(const Pack *p, int index, bool of_stiffness) {
    const VirtualSpring *springs = p->large.springs;
    real sum = ZERO;
    FOR_LINK_SIDES(entry, p, p->plan->soft_nodes[index].link) {
        if (springs[entry >> 1].role[entry & 1] == SIDE_SHARED)
            sum += of_stiffness ? springs[entry >> 1].stiffness : ONE;
    }
    FOR_TRIANGLE_SIDES(entry, p, index) {
        sum = mad(rabs(triangle_weight(p, entry)),
                  of_stiffness ? springs[entry >> 3].stiffness : ONE, sum);
    }
    return sum;
}

STX_INLINE void count_springs(const Pack *p, int index) {
    sort_list(triangle_lists(p), &p->large.first_on_triangle[index]);
    int link = p->plan->soft_nodes[index].link;
    if (link == NONE)
        return;
    NodeLoad *load = &p->large.node_loads[index];
    real weights = sum_springs(p, index, false);
    int first = p->first_side[link];
    load->sharing = rmax(weights, ONE);
    load->has_springs = weights > 0;
    if (first != NONE && p->large.springs[first >> 1].role[first & 1] == SIDE_OWN)
        load->own_side = first;
}

STX_INLINE void set_node_step(const Pack *p, int index) {
    if (p->plan->soft_nodes[index].link == NONE)
        return;
    real spring_stiffness = sum_springs(p, index, true);
    real own = p->job->options.step_rule == STEP_BARZILAI_BORWEIN
                   ? p->large.node_loads[index].diagonal
                   : frobenius_weight(p, index);
    p->large.cond_nodes[index].step = ONE / mad(SHARED_SPRING_WEIGHT, spring_stiffness, own);
}

/* Builds the nodes from the pack's dv and impulses, and factors the rigid trees with their virtual
 * springs. */
STX_NOINLINE void nodalize(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        p->large.converged[link] = false;
    }
    tree_fold_root_impulses(p);
    tree_propagate(p, p->dv);
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        init_node(p, index);
    }
    team_sync();
    TEAM_FOR(index, *p->constraint_count) {
        assign_roles(p, index);
    }
    team_sync();
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        count_springs(p, index);
    }
    team_sync();
    TEAM_FOR(index, *p->constraint_count) {
        attach_body_constraint(p, index);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        attach_row(p, row);
    }
    team_sync();
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        set_node_step(p, index);
    }
    tree_factor(p);
}
