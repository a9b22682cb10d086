/* SubADMM's adaptive penalty is that of its paper (see subadmm.h). It scales all of a world's
 * penalties by one factor, which balances the residuals after a constraint update:
 *
 *     primal = max |J_s dv - z_s|    against    dual = max |A dv - b - J^T lambda| / m
 *
 * Under a heavy load the impulses creep up while little moves, so the penalties rise. Where they
 * only drag on a motion, they fall. m is the mean mass of a tree, or within a tree a joint's own
 * inertia, so the rule is the same for a gram and a tonne. */
#pragma once

#include "kernels/solvers/admm/momentum.h"
#include "kernels/solvers/admm/subadmm.h"

#ifdef STX_LARGE
#include "kernels/data/sums.h"
#endif

STX_INLINE real primal_residual(const Pack *p) {
    real worst = ZERO;
    TEAM_FOR(index, *p->constraint_count) {
        const BodyConstraint *c = constraint_at(p, index);
        for (int side = 0; side < 2 && c->link[side] != NONE && !has_constraint_converged(p, index);
             side++)
            worst = rmax(worst, sel(less(ZERO, c->penalty),
                                    norm(side_residual(p, c, c->kind, side)) / c->penalty, ZERO));
    }
    TEAM_FOR(entry, p->plan->count.row_entries) {
        const RowEntry *own = &p->plan->row_entries[entry];
        real penalty = p->entry_work[entry].penalty;
        real residual =
            entry_residual(p, entry, own->dof, p->coefficient[entry] * p->row_impulse[own->row]);
        if (!has_converged(p, row_link(p, own->row)))
            worst = rmax(worst, sel(less(ZERO, penalty), rabs(residual) / penalty, ZERO));
    }
    return team_max(p->reduce_buffer, worst);
}

/* Returns the factor that turns a dof's imbalance into a speed. */
STX_INLINE real imbalance_weight(const Pack *p, int dof, real inverse_mass) {
    return p->plan->joints[p->plan->dofs[dof].joint].type == JOINT_FREE
               ? inverse_mass
               : PARAM(p, DofWeight, dof, invweight);
}

STX_INLINE real inverse_tree_mass(const Pack *p) {
    real total = splat(K(1e-20));
#ifdef STX_LARGE
    total +=
        team_sum(in_memory(p), &p->inertia->mass, NULL, WORDS(RigidInertia), p->plan->count.links);
#else
    for (int link = 0; link < p->plan->count.links; link++)
        total += p->inertia[link].mass;
#endif
    return (scalar)p->plan->count.trees / total;
}

/* Sums b + J^T lambda - A dv from a chain's tip to its base, and returns its largest entry as a
 * speed. */
STX_INLINE real chain_imbalance(const Pack *p, int index, real inverse_mass) {
    const Chain *chain = &p->plan->chains[index];
    real worst = ZERO;
    vec6 wrench = zero6();
    FOR_RANGE(child, chain->children) {
        wrench = add6(wrench, p->chain[child].force);
    }
    FOR_RANGE_REVERSED(link, chain->links) {
        wrench = add6(wrench, link_imbalance(p, link));
        FOR_LINK_SIDES(entry, p, link) {
            const BodyConstraint *c = constraint_at(p, entry >> 1);
            wrench = add6(wrench, row_wrench(is_angular(c->kind), c->data.point[entry & 1],
                                             on_side(from_rows(c, c->impulse), entry & 1)));
        }
        FOR_RANGE(dof, p->plan->links[link].dofs) {
            real imbalance = add_dot6(dof_imbalance(p, dof), p->axis[dof], wrench);
            FOR_RANGE(entry, p->plan->dofs[dof].row_entries) {
                imbalance = mad(p->coefficient[entry],
                                p->row_impulse[p->plan->row_entries[entry].row], imbalance);
            }
            worst = rmax(worst, rabs(imbalance) * imbalance_weight(p, dof, inverse_mass));
        }
    }
    p->chain[index].force = wrench;
    return worst;
}

STX_INLINE real dual_residual(const Pack *p) {
    real worst = ZERO, inverse_mass = inverse_tree_mass(p);
    for (int level = p->plan->count.levels - 1; level >= 0; level--) {
        TEAM_CHAINS(chain, &p->plan->levels[level]) {
            if (!has_converged(p, p->plan->chains[chain].links.first))
                worst = rmax(worst, chain_imbalance(p, chain, inverse_mass));
        }
        team_sync();
    }
    return team_max(p->reduce_buffer, worst);
}

STX_NOINLINE void scale_penalties(const Pack *p, real factor, mask lanes) {
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index);
        if (!has_constraint_converged(p, index))
            change_constraint_penalty(c, c->penalty * factor, lanes);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        if (!has_converged(p, row_link(p, row)))
            change_row_penalty(p, row, current_row_factor(p, row) * factor, lanes);
    }
    team_sync();
    store_all_side_impulses(p);
    tree_factor(p);
}

/* Rescales the penalties if the residuals are out of balance, and returns the world's new factor.
 */
STX_NOINLINE real adapt_penalties(const Pack *p, real factor, mask live) {
    real primal = primal_residual(p), dual = dual_residual(p);
    mask lanes =
        live & (less(K(ADMM_IMBALANCE) * dual, primal) | less(K(ADMM_IMBALANCE) * primal, dual));
    real rescaling = clamp(square_root(primal / dual), splat(K(1 / ADMM_MAX_RESCALING)),
                           splat(K(ADMM_MAX_RESCALING)));
    real wanted = clamp(factor * rescaling, splat(K(ADMM_MIN_FACTOR)), splat(K(ADMM_MAX_FACTOR)));
    if (pack_any(lanes))
        scale_penalties(p, wanted / factor, lanes);
    return sel(lanes, wanted, factor);
}

/* Continues from a result of subadmm() in the live lanes, from iteration `done` to the limit. */
STX_NOINLINE SolverResult adaptive_subadmm(const Pack *p, SolverResult result, mask live,
                                           int done) {
    const SolverOptions *options = &p->job->options;
    real factor = ONE;
    int adapts_after = done;
    Forest forest = make_forest(p->plan);
    for (int iteration = done + 1; iteration <= options->iterations && pack_any(live);
         iteration++) {
        update_constraints(p, K(ADMM_RELAXATION), live);
        if (iteration > adapts_after) {
            factor = adapt_penalties(p, factor, live);
            adapts_after += ADAPTATION_INTERVAL(adapts_after);
        }
        solve_trees(p, &forest);
        if (iteration == adapts_after) /* The next adaptation reads dv. */
            tree_read_roots(p);
        if (iteration == next_check(options, iteration - 1, options->iterations))
            live = check_convergence(p, &result, iteration, options->iterations, live);
    }

    tree_read_roots(p);
    return result;
}
