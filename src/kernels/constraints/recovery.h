/* Recovery is the speed b at which a constraint removes an overlap or an error. Where constraints
 * conflict, no impulse can give that speed, and a rigid constraint's force would grow without
 * bound. A recovering constraint therefore gets the compliance
 *
 *     R = b / L,    so that it moves at b (1 - lambda / L)
 *
 * and pushes with the impulse L where it cannot move. R vanishes with the error, and leaves
 * friction rigid. L is RECOVERY_LOAD_FACTOR times the island's weight, plus the impulse that would
 * stop the island at the constraint's present speed. A limit or an equality adds the same multiple
 * of the largest force that is applied to the island. A contact adds only a fraction of that force,
 * or its friction would lock any motor.
 *
 * A true load beyond L must not sink. A contact or limit that carried one in the last step is rigid
 * and does not recover. So are the other contacts between such links, since a load moves from point
 * to point. An equality raises L to its load, up to a bound. */
#pragma once

#include "kernels/constraints/islands.h"
#include "kernels/constraints/mobility.h"

/* Adds the sizes of the impulses of a dof's servo rows, at its present speed. */
STX_INLINE real add_servo_impulses(const Pack *p, int dof, real impulse) {
    FOR_RANGE(entry, p->plan->dofs[dof].row_entries) {
        int row = p->plan->row_entries[entry].row;
        const RowData *data = &p->row[row];
        if (p->plan->rows[row].kind == ROW_SERVO)
            impulse += sel(less(ZERO, data->compliance),
                           rabs(p->coefficient[entry] *
                                clamp(-data->offset / data->compliance, data->low, data->high)),
                           ZERO);
    }
    return impulse;
}

STX_INLINE real driving_impulse(const Pack *p, int dof) {
    return add_servo_impulses(p, dof, rabs(p->impulse[dof]));
}

/* Returns the linear impulse that a recovery may have to overcome on a dof: that of its actuators
 * and springs at its present speed, its dry friction, and a weight that stands for its armature. */
STX_INLINE real resisting_impulse(const Pack *p, int dof) {
    real force =
        mad(PARAM(p, DofParams, dof, armature), splat(K(STANDARD_GRAVITY) / dof_lever(p, dof)),
            PARAM(p, DofParams, dof, friction));
    return add_servo_impulses(p, dof, mad(force, splat(p->timestep), rabs(p->impulse[dof]))) *
           (1 / dof_lever(p, dof));
}

/* Sets TREE_MASS and TREE_APPLIED. The mass is the number of an island's trees times the mass of
 * the heaviest, which unlike a sum does not depend on the order of its terms. */
STX_INLINE void weigh_islands(const Pack *p) {
    if (PRECOMPUTES_TERMS) {
        TEAM_FOR(dof, p->plan->count.dofs) {
            p->probe[dof] = resisting_impulse(p, dof);
        }
        team_sync();
    }
    TEAM_FOR(tree, p->plan->count.trees) {
        real mass = ZERO, applied = ZERO;
        FOR_TERMS(link, tree_links(p->plan, tree)) {
            mass += p->inertia[link].mass;
            applied = rmax(applied, max_abs3(p->bias[link].v));
        }
        FOR_TERMS(dof, tree_dofs(p->plan, tree)) {
            applied = rmax(applied, PRECOMPUTES_TERMS ? p->probe[dof] : resisting_impulse(p, dof));
        }
        p->tree[tree].value[TREE_MASS] = mass * island_size(p, tree);
        p->tree[tree].value[TREE_APPLIED] = applied;
    }
    spread_over_islands(p, TREE_MASS);
    spread_over_islands(p, TREE_APPLIED);
}

/* Returns L for a constraint that has to take up a linear `speed`, given its island's values. */
STX_INLINE real island_recovery_impulse(const Pack *p, real mass, real applied, real speed,
                                        bool has_friction) {
    real gravity =
        rmax(max_abs3(PARAM_VEC3(p, WorldParams, 0, gravity)), splat(K(STANDARD_GRAVITY)));
    applied *= K(has_friction ? CONTACT_RECOVERY_SHARE : RECOVERY_LOAD_FACTOR);
    return mad(mass, mad(gravity, splat(K(RECOVERY_LOAD_FACTOR) * p->timestep), speed),
               applied + K(1e-20));
}

STX_INLINE real recovery_impulse(const Pack *p, int link, real speed, bool has_friction) {
    return island_recovery_impulse(p, *tree_value(p, link, TREE_MASS),
                                   *tree_value(p, link, TREE_APPLIED), speed, has_friction);
}

/* Returns the speed at which a contact or a limit recovers, given its position bias. */
STX_INLINE real speed_beyond_slop(const Pack *p, real position_bias, scalar lever) {
    return rmax(-position_bias - K(PENETRATION_SLOP * BAUMGARTE) / (lever * p->timestep), ZERO);
}

/* Returns the fraction of its speed of recovery that a contact's mobility allows. */
STX_INLINE real recovery_fraction(const Pack *p, const BodyConstraint *c) {
    return rmin(normal_mobility(p, c) * K(1 / FULL_MOBILITY), ONE);
}

/* Lets a rigid contact recover. The overlapping contacts of a link share L, so that cutting the
 * link into more shapes does not change its force. */
