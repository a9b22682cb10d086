/* Makes every side of a constraint act on a node of three dofs, for COND. A soft node takes its
 * first contact itself. Any other side gets a massless virtual node z, tied to its point by
 *
 *     force on the point = kappa (z - J x) + preload
 *
 * The paper has no preload, and so a tie gives by lambda / kappa. Here the preload follows lambda,
 * which keeps kappa low and still lets nothing creep, unless a softness is asked for. */
#pragma once

#include "kernels/large/lists.h"
#include "kernels/materials/stiffness.h"
#include "kernels/soft/inverse.h"
#include "kernels/solvers/subadmm.h"

/* A virtual node that is tied to nodes steps along with them, so all take shorter steps. */
#define SHARED_TIE_WEIGHT K(1.5)

FN CondNode *virtual_of_side(const Pack *p, int side) {
    return &p->large.cond_nodes[p->plan->count.soft_nodes + side];
}

FN CondNode *virtual_of_contact(const Pack *p, int index, int side) {
    return virtual_of_side(p, p->plan->count.sides + 2 * index + side);
}

FN int node_of_side(const Pack *p, const Contact *c, int side) {
    return p->plan->links[c->link[side]].node;
}

FN vec3 *operand_of(const Pack *p, int node) {
    return (vec3 *)((real *)p->large.product.part[PRODUCT_OPERAND] + 4 * (ptrdiff_t)node);
}

FN NodeRows stiffness_rows(const Pack *p, const SoftNode *node) {
    return rows_of_node(node, (real *)p->large.product.part[PRODUCT_MATRIX]);
}

/* J x, of a side that is not fixed. */
FN vec3 side_velocity(const Pack *p, const Contact *c, SideRole role, int side) {
    if (role == SIDE_RIGID)
        return side_rows(c, c->kind, side, p->velocity[c->link[side]]);
    if (role != SIDE_SKIN)
        return in_rows(c, *operand_of(p, node_of_side(p, c, side)));
    const int *node = skin_of(p, c)->node;
    mat3 corners = m3(*operand_of(p, node[0]), *operand_of(p, node[1]), *operand_of(p, node[2]));
    return in_rows(c, rotate(corners, c->data.point[1]));
}

FN Lists skin_lists(const Pack *p) {
    Lists lists = {p->large.ties->next_on_skin, NULL, sizeof(Tie) / sizeof(int), 2};
    return lists;
}

/* The diagonal comes first, since a node's step is scaled by its neighbours'. */
FN void open_node(const Pack *p, int index) {
    const SoftNode *node = &p->plan->soft_nodes[index];
    CondNode own = {node_part(p, index, p->dv),
                    node_part(p, index, p->dv),
                    zero3(),
                    ZERO,
                    ZERO,
                    ZERO,
                    {ZERO, ZERO}};
    NodeLoad load = {zero3(), zero3(), UNBOUNDED};
    if (node->link != NONE) {
        real mass = p->inertia[node->link].mass;
        load.impulse = add(p->bias[node->link].v, load3(p->impulse + node->dof));
        load.mass = add(v3(mass, mass, mass), load3(p->diagonal + node->dof));
        int place = 0;
        while (p->plan->columns[node->blocks.first + place] != index)
            place++;
        mat3 block = block_rows(stiffness_rows(p, node), place);
        load.diagonal = K(1.0 / 3) * (block.x.x + block.y.y + block.z.z) + largest_of(load.mass);
        own.weight = ONE / mass;
        own.floor = K(COND_ROUNDING) * load.diagonal;
        p->large.settled[node->link] = true; /* which keeps the trees' solves away */
    }
    p->large.cond_nodes[index] = own;
    p->large.node_loads[index] = load;
    p->large.first_on_skin[index] = NONE;
    *operand_of(p, index) = own.value;
    (&operand_of(p, index)->x)[3] = ZERO;
}

/* 1 / W before ties. Frobenius's step, on the matrix scaled to a unit diagonal, does not keep the
 * eigenvalues of W A below 2, so it is cut to twice the step of Gershgorin's bound. */
FN real frobenius_weight(const Pack *p, int index) {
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
        real inverse = ONE / loads[other].diagonal;
        squares = mad(dot(a.x, a.x) + dot(a.y, a.y) + dot(a.z, a.z), inverse, squares);
        sums = add_scaled(sums, unrotate(m3(abs3(a.x), abs3(a.y), abs3(a.z)), v3(ONE, ONE, ONE)),
                          root(loads[index].diagonal * inverse));
    }
    return rmax(K(1.0 / 3) * squares, K(0.5) * largest_of(sums));
}

FN SideRole role_of(const Pack *p, int index, int side) {
    const Contact *c = contact_at(p, index);
    if (c->link[side] == NONE)
        return is_on_skin(p, c) ? SIDE_SKIN : SIDE_FIXED;
    if (node_of_side(p, c, side) == NONE)
        return SIDE_RIGID;
    if (is_angular(c->kind))
        return SIDE_FIXED;
    return p->first_side[c->link[side]] == 2 * index + side ? SIDE_OWN : SIDE_SHARED;
}

