/* The midpoint rule. Its dv is half a step's, which doubles the masses, and positions advance by
 * h (v + dv). Springs then keep their energy. */
#pragma once

#include "kernels/data/access.h"

STX_NOINLINE void double_masses(Pack pack) {
    const Pack *p = &pack;
    TEAM_FOR(link, p->plan->count.links) {
        real *words = (real *)&p->inertia[link];
        UNROLLED
        for (int word = 0; word < WORDS(RigidInertia); word++)
            words[word] += words[word];
    }
    TEAM_FOR(dof, p->plan->count.dofs) {
        p->diagonal[dof] +=
            PARAM(p, DofParams, dof, armature) + PARAM(p, SpringParams, dof, min_inertia);
    }
}

/* After integrate(). */
STX_NOINLINE void add_second_half(Pack pack, mask healthy) {
    const Pack *p = &pack;
    team_sync();
    TEAM_FOR(dof, p->plan->count.dofs) {
        p->qvel[dof] = sel(healthy, p->qvel[dof] + p->dv[dof], p->qvel[dof]);
    }
}
