/* Stores CANAL's Hessian H of a large world as the dense panels that cuSOLVER takes. */
#pragma once

#include "kernels/solvers/rows/canal.h"
#include "kernels/targets/cuda/large_api.h"

STX_NOINLINE void request_panel_slots(const RowSystem *s, PanelSlot *panel_slots) {

    TEAM_PARTITIONS(tree, s) {
        DofPartition part = make_partition(s, tree);
        panel_slots[tree].island = s->pack.tree[tree].island[0];
        panel_slots[tree].dofs = part.incident == NONE ? 0 : part.dofs.end - part.dofs.first;
    }
}

STX_INLINE size_t index_in_panel(const Plan *plan, const PanelSlot *panel_slots, int dof) {
    int tree = plan->links[plan->dofs[dof].link].tree;
    return (size_t)panel_slots[tree].place + (size_t)(dof - tree_dofs(plan, tree).first);
}

STX_INLINE void add_to_panel(const RowSystem *s, RowBlock *b, int i, const PanelSlot *slot,
                             Panels panels) {
    const Plan *plan = s->pack.plan;
    const int *dofs = support_of(s, b);
    double *row =
        panels.matrices + slot->matrix + index_in_panel(plan, panels.panel_slots, dofs[i]);
    vec3 hessian_part = hessian_row(s, b, i);
    for (int j = i; j < b->width; j++)
        row[index_in_panel(plan, panels.panel_slots, dofs[j]) * (size_t)slot->order] +=
            dot(hessian_part, entries_of(s, b)[j]);
}

/* Writes H and the right-hand side x to the panels, whose matrices must start as zeros. */
STX_INLINE void fill_panels(const RowSystem *s, Panels panels, const real *x) {
    TEAM_PARTITIONS(tree, s) {
        DofPartition part = make_partition(s, tree);
        const PanelSlot *slot = &panels.panel_slots[tree];
        for (int k = 0; k < slot->dofs; k++) {
            size_t index = (size_t)slot->place + (size_t)k;
            panels.matrices[slot->matrix + index * (size_t)(slot->order + 1)] = 1;
            panels.vectors[slot->vector + index] = x[part.dofs.first + k];
        }
        PARTITION_BLOCKS(b, s, part) {
            for (int i = 0; i < b->width && adds_to_hessian(b, true); i++)
                if (owns(&part, support_of(s, b)[i]))
                    add_to_panel(s, b, i, slot, panels);
        }
    }
}

/* Copies the solution into x. The dofs of unconstrained trees keep their values, since H is the
 * identity there. */
STX_NOINLINE void read_panels(const RowSystem *s, Panels panels, real *x) {
    TEAM_PARTITIONS(tree, s) {
        const PanelSlot *slot = &panels.panel_slots[tree];
        for (int k = 0; k < slot->dofs; k++)
            x[make_partition(s, tree).dofs.first + k] =
                (scalar)panels.vectors[slot->vector + (size_t)(slot->place + k)];
    }
    team_sync();
}