STX_INLINE void recover_contact(const Pack *p, BodyConstraint *c) {
    BodyConstraintData *data = &c->data;
    real speed = speed_beyond_slop(p, data->position_bias, 1);
    mask recovers = at_most(data->compliance, ZERO) & lanes_mask(c->lanes) & less(ZERO, speed);
    if (p->job->options.post_stabilizes || !any_lane(recovers))
        return;
    vec3 normal = row_normal(c);
    const SideCounts *first = &p->side_counts[c->link[0]],
                     *second = &p->side_counts[c->link[c->link[1] != NONE]];
    real whole = recovery_impulse(p, c->link[0], rmax(-dot(data->offset, normal), ZERO), true);
    real limit = whole / rmin(first->overlapping, second->overlapping);

    real fraction = recovery_fraction(p, c);
    recovers &= at_most(contact_load(c), fraction * limit) &
                at_most(rmin(first->load, second->load), whole);
    data->offset = add_scaled(data->offset, normal, sel(recovers, -fraction * speed, ZERO));
    data->compliance = sel(recovers, speed / limit, data->compliance);
}

/* Returns an equality's compliance, given its L and its last impulse. */
STX_INLINE real equality_compliance(real speed, real limit, real load) {
    return speed / clamp(load, limit, K(MAX_EQUALITY_OVERLOAD) * limit);
}

/* Returns the largest factor by which an equality's gearing multiplies a force on one of its dofs.
 */
STX_INLINE real gear_ratio(const Pack *p, int row) {
    real smallest = ONE;
    FOR_ROW_ENTRIES(entry, p, row) {
        smallest = rmin(smallest, rabs(p->coefficient[entry]));
    }
    return ONE / rmax(smallest, splat(K(1 / MAX_GEAR_RATIO)));
}

STX_INLINE void recover_equality(const Pack *p, BodyConstraint *c) {
    c->impulse = sel3(is_off_compliance(c->data.compliance), zero3(), c->impulse);
    scalar lever = K(is_angular(c->kind) ? TYPICAL_LEVER : 1);
    real recovery = -c->data.position_bias, speed = rmax(norm(c->data.offset) - recovery, ZERO);
    real limit = lever * recovery_impulse(p, c->link[0], lever * speed, false);
    store_if(&c->data.compliance, at_most(c->data.compliance, ZERO),
             equality_compliance(recovery, limit, norm(c->impulse)));
}

/* The row's units are those of its first dof, scaled by the size of its coefficients. */
STX_INLINE real row_lever(const Pack *p, int row) {
    return dof_lever(p, row_dof(p, row)) *
           square_root(entry_invweight(p, p->plan->rows[row].first_entry) / row_invweight(p, row));
}

STX_INLINE void recover_row(const Pack *p, int row) {
    RowData *data = &p->row[row];
    bool is_equality_row = p->plan->rows[row].kind == ROW_EQUALITY;
    scalar lever = dof_lever(p, row_dof(p, row));
    real speed =
        is_equality_row ? -data->position_bias : speed_beyond_slop(p, data->position_bias, lever);
    if (!any_lane(less(ZERO, speed)) || (!is_equality_row && p->job->options.post_stabilizes))
        return;
    real arm = row_lever(p, row);
    real sign = limit_sign(data), load = rabs(p->row_impulse[row]);
    real approach = is_equality_row ? rabs(data->offset) - speed : -sign * data->offset;
    real limit = arm * recovery_impulse(p, row_link(p, row), arm * rmax(approach, ZERO), false);
    if (is_equality_row) {
        data->compliance = equality_compliance(speed, limit * gear_ratio(p, row), load);
        return;
    }
    speed = sel(at_most(load, limit), speed, ZERO);
    data->offset = mad(-sign, speed, data->offset);
    data->compliance = speed / limit;
}

/* Counts each link's constraints, and those that overlap by more than the slop. */
STX_INLINE void count_sides(const Pack *p) {
    TEAM_FOR(link, p->plan->count.links) {
        SideCounts counts = {ZERO, {ZERO}, {ZERO}};
        FOR_LINK_SIDES(entry, p, link) {
            const BodyConstraint *c = constraint_at(p, entry >> 1);
            if (!is_angular(c->kind))
                counts.all += sel(lanes_mask(c->lanes), ONE, ZERO);
            if (!is_contact(c->kind))
                continue;
            counts.overlapping +=
                one_if(less(ZERO, speed_beyond_slop(p, c->data.position_bias, 1)));
            counts.load = rmax(counts.load, contact_load(c));
        }
        SideCounts at_least_one = {
            rmax(counts.all, ONE), {rmax(counts.overlapping, ONE)}, {counts.load}};
        p->side_counts[link] = at_least_one;
    }
}

/* Returns the position bias of a soft body's contact. The contacts on a surface outnumber its
 * nodes, so their gaps would contradict each other. They count a gap or an overlap within the slop
 * as none. */
STX_INLINE real soft_body_bias(const Pack *p, const BodyConstraint *c) {
    real bias = c->data.position_bias;
    if (c->feature[0] >= 0)
        return rmin(bias, ZERO);
    return -speed_beyond_slop(p, bias, 1) -
           clamp(bias, ZERO, splat(K(PENETRATION_SLOP) / p->timestep));
}

/* Completes e and R of every constraint that has an overlap or an error. The islands and the warm
 * start must be in place. */
STX_STAGE void add_recovery(const Pack *p) {
    count_sides(p);
    weigh_islands(p);
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index);
        BodyConstraintData *data = &c->data;
        if (!acts_on_node(p, c) && is_contact(c->kind))
            recover_contact(p, c);
        else if (!acts_on_node(p, c) && is_equality(c->kind))
            recover_equality(p, c);
        else if (is_contact(c->kind))
            data->offset =
                add_scaled(data->offset, row_normal(c),
                           sel(less(ZERO, data->compliance), ZERO, soft_body_bias(p, c)));
    }
    TEAM_FOR(row, p->plan->count.rows) {
        if (is_limit(p->plan->rows[row].kind) || p->plan->rows[row].kind == ROW_EQUALITY)
            recover_row(p, row);
    }
    team_sync();
}
