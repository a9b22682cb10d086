/* Makes a free island conserve its momentum, however early SubADMM stops. An island is free if its
 * trees all float and nothing else pushes on it. Its constraints then exert no net wrench, but
 * until they converge, their two sides do not cancel. The missing motion is the island's response,
 * as one rigid body, to that net imbalance. A rigid motion changes no constraint within the island,
 * and brings dv closer to the solution. */
#pragma once

#include "kernels/constraints/islands.h"
#include "kernels/linear/aba.h"
#include "kernels/parallel/lists.h"

/* Returns a link's part of b - A dv. */
STX_INLINE vec6 link_imbalance(const Pack *p, int link) {
    return add_scaled6(p->bias[link], momentum_of(&p->inertia[link], p->link_dv[link]), -ONE);
}

/* Returns a dof's part of b - A dv. */
STX_INLINE real dof_imbalance(const Pack *p, int dof) {
    return mad(-p->diagonal[dof], p->dv[dof], p->impulse[dof]);
}

/* Sets TREE_HELD in every island but the free ones that have a constraint. */
STX_INLINE void find_held_islands(const Pack *p, mask lanes) {
    TEAM_FOR(tree, p->plan->count.trees) {
        mask is_held = p->plan->chains[tree].floating ? and_not(all_lanes(), lanes) : all_lanes();
        LaneSet constrained = 0;
        Range links = tree_links(p->plan, tree);
        for (int link = links.first; link < links.end && any_lane(and_not(lanes, is_held));
             link++) {
            FOR_LINK_SIDES(entry, p, link) {
                const BodyConstraint *c = constraint_at(p, entry >> 1);
                constrained |= c->lanes;
                if (c->link[1] == NONE)
                    is_held |= less(ZERO, max_abs3(c->impulse));
            }
        }
        p->tree[tree].value[TREE_HELD] = sel(and_not(lanes_mask(constrained), is_held), ZERO, ONE);
        for (int lane = 0; lane < LANES; lane++)
            p->tree[tree].next[lane] = NONE;
    }
    spread_over_islands(p, TREE_HELD);
}

STX_INLINE Lists member_lists(const Pack *p, int lane) {
    Lists lists = {&p->tree->next[lane], NULL, sizeof(TreeWork) / sizeof(int), 0};
    return lists;
}

STX_INLINE LaneSet free_lanes(const Pack *p, int tree) {
    return lanes_of(at_most(p->tree[tree].value[TREE_HELD], ZERO));
}

/* An IslandWalk visits the trees of one root's island in all lanes at once, in rising order. */
typedef struct IslandWalk {
    int next[LANES];
    int tree;   /* the tree at hand */
    mask lanes; /* the lanes in which it belongs to the island */
    vec3 shift; /* its origin, relative to the root's */
} IslandWalk;

STX_INLINE IslandWalk start_walk(int root, LaneSet lanes) {
    IslandWalk walk;
    for (int lane = 0; lane < LANES; lane++)
        walk.next[lane] = lanes >> lane & 1 ? root : NONE;
    return walk;
}

STX_INLINE bool walk_on(const Pack *p, int root, IslandWalk *walk) {
    unsigned lowest = (unsigned)NONE;
    for (int lane = 0; lane < LANES; lane++)
        lowest = (unsigned)walk->next[lane] < lowest ? (unsigned)walk->next[lane] : lowest;
    if (lowest == (unsigned)NONE)
        return false;
    LaneSet lanes = 0;
    walk->tree = (int)lowest;
    for (int lane = 0; lane < LANES; lane++) {
        if (walk->next[lane] != walk->tree)
            continue;
        lanes |= 1U << lane;
        walk->next[lane] = p->tree[walk->tree].next[lane];
    }
    walk->lanes = lanes_mask(lanes);
    walk->shift = sub(load3(p->qpos + p->plan->chains[walk->tree].position),
                      load3(p->qpos + p->plan->chains[root].position));
    return true;
}

