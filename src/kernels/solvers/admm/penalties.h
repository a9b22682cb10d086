/* Chooses SubADMM's penalty for each constraint, as a factor over its inverse weight, and the
 * initial impulse of each joint row.
 *
 * The best penalty is high for a constraint that ends up sticking. It is low for one that ends up
 * inactive, where it only acts as added mass. The warm start and the approach speed predict which
 * case applies. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/solvers/admm/auto.h"

#define ADMM_STICKING_CONTACT 2.0 /* a contact that sticks in the warm start */
#define ADMM_ACTIVE_CONTACT 1.0   /* a contact that slides, or is about to close */
#define ADMM_INACTIVE_CONTACT 0.3 /* any other contact */
#define ADMM_TORSIONAL 0.5        /* torsion and rolling, as a multiple of the contact's factor */
#define ADMM_GROUND_EQUALITY 2.0  /* a connect or weld with one moving link */
#define ADMM_PAIRED_EQUALITY 0.4  /* one with two; a higher factor drags on their common motion */
#define ADMM_PAIRED 1.6           /* a multiplier for any constraint between two moving links */
#define ADMM_EQUALITY_ROW 1.5     /* a joint or tendon equality */
#define ADMM_ACTIVE_ROW 5.0       /* a limit that is loaded or closing, or friction that sticks */
#define ADMM_INACTIVE_ROW 0.6     /* any other limit or dry friction */
#define ADMM_SERVO_ROW 2.0        /* the cap for a servo that saturates or spans several dofs */
#define ADMM_FREE_SERVO 1000.0    /* the cap for any other servo, which one solve gets exact */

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

/* Counts the inactive contacts of each link. Only auto does, since a contact that takes
 * a load after all needs an update to get its whole penalty back. */
STX_INLINE void count_inactive_contacts(const Pack *p, bool is_update) {
    TEAM_FOR(link, p->plan->count.links) {
        real count = ZERO;
        FOR_LINK_SIDES(entry, p, link) {
            const BodyConstraint *c = constraint_at(p, entry >> 1);
            if (!is_contact(c->kind) || p->job->options.solver != SOLVER_AUTO)
                continue;
            real inactive = one_if(and_not(lanes_mask(c->lanes), is_active(c, is_update)));
            FOR_PARTS(part, c) {
                count += to_worlds(c, part, inactive);
            }
        }
        p->side_counts[link].inactive = rmax(count, ONE);
    }
    team_sync();
}

/* Returns the factor for a heavy load. The mass behind a sticking contact is its load over the
 * change of velocity that it withstands, which at rest is gravity's. Where that exceeds the mass of
 * its own links, the best penalty is the geometric mean of the two. */
STX_INLINE real load_factor(const Pack *p, const BodyConstraint *c) {
    real speed = sel(is_sticking(c), contact_load(c), ZERO) * constraint_invweight(p, c),
         falling = splat(K(STANDARD_GRAVITY) * p->timestep);
    if (!any_lane(less(falling, speed)))
        return ONE;
    real change = ZERO;
    for (int side = 0; side < 2 && c->link[side] != NONE; side++)
        change += rabs(dot(velocity_at(side_dv(p, c, side), c->data.point[side]), c->data.normal));
    return square_root(rmax(speed / (falling + change), ONE));
}

/* Returns a contact's factor by its state. */
STX_INLINE real contact_factor(const BodyConstraint *c, bool is_update) {
    real active =
        sel(is_sticking(c), splat(K(is_update ? AUTO_STICKING_CONTACT : ADMM_STICKING_CONTACT)),
            splat(K(is_update ? AUTO_SLIDING_CONTACT : ADMM_ACTIVE_CONTACT)));
    return sel(is_active(c, is_update), active, splat(K(ADMM_INACTIVE_CONTACT)));
}

/* Returns the factor of any body constraint by its kind and state. */
STX_INLINE real constraint_factor(const Pack *p, int index, bool is_update) {
    const BodyConstraint *c = constraint_at(p, index);
    real factor = is_contact(c->kind) ? contact_factor(c, is_update)
                  : c->kind == CONTACT_TORSIONAL
                      ? K(ADMM_TORSIONAL) * contact_factor(constraint_at(p, index - 1), is_update)
                      : splat(K(c->link[1] == NONE ? ADMM_GROUND_EQUALITY : ADMM_PAIRED_EQUALITY));
    return factor * K(c->link[1] == NONE || is_update ? 1 : ADMM_PAIRED);
}

/* An equality that is switched off has only this factor, since a penalty adds drag. */
#define ADMM_OFF_EQUALITY 1e-6

/* Returns a body constraint's penalty, after count_inactive_contacts(). `link_dv` must be up to
 * date. The inactive contacts of a link share one penalty, so that together they add the mass of
 * one. */
STX_INLINE real constraint_penalty(const Pack *p, int index, bool is_update) {
    const BodyConstraint *c = constraint_at(p, index);
    real factor = constraint_factor(p, index, is_update), shared = ZERO;
    if (is_equality(c->kind))
        return sel(is_off_compliance(c->data.compliance), splat(K(ADMM_OFF_EQUALITY)), factor) /
               constraint_invweight(p, c);
    const BodyConstraint *contact = constraint_at(p, index - (c->kind == CONTACT_TORSIONAL));
    mask active = is_active(contact, is_update);
    for (int side = 0; side < 2 && c->link[side] != NONE; side++)
        shared = mad(side_invweight(p, c, side),
                     sel(active, ONE, to_slot(c, p->side_counts[c->link[side]].inactive)), shared);
    return factor * load_factor(p, contact) / shared;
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
