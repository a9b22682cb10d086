/* Decides which trees turn fast enough to need their velocity products at the step's midpoint. */
#pragma once

#include "kernels/data/access.h"

/* A tree that turns by less than this in a step gains no energy to speak of. */
#define SMALLEST_TURN 1e-3 /* rad */

typedef struct Turning {
    real turn;    /* the largest angle of a dof in the step */
    real gain;    /* twice the energy that explicit velocity products would add */
    real loss;    /* twice the energy that the joints' dampers and dry friction take */
    mask nutates; /* whether a rotor makes what carries it nutate */
} Turning;

/* Returns the angle by which a rotor's carrier nutates in a step. It turns about the two nearest
 * axes above the rotor, and no damper of the rotor's own acts on that. */
STX_INLINE real nutation(const Pack *p, int rotor) {
    real weights = ONE;
    int found = 0;
    for (int dof = p->plan->dofs[rotor].parent; dof != NONE && found < 2;
         dof = p->plan->dofs[dof].parent) {
        weights *= p->plan->dofs[dof].slides ? ONE : PARAM(p, DofWeight, dof, invweight);
        found += !p->plan->dofs[dof].slides;
    }
    return found < 2 ? ZERO
                     : p->timestep * rabs(p->qvel[rotor]) * square_root(weights) /
                           PARAM(p, DofWeight, rotor, invweight);
}

STX_INLINE DofTurning dof_turning(const Pack *p, int dof) {
    real speed = rabs(p->qvel[dof]);
    DofTurning own = {
        ZERO, ZERO, ZERO,
        speed * mad(PARAM(p, DofParams, dof, damping), speed, PARAM(p, DofParams, dof, friction))};
    if (p->plan->dofs[dof].slides)
        return own;
    own.speed = speed;
    own.energy = square(speed) / PARAM(p, DofWeight, dof, invweight);
    own.nutation = p->plan->dofs[dof].is_rotor ? nutation(p, dof) : ZERO;
    return own;
}

/* A step that turns a tree by the angle t adds about t^2 times its energy. */
STX_INLINE Turning measure_turning(const Pack *p, int tree) {
    real fastest = ZERO, energy = ZERO, loss = ZERO, nutating = ZERO;
    FOR_TERMS(dof, tree_dofs(p->plan, tree)) {
        DofTurning own = PRECOMPUTES_TERMS ? p->midpoint[dof].turning : dof_turning(p, dof);
        fastest = rmax(fastest, own.speed);
        energy += own.energy;
        nutating = rmax(nutating, own.nutation);
        loss += own.power;
    }
    real turn = p->timestep * fastest;
    Turning turning = {turn, square(turn) * energy, 2 * p->timestep * loss,
                       less(splat(K(SMALLEST_TURN)), rmin(nutating, turn))};
    return turning;
}

STX_INLINE mask gains_energy(const Pack *p, const Turning *turning) {
    mask turns = less(splat(K(SMALLEST_TURN)), turning->turn);
    return p->plan->asks_for_accuracy
               ? turns
               : turning->nutates | (turns & less(turning->loss, turning->gain));
}
