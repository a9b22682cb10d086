/* Applies (A + J^T B J)^-1 in time linear in the dofs, by the articulated-body algorithm
 * (Featherstone, Rigid Body Dynamics Algorithms, chapter 7). B holds the penalties. Each side of a
 * body constraint adds inertia to its link, and each row entry to its dof, which keeps the trees'
 * sparsity.
 *
 * The inward pass starts at the leaves. With S a dof's axis, and I and f the articulated inertia
 * and force beyond it:
 *
 *     pivot = 1 / (S.I S + diagonal),    aba_gain = -pivot I S,    I += aba_gain (I S)^T
 *     u = impulse + S.f,                 f += aba_gain u
 *
 * The outward pass starts at the root. With V the change of velocity on the dof's parent side:
 *
 *     dv = pivot u + aba_gain.V,         V += S dv */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/constraints/converged_islands.h"
#include "kernels/data/access.h"
#include "kernels/linear/link_impulses.h"

/* Returns whether a chain is a free link that is solved as one 6 by 6 block. */
STX_INLINE bool is_one_block(const Pack *p, const Chain *chain) {
    return chain->floating && !p->by_dof;
}

STX_INLINE Range row_entries_of(const Pack *p, const Dof *dof) {
    Range entries = dof->row_entries;
    entries.end = p->by_dof ? entries.first : entries.end;
    return entries;
}

STX_INLINE sym3 add_to_diagonal(sym3 a, real x) {
    a.xx += x, a.yy += x, a.zz += x;
    return a;
}

STX_INLINE void add_side_inertia(LinkSide own, int part, RigidInertia *rigid, sym6 *inertia) {
    const BodyConstraint *c = own.c;
    vec3 point = to_worlds3(c, part, c->data.point[own.side]);
    real penalty = to_worlds(c, part, c->penalty);
    if (is_angular(c->kind)) {
        rigid->rotational = add_to_diagonal(rigid->rotational, penalty);
    } else if (c->kind != CONTACT_FRICTIONLESS) {
        *rigid = add_point_mass(*rigid, point, penalty);
    } else {
        vec6 row = force_at(point, to_worlds3(c, part, c->data.normal));
        sym6_add_outer(inertia, row, mul6(row, penalty));
    }
    if (own.torsion)
        rigid->rotational =
            add_to_diagonal(rigid->rotational, to_worlds(c, part, own.torsion->penalty));
}

STX_INLINE void add_link_inertia(const Pack *p, int link, sym6 *inertia) {
    RigidInertia rigid = p->inertia[link];
    for (Range left = penalized_sides(p, link); left.first != left.end;) {
        LinkSide own = take_side(p, &left);
        FOR_PARTS(part, own.c) {
            add_side_inertia(own, part, &rigid, inertia);
        }
    }
    sym6_add_rigid(inertia, rigid);
}

STX_INLINE real penalized_diagonal(const Pack *p, int dof) {
    real diagonal = p->diagonal[dof];
    FOR_RANGE(entry, row_entries_of(p, &p->plan->dofs[dof])) {
        diagonal += p->entry_work[entry].penalty;
    }
    return diagonal;
}

STX_INLINE void factor_chain(const Pack *p, int index) {
    const Chain own = p->plan->chains[index], *chain = &own;
    sym6 inertia = sym6_zero();
    FOR_RANGE(child, chain->children) {
        sym6_add(&inertia, &p->chain[child].inertia);
    }
    FOR_RANGE_REVERSED(link, chain->links) {
        add_link_inertia(p, link, &inertia);
        FOR_RANGE_REVERSED(dof, p->plan->links[link].dofs) {
            vec6 axis = p->axis[dof];
            if (is_one_block(p, chain)) { /* A free joint's six axes are orthonormal. */
                if (!IS_LARGE || any_lane(less(ZERO, rabs(p->diagonal[dof]))))
                    sym6_add_outer(&inertia, axis, mul6(axis, p->diagonal[dof]));
                continue;
            }
            vec6 momentum = sym6_times(&inertia, axis);
            real pivot =
                ONE / add_dot6(PRECOMPUTES_TERMS ? p->pivot[dof] : penalized_diagonal(p, dof),
                               momentum, axis);
            vec6 aba_gain = mul6(momentum, -pivot);
            p->pivot[dof] = pivot;
            p->aba_gain[dof] = aba_gain;
            sym6_add_outer(&inertia, momentum, aba_gain);
        }
    }
    if (is_one_block(p, chain))
        inertia = sym6_inverse(&inertia);
    p->chain[index].inertia = inertia;
}

