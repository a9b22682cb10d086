/* The exact residual of a solver's impulses, in m/s (rad/s for a rotation). From lambda alone,
 *
 *     dv = A^-1 (b + J^T lambda),    u = J dv + e + R lambda
 *     residual = max | g (lambda - T(lambda - u / g)) |
 *
 * with g the mean diagonal of a constraint's block of J A^-1 J^T + R. Finding g takes a tree solve
 * for every row, so this costs several steps' worth of work and runs only on request. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/dynamics/tree.h"

FN void push_contact(Contact *c, vec3 impulse) {
    c->push[0] = impulse;
    c->push[1] = neg(impulse);
}

FN void push_row(const Pack *p, int row, real impulse) {
    FOR_SIDES(side, p, row) {
        p->side[side].push = p->coefficient[side] * impulse;
    }
}

/* J dv, in the coordinates of the contact's rows. */
FN vec3 contact_velocity(const Pack *p, const Contact *c) {
    vec3 velocity = side_rows(c, c->kind, 0, p->velocity[c->link[0]]);
    return c->link[1] == NONE ? velocity
                              : sub(velocity, side_rows(c, c->kind, 1, p->velocity[c->link[1]]));
}

/* Factors A alone, with no constraint pushing. */
FN void factor_unloaded(const Pack *p) {
    TEAM_FOR(index, *p->contact_count) {
        Contact *c = contact_at(p, index);
        c->penalty = ZERO;
        c->gain = c->data.compliance;
        push_contact(c, zero3());
    }
    TEAM_FOR(side, p->plan->count.sides) {
        p->side[side].penalty = p->side[side].push = ZERO;
    }
    team_sync();
    tree_factor(p);
}

STAGE void respond_to_pushes(const Pack *p) {
    team_sync();
    tree_solve(p, p->probe, false);
}

/* Leaves each contact's g in its gain. */
FN void probe_contacts(const Pack *p) {
    for (int k = 0; pack_any(k < 3 * *p->contact_count ? all_lanes() : no_lanes()); k++) {
        Contact *c = TEAM_LEADER && k < 3 * *p->contact_count ? contact_at(p, k / 3) : NULL;
        if (c)
            push_contact(c, unit3(k % 3));
        respond_to_pushes(p);
        if (!c)
            continue;
        c->gain += component(contact_velocity(p, c), k % 3);
        if (c->kind != CONTACT_SMOOTH && k % 3 == 2)
            c->gain /= K(3);
        push_contact(c, zero3());
    }
}

FN void probe_rows(const Pack *p) {
    for (int row = 0; row < p->plan->count.rows; row++) {
        if (TEAM_LEADER)
            push_row(p, row, ONE);
        respond_to_pushes(p);
        if (TEAM_LEADER) {
            p->row_work[row] = row_velocity(p, row, p->probe) + p->row[row].compliance;
            push_row(p, row, ZERO);
        }
    }
    team_sync();
}

FN real contact_residual(const Pack *p, int index) {
    const Contact *c = contact_at(p, index);
    real load = c->kind == CONTACT_SPIN ? contact_load(contact_at(p, index - 1)) : ZERO;
    vec3 normal = row_normal(c), u = add(contact_velocity(p, c), c->data.offset);
    u = add_scaled(u, normal, c->data.compliance * dot(c->impulse, normal));
    vec3 scaled = mul(c->impulse, c->gain);
    real error = norm(sub(scaled, project(c, c->kind, sub(scaled, u), ONE, load * c->gain)));
    return sel(lanes_mask(c->lanes), error, ZERO);
}

FN real row_residual(const Pack *p, int row) {
    const RowData *data = &p->row[row];
    real impulse = p->row_impulse[row], g = p->row_work[row];
    real u = mad(data->compliance, impulse, row_velocity(p, row, p->probe) + data->offset);
    return rabs(clamp(u, g * (impulse - data->high), g * (impulse - data->low)));
}

OUTLINED real exact_residual(Pack pack) {
    const Pack *p = &pack;
    factor_unloaded(p);
    probe_contacts(p);
    probe_rows(p);
    TEAM_FOR(index, *p->contact_count) {
        Contact *c = contact_at(p, index);
        push_contact(c, c->impulse);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        push_row(p, row, p->row_impulse[row]);
    }
    team_sync();
    tree_solve(p, p->probe, true);
    real worst = ZERO;
    TEAM_FOR(index, *p->contact_count) {
        worst = rmax(worst, contact_residual(p, index));
    }
    TEAM_FOR(row, p->plan->count.rows) {
        worst = rmax(worst, row_residual(p, row));
    }
    return team_max(p->votes, worst);
}
