/* Projected Gauss-Jacobi: Tasora and Anitescu, "A matrix-free cone complementarity approach for
 * solving large-scale, nonsmooth, rigid body dynamics", with mass splitting. For all constraints,
 *
 *     lambda' = T(lambda - u / g'),    and then    w = free + Y lambda'
 *
 * In g' each dof's share of G counts as many times as there are constraints in play on that dof,
 * which keeps redundant contacts from overshooting together. One that rests at its bound and is
 * pressed against it is not in play: it cannot move, whatever its step. */
#include "kernels/solvers/rows/convergence.h"
#include "kernels/solvers/rows/solvers.h"

enum { PGJ_NEXT = OWN_VECTORS };
enum { PGJ_SPLIT_COUNT = OWN_DOF_VECTORS };

STX_INLINE vec3 jacobi_step(const RowSystem *s, const RowBlock *b, real g) {
    return project_step(s, b, b->vector[IMPULSE], b->vector[VELOCITY], g,
                        bounding_load(b, IMPULSE));
}

/* Leaves in each block's first term whether it is in play. */
STX_NOINLINE void count_active_blocks(const RowSystem *s, real *crowd) {
    TEAM_BLOCKS(b, s) {
        vec3 impulse = b->vector[IMPULSE];
        mask inside = less(b->low, impulse.x) & less(impulse.x, b->high);
        mask moves = less(ZERO, largest_part(sub(jacobi_step(s, b, b->g), impulse)));
        b->term[0] = sel((inside | moves) & lanes_mask(b->lanes), ONE, ZERO);
    }
    team_sync();
    TEAM_PARTITIONS(number, s) {
        DofPartition part = make_partition(s, number);
        PARTITION_DOFS(dof, part) {
            crowd[dof] = ZERO;
        }
        PARTITION_BLOCKS(b, s, part) {
            const int *dofs = support_of(s, b);
            for (int k = any_lane(less(ZERO, b->term[0])) ? b->width - 1 : NONE; k >= 0; k--)
                if (owns(&part, dofs[k]))
                    crowd[dofs[k]] += b->term[0];
        }
    }
    team_sync();
}

STX_INLINE real split_step(const RowSystem *s, const RowBlock *b, const real *crowd) {
    sym3 block = sym3_diagonal(v3(b->compliance, ZERO, ZERO));
    ROLLED
    for (int k = 0; k < b->width; k++) {
        vec3 entry = entries_of(s, b)[k];
        block = sym3_add_outer(block, entry, mul(entry, crowd[support_of(s, b)[k]]));
    }
    return safe_step(b, block);
}

STX_EXTERN void TARGET_NAME(solve_pgj)(RowSystem *s) {
    real *crowd = dof_vector(s, PGJ_SPLIT_COUNT);
    int iteration = 0;
    do {
        evaluate(s, IMPULSE);
        count_active_blocks(s, crowd);
        TEAM_BLOCKS(b, s) {
            mask plays = less(ZERO, b->term[0]);
            b->vector[PGJ_NEXT] = b->vector[IMPULSE];
            if (any_lane(plays))
                b->vector[PGJ_NEXT] =
                    sel3(plays, jacobi_step(s, b, split_step(s, b, crowd)), b->vector[IMPULSE]);
        }
        team_sync();
        TEAM_BLOCKS(b, s) {
            b->vector[IMPULSE] = b->vector[PGJ_NEXT];
        }
    } while (continues_sweeping(s, ++iteration));
}
