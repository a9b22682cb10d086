/* Chooses SubADMM's penalty for each constraint, as a factor over its inverse weight, and the
 * initial impulse of each joint row.
 *
 * The best penalty is high for a constraint that ends up sticking. It is low for one that ends up
 * inactive, where it only acts as added mass. The warm start and the approach speed predict which
 * case applies. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/data/prefetch.h"
#include "kernels/solvers/admm/auto.h"

#define ADMM_STICKING_CONTACT 2.0 /* a contact that sticks in the warm start */
#define ADMM_ACTIVE_CONTACT 1.0   /* a contact that slides, or is about to close */
#define ADMM_INACTIVE_CONTACT 0.3 /* any other contact */
#define ADMM_TORSIONAL 0.5        /* torsion and rolling, as a multiple of the contact's factor */
#define ADMM_GROUND_EQUALITY 2.0  /* a connect or weld with one moving link */
#define ADMM_PAIRED_EQUALITY 0.64 /* one with two; a higher factor drags on their common motion */
#define ADMM_EQUALITY_ROW 1.5     /* a joint or tendon equality */
#define ADMM_ACTIVE_ROW 5.0       /* a limit that is loaded or closing, or friction that sticks */
#define ADMM_INACTIVE_ROW 0.6     /* any other limit or dry friction */
#define ADMM_SERVO_ROW 2.0        /* the cap for a servo that saturates or spans several dofs */
#define ADMM_FREE_SERVO 1000.0    /* the cap for any other servo, which one solve gets exact */

/* A load is heavy beyond the weight of the contact's own links under this acceleration. */
#define ADMM_HEAVY_LOAD 50.0 /* m/s^2 */

STX_INLINE mask is_sticking(const BodyConstraint *c) {
    real load = contact_load(c), friction = c->data.friction;
    real inner_cone = square(load) * mad(friction * K(STICKING_FRACTION), friction, ONE);
    mask is_loaded = less(ZERO, load);
    return c->kind == CONTACT_FRICTIONAL ? is_loaded & less(dot(c->impulse, c->impulse), inner_cone)
                                         : is_loaded;
}

/* Returns the lanes in which a contact has a load, or before any iteration is about to close. */
STX_INLINE mask is_active(const BodyConstraint *c, bool is_update) {
    mask is_loaded = less(ZERO, contact_load(c));
    return is_update ? is_loaded : is_loaded | less(dot(c->data.offset, row_normal(c)), ZERO);
}

/* Counts the inactive contacts of each link as `alike`. */
STX_INLINE void count_inactive_contacts(const Pack *p, bool is_update) {
    TEAM_FOR(link, p->plan->count.links) {
        real count = ZERO;
        prefetch_link_constraints(p, link);
        FOR_LINK_SIDES(entry, p, link) {
            const BodyConstraint *c = constraint_at(p, entry >> 1);
            if (is_contact(c->kind))
                count += sel(and_not(lanes_mask(c->lanes), is_active(c, is_update)), ONE, ZERO);
        }
        p->side_counts[link].alike = rmax(count, ONE);
    }
    team_sync();
}

/* Returns a contact's factor. The inactive contacts of a link share theirs, so that together they
 * add the mass of one. A sticking contact under a heavy load has more mass behind it than its
 * links', and the best penalty is the geometric mean of the two. */
STX_INLINE real contact_factor(const Pack *p, const BodyConstraint *c, bool is_update) {

    real weight = ZERO, shared = ZERO;
    for (int side = 0; side < 2 && c->link[side] != NONE; side++) {
        weight += side_invweight(p, c, side);
        shared = mad(side_invweight(p, c, side), p->side_counts[c->link[side]].alike, shared);
    }
    real heaviness = contact_load(c) * weight * (1 / (K(ADMM_HEAVY_LOAD) * p->timestep));
    real sticking = K(is_update ? AUTO_STICKING_CONTACT : ADMM_STICKING_CONTACT) *
                    square_root(rmax(heaviness, ONE));
    return sel(is_active(c, is_update),
               sel(is_sticking(c), sticking,
                   splat(K(is_update ? AUTO_SLIDING_CONTACT : ADMM_ACTIVE_CONTACT))),
               K(ADMM_INACTIVE_CONTACT) * weight / shared);
}

