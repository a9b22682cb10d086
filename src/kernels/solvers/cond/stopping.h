/* COND stops once the error of x is within the tolerance, and so is each virtual spring's
 * deflection. The size of one step says little about the error of a stiff body. These two bound it,
 * and the smaller counts:
 *
 *   - The speed that the imbalance A x - b - J^T lambda would give a node's own mass. It needs only
 *     A >= M, but overstates a fast mode by its stiffness over its mass.
 *   - If every mode has shrunk by a factor q since a checkpoint, the error is at most q / (1 - q)
 *     times the travel from there. q is that of the slowest mode of acceleration.h. Contacts
 *     may slow the iteration further, which shows in the travel from one checkpoint to the next,
 *     and raises q. */
#pragma once

#include "kernels/solvers/cond/acceleration.h"

/* CondErrors holds the largest errors of an iteration, as speeds. */
typedef struct CondErrors {
    real imbalance;     /* the imbalance less its round-off */
    real deflection;    /* the virtual springs' deflection */
    real raw_imbalance; /* the imbalance, round-off included */
    real travel;        /* from the checkpoint */
} CondErrors;

STX_INLINE void measure_node(const CondNode *node, vec3 imbalance, CondErrors *worst) {
    real size = max_abs3(node->value);
    worst->imbalance =
        rmax(worst->imbalance, mad(-node->floor, size, max_abs3(imbalance)) * node->weight);
    worst->raw_imbalance = rmax(worst->raw_imbalance, max_abs3(imbalance) * node->weight);
    worst->travel = rmax(worst->travel, max_abs3(sub(node->value, node->checkpoint)));
}

/* A checkpoint is due once this much of the slowest mode is left, and is trusted from the second.
 */
#define CHECKPOINT_MODE 0.5
#define TRUSTED_MODE 0.75

/* Friction is not symmetric, and can make a lightly damped mode grow. If the travel grows at two
 * checkpoints in a row, the acceleration's damping rises by this factor. */
#define COND_DAMPING_GROWTH 1.3

/* Returns the second bound, and passes a checkpoint if that is due. A mode that swings could be at
 * its turning point, so only the first checkpoint, which starts from rest, is trusted at once. */
STX_NOINLINE real bound_by_contraction(const Pack *p, Cond *c, real travel) {
    Acceleration *a = &c->acceleration;
    Checkpoint *last = &c->checkpoint;
    real shrinkage = ONE - a->mode, seen = rmin((ONE - travel / last->travel) / shrinkage, ONE);
    bool is_due = a->mode < K(CHECKPOINT_MODE),
         is_trusted = last->travel == UNBOUNDED || a->mode < K(TRUSTED_MODE);
    shrinkage *= is_due ? seen : rmin(seen, last->slowdown);
    if (is_due) {
        TEAM_FOR(index, (int)count_cond_nodes(p->job, (size_t)*p->constraint_count)) {
            p->large.cond_nodes[index].checkpoint = p->large.cond_nodes[index].value;
        }
        if (seen < 0 && last->slowdown < 0)
            a->damping *= K(COND_DAMPING_GROWTH);
        last->travel = travel + K(1e-30), last->slowdown = seen;
        a->mode_before /= a->mode, a->mode = ONE;
    }
    return is_trusted && shrinkage > 0 ? travel * (ONE - shrinkage) / shrinkage : UNBOUNDED;
}

/* Tests for convergence. Returns whether x has settled for the present multipliers of the springs.
 */
STX_INLINE bool test_cond(const Pack *p, Cond *c, CondErrors own) {
    const SolverOptions *options = &p->job->options;
    scalar tolerance = (scalar)options->tolerance;
    real imbalance = team_max(p->reduce_buffer, own.imbalance),
         deflection = team_max(p->reduce_buffer, own.deflection);
    real bound = c->acceleration.mode < 1
                     ? bound_by_contraction(p, c, team_max(p->reduce_buffer, own.travel))
                     : UNBOUNDED;
    c->result.residual = rmax(rmin(imbalance, bound), deflection);
    c->result.converged = c->met_tolerance = c->result.residual <= tolerance;
    c->is_last = c->met_tolerance && tolerance > 0;
    real raw_imbalance = c->met_tolerance ? team_max(p->reduce_buffer, own.raw_imbalance) : ZERO;
    if (rmin(raw_imbalance, bound) > rmax(K(COND_MAX_ROUNDING), tolerance))
        c->result.residual = rmin(raw_imbalance, bound), c->result.converged = false;
    return !c->is_last && imbalance < K(COND_MULTIPLIER_THRESHOLD) * deflection;
}
