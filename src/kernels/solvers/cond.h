/* COND: Lee, Lee and Lee, "Large-Dimensional Multibody Dynamics Simulation Using Contact
 * Nodalization and Diagonalization". Once each side acts on a node of its own, a diagonal W makes
 * the contacts independent, and each is solved in one shot:
 *
 *     x* = x - W (A x - b),    lambda = T(-(J x* + e) / gamma),    x** = x* + W J^T lambda
 *     x' = x_before + nu (x + 0.9 (x** - x) - x_before)
 *
 * gamma is the sum of W over the contact's nodes, and nu follows Chebyshev's recurrence, with the
 * ratio of the last two steps for the rate. With Barzilai and Borwein's steps, W = (s.D s / s.A s)
 * / D instead. The rigid trees are no part of x: each iteration solves them exactly for their ties.
 *
 * It stops on the speed that the imbalance A x - b - J^T lambda would give a node's own mass, which
 * bounds the error of a stiff body as the size of a step would not. */
#pragma once

#include "kernels/soft/flight.h"
#include "kernels/soft/product.h"

typedef struct Cond {
    Outcome outcome;
    real nu, last_step; /* the second is a squared norm */
    real scale;         /* of W */
    int iteration, since_start;
    bool is_last, is_over;
    bool has_ended; /* it has been judged as good as it can get */
} Cond;

/* As speeds. */
typedef struct CondErrors {
    real imbalance, give;
    real unrounded; /* the imbalance with the part that rounding accounts for */
} CondErrors;

FN vec3 tie_force(const Pack *p, int index, int side) {
    const Tie *tie = &p->large.ties[index];
    vec3 velocity = side_velocity(p, contact_at(p, index), (SideRole)tie->role[side], side);
    return add_scaled(on_side(tie->preload, side),
                      sub(virtual_of_contact(p, index, side)->value, velocity), tie->gain);
}

/* Leaves s.D s and s.A s in its terms. */
FN void set_gradient(CondNode *node, vec3 gradient) {
    vec3 s = sub(node->value, node->previous);
    node->term[0] = dot(s, s) / node->step;
    node->term[1] = dot(s, sub(gradient, node->gradient));
    node->gradient = gradient;
}

FN vec3 node_gradient(const Pack *p, int index, int link) {
    const NodeLoad *load = &p->large.node_loads[index];
    vec3 inertial = times(load->mass, p->large.cond_nodes[index].value);
    vec3 gradient = add(stiffness_product(p, index), sub(inertial, load->impulse));
    FOR_LINK_SIDES(entry, p, link) {
        if (p->large.ties[entry >> 1].role[entry & 1] == SIDE_SHARED)
            gradient = sub(gradient, from_rows(contact_at(p, entry >> 1),
                                               tie_force(p, entry >> 1, entry & 1)));
    }
    FOR_SKIN_SIDES(entry, p, index) {
        vec3 force = from_rows(contact_at(p, entry >> 2), tie_force(p, entry >> 2, 1));
        gradient = add_scaled(gradient, force, -skin_weight(p, entry));
    }
    return gradient;
}

STAGE void find_gradients(const Pack *p) {
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        int link = p->plan->soft_nodes[index].link;
        if (link != NONE)
            set_gradient(&p->large.cond_nodes[index], node_gradient(p, index, link));
    }
    TEAM_FOR(index, *p->contact_count) {
        for (int side = 0; side < 2; side++)
            if (p->large.ties[index].role[side] > SIDE_OWN)
                set_gradient(virtual_of_contact(p, index, side), tie_force(p, index, side));
    }
    TEAM_FOR(side, p->plan->count.sides) {
        const Side *own = &p->plan->sides[side];
        CondNode *z = virtual_of_side(p, side);
        real preload = p->coefficient[side] * p->row_work[own->row];
        if (z->step > 0)
            set_gradient(z, v3(mad(p->side[side].penalty, z->value.x - p->dv[own->dof], preload),
                               ZERO, ZERO));
    }
    team_sync();
}

FN vec3 stepped(const CondNode *node, const Cond *c) {
    return add_scaled(node->value, node->gradient, -c->scale * node->step);
}

