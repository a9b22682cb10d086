/* COND is the solver of Lee, Lee and Lee, "Large-Dimensional Multibody Dynamics Simulation Using
 * Contact Nodalization and Diagonalization". Once each side of a constraint acts on a node of its
 * own, a diagonal step matrix W makes the constraints independent, and each is solved in closed
 * form:
 *
 *     x* = x - W (A x - b),    lambda = T(-(J x* + e) / gamma),    x** = x* + W J^T lambda
 *     x' = x_before + nu (x + 0.9 (x** - x) - x_before)
 *
 * gamma is the sum of W over the constraint's nodes. nu follows Chebyshev's recurrence, with the
 * ratio of the last two steps as the rate. The Barzilai-Borwein rule instead sets W = (s.D s / s.A
 * s) / D, where s is the last step and D the diagonal of A. The rigid trees are not part of x: each
 * iteration solves them exactly against their virtual springs.
 *
 * The residual is the speed that the imbalance A x - b - J^T lambda would give a node's own mass.
 * Unlike the size of a step, that bounds the error of a stiff body. */
#pragma once

#include "kernels/model/solver_constants.h"
#include "kernels/solvers/cond/momentum_correction.h"
#include "kernels/solvers/cond/product.h"
#include "kernels/solvers/resumable.h"

/* CondErrors holds the largest errors of an iteration, as speeds. */
typedef struct CondErrors {
    real imbalance;     /* the imbalance less its round-off */
    real deflection;    /* the virtual springs' deflection */
    real raw_imbalance; /* the imbalance, round-off included */
} CondErrors;

STX_INLINE vec3 spring_impulse(const Pack *p, int index, int side) {
    const VirtualSpring *spring = &p->large.springs[index];
    vec3 velocity = side_velocity(p, constraint_at(p, index), spring, side);
    return add_scaled(on_side(spring->multiplier, side),
                      sub(virtual_of_side(p, index, side)->value, velocity), spring->stiffness);
}

/* Stores a node's gradient, and leaves its parts of s.D s and s.A s in its terms. */
STX_INLINE void set_gradient(CondNode *node, vec3 gradient) {
    vec3 s = sub(node->value, node->previous);
    node->term[0] = dot(s, s) / node->step;
    node->term[1] = dot(s, sub(gradient, node->gradient));
    node->gradient = gradient;
}

STX_INLINE vec3 node_gradient(const Pack *p, int index, int link) {
    const NodeLoad *load = &p->large.node_loads[index];
    vec3 inertial = times(load->mass, p->large.cond_nodes[index].value);
    vec3 gradient = add(stiffness_product(p, index), sub(inertial, load->impulse));
    FOR_LINK_SIDES(entry, p, link) {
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
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        int link = p->plan->soft_nodes[index].link;
        if (link != NONE)
            set_gradient(&p->large.cond_nodes[index], node_gradient(p, index, link));
    }
    TEAM_FOR(index, *p->constraint_count) {
        for (int side = 0; side < 2; side++)
            if (has_virtual_node(p->large.springs[index].role[side]))
                set_gradient(virtual_of_side(p, index, side), spring_impulse(p, index, side));
    }
    TEAM_FOR(entry, p->plan->count.row_entries) {
        const RowEntry *own = &p->plan->row_entries[entry];
        CondNode *z = virtual_of_entry(p, entry);
        real multiplier = p->coefficient[entry] * p->row_work[own->row];
        if (z->step > 0)
            set_gradient(
                z, v3(mad(p->entry_work[entry].penalty, z->value.x - p->dv[own->dof], multiplier),
                      ZERO, ZERO));
    }
    team_sync();
}

/* Returns x* of a node. */
STX_INLINE vec3 descended(const CondNode *node, const Cond *c) {
    return add_scaled(node->value, node->gradient, -c->scale * node->step);
}

/* Advances a node from x to x', and leaves its squared step in its first term. */
STX_INLINE void advance_node(CondNode *node, const Cond *c, vec3 impulse, bool is_unrelaxed,
                             CondErrors *worst) {
    vec3 imbalance = sub(node->gradient, impulse), old = node->value;
    real excess = mad(-node->floor, max_abs3(old), max_abs3(imbalance));
    worst->imbalance = rmax(worst->imbalance, excess * node->weight);
    worst->raw_imbalance = rmax(worst->raw_imbalance, max_abs3(imbalance) * node->weight);
    real relaxation = c->is_last || is_unrelaxed ? ONE : K(COND_RELAXATION);
    vec3 relaxed = add_scaled(old, imbalance, -relaxation * c->scale * node->step);
    node->value =
        c->is_last ? relaxed : add_scaled(relaxed, sub(relaxed, node->previous), c->nu - ONE);
    node->previous = old;
    node->term[0] = dot(sub(node->value, old), sub(node->value, old)) / node->step;
}

