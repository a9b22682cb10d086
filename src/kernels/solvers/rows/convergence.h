/* Measures the residual of a RowSystem, and decides when each world stops. The residual depends on
 * the impulses alone:
 *
 *     residual = max | g (lambda - T(lambda - u / g)) |      in m/s, or rad/s for a rotation */
#pragma once

#include "kernels/linear/mass_scaling.h"
#include "kernels/model/solver_constants.h"
#include "kernels/solvers/rows/cones.h"

typedef struct Residual {
    real error;  /* the largest error */
    real excess; /* the largest error less its relative tolerance */
} Residual;

/* Returns the residual, after evaluate(). A residual that would be NaN is huge instead. */
STX_NOINLINE Residual measure_residual(const RowSystem *s) {
    Residual worst = {ZERO, ZERO};
    TEAM_BLOCKS(b, s) {
        vec3 impulse = b->vector[IMPULSE], u = b->vector[VELOCITY];
        vec3 step = sub(impulse, project_step(s, b, impulse, u, b->g, bounding_load(b, IMPULSE)));
        real error = norm(mul(step, b->g));
        error = sel(within(error + dot(u, u), UNBOUNDED), error, splat(UNBOUNDED));
        error = sel(lanes_mask(b->lanes), error, ZERO);
        worst.error = rmax(worst.error, error);
        worst.excess = rmax(worst.excess, error - b->relative_tolerance);
    }
    worst.error = system_max(s, worst.error);
    worst.excess = system_max(s, worst.excess);
    return worst;
}

/* Stores the current impulses and the velocity w as the pack's solution in `lanes`. */
STX_NOINLINE void keep_solution(const RowSystem *s, const real *w, mask lanes) {
    const Pack *p = &s->pack;
    from_mass_scaled(s, w, p->probe);
    TEAM_FOR(dof, s->dofs) {
        p->dv[dof] = sel(lanes, p->probe[dof], p->dv[dof]);
    }
    TEAM_BLOCKS(b, s) {
        vec3 impulse = b->vector[IMPULSE];
        if (b->row != NONE) {
            p->row_impulse[b->row] = sel(lanes, impulse.x, p->row_impulse[b->row]);
            continue;
        }
        if (b->contact == NONE)
            continue;
        BodyConstraint *c = constraint_at(p, b->contact);
        impulse = b->kind == BLOCK_SCALAR ? impulse : rotate(b->axes, impulse);
        c->impulse = sel3(lanes & lanes_mask(b->lanes), impulse, c->impulse);
    }
    team_sync();
}

typedef enum Keep {
    KEEP_LAST,
    KEEP_BEST /* for a solver whose iterates may get worse */
} Keep;

/* Returns the lanes that have gone too long without a clear improvement. */
STX_INLINE mask has_stalled(RowSystem *s, real residual) {
    mask improves = less(residual, K(CLEAR_IMPROVEMENT) * s->best_residual);
    s->best_residual = sel(improves, residual, s->best_residual);
    s->stalled_iterations = sel(improves, ZERO, s->stalled_iterations + ONE);
    return at_most(splat((scalar)s->max_stalled_iterations), s->stalled_iterations);
}

/* Tests an iterate for convergence, after evaluate(), and returns whether any lane continues. A
 * lane that has stopped is still computed along with the others, but its solution stays.
 *
 * Only a clear improvement makes an iterate the best. Where constraints contradict each other, the
 * residual levels off while the impulses grow without bound. */
STX_NOINLINE bool should_continue(RowSystem *s, int iteration, const real *w, Keep keep) {
    Residual residual = measure_residual(s);
    scalar tolerance = (scalar)s->options.tolerance;
    if (keep == KEEP_LAST)
        tolerance *= K(CHECK_STRICTNESS(iteration, s->options.iterations));
    mask converged = at_most(residual.excess, splat(tolerance));
    mask stops =
        tolerance > 0 ? s->live & (converged | has_stalled(s, residual.error)) : no_lanes();
    if (iteration == s->options.iterations)
        stops = s->live;
    mask kept = stops;
    if (keep == KEEP_BEST && tolerance > 0)
        kept =
            s->live & (converged | less(residual.error, K(CLEAR_IMPROVEMENT) * s->result.residual));
    if (pack_any(kept))
        keep_solution(s, w, kept);
    s->latest_residual = residual.error;
    s->result.residual = sel(kept, residual.error, s->result.residual);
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
