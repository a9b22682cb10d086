/* Forms the second pass's Hessian H within its envelope, and solves for a Newton direction. */
#pragma once

#include "kernels/linear/envelope.h"
#include "kernels/solvers/rows/canal.h"

#ifdef __CUDACC__
#include "kernels/linear/envelope_cuda.h"
#endif

#ifdef STX_PACK_IS_BLOCK
#include "kernels/solvers/admm/hessian_cuda.h"
#else
/* Adds the blocks to one lane's H. The thread that owns a dof writes its row. */
STX_INLINE void form_envelope(const RowSystem *s, const Envelope *e, bool steps) {
    TEAM_PARTITIONS(number, s) {
        DofPartition part = make_partition(s, number);
        PARTITION_DOFS(dof, part) {
            if (steps && is_chosen(e, tree_of(e->p, e->p->plan->dofs[dof].link)))
                clear_row(e, dof);
        }
        PARTITION_BLOCKS(b, s, part) {
            if (!steps || !(b->lanes >> e->lane & 1) ||
                !(LANE(sym3_trace(*stored_slope(b)), e->lane) > 0))
                continue;
            const int *dofs = support_of(s, b);
            for (int i = 0; i < b->width; i++) {
                if (!owns(&part, dofs[i]))
                    continue;
                int place = e->place[dofs[i]], origin = e->rows[place].origin;
                vec3 weighted = hessian_row(s, b, i);
                ROLLED
                for (int j = 0; j < b->width; j++)
                    if (e->place[dofs[j]] <= place)
                        e->entries[origin + e->place[dofs[j]]] +=
                            LANE(dot(weighted, entries_of(s, b)[j]), e->lane);
            }
        }
    }
    team_sync();
}
#endif

/* Applies H^-1 to the gradient in `lanes`. */
STX_NOINLINE void find_newton_direction(const RowSystem *s, mask lanes) {
    save_gradient(s);
    FOR_LANES(lane, LANES > 1 ? lanes_of(lanes) : 1) { /* A GPU's worlds share their barriers. */
        Envelope e = make_envelope(&s->pack, &s->scratch, lane);
        bool steps = lanes_of(lanes) >> lane & 1;
        form_envelope(s, &e, steps);
        if (steps)
            solve_islands(&e, dof_vector(s, CANAL_NEG_STEP));
        team_sync();
    }
}
