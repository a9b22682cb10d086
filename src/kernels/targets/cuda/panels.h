/* CANAL's H in a large world on CUDA, as the dense panels that cuSOLVER takes. */
#pragma once

#include "kernels/constraints/islands.h"
#include "kernels/solvers/rows/canal.h"
#include "kernels/targets/cuda/large_api.h"

STX_NOINLINE void ask_for_seats(const RowSystem *s, Seat *seats) {
    find_islands(&s->pack);
    TEAM_PARTITIONS(tree, s) {
        DofPartition part = make_partition(s, tree);
        seats[tree].island = s->pack.large.island[tree];
        seats[tree].dofs = part.incident == NONE ? 0 : part.dofs.end - part.dofs.first;
    }
}

STX_INLINE size_t place_in_panel(const Plan *plan, const Seat *seats, int dof) {
    int tree = plan->links[plan->dofs[dof].link].tree;
    return (size_t)seats[tree].place + (size_t)(dof - tree_dofs(plan, tree).first);
}

STX_INLINE void add_to_panel(const RowSystem *s, RowBlock *b, int i, const Seat *own,
                             Panels panels) {
    const Plan *plan = s->pack.plan;
    const int *dofs = support_of(s, b);
    double *row = panels.matrices + own->matrix + place_in_panel(plan, panels.seats, dofs[i]);
    vec3 pushed = hessian_row(s, b, i);
    for (int j = i; j < b->width; j++)
        row[place_in_panel(plan, panels.seats, dofs[j]) * (size_t)own->order] +=
            dot(pushed, entries_of(s, b)[j]);
}

/* The matrices start as zeros. */
STX_INLINE void fill_panels(const RowSystem *s, Panels panels, const real *x) {
    TEAM_PARTITIONS(tree, s) {
        DofPartition part = make_partition(s, tree);
        const Seat *seat = &panels.seats[tree];
        for (int k = 0; k < seat->dofs; k++) {
            size_t place = (size_t)seat->place + (size_t)k;
            panels.matrices[seat->matrix + place * (size_t)(seat->order + 1)] = 1;
            panels.vectors[seat->vector + place] = x[part.dofs.first + k];
        }
        PARTITION_BLOCKS(b, s, part) {
            for (int i = 0; i < b->width && adds_to_hessian(b, true); i++)
                if (owns(&part, support_of(s, b)[i]))
                    add_to_panel(s, b, i, seat, panels);
        }
    }
}

/* Where no constraint reaches, H is the identity. */
STX_NOINLINE void read_panels(const RowSystem *s, Panels panels, real *x) {
    TEAM_PARTITIONS(tree, s) {
        const Seat *seat = &panels.seats[tree];
        for (int k = 0; k < seat->dofs; k++)
            x[make_partition(s, tree).dofs.first + k] =
                (scalar)panels.vectors[seat->vector + (size_t)(seat->place + k)];
    }
    team_sync();
}
