/* Measures the residual of a RowSystem, and decides when each world stops. The residual depends on
 * the impulses alone:
 *
 *     residual = max | g (lambda - T(lambda - u / g)) |      in m/s, or rad/s for a rotation */
#pragma once

#include "kernels/linear/mass_scaling.h"
#include "kernels/model/solver_constants.h"
#include "kernels/solvers/rows/cones.h"

/* Returns |g (lambda - T(lambda - u / g))| for one block. A result
 * that would be NaN is huge instead. */
STX_INLINE real natural_residual(const RowSystem *s, const RowBlock *b, vec3 impulse, vec3 u,
                                 real g, real load) {
    real error = norm(mul(sub(impulse, project_step(s, b, impulse, u, g, load)), g));
    error = sel(within(error + dot(u, u), UNBOUNDED), error, splat(UNBOUNDED));
    return sel(lanes_mask(b->lanes), error, ZERO);
}

/* Returns the residual, after evaluate(). */
STX_NOINLINE real measure_residual(const RowSystem *s) {
    real worst = ZERO;
    TEAM_BLOCKS(b, s) {
        worst = rmax(worst, natural_residual(s, b, b->vector[IMPULSE], b->vector[VELOCITY], b->g,
                                             bounding_load(b, IMPULSE)));
    }
    return system_max(s, worst);
}

STX_INLINE int block_link(const Pack *p, const RowBlock *b) {
    return b->row == NONE ? b->link[0] : row_link(p, b->row);
}

/* Stores the blocks' vectors x and the velocity w as the pack's solution, in `lanes` and in the
 * islands that `mark` marks. */
STX_NOINLINE void keep_solution(const RowSystem *s, int x, const real *w, mask lanes, int mark) {
    const Pack *p = &s->pack;
    from_mass_scaled(s, w, p->probe);
    TEAM_FOR(dof, s->dofs) {
        p->dv[dof] =
            sel(lanes & marked_lanes(p, mark, p->plan->dofs[dof].link), p->probe[dof], p->dv[dof]);
    }
    TEAM_BLOCKS(b, s) {
        if (b->row == NONE && b->contact == NONE)
            continue;
        vec3 impulse = b->vector[x];
        mask kept = lanes & marked_lanes(p, mark, block_link(p, b));
        if (b->row != NONE) {
            p->row_impulse[b->row] = sel(kept, impulse.x, p->row_impulse[b->row]);
            continue;
        }
        BodyConstraint *c = constraint_at(p, b->contact);
        impulse = b->kind == BLOCK_SCALAR ? impulse : rotate(b->axes, impulse);
        c->impulse = sel3(kept & lanes_mask(b->lanes), impulse, c->impulse);
    }
    team_sync();
}

typedef enum Keep {
    KEEP_LAST,
    KEEP_BEST /* for a solver whose iterates may get worse */
} Keep;

/* Tests an iterate for convergence, after evaluate(), and returns whether any lane continues. A
 * lane that has stopped is still computed along with the others, but its solution stays.
 *
 * Only a clear improvement makes an iterate the best, since a residual can level off while the
 * impulses still grow. */
STX_NOINLINE bool should_continue(RowSystem *s, int iteration, const real *w, Keep keep) {
    real residual = measure_residual(s);
    scalar tolerance = (scalar)s->options.tolerance;
    if (keep == KEEP_LAST)
        tolerance *= K(CHECK_STRICTNESS(iteration, s->options.iterations));
    mask converged = at_most(residual, splat(tolerance));
    mask stops = tolerance > 0 ? s->live & converged : no_lanes();
    if (iteration == s->options.iterations)
        stops = s->live;
    mask kept = stops;
    if (keep == KEEP_BEST && tolerance > 0)
        kept = s->live & (converged | less(residual, K(CLEAR_IMPROVEMENT) * s->result.residual));
    if (pack_any(kept))
        keep_solution(s, IMPULSE, w, kept, s->included);
    s->latest_residual = residual;
    s->result.residual = sel(kept, residual, s->result.residual);
    s->result.iterations = sel(s->live, splat((scalar)iteration), s->result.iterations);
    s->result.converged |= stops & converged;
    s->live = and_not(s->live, stops);
    return pack_any(s->live);
}

/* Acts as should_continue() for a solver with cheap iterations, but tests only periodically. */
STX_INLINE bool should_continue_periodic(RowSystem *s, int iteration) {
    bool checks = s->options.tolerance > 0 && CHECK_IS_DUE(iteration);
    if (iteration < s->options.iterations && !checks)
        return true;
    evaluate(s, IMPULSE);
    return should_continue(s, iteration, dof_vector(s, SCALED_DV), KEEP_LAST);
}