/* Returns a body constraint's penalty, after count_inactive_contacts(). */
STX_INLINE real constraint_penalty(const Pack *p, int index, bool is_update) {
    const BodyConstraint *c = constraint_at(p, index);
    real factor =
        is_contact(c->kind) ? contact_factor(p, c, is_update)
        : c->kind == CONTACT_TORSIONAL
            ? K(ADMM_TORSIONAL) * contact_factor(p, constraint_at(p, index - 1), is_update)
            : splat(K(c->link[1] == NONE ? ADMM_GROUND_EQUALITY : ADMM_PAIRED_EQUALITY));

    return factor / constraint_invweight(p, c);
}

/* Returns the impulse that a servo would apply at the previous step's dv. */
STX_INLINE real servo_impulse(const Pack *p, int row) {
    return -(row_velocity(p, row, p->dv) + p->row[row].offset) / p->row[row].compliance;
}

STX_INLINE mask is_within_bounds(const RowData *data, real impulse) {
    return less(data->low, impulse) & less(impulse, data->high);
}

/* Returns a row's penalty factor: each entry's penalty is the factor over its dof's inverse weight.
 * A servo's penalty is at most 1 / compliance, at which one solve is exact unless the servo
 * saturates. */
STX_INLINE real row_factor(const Pack *p, int row, real invweight) {
    const RowData *data = &p->row[row];
    if (p->plan->rows[row].kind == ROW_SERVO) {
        bool has_one_dof = p->plan->rows[row].second_entry == NONE;
        mask unsaturated = is_within_bounds(data, p->row_impulse[row]) &
                           is_within_bounds(data, servo_impulse(p, row));
        return rmin(invweight / data->compliance,
                    sel(unsaturated, splat(K(has_one_dof ? ADMM_FREE_SERVO : ADMM_SERVO_ROW)),
                        splat(K(ADMM_SERVO_ROW))));
    }
    if (p->plan->rows[row].kind == ROW_EQUALITY)
        return splat(K(ADMM_EQUALITY_ROW));
    mask active = is_within_bounds(data, p->row_impulse[row]);
    mask closing = less(data->offset * (data->low + data->high), ZERO);
    return sel(active | closing, splat(K(ADMM_ACTIVE_ROW)), splat(K(ADMM_INACTIVE_ROW)));
}

/* Returns a row's initial impulse. The control may have jumped since the previous step, so a servo
 * that is not stiff starts from servo_impulse() instead of its old impulse. */
STX_INLINE real row_warm_start(const Pack *p, int row, real invweight) {
    const RowData *data = &p->row[row];
    real impulse = p->row_impulse[row];
    if (p->plan->rows[row].kind == ROW_SERVO) {
        mask stiff = less(data->compliance, invweight * K(1 / ADMM_SERVO_ROW));
        impulse = sel(stiff, impulse, servo_impulse(p, row));
    }
    return clamp(impulse, data->low, data->high);
}

STX_INLINE bool updates_row_penalty(const Pack *p, int row) {
    return is_limit(p->plan->rows[row].kind) || p->plan->rows[row].kind == ROW_FRICTION;
}

/* Returns the factor that auto gives such a row, by the state that its impulse shows. */
STX_INLINE real updated_row_factor(const Pack *p, int row) {
    const JointRow *own = &p->plan->rows[row];
    bool is_joint_limit = own->second_entry == NONE && own->kind != ROW_FRICTION;
    return sel(is_within_bounds(&p->row[row], p->row_impulse[row]),
               splat(K(is_joint_limit ? AUTO_JOINT_LIMIT : ADMM_ACTIVE_ROW)),
               splat(K(ADMM_INACTIVE_ROW)));
}