/* From x to x'. Leaves the squared step in its first term. */
FN void advance_node(CondNode *node, const Cond *c, vec3 impulse, bool is_plain,
                     CondErrors *worst) {
    vec3 imbalance = sub(node->gradient, impulse), old = node->value;
    real excess = mad(-node->floor, largest_part(old), largest_part(imbalance));
    worst->imbalance = rmax(worst->imbalance, excess * node->weight);
    worst->unrounded = rmax(worst->unrounded, largest_part(imbalance) * node->weight);
    real share = c->is_last || is_plain ? ONE : K(COND_RELAXATION);
    vec3 relaxed = add_scaled(old, imbalance, -share * c->scale * node->step);
    node->value =
        c->is_last ? relaxed : add_scaled(relaxed, sub(relaxed, node->previous), c->nu - ONE);
    node->previous = old;
    node->term[0] = dot(sub(node->value, old), sub(node->value, old)) / node->step;
}

FN void solve_contact(const Pack *p, int index, const Cond *cond, real load, CondErrors *worst) {
    Contact *c = contact_at(p, index);
    const Tie *tie = &p->large.ties[index];
    vec3 u = c->data.offset;
    real gamma = tie->softness + K(1e-30);
    for (int side = 0; side < 2; side++) {
        bool is_own = tie->role[side] == SIDE_OWN;
        const CondNode *node = is_own ? &p->large.cond_nodes[node_of_side(p, c, side)]
                                      : virtual_of_contact(p, index, side);
        u = add(u, on_side(is_own ? in_rows(c, stepped(node, cond)) : stepped(node, cond), side));
        gamma = mad(cond->scale, node->step, gamma);
    }
    if (tie->role[0] == SIDE_FIXED && tie->role[1] == SIDE_FIXED)
        return;
    c->impulse =
        project_for(p, c, mul(u, -ONE / gamma), gamma / (gamma + c->data.compliance), load);
    for (int side = 0; side < 2; side++) {
        if (tie->role[side] <= SIDE_OWN)
            continue;
        advance_node(virtual_of_contact(p, index, side), cond, on_side(c->impulse, side),
                     p->job->method.step_rule == STEP_BARZILAI_BORWEIN, worst);
        if (tie->is_preloaded)
            worst->give = rmax(worst->give, mad(K(-COND_ROUNDING), largest_part(c->impulse),
                                                largest_part(sub(c->impulse, tie->preload))) /
                                                tie->gain);
    }
}

FN void solve_row(const Pack *p, int row, const Cond *cond, CondErrors *worst) {
    const RowData *data = &p->row[row];
    real u = data->offset, gamma = data->compliance + K(1e-30);
    if (!row_is_active(p, row))
        return;
    FOR_SIDES(side, p, row) {
        u = mad(p->coefficient[side], stepped(virtual_of_side(p, side), cond).x, u);
        gamma =
            mad(square(p->coefficient[side]), cond->scale * virtual_of_side(p, side)->step, gamma);
    }
    real impulse = p->row_impulse[row] = clamp(-u / gamma, data->low, data->high);
    FOR_SIDES(side, p, row) {
        CondNode *z = virtual_of_side(p, side);
        advance_node(z, cond, v3(p->coefficient[side] * impulse, ZERO, ZERO),
                     p->job->method.step_rule == STEP_BARZILAI_BORWEIN, worst);
        worst->give =
            rmax(worst->give, rabs(p->coefficient[side] * (impulse - p->row_work[row])) * z->step);
    }
}

/* A spin follows its contact, from the new load. */
STAGE void solve_constraints(const Pack *p, const Cond *cond, CondErrors *worst) {
    TEAM_FOR(index, *p->contact_count) {
        if (contact_at(p, index)->kind == CONTACT_SPIN)
            continue;
        solve_contact(p, index, cond, ZERO, worst);
        if (spin_of(p, index))
            solve_contact(p, index + 1, cond, contact_load(contact_at(p, index)), worst);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        solve_row(p, row, cond, worst);
    }
    team_sync();
}

STAGE void advance_soft_nodes(const Pack *p, const Cond *cond, CondErrors *worst) {
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        int link = p->plan->soft_nodes[index].link;
        if (link == NONE)
            continue;
        int entry = p->first_side[link];
        vec3 impulse = zero3();
        if (entry != NONE && p->large.ties[entry >> 1].role[entry & 1] == SIDE_OWN) {
            const Contact *c = contact_at(p, entry >> 1);
            impulse = from_rows(c, on_side(c->impulse, entry & 1));
        }
        CondNode *node = &p->large.cond_nodes[index];
        advance_node(node, cond, impulse, p->job->method.step_rule == STEP_BARZILAI_BORWEIN, worst);
        *operand_of(p, index) = node->value;
    }
}

