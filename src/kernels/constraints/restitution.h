/* Gives an impact Stronge's restitution e: the contact returns e^2 of the work that compressed it.
 * A rule on speeds would add energy where friction reverses the slip.
 *
 * An impact takes three steps. The first closes the separation, and the second ends the approach.
 * They give the normal impulse L, and the work L V / 2. In the third, the impulse l takes the
 * normal velocity from u0 to u, with
 *
 *     (u0 + u) + (V / L) l = 2 e V
 *
 * That is a compliant contact. Its line touches the curve on which the work l (u0 + u) / 2 is
 * e^2 L V / 2, and lies below it elsewhere. A central impact meets it there, at u = e V.
 *
 * W. J. Stronge, Rigid body collisions with friction, Proc. R. Soc. A 431, 1990. */
#pragma once

#include "kernels/constraints/order.h"

/* The contact cache holds V after the first step, and this less V after the second. */
#define COMPRESSED (-2)

/* Returns the part of a constraint's position bias that the velocity solve applies. */
STX_INLINE real applied_bias(const BodyConstraintData *data) {
    return sel(less(ZERO, data->compliance), data->position_bias, rmax(data->position_bias, ZERO));
}

/* Prepares a contact's part in an impact from its `cached` word, before e has any bias. */
STX_INLINE void load_impact(BodyConstraint *c, real cached) {
    BodyConstraintData *data = &c->data;
    real restitution = data->restitution, velocity = dot(data->offset, row_normal(c));
    real impulse = dot(c->impulse, row_normal(c)), speed = K(COMPRESSED) - cached;
    mask bounces = less(ZERO, restitution), is_loaded = less(ZERO, impulse);
    mask starts = and_not(bounces & less(velocity, splat(K(-RESTITUTION_THRESHOLD))), is_loaded);
    mask goes_on = bounces & is_loaded & less(ZERO, cached - rmax(velocity, ZERO));
    mask expands = bounces & is_loaded & less(ZERO, speed);
    data->impact_speed = sel(goes_on, cached - velocity, sel(starts, -velocity, ZERO));
    data->impact_impulse = sel(goes_on, impulse, ZERO);
    if (any_lane(expands)) {
        real rebound = rmax(2 * restitution * speed - rmax(velocity, ZERO), ZERO);
        data->compliance = sel(expands, speed / sel(expands, impulse, ONE), data->compliance);
        data->position_bias = sel(expands, -rebound, data->position_bias);
    }
}

/* Returns the word to cache for a contact that is being compressed, and adds the first step's
 * normal impulse to `impulse`. Work that friction did on the bodies is taken off. */
STX_INLINE real store_impact(const BodyConstraint *c, vec3 *impulse) {
    const BodyConstraintData *data = &c->data;
    vec3 normal = row_normal(c);
    real pressing = dot(c->impulse, normal), total = data->impact_impulse + pressing;

    real friction_work = dot(add_scaled(c->impulse, normal, -pressing), data->offset);
    real work = mad(data->impact_impulse, data->impact_speed,
                    pressing * (applied_bias(data) - dot(data->offset, normal))) -
                rmax(friction_work, ZERO);
    mask has_work = less(ZERO, total) & less(ZERO, work);
    real speed = sel(has_work, work / sel(has_work, total, ONE), ZERO);
    *impulse = add_scaled(*impulse, normal, data->impact_impulse);
    return sel(less(ZERO, data->impact_impulse), K(COMPRESSED) - speed, speed);
}
