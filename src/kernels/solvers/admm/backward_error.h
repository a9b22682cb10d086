/* SubADMM's convergence test. It judges the velocity that a step would apply, and the impulses that
 * really cause it. After a tree solve, side s of a constraint applies
 *
 *     a_s = c_s (rhs_impulse_s - beta J_s dv),    so that    A dv = b + sum c_s J_s^T a_s
 *
 * holds exactly. At a solution all sides agree on one impulse that obeys the constraint's law. The
 * nearest such impulse t, and the error, are
 *
 *     t = T((sum g_s a_s - J dv - e) / (sum g_s + R)),    error = sum g_s |a_s - t|
 *
 * g_s is the link's inverse weight times its number of constraints, since their errors add up. A
 * stack multiplies the error by its bodies in series. The error is a speed: dv solves a problem
 * whose impulses and velocities are off by that much.
 *
 * Auto takes t as its impulses after each test, so those that it reports are the ones that were
 * tested. */
#pragma once

#include "kernels/constraints/converged_islands.h"
#include "kernels/constraints/error_weights.h"
#include "kernels/constraints/projection.h"
#include "kernels/solvers/admm/auto.h"
#include "kernels/solvers/admm/body_update.h"
#include "kernels/solvers/admm/contact_runs.h"

/* Returns the mean square of a link's change of velocity, over its mass. */
STX_INLINE real squared_change(const Pack *p, int link) {
    const RigidInertia *inertia = &p->inertia[link];
    real energy = dot6(p->link_dv[link], momentum_of(inertia, p->link_dv[link]));
    return sel(less(ZERO, inertia->mass), energy / inertia->mass, ZERO);
}

/* Sets each tree's TREE_ALLOWANCE to a `fraction` of the change of velocity of its fastest link. */
STX_INLINE void measure_allowances(const Pack *p, scalar fraction) {
    if (PRECOMPUTES_TERMS && fraction > 0) {
        TEAM_FOR(link, p->plan->count.links) {
            p->side_counts[link].change = squared_change(p, link);
        }
        team_sync();
    }
    TEAM_FOR(tree, p->plan->count.trees) {
        real squared = ZERO;
        Range links = tree_links(p->plan, tree);
        links.end = fraction > 0 ? links.end : links.first;
        FOR_TERMS(link, links) {
            squared = rmax(
                PRECOMPUTES_TERMS ? p->side_counts[link].change : squared_change(p, link), squared);
        }
        p->tree[tree].value[TREE_ALLOWANCE] =
            fraction * (rmin(square_root(squared), splat(K(AUTO_LARGEST_CHANGE))) +
                        K(AUTO_REST_ACCELERATION) * p->timestep);
    }
    team_sync();
}

/* Returns the error that a body constraint is allowed on top of the tolerance. */
STX_INLINE real constraint_allowance(const Pack *p, const BodyConstraint *c) {
    real allowance = *tree_value(p, c->link[0], TREE_ALLOWANCE);
    if (c->link[1] != NONE)
        allowance = rmax(allowance, *tree_value(p, c->link[1], TREE_ALLOWANCE));
    return allowance * K(c->kind == CONTACT_TORSIONAL ? 1 / AUTO_CONTACT_LEVER
                         : c->kind == EQ_ORIENTATION  ? 1 / TYPICAL_LEVER
                                                      : 1);
}

STX_INLINE real dof_allowance(const Pack *p, int dof) {
    return *tree_value(p, p->plan->dofs[dof].link, TREE_ALLOWANCE) * (1 / dof_lever(p, dof));
}

