/* Projected Gauss-Jacobi follows Tasora and Anitescu, "A matrix-free cone complementarity approach
 * for solving large-scale, nonsmooth, rigid body dynamics", with mass splitting. For all
 * constraints,
 *
 *     lambda' = T(lambda - u / g'),    and then    w = free + Y lambda'
 *
 * In g', each dof's part of G is multiplied by the number of active constraints on that dof, which
 * keeps redundant contacts from overshooting together. A constraint whose impulse is held at a
 * bound is not active, since no step size would move it. With an `overrelaxation` omega,
 * g' is instead the paper's g / omega. */
#include "kernels/solvers/rows/convergence.h"
#include "kernels/solvers/rows/solvers.h"

enum { PGJ_NEXT = OWN_VECTORS };            /* lambda' */
enum { PGJ_SPLIT_COUNT = OWN_DOF_VECTORS }; /* the number of active blocks on each dof */

STX_INLINE vec3 jacobi_step(const RowSystem *s, const RowBlock *b, real g) {
    return project_step(s, b, b->vector[IMPULSE], b->vector[VELOCITY], g,
                        bounding_load(b, IMPULSE));
}

/* Counts the active blocks on each dof. Each block's first term becomes 1 if it is active, and
 * otherwise 0. */
STX_NOINLINE void count_active_blocks(const RowSystem *s, real *split_count) {
    TEAM_BLOCKS(b, s) {
        vec3 impulse = b->vector[IMPULSE];
        mask inside = less(b->low, impulse.x) & less(impulse.x, b->high);
        mask moves = less(ZERO, max_abs3(sub(jacobi_step(s, b, b->g), impulse)));
        b->term[0] = sel((inside | moves) & lanes_mask(b->lanes), ONE, ZERO);
    }
    team_sync();
    TEAM_PARTITIONS(number, s) {
        DofPartition part = make_partition(s, number);
        PARTITION_DOFS(dof, part) {
            split_count[dof] = ZERO;
        }
        PARTITION_BLOCKS(b, s, part) {
            const int *dofs = support_of(s, b);
            for (int k = any_lane(less(ZERO, b->term[0])) ? b->width - 1 : NONE; k >= 0; k--)
                if (owns(&part, dofs[k]))
                    split_count[dofs[k]] += b->term[0];
        }
    }
    team_sync();
}

/* Returns g'. */
STX_INLINE real split_step(const RowSystem *s, const RowBlock *b, const real *split_count) {
    sym3 block = sym3_diagonal(row_compliances(b));
    ROLLED
    for (int k = 0; k < b->width; k++) {
        vec3 entry = entries_of(s, b)[k];
        block = sym3_add_outer(block, entry, mul(entry, split_count[support_of(s, b)[k]]));
    }
    return safe_step(b, block);
}

STX_INLINE void take_split_steps(const RowSystem *s) {
    real *split_count = dof_vector(s, PGJ_SPLIT_COUNT);
    count_active_blocks(s, split_count);
    TEAM_BLOCKS(b, s) {
        mask is_active = less(ZERO, b->term[0]);
        b->vector[PGJ_NEXT] = b->vector[IMPULSE];
        if (any_lane(is_active))
            b->vector[PGJ_NEXT] = sel3(is_active, jacobi_step(s, b, split_step(s, b, split_count)),
                                       b->vector[IMPULSE]);
    }
}

STX_INLINE void take_scaled_steps(const RowSystem *s, scalar omega) {
    TEAM_BLOCKS(b, s) {
        b->vector[PGJ_NEXT] =
            sel3(lanes_mask(b->lanes), jacobi_step(s, b, b->g / omega), b->vector[IMPULSE]);
    }
}

STX_EXTERN void TARGET_NAME(solve_pgj)(RowSystem *s) {
    int iteration = 0;
    do {
        evaluate(s, IMPULSE);
        if (s->options.overrelaxation > 0)
            take_scaled_steps(s, (scalar)s->options.overrelaxation);
        else
            take_split_steps(s);
        team_sync();
        TEAM_BLOCKS(b, s) {
            b->vector[IMPULSE] = underrelaxed(s, b, b->vector[PGJ_NEXT]);
        }
    } while (should_continue_periodic(s, ++iteration));
}
