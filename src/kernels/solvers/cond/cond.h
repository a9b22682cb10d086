/* COND is the solver of Lee, Lee and Lee, "Large-Dimensional Multibody Dynamics Simulation Using
 * Contact Nodalization and Diagonalization". Once each side of a constraint acts on a node of its
 * own, a diagonal step matrix W makes the constraints independent, and each is solved in closed
 * form:
 *
 *     x* = x - W (A x - b),    lambda = T(-(J x* + e) / gamma),    x** = x* + W J^T lambda
 *     y = x + 0.9 (x** - x),   x' = y + (nu - 1) (y - x_before)
 *
 * gamma is the sum of W over the constraint's nodes, and acceleration.h gives nu. The
 * Barzilai-Borwein rule instead sets W = (s.D s / s.A s) / D, where s is the last step and D the
 * diagonal of A. The rigid trees are not part of x: each iteration solves them exactly against
 * their virtual springs. stopping.h says when the iteration ends. */
#pragma once

#include "kernels/model/solver_constants.h"
#include "kernels/solvers/cond/momentum_correction.h"
#include "kernels/solvers/cond/product.h"
#include "kernels/solvers/cond/stopping.h"

STX_INLINE vec3 spring_impulse(const Pack *p, int index, int side) {
    const VirtualSpring *spring = &p->large.springs[index];
    vec3 velocity = side_velocity(p, constraint_at(p, index), spring, side);
    return add_scaled(on_side(spring->multiplier, side),
                      sub(virtual_of_side(p, index, side)->value, velocity), spring->stiffness);
}

/* Stores a node's gradient. For the Barzilai-Borwein rule, its terms get its parts of s.D s and s.A
 * s. */
STX_INLINE void set_gradient(CondNode *node, vec3 gradient, bool keeps_terms) {
    if (keeps_terms) {
        vec3 s = sub(node->value, node->previous);
        node->term[0] = dot(s, s) / node->step;
        node->term[1] = dot(s, sub(gradient, node->gradient));
    }
    node->gradient = gradient;
}

STX_NOINLINE vec3 add_springs(const Pack *p, int index, vec3 gradient) {
    FOR_LINK_SIDES(entry, p, p->plan->soft_nodes[index].link) {
        if (p->large.springs[entry >> 1].role[entry & 1] == SIDE_SHARED)
            gradient = sub(gradient, from_rows(constraint_at(p, entry >> 1),
                                               spring_impulse(p, entry >> 1, entry & 1)));
    }
    FOR_TRIANGLE_SIDES(entry, p, index) {
        vec3 force =
            from_rows(constraint_at(p, entry >> 3), spring_impulse(p, entry >> 3, entry >> 2 & 1));
        gradient = add_scaled(gradient, force, -triangle_weight(p, entry));
    }
    return gradient;
}

STX_STAGE void find_gradients(const Pack *p) {
    bool keeps_terms = p->job->options.step_rule == STEP_BARZILAI_BORWEIN;
    const StiffnessMatrix matrix = stiffness_matrix(p);
    CondNode *nodes = p->large.cond_nodes;
    const NodeLoad *loads = p->large.node_loads;
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        if (nodes[index].step == 0)
            continue;
        vec3 gradient =
            add(stiffness_product(&matrix, index),
                sub(times(loads[index].mass, nodes[index].value), loads[index].impulse));
        set_gradient(&nodes[index],
                     loads[index].has_springs ? add_springs(p, index, gradient) : gradient,
                     keeps_terms);
    }
    TEAM_FOR(index, *p->constraint_count) {
        for (int side = 0; side < 2; side++)
            if (has_virtual_node(p->large.springs[index].role[side]))
                set_gradient(virtual_of_side(p, index, side), spring_impulse(p, index, side),
                             keeps_terms);
    }
    TEAM_FOR(entry, p->plan->count.row_entries) {
        const RowEntry *own = &p->plan->row_entries[entry];
        CondNode *z = virtual_of_entry(p, entry);
        real multiplier = p->coefficient[entry] * p->row_work[own->row];
        if (z->step > 0)
            set_gradient(
                z,
                v3(mad(p->entry_work[entry].penalty, z->value.x - p->dv[own->dof], multiplier),
                   ZERO, ZERO),
                keeps_terms);
    }
    team_sync();
}

/* A Sweep holds what all nodes share in one iteration, and collects their errors if it `is_tested`.
 */
typedef struct Sweep {
    real scale;      /* on W */
    real relaxation; /* from x to y, times that scale */
    real momentum;   /* nu - 1 */

    bool is_tested;
    CondErrors worst;
} Sweep;

/* Returns x* of a node. */
STX_INLINE vec3 descended(const CondNode *node, const Sweep *sweep) {
    return add_scaled(node->value, node->gradient, -sweep->scale * node->step);
}

