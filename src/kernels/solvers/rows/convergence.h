/* The residual of a RowSystem, and when a world stops. From the impulses alone,
 *
 *     residual = max | g (lambda - T(lambda - u / g)) |      in m/s, or rad/s for a rotation */
#pragma once

#include "kernels/linear/mass_scaling.h"
#include "kernels/solvers/constants.h"
#include "kernels/solvers/rows/cones.h"

typedef struct Residual {
    real whole, excess;
} Residual;

/* After evaluate(). It is huge where it would be NaN. */
STX_NOINLINE Residual measure_residual(const RowSystem *s) {
    Residual worst = {ZERO, ZERO};
    TEAM_BLOCKS(b, s) {
        vec3 impulse = b->vector[IMPULSE], u = b->vector[VELOCITY];
        vec3 step = sub(impulse, project_step(s, b, impulse, u, b->g, bounding_load(b, IMPULSE)));
        real error = norm(mul(step, b->g));
        error = sel(within(error + dot(u, u), UNBOUNDED), error, splat(UNBOUNDED));
        error = sel(lanes_mask(b->lanes), error, ZERO);
        worst.whole = rmax(worst.whole, error);
        worst.excess = rmax(worst.excess, error - b->relative_tolerance);
    }
    worst.whole = system_max(s, worst.whole);
    worst.excess = system_max(s, worst.excess);
    return worst;
}

/* Gives some lanes of the pack the present impulses, and the velocity w. */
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
    KEEP_BEST /* for a method whose iterates may get worse */
} Keep;

/* A lane gives up when it has gone too long without a clear gain. */
STX_INLINE mask loses_patience(RowSystem *s, real residual) {
    mask gains = less(residual, K(CLEAR_IMPROVEMENT) * s->least);
    s->least = sel(gains, residual, s->least);
    s->stalled = sel(gains, ZERO, s->stalled + ONE);
    return at_most(splat((scalar)s->patience), s->stalled);
}

/* Judges an iterate, after evaluate(), and returns whether some lane goes on. A lane that has
 * stopped is computed along with the others, but its answer stays.
 *
 * Only a clear gain makes an iterate the best. Where constraints contradict each other, the
 * residual levels off while the impulses grow without end. */
STX_NOINLINE bool continues(RowSystem *s, int iteration, const real *w, Keep keep) {
    Residual residual = measure_residual(s);
    scalar tolerance = (scalar)s->options.tolerance;
    if (keep == KEEP_LAST)
        tolerance *= K(ADMM_STRICTNESS(iteration, s->options.iterations));
    mask converged = at_most(residual.excess, splat(tolerance));
    mask stops =
        tolerance > 0 ? s->live & (converged | loses_patience(s, residual.whole)) : no_lanes();
    if (iteration == s->options.iterations)
        stops = s->live;
    mask kept = stops;
    if (keep == KEEP_BEST && tolerance > 0)
        kept =
            s->live & (converged | less(residual.whole, K(CLEAR_IMPROVEMENT) * s->result.residual));
    if (pack_any(kept))
        keep_solution(s, w, kept);
    s->latest = residual.whole;
    s->result.residual = sel(kept, residual.whole, s->result.residual);
    s->result.iterations = sel(s->live, splat((scalar)iteration), s->result.iterations);
    s->result.converged |= stops & converged;
    s->live = and_not(s->live, stops);
    return pack_any(s->live);
}

/* The same for a method with cheap iterations, which is judged only now and then. */
STX_INLINE bool continues_sweeping(RowSystem *s, int iteration) {
    bool checks = s->options.tolerance > 0 && ADMM_CHECKS_AT(iteration);
    if (iteration < s->options.iterations && !checks)
        return true;
    evaluate(s, IMPULSE);
    return continues(s, iteration, dof_vector(s, SPEED), KEEP_LAST);
}
