/* A pack iterates until its slowest lane has converged, and by then most of its slots belong to
 * other lanes alone. Those lanes are retired: their dv is set aside, and their slots leave the
 * links' lists. The slots only ever added zeros to the live lanes, so no bits change. */
#pragma once

#include "kernels/constraints/order.h"
#include "kernels/linear/aba.h"

/* Retires the `converged` lanes, and leaves the links only the slots of the `live` ones. */
STX_STAGE void retire_lanes(const Pack *p, mask converged, mask live) {
    tree_read_roots(p);
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        store_if(&p->probe[dof], converged, p->dv[dof]);
    for (int link = 0; link < p->plan->count.links; link++) {
        for (int *entry = &p->first_side[link]; *entry != NONE;) {
            BodyConstraint *c = constraint_at(p, *entry >> 1);
            if (c->lanes & lanes_of(live))
                entry = &c->next[*entry & 1];
            else
                *entry = c->next[*entry & 1];
        }
    }
}

/* Gives the `retired` lanes their dv back, and the links their slots. */
STX_STAGE void restore_lanes(const Pack *p, mask retired) {
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        store_if(&p->dv[dof], retired, p->probe[dof]);
    list_sides(p);
}