STX_INLINE vec6 shift_wrench(vec6 wrench, vec3 shift) {
    return v6(add_cross(wrench.w, shift, wrench.v), wrench.v);
}

/* Adds the walk's tree to its island's inertia and imbalance, which are about the root's origin. */
STX_INLINE void add_tree(const Pack *p, const IslandWalk *walk, sym6 *inertia, vec6 *imbalance) {
    Range links = tree_links(p->plan, walk->tree);
    RigidInertia rigid = {ZERO, zero3(), sym3_diagonal(zero3())};
    vec6 wrench = zero6();
    FOR_RANGE(link, links) {
        rigid.mass += p->inertia[link].mass;
        rigid.moment = add(rigid.moment, p->inertia[link].moment);
        rigid.rotational = sym3_add(rigid.rotational, p->inertia[link].rotational);
        wrench = add6(wrench, link_imbalance(p, link));
    }
    vec3 center = mul(rigid.moment, ONE / rmax(rigid.mass, splat(K(1e-20))));
    real mass = rigid.mass;
    sym6 own = sym6_zero();
    sym6_add_rigid(
        &own, add_point_mass(add_point_mass(rigid, center, -mass), add(center, walk->shift), mass));
    FOR_RANGE(dof, p->plan->links[links.first].dofs) { /* A free joint's axes are orthonormal. */
        vec6 axis = shift_wrench(p->axis[dof], walk->shift);
        sym6_add_outer(&own, axis, mul6(axis, p->diagonal[dof]));
        wrench = add_scaled6(wrench, p->axis[dof], dof_imbalance(p, dof));
    }
    wrench = shift_wrench(wrench, walk->shift);
    UNROLLED
    for (int word = 0; word < WORDS(sym6); word++)
        ((real *)inertia)[word] += sel(walk->lanes, ((real *)&own)[word], ZERO);
    *imbalance = add6(
        *imbalance, v6(sel3(walk->lanes, wrench.w, zero3()), sel3(walk->lanes, wrench.v, zero3())));
}

STX_INLINE void correct_island(const Pack *p, int root, LaneSet lanes) {
    sym6 inertia = sym6_zero();
    vec6 imbalance = zero6();
    for (IslandWalk walk = start_walk(root, lanes); walk_on(p, root, &walk);)
        add_tree(p, &walk, &inertia, &imbalance);
    inertia = sym6_inverse(&inertia);
    vec6 motion = sym6_times(&inertia, imbalance);
    for (IslandWalk walk = start_walk(root, lanes); walk_on(p, root, &walk);) {
        vec6 own = v6(motion.w, velocity_at(motion, walk.shift));
        FOR_RANGE(dof, p->plan->links[p->plan->chains[walk.tree].links.first].dofs) {
            p->dv[dof] = sel(walk.lanes, add_dot6(p->dv[dof], p->axis[dof], own), p->dv[dof]);
        }
    }
}

/* Corrects dv in `lanes`. */
STX_STAGE void conserve_momentum(const Pack *p, mask lanes) {
    find_held_islands(p, lanes);
    real is_free = ZERO;
    TEAM_FOR(tree, p->plan->count.trees) {
        is_free = rmax(is_free, ONE - p->tree[tree].value[TREE_HELD]);
        FOR_LANES(lane, free_lanes(p, tree)) {
            int root = p->tree[tree].island[lane];
            if (root != tree)
                push_entry(member_lists(p, lane), &p->tree[root].next[lane], tree);
        }
    }
    if (!pack_any(less(ZERO, team_max(p->reduce_buffer, is_free))))
        return;
    tree_propagate(p, p->dv);
    TEAM_FOR(tree, p->plan->count.trees) {
        LaneSet roots = 0;
        FOR_LANES(lane, free_lanes(p, tree)) {
            if (p->tree[tree].island[lane] != tree)
                continue;
            roots |= 1U << lane;
            sort_list(member_lists(p, lane), &p->tree[tree].next[lane]);
        }
        if (roots)
            correct_island(p, tree, roots);
    }
    team_sync();
}
