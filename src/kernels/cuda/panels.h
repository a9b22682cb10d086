/* CANAL's H in a large world on CUDA, as the dense panels that cuSOLVER takes. */
#pragma once

#include "kernels/cuda/large_api.h"
#include "kernels/solvers/canal.h"
#include "kernels/solvers/islands.h"

OUTLINED void ask_for_seats(const System *s, Seat *seats) {
    find_islands(&s->pack);
    TEAM_SHARES(tree, s) {
        Share share = open_share(s, tree);
        seats[tree].island = s->pack.large.island[tree];
        seats[tree].dofs = share.reach == NONE ? 0 : share.dofs.end - share.dofs.first;
    }
}

FN size_t place_in_panel(const Plan *plan, const Seat *seats, int dof) {
    int tree = plan->links[plan->dofs[dof].link].tree;
    return (size_t)seats[tree].place + (size_t)(dof - tree_dofs(plan, tree).first);
}

FN void add_to_panel(const System *s, RowBlock *b, int i, const Seat *own, Panels panels) {
    const Plan *plan = s->pack.plan;
    const int *dofs = support_of(s, b);
    double *row = panels.matrices + own->matrix + place_in_panel(plan, panels.seats, dofs[i]);
    vec3 pushed = hessian_row(s, b, i);
    for (int j = i; j < b->width; j++)
        row[place_in_panel(plan, panels.seats, dofs[j]) * (size_t)own->order] +=
            dot(pushed, entries_of(s, b)[j]);
}

/* The matrices start as zeros. */
FN void fill_panels(const System *s, Panels panels, const real *x) {
    TEAM_SHARES(tree, s) {
        Share share = open_share(s, tree);
        const Seat *seat = &panels.seats[tree];
        for (int k = 0; k < seat->dofs; k++) {
            size_t place = (size_t)seat->place + (size_t)k;
            panels.matrices[seat->matrix + place * (size_t)(seat->order + 1)] = 1;
            panels.vectors[seat->vector + place] = x[share.dofs.first + k];
        }
        SHARE_BLOCKS(b, s, share) {
            for (int i = 0; i < b->width && adds_to_hessian(b, true); i++)
                if (owns(&share, support_of(s, b)[i]))
                    add_to_panel(s, b, i, seat, panels);
        }
    }
}

/* Where no constraint reaches, H is the identity. */
OUTLINED void read_panels(const System *s, Panels panels, real *x) {
    TEAM_SHARES(tree, s) {
        const Seat *seat = &panels.seats[tree];
        for (int k = 0; k < seat->dofs; k++)
            x[open_share(s, tree).dofs.first + k] =
                (scalar)panels.vectors[seat->vector + (size_t)(seat->place + k)];
    }
    team_sync();
}