/* How far a unit impulse moves a side, roughly. */
FN real side_mobility(const Pack *p, const Contact *c, SideRole role, int side) {
    if (role == SIDE_RIGID)
        return word_at(ENTRY_WORDS(p, LinkWeight, c->link[side]), is_angular(c->kind));
    if (role == SIDE_FIXED)
        return ZERO;
    int node = role == SIDE_SKIN ? skin_of(p, c)->node[largest_axis(c->data.point[1])]
                                 : node_of_side(p, c, side);
    return ONE / p->large.node_loads[node].diagonal;
}

FN void open_virtual(CondNode *z, vec3 value, real step, real weight) {
    CondNode opened = {value,       value,  zero3(),
                       step,        weight, step > 0 ? K(COND_ROUNDING) / step : ZERO,
                       {ZERO, ZERO}};
    *z = opened;
}

FN void tie_contact(const Pack *p, int index) {
    Contact *c = contact_at(p, index);
    Tie *tie = &p->large.ties[index];
    real mobility = K(1e-20), virtuals = ZERO;
    for (int side = 0; side < 2; side++) {
        tie->role[side] = (uint8_t)role_of(p, index, side);
        mobility += side_mobility(p, c, (SideRole)tie->role[side], side);
        virtuals += (scalar)(tie->role[side] > SIDE_OWN);
    }
    real softness = c->kind <= CONTACT_ROUGH ? (scalar)p->job->method.softness : ZERO;
    tie->is_preloaded = softness == 0;
    tie->softness = virtuals > 0 ? ZERO : softness;
    tie->preload = tie->is_preloaded ? c->impulse : zero3();
    tie->gain = c->penalty = tie->is_preloaded ? K(COND_GAIN) * contact_penalty(p, index) *
                                                     contact_invweight(p, c) / mobility
                                               : virtuals / softness;
    for (int side = 0; side < 2; side++) {
        SideRole role = (SideRole)tie->role[side];
        real weight = role == SIDE_RIGID ? ONE : SHARED_TIE_WEIGHT;
        if (role <= SIDE_OWN) {
            open_virtual(virtual_of_contact(p, index, side), zero3(), ZERO, ZERO);
            continue;
        }
        vec3 give = mul(on_side(sub(c->impulse, tie->preload), side), ONE / tie->gain);
        open_virtual(virtual_of_contact(p, index, side), add(side_velocity(p, c, role, side), give),
                     ONE / (weight * tie->gain), side_mobility(p, c, role, side));
    }
    for (int k = 0; k < 3 && tie->role[1] == SIDE_SKIN; k++)
        push_entry(skin_lists(p), &p->large.first_on_skin[skin_of(p, c)->node[k]], 4 * index + k);
}

/* Its preload is its `row_work`. */
FN void tie_row(const Pack *p, int row) {
    prepare_row(p, row);
    p->row_work[row] = p->row_impulse[row];
    FOR_SIDES(side, p, row) {
        real gain = p->side[side].penalty;
        open_virtual(virtual_of_side(p, side), v3(p->dv[p->plan->sides[side].dof], ZERO, ZERO),
                     gain > 0 ? ONE / gain : ZERO, side_invweight(p, side));
    }
}

#define FOR_SKIN_SIDES(entry, p, node)                                                             \
    for (int entry = (p)->large.first_on_skin[node]; entry != NONE;                                \
         entry = (p)->large.ties[entry >> 2].next_on_skin[entry & 3])

FN real skin_weight(const Pack *p, int entry) {
    return component(contact_at(p, entry >> 2)->data.point[1], entry & 3);
}

FN void set_node_step(const Pack *p, int index) {
    int link = p->plan->soft_nodes[index].link;
    const Tie *ties = p->large.ties;
    real tied = ZERO;
    sort_list(skin_lists(p), &p->large.first_on_skin[index]);
    if (link == NONE)
        return;
    FOR_LINK_SIDES(entry, p, link) {
        tied += ties[entry >> 1].role[entry & 1] == SIDE_SHARED ? ties[entry >> 1].gain : ZERO;
    }
    FOR_SKIN_SIDES(entry, p, index) {
        tied = mad(skin_weight(p, entry), ties[entry >> 2].gain, tied);
    }
    real own = p->job->method.step_rule == STEP_BARZILAI_BORWEIN
                   ? p->large.node_loads[index].diagonal
                   : frobenius_weight(p, index);
    p->large.cond_nodes[index].step = ONE / mad(SHARED_TIE_WEIGHT, tied, own);
}

/* From the pack's dv and impulses. It factors the rigid trees with their ties. */
OUTLINED void nodalize(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        p->large.settled[link] = false;
    }
    tree_fold_root_impulses(p);
    tree_propagate(p, p->dv);
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        open_node(p, index);
    }
    team_sync();
    TEAM_FOR(index, *p->contact_count) {
        tie_contact(p, index);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        tie_row(p, row);
    }
    team_sync();
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        set_node_step(p, index);
    }
    tree_factor(p);
}