STX_INLINE void solve_body_constraint(const Pack *p, int index, const Cond *cond, real load,
                                      CondErrors *worst) {
    BodyConstraint *c = constraint_at(p, index);
    const VirtualSpring *spring = &p->large.springs[index];
    vec3 u = c->data.offset;
    real gamma = spring->softness + K(1e-30);
    for (int side = 0; side < 2; side++) {
        bool is_own = spring->role[side] == SIDE_OWN;
        const CondNode *node = is_own ? &p->large.cond_nodes[node_of_side(p, c, side)]
                                      : virtual_of_side(p, index, side);
        u = add(u,
                on_side(is_own ? to_rows(c, descended(node, cond)) : descended(node, cond), side));
        gamma = mad(cond->scale, node->step, gamma);
    }
    if (spring->role[0] == SIDE_FIXED && spring->role[1] == SIDE_FIXED)
        return;
    c->impulse =
        project_by_options(p, c, mul(u, -ONE / gamma), gamma / (gamma + c->data.compliance), load);
    for (int side = 0; side < 2; side++) {
        if (!has_virtual_node(spring->role[side]))
            continue;
        advance_node(virtual_of_side(p, index, side), cond, on_side(c->impulse, side),
                     p->job->options.step_rule == STEP_BARZILAI_BORWEIN, worst);
        if (spring->has_multiplier)
            worst->deflection =
                rmax(worst->deflection, mad(K(-COND_ROUNDING), max_abs3(c->impulse),
                                            max_abs3(sub(c->impulse, spring->multiplier))) /
                                            spring->stiffness);
    }
}

STX_INLINE void solve_row(const Pack *p, int row, const Cond *cond, CondErrors *worst) {
    const RowData *data = &p->row[row];
    real u = data->offset, gamma = data->compliance + K(1e-30);
    if (!row_is_active(p, row))
        return;
    FOR_ROW_ENTRIES(entry, p, row) {
        u = mad(p->coefficient[entry], descended(virtual_of_entry(p, entry), cond).x, u);
        gamma = mad(square(p->coefficient[entry]), cond->scale * virtual_of_entry(p, entry)->step,
                    gamma);
    }
    real impulse = p->row_impulse[row] = clamp(-u / gamma, data->low, data->high);
    FOR_ROW_ENTRIES(entry, p, row) {
        CondNode *z = virtual_of_entry(p, entry);
        advance_node(z, cond, v3(p->coefficient[entry] * impulse, ZERO, ZERO),
                     p->job->options.step_rule == STEP_BARZILAI_BORWEIN, worst);
        worst->deflection =
            rmax(worst->deflection,
                 rabs(p->coefficient[entry] * (impulse - p->row_work[row])) * z->step);
    }
}

/* Solves every constraint. A torsional constraint follows its contact, from the new normal
 * impulse. */
STX_STAGE void solve_constraints(const Pack *p, const Cond *cond, CondErrors *worst) {
    TEAM_FOR(index, *p->constraint_count) {
        if (constraint_at(p, index)->kind == CONTACT_TORSIONAL)
            continue;
        solve_body_constraint(p, index, cond, ZERO, worst);
        if (torsion_of(p, index))
            solve_body_constraint(p, index + 1, cond, contact_load(constraint_at(p, index)), worst);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        solve_row(p, row, cond, worst);
    }
    team_sync();
}

STX_STAGE void advance_soft_nodes(const Pack *p, const Cond *cond, CondErrors *worst) {
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        int link = p->plan->soft_nodes[index].link;
        if (link == NONE)
            continue;
        int entry = p->first_side[link];
        vec3 impulse = zero3();
        if (entry != NONE && p->large.springs[entry >> 1].role[entry & 1] == SIDE_OWN) {
            const BodyConstraint *c = constraint_at(p, entry >> 1);
            impulse = from_rows(c, on_side(c->impulse, entry & 1));
        }
        CondNode *node = &p->large.cond_nodes[index];
        advance_node(node, cond, impulse, p->job->options.step_rule == STEP_BARZILAI_BORWEIN,
                     worst);
        *operand_of(p, index) = node->value;
    }
}