/* Returns a body constraint's error, and writes t to `nearest`. `load` bounds a torsional one. */
STX_INLINE real constraint_error(const Pack *p, const BodyConstraint *c, BodyConstraintKind kind,
                                 real load, vec3 *nearest) {
    bool paired = c->link[1] != NONE;
    vec3 velocity = side_rows(c, kind, 0, side_dv(p, c, 0));
    vec3 first = add_scaled(c->rhs_impulse[0], velocity, -c->penalty), second = zero3();
    real first_g = side_g(p, c, 0), second_g = ZERO;
    vec3 sum = add_scaled(neg(add(velocity, c->data.offset)), first, first_g);
    if (paired) {
        velocity = side_rows(c, kind, 1, side_dv(p, c, 1));
        second = add_scaled(neg(c->rhs_impulse[1]), velocity, c->penalty);

        second_g = side_g(p, c, 1);
        sum = add_scaled(add(sum, velocity), second, second_g);
    }
    real g = first_g + second_g;
    *nearest = project(p, c, kind, mul(sum, ONE / g), g / (g + c->data.compliance), load);
    vec3 off = sub(first, *nearest);
    real error = first_g * (kind == CONTACT_FRICTIONLESS ? rabs(off.x) : norm(off));
    off = sub(second, *nearest);
    if (paired)
        error = mad(second_g, kind == CONTACT_FRICTIONLESS ? rabs(off.x) : norm(off), error);
    return error * bodies_in_series(p, c, *nearest);
}

STX_INLINE real applied_by_entry(const Pack *p, int entry) {
    const RowEntryWork *work = &p->entry_work[entry];
    return mad(-work->penalty, p->dv[p->plan->row_entries[entry].dof], work->rhs_impulse);
}

/* Returns t for a joint row. */
STX_INLINE real nearest_row_impulse(const Pack *p, int row) {
    const RowData *data = &p->row[row];
    real sum = -data->offset, g = data->compliance + K(1e-30);
    FOR_ROW_ENTRIES(entry, p, row) {
        real weight = entry_invweight(p, entry);
        sum = mad(p->coefficient[entry],
                  mad(weight, applied_by_entry(p, entry), -p->dv[p->plan->row_entries[entry].dof]),
                  sum);
        g = mad(square(p->coefficient[entry]), weight, g);
    }
    return clamp(sum / g, data->low, data->high);
}

/* An ErrorTest is a convergence test in progress. */
typedef struct ErrorTest {
    real error;  /* the largest error */
    real excess; /* the largest amount by which an error exceeds what is allowed */
    mask adopts; /* the lanes that take t as their impulses */
    scalar tolerance;
    bool by_tree; /* whether to record TREE_ERROR and TREE_SCALED_ERROR too */
} ErrorTest;

STX_INLINE ErrorTest start_test(const Pack *p, scalar tolerance, bool by_tree) {
    ErrorTest test = {ZERO, ZERO, no_lanes(), tolerance, by_tree};
    if (!by_tree)
        return test;
    TEAM_FOR(tree, p->plan->count.trees) {
        if (!has_converged(p, p->plan->chains[tree].links.first))
            p->tree[tree].value[TREE_ERROR] = p->tree[tree].value[TREE_SCALED_ERROR] = ZERO;
    }
    team_sync();
    return test;
}

STX_INLINE void note_error(const Pack *p, ErrorTest *test, int link, real error, real allowance) {
    real allowed = allowance + test->tolerance;
    error = rmin(error, splat(UNBOUNDED)); /* This turns NaN into a huge error. */
    test->error = rmax(test->error, error);
    test->excess = rmax(test->excess, error - allowed);
    if (!test->by_tree)
        return;
    raise_lanes(tree_value(p, link, TREE_ERROR), error);
    raise_lanes(tree_value(p, link, TREE_SCALED_ERROR),
                rmin(error / (allowed + K(1e-30)), splat(UNBOUNDED)));
}

STX_INLINE void test_constraint(const Pack *p, ErrorTest *test, BodyConstraint *c,
                                BodyConstraintKind kind, real load, vec3 *nearest) {
    real error = constraint_error(p, c, kind, load, nearest);
    real allowance = constraint_allowance(p, c);
    FOR_PARTS(part, c) {
        note_error(p, test, c->link[0], to_worlds(c, part, error), allowance);
    }
    store_rows(&c->impulse, kind, lanes_in_slot(c, test->adopts), *nearest);
}

STX_INLINE void test_with_torsion(const Pack *p, ErrorTest *test, int index, BodyConstraint *c) {
    vec3 nearest;
    if (c->kind == CONTACT_FRICTIONLESS) {
        test_constraint(p, test, c, CONTACT_FRICTIONLESS, ZERO, &nearest);
    } else if (c->kind == CONTACT_FRICTIONAL) {
        test_constraint(p, test, c, CONTACT_FRICTIONAL, ZERO, &nearest);
        BodyConstraint *torsion = torsion_of(p, index);
        if (torsion)
            test_constraint(p, test, torsion, CONTACT_TORSIONAL,
                            rmax(dot(nearest, c->data.normal), ZERO), &nearest);
    } else if (c->kind != CONTACT_TORSIONAL) {
        test_constraint(p, test, c, c->kind == EQ_POINT ? EQ_POINT : EQ_ORIENTATION, ZERO,
                        &nearest);
    }
}