/* Factors A + J^T B J, or A alone if the pack is `by_dof`. */
STX_STAGE void tree_factor(const Pack *p) {
    SET_HOLDS_FRAMES(p, false);
    if (PRECOMPUTES_TERMS) {
        TEAM_FOR(dof, p->plan->count.dofs) {
            p->pivot[dof] = penalized_diagonal(p, dof);
        }
        team_sync();
    }
    for (int level = p->plan->count.levels - 1; level >= 0; level--) {
        TEAM_RANGE(chain, p->plan->levels[level].first, p->plan->levels[level].end) {
            if (p->by_dof || p->at_qpos0 || !has_converged(p, p->plan->chains[chain].links.first))
                factor_chain(p, chain);
        }
        team_sync();
    }
}

/* Moves the impulses on floating chains' dofs into their links' bias, where the solve finds them.
 */
STX_STAGE void tree_fold_root_impulses(const Pack *p) {
    TEAM_FOR(tree, p->plan->count.trees) {
        if (!p->plan->chains[tree].floating)
            continue;
        int link = p->plan->chains[tree].links.first;
        vec6 bias = p->bias[link];
        FOR_RANGE(dof, p->plan->links[link].dofs) {
            bias = add_scaled6(bias, p->axis[dof], p->impulse[dof]);
            p->impulse[dof] = ZERO;
        }
        p->bias[link] = bias;
    }
}

/* A Forest caches the plan's tables that a pass reads. The compiler would otherwise reload their
 * addresses after every store. */
typedef struct Forest {
    const Chain *chains;
    const Dof *dofs;
    const Range *roots, *end; /* the first level, and one past the last */
    Range trees;              /* those that a large world solves */
    bool has_side_impulses;   /* see linear/link_impulses.h */
} Forest;

STX_INLINE Forest make_forest(const Plan *plan) {
    Forest forest = {plan->chains,           plan->dofs,
                     plan->levels,           plan->levels + plan->count.levels,
                     {0, plan->count.trees}, false};
    return forest;
}

STX_INLINE real dof_impulse(const Pack *p, const Forest *forest, int dof) {
    real impulse = p->impulse[dof];
    FOR_RANGE(entry, row_entries_of(p, &forest->dofs[dof])) {
        impulse += p->entry_work[entry].rhs_impulse;
    }
    return impulse;
}

/* Leaves the right-hand side in `link_dv` and dv, which the solve then replaces. */
STX_INLINE void precompute_impulses(const Pack *p, const Forest *forest) {
    TEAM_FOR(dof, p->plan->count.jointed_dofs) {
        p->dv[dof] = dof_impulse(p, forest, dof);
    }
    TEAM_FOR(link, p->plan->count.links) {
        p->link_dv[link] = link_impulse(p, link, forest->has_side_impulses);
    }
    team_sync();
}

STX_INLINE void solve_inward(const Pack *p, const Forest *forest, int index, real *dv,
                             bool is_precomputed) {
    Chain chain = forest->chains[index];
    vec6 force = zero6();
    FOR_RANGE(child, chain.children) {
        force = add6(force, p->chain[child].force);
    }
    int link = chain.links.end - 1, added = NONE;
    if (is_one_block(p, &chain)) {
        force = add6(force, is_precomputed ? p->link_dv[link]
                                           : link_impulse(p, link, forest->has_side_impulses));
        p->link_dv[link] = sym6_times(&p->chain[index].inertia, force);
        return;
    }
    FOR_RANGE_REVERSED(dof, chain.dofs) {
        int next_link = forest->dofs[dof - (dof > 0)].link;
        if (!is_precomputed && link != added)
            force = add6(force, link_impulse(p, link, forest->has_side_impulses));
        vec6 axis = p->axis[dof], aba_gain = p->aba_gain[dof];
        real pivot = p->pivot[dof],
             impulse = is_precomputed ? dv[dof] : dof_impulse(p, forest, dof);
        if (is_precomputed) /* A branch would delay the load. */
            force = add_scaled6(force, p->link_dv[link], link != added ? ONE : ZERO);
        real u = add_dot6(impulse, axis, force);
        dv[dof] = u * pivot;
        force = add_scaled6(force, aba_gain, u);
        added = link;
        link = next_link;
    }
    p->chain[index].force = force;
}

