/* Connects and welds, as contacts that can pull.
 *
 * A step moves the joints along straight lines, so an error c becomes c + h J v + h^2 a / 2, where
 * a is its acceleration at constant joint speeds. Both c and that curvature go into e, which keeps
 * a fast loop closed. */
#pragma once

#include "kernels/constraints/contacts.h"
#include "kernels/dynamics/spot.h"

FN Spot bond_spot(const Pack *p, int bond, int side) {
    int site = p->plan->bonds[bond].site[side];
    if (site != NONE)
        return site_spot(p, site);
    return spot_on(p, p->plan->groups[bond].link[side],
                   pose_at(skip_words(ENTRY_WORDS(p, BondParams, bond), side * WORDS(Pose))));
}

FN vec3 closing_velocity(const Pack *p, vec3 error, scalar most) {
    vec3 velocity = mul(error, splat(K(BOND_CORRECTION) / p->timestep));
    return mul(velocity, most / rmax(norm(velocity), splat(most)));
}

/* Of the first side against the second. */
typedef struct BondState {
    vec3 point[2];
    vec3 error, velocity, acceleration;
    vec3 closing; /* the part of e that mends the error */
} BondState;

OUTLINED BondState bond_state(const Pack *p, int bond) {
    Spot a = bond_spot(p, bond, 0), b = bond_spot(p, bond, 1);
    bool pin = p->plan->groups[bond].kind == CONTACT_PIN;
    BondState state;
    state.point[0] = a.pose.position;
    state.point[1] = b.pose.position;
    if (pin) {
        state.error = spot_offset(&a, &b);
        state.velocity = sub(spot_velocity(&a), spot_velocity(&b));
        state.acceleration = sub(spot_acceleration(&a), spot_acceleration(&b));
    } else {
        state.error = spot_turn(&a, &b);
        state.velocity = sub(a.velocity.w, b.velocity.w);
        state.acceleration = sub(a.acceleration.w, b.acceleration.w);
    }
    state.closing = closing_velocity(p, state.error, K(pin ? BOND_SPEED : BOND_TURNING_SPEED));
    return state;
}

FN ContactData bond_data(const Pack *p, int bond) {
    BondState state = bond_state(p, bond);
    ContactData data = zero_contact_data();
    data.point[0] = state.point[0];
    data.point[1] = state.point[1];
    data.offset =
        add_scaled(add(state.velocity, state.closing), state.acceleration, splat(p->timestep / 2));
    return data;
}

OUTLINED void add_bonds(Pack pack, mask healthy) {
    const Pack *p = &pack;
    TEAM_FOR(bond, p->plan->count.bonds) {
        ContactSink sink = open_sink(&p->plan->groups[bond], bond);
        ContactData data = bond_data(p, bond);
        const int32_t no_geoms[LANES] = {0};
        LaneKeys keys = {ZERO, no_geoms, bond - p->plan->count.bonds};
        if (any_lane(healthy))
            store_contact(p, &sink, p->plan->groups[bond].kind, &data, &keys, healthy);
    }
}