/* Solves the rigid trees against their virtual springs. If `updates_multipliers` is set, each
 * spring first takes its current impulse as its multiplier. */
STX_STAGE void solve_rigid_trees(const Pack *p, bool updates_multipliers) {
    bool has_trees = p->plan->count.links > p->plan->count.node_links;
    TEAM_FOR(index, has_trees || updates_multipliers ? *p->constraint_count : 0) {
        BodyConstraint *c = constraint_at(p, index);
        VirtualSpring *spring = &p->large.springs[index];
        if (updates_multipliers && spring->has_multiplier)
            spring->multiplier = c->impulse;
        for (int side = 0; side < 2; side++)
            if (spring->role[side] == SIDE_RIGID)
                c->rhs_impulse[side] =
                    add_scaled(on_side(spring->multiplier, side),
                               virtual_of_side(p, index, side)->value, spring->stiffness);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        p->row_work[row] = updates_multipliers ? p->row_impulse[row] : p->row_work[row];
        FOR_ROW_ENTRIES(entry, p, row) {
            p->entry_work[entry].rhs_impulse =
                mad(p->entry_work[entry].penalty, virtual_of_entry(p, entry)->value.x,
                    p->coefficient[entry] * p->row_work[row]);
        }
    }
    team_sync();
    Forest forest = make_forest(p->plan);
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

STX_INLINE void choose_nu(const Pack *p, Cond *c) {
    real step = sum_cond_terms(p, 0), rate = step < c->last_step ? step / c->last_step : ONE;
    c->last_step = step;
    c->nu = c->since_restart < COND_PLAIN_ITERATIONS    ? ONE
            : c->since_restart == COND_PLAIN_ITERATIONS ? 2 / (2 - rate)
                                                        : 4 / mad(-rate, c->nu, splat(4));
}

/* Tests for convergence, and returns whether the springs' multipliers should be updated. */
STX_INLINE bool check_cond_convergence(const Pack *p, Cond *c, CondErrors own) {
    const SolverOptions *options = &p->job->options;
    real imbalance = team_max(p->reduce_buffer, own.imbalance),
         deflection = team_max(p->reduce_buffer, own.deflection);
    c->result.residual = rmax(imbalance, deflection);
    c->result.converged = c->met_tolerance = c->result.residual <= (scalar)options->tolerance;
    c->is_last = c->met_tolerance && options->tolerance > 0;
    real raw_imbalance = c->met_tolerance ? team_max(p->reduce_buffer, own.raw_imbalance) : ZERO;
    if (raw_imbalance > rmax(K(COND_MAX_ROUNDING), (scalar)options->tolerance))
        c->result.residual = raw_imbalance, c->result.converged = false;
    return !c->is_last && imbalance < K(COND_MULTIPLIER_THRESHOLD) * deflection;
}

STX_NOINLINE Cond start_cond(const Pack *p) {
    STX_ASSERT(solves_in_form(p->job->options.solver, FORM_NODES));
    Cond c = {
        {ZERO, ZERO, false}, ONE, ZERO, ONE, 0, 0, p->job->options.iterations == 1, false, false};
    nodalize(p);
    solve_rigid_trees(p, false);
    return c;
}

/* Runs one iteration. The last one ends at x**, which obeys the contact law exactly. */
STX_INLINE void iterate_cond(const Pack *p, Cond *c) {
    const SolverOptions *options = &p->job->options;
    CondErrors worst = {ZERO, ZERO, ZERO};
    bool was_last = c->is_last, updates_multipliers = false;
    find_gradients(p);
    if (options->step_rule == STEP_BARZILAI_BORWEIN)
        choose_scale(p, c);
    solve_constraints(p, c, &worst);
    advance_soft_nodes(p, c, &worst);
    c->iteration++, c->since_restart++;
    if (options->step_rule == STEP_CHEBYSHEV)
        choose_nu(p, c);
    if (!c->met_tolerance && (CHECK_IS_DUE(c->iteration) || was_last))
        updates_multipliers = check_cond_convergence(p, c, worst) && !was_last;
    if (updates_multipliers)
        c->since_restart = 0, c->nu = ONE;
    solve_rigid_trees(p, updates_multipliers);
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
