/* Computes inverse weights, which say how much a unit impulse moves a dof or a link at qpos0. The
 * solvers scale their penalties by them.
 *
 * With the factors of aba.h, the inverse inertia W of a link grows from the root, dof by dof:
 *
 *     k = W aba_gain,    w = pivot + aba_gain.k,    W += S k^T + k S^T + w S S^T
 *
 * Here w is the dof's entry on the diagonal of A^-1. */
#pragma once

#include "kernels/dynamics/joint_forces.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/linear/aba.h"
#include "kernels/model/constants.h"

/* Factors A at rest at qpos0, and leaves the centre of each link's bounding sphere in the linear
 * part of `link_velocity`. */
STX_INLINE void factor_at_qpos0(const Pack *p) {
    const Counts *n = &p->plan->count;
    TEAM_FOR(i, n->qpos) {
        p->qpos[i] = PARAM(p, Qpos0Params, i, position);
    }
    TEAM_FOR(dof, n->dofs) {
        p->qvel[dof] = ZERO;
    }
    TEAM_FOR(control, n->controls) {
        p->ctrl[control] = ZERO;
    }
    team_sync();
    noinline_kinematics(in_memory(p));
    measure_transmissions(p);
    link_forces(p);
    joint_forces(p);
    TEAM_FOR(link, n->links) {
        const Pose *pose = &p->frame[link].pose;
        p->link_velocity[link].v =
            add_product(pose->position, pose->rotation, PARAM_VEC3(p, BoundParams, link, center));
        p->first_side[link] = NONE;
    }
    team_sync();
    TEAM_FOR(entry, n->row_entries) {
        p->entry_work[entry].penalty = ZERO;
    }
    team_sync();
    tree_factor(p);
}

/* Returns what a dof adds to the inverse inertia. The result is huge, or not positive, if the dof
 * moves no mass. */
STX_INLINE real own_invweight(const Pack *p, int dof) {
    const Link *link = &p->plan->links[p->plan->dofs[dof].link];
    if (link->parent != NONE || !p->plan->chains[link->tree].floating)
        return p->pivot[dof];
    return dot6(p->axis[dof], sym6_times(&p->chain[link->tree].inertia, p->axis[dof]));
}

STX_INLINE mask moves_mass(real weight) {
    return less(ZERO, weight) & less(weight, splat(K(SINGULAR_WEIGHT)));
}

/* Carries the inverse inertia W outward across a dof, and returns w. */
STX_INLINE real pass_dof(const Pack *p, int dof, sym6 *inverse) {
    vec6 axis = p->axis[dof], k = sym6_times(inverse, p->aba_gain[dof]);
    real weight = add_dot6(p->pivot[dof], p->aba_gain[dof], k);
    sym6_add_outer(inverse, axis, add_scaled6(k, axis, weight));
    sym6_add_outer(inverse, k, axis);
    return weight;
}

/* A link without a bounding radius has its inverse weight measured at this distance. */
#define DEFAULT_LEVER 0.01 /* m */

/* Returns the link's inverse mass, times the share of its six motions in which it moves no other
 * mass: trace(W I) / 6 m. This is what a contact on the rim of a wheel or a turret meets, though
 * the link's centre may hardly move. */
STX_INLINE real own_mass_weight(const Pack *p, int link, const sym6 *inverse) {
    const RigidInertia *inertia = &p->inertia[link];
    real trace = ZERO;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        vec6 turn = v6(unit3(k), zero3()), shift = v6(zero3(), unit3(k));
        trace += dot6(sym6_times(inverse, turn), momentum_of(inertia, turn)) +
                 dot6(sym6_times(inverse, shift), momentum_of(inertia, shift));
    }
    return sel(less(ZERO, inertia->mass), trace / (6 * inertia->mass), ZERO);
}

/* Returns a link's inverse weights, averaged over all directions and over a sphere within its
 * bounding sphere. Both are positive even if the link can only slide, or only turn about its
 * centre. */
STX_INLINE LinkWeight link_weight(const Pack *p, int link, const sym6 *inverse) {
    real angular = sym3_trace(inverse->ww) * K(1.0 / 3), linear = ZERO;
    real radius = PARAM(p, BoundParams, link, radius);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        vec6 force = force_at(p->link_velocity[link].v, unit3(k));
        linear = mad(dot6(force, sym6_times(inverse, force)), splat(K(1.0 / 3)), linear);
    }
    real lever = sel(less(ZERO, radius), K(LEVER_FRACTION) * radius, splat(K(DEFAULT_LEVER)));
    LinkWeight weight = {
        rmax(mad(K(2.0 / 3) * square(lever), angular, linear), own_mass_weight(p, link, inverse)),
        rmax(angular, linear)};
    return weight;
}

/* Stores the inverse weights of a chain's dofs and links. A chain that is not a root finds its
 * parent's inverse inertia in its own ChainWork. */
STX_INLINE mask weigh_chain(const Pack *p, int index, LaneSet lanes) {
    const Chain *chain = &p->plan->chains[index];
    sym6 inverse =
        index < p->plan->count.trees && !chain->floating ? sym6_zero() : p->chain[index].inertia;
    mask valid = all_lanes();
    FOR_RANGE(link, chain->links) {
        FOR_RANGE(dof, p->plan->links[link].dofs) {
            DofWeight weight = {own_invweight(p, dof)};
            valid &= moves_mass(weight.invweight);
            if (!chain->floating)
                weight.invweight = pass_dof(p, dof, &inverse);
            STORE_ENTRY(p, DofWeight, dof, weight, lanes);
        }
        LinkWeight weight = link_weight(p, link, &inverse);
        STORE_ENTRY(p, LinkWeight, link, weight, lanes);
    }
    FOR_RANGE(child, chain->children) {
        p->chain[child].inertia = inverse;
    }
    return valid;
}

/* Stores all inverse weights, after factor_at_qpos0(). Returns the lanes in which every dof that
 * this thread visited moves mass. */
STX_INLINE mask weigh_trees(const Pack *p, LaneSet lanes) {
    mask valid = all_lanes();
    for (int level = 0; level < p->plan->count.levels; level++) {
        TEAM_RANGE(chain, p->plan->levels[level].first, p->plan->levels[level].end) {
            valid &= weigh_chain(p, chain, lanes);
        }
        team_sync();
    }
    return valid;
}
