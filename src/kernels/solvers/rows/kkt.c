/* The proximal KKT solver follows Carpentier, Budhiraja and Mansard, "Proximal and Sparse
 * Resolution of Constrained Dynamic Equations", and takes only rows without bounds. The RowSystem
 * has eliminated the dofs along the trees, which leaves a small dense matrix:
 *
 *     S = G + rho,    lambda' = lambda - S^-1 u(lambda)
 *
 * rho keeps S positive definite where rows are redundant, and the iteration removes its bias. Rows
 * that contradict each other make lambda grow without bound, so there is no warm start. */
#include "kernels/linear/schur.h"
#include "kernels/model/solver_constants.h"
#include "kernels/solvers/rows/convergence.h"
#include "kernels/solvers/rows/solvers.h"

STX_EXTERN void TARGET_NAME(solve_kkt)(RowSystem *s) {
    int order = form_schur_matrix(s, K(KKT_DAMPING)), iteration = 0;
    factor_dense(s, order);
    TEAM_BLOCKS(b, s) {
        b->vector[IMPULSE] = zero3();
    }
    evaluate(s, IMPULSE);
    do
        proximal_step(s, order);
    while (should_continue(s, ++iteration, dof_vector(s, SCALED_DV), KEEP_LAST));
}