/* Advances a node from x to x'. */
STX_INLINE void advance_node(CondNode *node, Sweep *sweep, vec3 impulse) {
    vec3 imbalance = sub(node->gradient, impulse), old = node->value;
    vec3 relaxed = add_scaled(old, imbalance, -sweep->relaxation * node->step);
    node->value = add_scaled(relaxed, sub(relaxed, node->previous), sweep->momentum);
    node->previous = old;
    if (sweep->is_tested)
        measure_node(node, imbalance, &sweep->worst);
}

STX_INLINE real deflection_of(const BodyConstraint *c, const VirtualSpring *spring) {
    if (!spring->has_multiplier)
        return ZERO;
    return mad(K(-COND_ROUNDING), max_abs3(c->impulse),
               max_abs3(sub(c->impulse, spring->multiplier))) /
           spring->stiffness;
}

STX_INLINE void solve_body_constraint(const Pack *p, int index, Sweep *sweep, real load) {
    BodyConstraint *c = constraint_at(p, index);
    VirtualSpring *spring = &p->large.springs[index];
    vec3 u = c->data.offset;
    real gamma = spring->softness + K(1e-30);
    for (int side = 0; side < 2; side++) {
        bool is_own = spring->role[side] == SIDE_OWN;
        const CondNode *node = is_own ? &p->large.cond_nodes[node_of_side(p, c, side)]
                                      : virtual_of_side(p, index, side);
        u = add(
            u, on_side(is_own ? to_rows(c, descended(node, sweep)) : descended(node, sweep), side));
        gamma = mad(sweep->scale, node->step, gamma);
    }
    if (spring->role[0] == SIDE_FIXED && spring->role[1] == SIDE_FIXED)
        return;
    c->impulse =
        project_by_options(p, c, mul(u, -ONE / gamma), gamma / (gamma + c->data.compliance), load);
    for (int side = 0; side < 2; side++) {
        if (!has_virtual_node(spring->role[side]))
            continue;
        advance_node(virtual_of_side(p, index, side), sweep, on_side(c->impulse, side));
        if (sweep->is_tested)
            sweep->worst.deflection = rmax(sweep->worst.deflection, deflection_of(c, spring));
    }
}

STX_INLINE void solve_row(const Pack *p, int row, Sweep *sweep) {
    const RowData *data = &p->row[row];
    real u = data->offset, gamma = data->compliance + K(1e-30);
    if (!row_is_active(p, row))
        return;
    FOR_ROW_ENTRIES(entry, p, row) {
        u = mad(p->coefficient[entry], descended(virtual_of_entry(p, entry), sweep).x, u);
        gamma = mad(square(p->coefficient[entry]), sweep->scale * virtual_of_entry(p, entry)->step,
                    gamma);
    }
    real impulse = p->row_impulse[row] = clamp(-u / gamma, data->low, data->high);
    FOR_ROW_ENTRIES(entry, p, row) {
        CondNode *z = virtual_of_entry(p, entry);
        advance_node(z, sweep, v3(p->coefficient[entry] * impulse, ZERO, ZERO));
        sweep->worst.deflection =
            rmax(sweep->worst.deflection,
                 rabs(p->coefficient[entry] * (impulse - p->row_work[row])) * z->step);
    }
}

/* Solves every constraint. A torsional constraint follows its contact, from the new normal
 * impulse. */
STX_STAGE void solve_constraints(const Pack *p, Sweep *sweep) {
    TEAM_FOR(index, *p->constraint_count) {
        if (constraint_at(p, index)->kind == CONTACT_TORSIONAL)
            continue;
        solve_body_constraint(p, index, sweep, ZERO);
        if (torsion_of(p, index))
            solve_body_constraint(p, index + 1, sweep, contact_load(constraint_at(p, index)));
    }
    TEAM_FOR(row, p->plan->count.rows) {
        solve_row(p, row, sweep);
    }
    team_sync();
}

STX_STAGE void advance_soft_nodes(const Pack *p, Sweep *given) {
    Sweep sweep = *given;
    CondNode *nodes = p->large.cond_nodes;
    const NodeLoad *loads = p->large.node_loads;
    real *operand = &operand_of(p, 0)->x;
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        int entry = loads[index].own_side;
        vec3 impulse = zero3();
        if (entry != NONE) {
            const BodyConstraint *c = constraint_at(p, entry >> 1);
            impulse = from_rows(c, on_side(c->impulse, entry & 1));
        }
        advance_node(&nodes[index], &sweep, impulse);
        store3(operand + 4 * (ptrdiff_t)index, nodes[index].value);
    }
    *given = sweep;
}