/* Propagates dv along a chain into `link_dv`. If `solving` is set, dv holds the inward pass's
 * result and is completed on the way. Otherwise dv is final already. */
STX_INLINE void pass_outward(const Pack *p, const Forest *forest, int index, real *dv,
                             bool solving) {
    Chain chain = forest->chains[index];
    vec6 velocity = zero6();
    if (chain.parent != NONE)
        velocity = p->link_dv[chain.parent];
    else /* A mocap body has no dof that would write it. */
        p->link_dv[chain.links.first] = velocity;
    FOR_RANGE(dof, chain.dofs) {
        int link = forest->dofs[dof].link;
        vec6 axis = p->axis[dof];
        real change = dv[dof];
        if (solving)
            dv[dof] = change = add_dot6(change, p->aba_gain[dof], velocity);
        velocity = add_scaled6(velocity, axis, change);
        p->link_dv[link] = velocity;
    }
}

#define TEAM_CHAINS(chain, level)                                                                  \
    Range chain##s = *(level);                                                                     \
    TEAM_RANGE(chain, chain##s.first, chain##s.end)

/* Solves for b plus the `rhs_impulse` of all sides and row entries. The result is in `link_dv` and
 * dv, except that a floating chain's dv waits for tree_read_roots(). */
STX_INLINE void tree_solve(const Pack *p, const Forest *forest) {
    ASSERT_HOLDS_FRAMES(p, false);
    real *dv = p->dv;
    const Range *level = forest->end;
    if (PRECOMPUTES_TERMS)
        precompute_impulses(p, forest);
    while (level != forest->roots) {
        level--;
        TEAM_CHAINS(chain, IS_LARGE && level == forest->roots ? &forest->trees : level) {
            if (has_converged(p, forest->chains[chain].links.first))
                continue;
            solve_inward(p, forest, chain, dv, PRECOMPUTES_TERMS);
            if (level == forest->roots && !forest->chains[chain].floating)
                pass_outward(p, forest, chain, dv, true);
        }
        team_sync();
    }
    while (level + 1 < forest->end) {
        level++;
        TEAM_CHAINS(chain, level) {
            if (!has_converged(p, forest->chains[chain].links.first))
                pass_outward(p, forest, chain, dv, true);
        }
        team_sync();
    }
}

/* Copies the result of each floating chain from `link_dv` to dv. */
STX_STAGE void tree_read_roots(const Pack *p) {
    TEAM_FOR(tree, p->plan->count.trees) {
        if (!p->plan->chains[tree].floating)
            continue;
        int link = p->plan->chains[tree].links.first;
        FOR_RANGE(dof, p->plan->links[link].dofs) {
            p->dv[dof] = dot6(p->axis[dof], p->link_dv[link]);
        }
    }
    team_sync();
}

/* Runs the first half of a solve, for a pack that is `by_dof`. */
STX_INLINE void tree_pass_inward(const Pack *p, real *dv) {
    ASSERT_HOLDS_FRAMES(p, false);
    Forest forest = make_forest(p->plan);
    for (const Range *level = forest.end; level != forest.roots; level--) {
        TEAM_CHAINS(chain, level - 1) {
            solve_inward(p, &forest, chain, dv, false);
        }
        team_sync();
    }
}

STX_INLINE void tree_pass_outward(const Pack *p, real *dv, bool solving) {
    Forest forest = make_forest(p->plan);
    for (const Range *level = forest.roots; level != forest.end; level++) {
        TEAM_CHAINS(chain, level) {
            pass_outward(p, &forest, chain, dv, solving);
        }
        team_sync();
    }
}

/* Sets `link_dv` to the change of each link's velocity that dv causes. */
STX_STAGE void tree_propagate(const Pack *p, real *dv) {
    tree_pass_outward(p, dv, false);
}