/* With `preloads`, each tie first takes its present impulse as its preload. */
STAGE void solve_tied_trees(const Pack *p, bool preloads) {
    bool has_trees = p->plan->count.links > p->plan->count.node_links;
    TEAM_FOR(index, has_trees || preloads ? *p->contact_count : 0) {
        Contact *c = contact_at(p, index);
        Tie *tie = &p->large.ties[index];
        if (preloads && tie->is_preloaded)
            tie->preload = c->impulse;
        for (int side = 0; side < 2; side++)
            if (tie->role[side] == SIDE_RIGID)
                c->push[side] = add_scaled(on_side(tie->preload, side),
                                           virtual_of_contact(p, index, side)->value, tie->gain);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        p->row_work[row] = preloads ? p->row_impulse[row] : p->row_work[row];
        FOR_SIDES(side, p, row) {
            p->side[side].push = mad(p->side[side].penalty, virtual_of_side(p, side)->value.x,
                                     p->coefficient[side] * p->row_work[row]);
        }
    }
    team_sync();
    Forest forest = open_forest(p->plan);
    if (has_trees)
        tree_solve(p, &forest);
}

FN real sum_cond_terms(const Pack *p, int which) {
    return team_sum(p, p->large.cond_nodes->term + which, NULL, WORDS(CondNode),
                    (int)count_cond_nodes(p->job, (size_t)*p->contact_count));
}

FN void choose_scale(const Pack *p, Cond *c) {
    real length = sum_cond_terms(p, 0), curvature = sum_cond_terms(p, 1);
    bool is_known = c->since_start > 0 && curvature > 0 && !c->is_last;
    c->scale = is_known ? clamp(length / curvature, K(COND_LEAST_SCALE), K(COND_MOST_SCALE))
                        : K(COND_FIRST_SCALE);
}

FN void choose_nu(const Pack *p, Cond *c) {
    real step = sum_cond_terms(p, 0), rate = step < c->last_step ? step / c->last_step : ONE;
    c->last_step = step;
    c->nu = c->since_start < COND_PLAIN_ITERATIONS    ? ONE
            : c->since_start == COND_PLAIN_ITERATIONS ? 2 / (2 - rate)
                                                      : 4 / mad(-rate, c->nu, splat(4));
}

/* Returns whether the ties are to be preloaded anew. */
FN bool judge_cond(const Pack *p, Cond *c, CondErrors own) {
    const Method *method = &p->job->method;
    real imbalance = team_max(p->votes, own.imbalance), give = team_max(p->votes, own.give);
    c->outcome.residual = rmax(imbalance, give);
    c->outcome.converged = c->has_ended = c->outcome.residual <= (scalar)method->tolerance;
    c->is_last = c->has_ended && method->tolerance > 0;
    real unrounded = c->has_ended ? team_max(p->votes, own.unrounded) : ZERO;
    if (unrounded > rmax(K(COND_MOST_ROUNDING), (scalar)method->tolerance))
        c->outcome.residual = unrounded, c->outcome.converged = false;
    return !c->is_last && imbalance < K(COND_PRELOAD_SHARE) * give;
}

OUTLINED Cond start_cond(const Pack *p) {
    Cond c = {
        {ZERO, ZERO, false}, ONE, ZERO, ONE, 0, 0, p->job->method.iterations == 1, false, false};
    nodalize(p);
    solve_tied_trees(p, false);
    return c;
}

/* The last iteration ends at x**, which obeys the contacts exactly. */
FN void iterate_cond(const Pack *p, Cond *c) {
    const Method *method = &p->job->method;
    CondErrors worst = {ZERO, ZERO, ZERO};
    bool was_last = c->is_last, preloads = false;
    find_gradients(p);
    if (method->step_rule == STEP_BARZILAI_BORWEIN)
        choose_scale(p, c);
    solve_constraints(p, c, &worst);
    advance_soft_nodes(p, c, &worst);
    c->iteration++, c->since_start++;
    if (method->step_rule == STEP_CHEBYSHEV)
        choose_nu(p, c);
    if (!c->has_ended && (ADMM_CHECKS_AT(c->iteration) || was_last))
        preloads = judge_cond(p, c, worst) && !was_last;
    if (preloads)
        c->since_start = 0, c->nu = ONE;
    solve_tied_trees(p, preloads);
    c->is_last |= c->iteration + 1 == method->iterations;
    c->is_over = was_last;
    c->outcome.iterations = (scalar)c->iteration;
}

OUTLINED void end_cond(const Pack *p) {
    tree_read_roots(p);
    TEAM_FOR(index, p->plan->count.soft_nodes) {
        int dof = p->plan->soft_nodes[index].dof;
        if (dof != NONE)
            store3(p->dv + dof, p->large.cond_nodes[index].value);
    }
    team_sync();
    keep_momentum_in_flight(p);
}