/* Solves the rigid trees against their virtual springs. Each spring's multiplier first moves
 * towards its impulse, by the fraction `update`. */
STX_STAGE void solve_rigid_trees(const Pack *p, real update) {
    bool updates_multipliers = update > 0;
    bool has_trees = p->plan->count.links > p->plan->count.node_links;
    TEAM_FOR(index, has_trees || updates_multipliers ? *p->constraint_count : 0) {
        BodyConstraint *c = constraint_at(p, index);
        VirtualSpring *spring = &p->large.springs[index];
        if (updates_multipliers && spring->has_multiplier)
            spring->multiplier =
                add_scaled(spring->multiplier, sub(c->impulse, spring->multiplier), update);
        for (int side = 0; side < 2; side++)
            if (spring->role[side] == SIDE_RIGID)
                c->rhs_impulse[side] =
                    add_scaled(on_side(spring->multiplier, side),
                               virtual_of_side(p, index, side)->value, spring->stiffness);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        p->row_work[row] = mad(update, p->row_impulse[row] - p->row_work[row], p->row_work[row]);
        FOR_ROW_ENTRIES(entry, p, row) {
            p->entry_work[entry].rhs_impulse =
                mad(p->entry_work[entry].penalty, virtual_of_entry(p, entry)->value.x,
                    p->coefficient[entry] * p->row_work[row]);
        }
    }
    team_sync();
    Forest forest = make_forest(p->plan);
    if (p->plan->count.node_links)
        forest.trees = p->plan->rigid_trees;
    if (has_trees)
        tree_solve(p, &forest);
}

STX_INLINE real sum_cond_terms(const Pack *p, int which) {
    return team_sum(p, p->large.cond_nodes->term + which, NULL, WORDS(CondNode),
                    (int)count_cond_nodes(p->job, (size_t)*p->constraint_count));
}

STX_INLINE void choose_scale(const Pack *p, Cond *c) {
    real length = sum_cond_terms(p, 0), curvature = sum_cond_terms(p, 1);
    bool is_known = c->since_restart > 0 && curvature > 0 && !c->is_last;
    c->scale = is_known ? clamp(length / curvature, K(COND_MIN_SCALE), K(COND_MAX_SCALE))
                        : K(COND_FIRST_SCALE);
}

STX_INLINE Cond finished_cond(SolverResult result) {
    Cond c = {result, {ONE, ONE, ONE, ONE, ONE}, {UNBOUNDED, ONE}, ONE, 0, 0, true, true, true};
    return c;
}

STX_NOINLINE Cond start_cond(const Pack *p) {
    STX_ASSERT(solves_in_form(p->job->options.solver, FORM_NODES));
    SolverResult none = {ZERO, ZERO, false};
    Cond c = finished_cond(none);
    c.is_last = p->job->options.iterations == 1;
    c.is_finished = c.met_tolerance = false;
    nodalize(p);
    c.acceleration.gap = K(COND_RELAXATION) * estimate_gap(p);
    solve_rigid_trees(p, ZERO);
    return c;
}

/* Runs one iteration. The last one ends at x**, which obeys the contact law exactly. */
STX_INLINE void iterate_cond(const Pack *p, Cond *c) {
    const SolverOptions *options = &p->job->options;
    bool was_last = c->is_last, accelerates = options->step_rule == STEP_CHEBYSHEV && !was_last;
    bool has_secant = options->step_rule == STEP_BARZILAI_BORWEIN;
    find_gradients(p);
    if (has_secant)
        choose_scale(p, c);
    c->iteration++, c->since_restart++;
    Sweep sweep = {c->scale,
                   was_last || has_secant ? c->scale : K(COND_RELAXATION),
                   accelerates ? c->acceleration.nu - ONE : ZERO,

                   !c->met_tolerance && (CHECK_IS_DUE(c->iteration) || was_last),
                   {ZERO, ZERO, ZERO, ZERO}};
    solve_constraints(p, &sweep);
    advance_soft_nodes(p, &sweep);
    if (accelerates)
        accelerate(&c->acceleration, c->iteration);
    bool is_settled = sweep.is_tested && test_cond(p, c, sweep.worst) && !was_last;
    if (is_settled)
        c->since_restart = 0;
    solve_rigid_trees(p, accelerates ? multiplier_rate(&c->acceleration) : is_settled ? ONE : ZERO);
    c->is_last |= c->iteration + 1 == options->iterations;
    c->is_finished = was_last;
    c->result.iterations = (scalar)c->iteration;
}

STX_NOINLINE void end_cond(const Pack *p) {
    tree_read_roots(p);
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        int dof = p->plan->soft_nodes[index].dof;
        if (dof != NONE)
            store3(p->dv + dof, p->large.cond_nodes[index].value);
    }
    team_sync();
    correct_momentum(p);
}
