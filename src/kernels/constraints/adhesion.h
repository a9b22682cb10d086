/* Pulls the two sides of a contact together along its normal, while they are within their margin
 * and gap. The contact then bears that force as well, so it holds a tension up to it and has that
 * much more friction. Each contact has the adhesion of its geoms, and an adhesion actuator shares
 * its force evenly among the contacts of its body, as in MuJoCo. */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/dynamics/actuation.h"

typedef struct Adhesion {
    real force;   /* of the geoms, or zero where they are not near */
    mask is_near; /* whether adhesion reaches across the contact */
} Adhesion;

/* A named pair has its own adhesion. Otherwise two geoms add theirs, unless one has priority. */
STX_NOINLINE Adhesion contact_adhesion(const Pack *p, const BodyConstraint *c) {
    const Plan *plan = p->plan;
    AdhesionParams a = {ZERO, ZERO, ZERO}, b = a;
    LaneSet lanes = is_contact(c->kind) ? c->lanes : 0;
    FOR_LANES(lane, lanes) {
        IdPair geoms = make_id_pair(contact_geom(p, c, 0, lane), contact_geom(p, c, 1, lane));
        int named = find_id_pair(plan->named, plan->count.named, geoms);
        int first = named == NONE ? geoms.low : plan->count.geoms + named;
        load_lane(&a, WORDS(AdhesionParams), ENTRY_WORDS(p, AdhesionParams, first), lane);
        if (named == NONE)
            load_lane(&b, WORDS(AdhesionParams), ENTRY_WORDS(p, AdhesionParams, geoms.high), lane);
    }
    /* A contact that has just closed may be apart by its round-off. */
    mask is_near =
        lanes_mask(lanes) & less(c->data.separation, a.reach + b.reach + K(PENETRATION_SLOP));
    real force = sel(at_most(b.priority, a.priority), a.force, ZERO) +
                 sel(at_most(a.priority, b.priority), b.force, ZERO);
    Adhesion adhesion = {sel(is_near, force, ZERO), is_near};
    return adhesion;
}

/* Returns the lanes in which a body's adhesion acts on a constraint. */
STX_INLINE mask adheres_to(const Pack *p, const BodyConstraint *c, int body) {
    int link = moving_link(p->plan, p->plan->bodies[body].link);
    bool may_touch = is_contact(c->kind) && (c->link[0] == link || c->link[1] == link);
    LaneSet own = 0;
    FOR_LANES(lane, may_touch ? c->lanes : 0) {
        own |= (LaneSet)(contact_body(p, c, 0, lane) == body || contact_body(p, c, 1, lane) == body)
               << lane;
    }
    return own ? lanes_mask(own) & contact_adhesion(p, c).is_near : no_lanes();
}

STX_INLINE void share_adhesion(const Pack *p, int actuator) {
    int body = p->plan->actuators[actuator].body;
    real count = ZERO;
    for (int index = 0; index < *p->constraint_count; index++)
        count += sel(adheres_to(p, constraint_at(p, index), body), ONE, ZERO);
    real share = actuator_force(p, actuator) / rmax(count, ONE);
    for (int index = 0; index < *p->constraint_count; index++) {
        BodyConstraint *c = constraint_at(p, index);
        c->adhesion += sel(adheres_to(p, c, body), share, ZERO);
    }
}

/* Sets each constraint's `adhesion` to that of its geoms, or else to zero. It is a barrier. */
STX_NOINLINE void start_adhesion(const Pack *p, bool of_geoms) {
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index);
        c->adhesion = of_geoms ? contact_adhesion(p, c).force : ZERO;
    }
    team_sync();
}

/* Adds the actuators' forces to each constraint's `adhesion`. It is a barrier. */
STX_NOINLINE void add_actuated_adhesion(const Pack *p) {
    for (int actuator = 0; actuator < (TEAM_LEADER ? p->plan->count.actuators : 0); actuator++)
        if (p->plan->actuators[actuator].body != NONE)
            share_adhesion(p, actuator);
    team_sync();
}

STX_INLINE vec6 adhesion_wrench(const BodyConstraint *c, int side) {
    return force_at(c->data.point[side], on_side(mul(c->data.normal, -c->adhesion), side));
}

/* Adds adhesion to b, once the links have their lists. The geoms' adhesion is taken out of a
 * compliant contact's load, so that it does not rest any deeper. */
STX_NOINLINE void apply_adhesion(const Pack *p) {
    start_adhesion(p, true);
    TEAM_FOR(index, *p->constraint_count) {
        BodyConstraint *c = constraint_at(p, index);
        c->data.position_bias -= p->timestep * c->adhesion * c->data.compliance;
    }
    team_sync();
    add_actuated_adhesion(p);
    TEAM_FOR(link, p->plan->count.links) {
        FOR_LINK_SIDES(entry, p, link) {
            p->bias[link] =
                add_scaled6(p->bias[link], adhesion_wrench(constraint_at(p, entry >> 1), entry & 1),
                            splat(p->timestep));
        }
    }
    team_sync();
}