STX_INLINE void test_slot(const Pack *p, ErrorTest *test, int index) {
#ifdef __CUDACC__
    BodyConstraint copy;
    if (!load_unless_torsional(p, index, &copy))
        return;
    test_with_torsion(p, test, index, &copy);
    constraint_at(p, index)->impulse = copy.impulse;
#else
    test_with_torsion(p, test, index, constraint_at(p, index));
#endif
}

/* Returns whether a slot still needs work. Once most lanes have converged, most slots belong to
 * none of the others. */
STX_INLINE bool is_constraint_live(const Pack *p, int index, mask live) {
    return LANES > 1 ? any_lane(lanes_in_slot(constraint_at(p, index), live))
                     : !has_constraint_converged(p, index);
}

#ifdef STX_LARGE_ON_CPU
/* Tests a run. Only an island's largest error is ever read, so it is noted at the island's root,
 * where it seldom rises. */
STX_INLINE void test_run(const Pack *p, ErrorTest *test, ContactRun *run) {
    weigh_run(p, run, true);
    LANES_NAME(test_contacts)(run, test->adopts);
    for (int k = 0; k < run->count; k++) {
        const BodyConstraint *c = (const BodyConstraint *)run->constraint[k];
        int root = p->tree[tree_of(p, c->link[0])].island[0];
        note_error(p, test, p->plan->chains[root].links.first, run->error[k],
                   constraint_allowance(p, c));
    }
    run->count = 0;
}

STX_INLINE void test_in_runs(const Pack *p, ErrorTest *test) {
    ContactRun run;
    start_run(p, &run);
    TEAM_FOR(index, *p->constraint_count) {
        if (has_constraint_converged(p, index))
            continue;
        if (fits_run(p, index))
            put_in_run(p, &run, run.count++, constraint_at(p, index));
        else
            test_slot(p, test, index);
        if (run.count == RUN_CONTACTS)
            test_run(p, test, &run);
    }
    test_run(p, test, &run);
}
#endif

/* Tests every constraint of the `live` lanes. If it `may_return` early, a SIMD build does so
 * once they have all failed. */
STX_STAGE void test_constraints(const Pack *p, ErrorTest *result, mask live, bool may_return) {
    ErrorTest test = *result;
    may_return &= LANES > 1;

    TEAM_FOR(row, any_lane(live) ? p->plan->count.rows : 0) {
        if (may_return && !any_lane(live & at_most(test.excess, ZERO)))
            break;
        if (has_converged(p, row_link(p, row)))
            continue;
        real nearest = nearest_row_impulse(p, row);
        store_if(&p->row_impulse[row], test.adopts, nearest);
        FOR_ROW_ENTRIES(entry, p, row) {
            real off = mad(-p->coefficient[entry], nearest, applied_by_entry(p, entry));
            note_error(p, &test, row_link(p, row), rabs(off) * entry_invweight(p, entry),
                       dof_allowance(p, p->plan->row_entries[entry].dof));
        }
    }

#ifdef STX_LARGE_ON_CPU
    if (live)
        test_in_runs(p, &test);
#else
    TEAM_FOR(index, any_lane(live) ? *p->constraint_count : 0) {
        if (is_constraint_live(p, index, live))
            test_slot(p, &test, index);
        if (may_return && !any_lane(live & at_most(test.excess, ZERO)))
            break;
    }
#endif
    result->error = team_max(p->reduce_buffer, test.error);
    result->excess = team_max(p->reduce_buffer, test.excess);
}

/* Returns the largest of a value over all trees. */
STX_INLINE real largest_over_trees(const Pack *p, TreeValue which) {
    real largest = ZERO;
    team_sync();
    TEAM_FOR(tree, p->plan->count.trees) {
        largest = rmax(largest, p->tree[tree].value[which]);
    }
    return team_max(p->reduce_buffer, largest);
}
