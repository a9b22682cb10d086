/* The residual of a System, and when a world stops. From the impulses alone,
 *
 *     residual = max | g (lambda - T(lambda - u / g)) |      in m/s, or rad/s for a rotation */
#pragma once

#include "kernels/system/cones.h"
#include "kernels/system/whiten.h"

typedef struct Residual {
    real whole, beyond_slack;
} Residual;

/* After evaluate(). It is huge where it would be NaN. */
OUTLINED Residual measure_residual(const System *s) {
    Residual worst = {ZERO, ZERO};
    TEAM_BLOCKS(b, s) {
        vec3 impulse = b->vector[IMPULSE], u = b->vector[VELOCITY];
        vec3 step = sub(impulse, project_step(s, b, impulse, u, b->g, bounding_load(b, IMPULSE)));
        real error = norm(mul(step, b->g));
        error = sel(within(error + dot(u, u), UNBOUNDED), error, splat(UNBOUNDED));
        error = sel(lanes_mask(b->lanes), error, ZERO);
        worst.whole = rmax(worst.whole, error);
        worst.beyond_slack = rmax(worst.beyond_slack, error - b->slack);
    }
    worst.whole = system_max(s, worst.whole);
    worst.beyond_slack = system_max(s, worst.beyond_slack);
    return worst;
}

/* Gives some lanes of the pack the present impulses, and the velocity w. */
OUTLINED void keep_answer(const System *s, const real *w, mask lanes) {
    const Pack *p = &s->pack;
    unwhiten_velocity(s, w, p->probe);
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
        Contact *c = contact_at(p, b->contact);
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
FN mask loses_patience(System *s, real residual) {
    mask gains = less(residual, K(CLEAR_GAIN) * s->least);
    s->least = sel(gains, residual, s->least);
    s->stalled = sel(gains, ZERO, s->stalled + ONE);
    return at_most(splat((scalar)s->patience), s->stalled);
}

/* Judges an iterate, after evaluate(), and returns whether some lane goes on. A lane that has
 * stopped is computed along with the others, but its answer stays.
 *
 * Only a clear gain makes an iterate the best. Where constraints contradict each other, the
 * residual levels off while the impulses grow without end. */
OUTLINED bool goes_on(System *s, int iteration, const real *w, Keep keep) {
    Residual residual = measure_residual(s);
    scalar tolerance = (scalar)s->method.tolerance;
    if (keep == KEEP_LAST)
        tolerance *= K(ADMM_STRICTNESS(iteration, s->method.iterations));
    mask converged = at_most(residual.beyond_slack, splat(tolerance));
    mask stops =
        tolerance > 0 ? s->live & (converged | loses_patience(s, residual.whole)) : no_lanes();
    if (iteration == s->method.iterations)
        stops = s->live;
    mask kept = stops;
    if (keep == KEEP_BEST && tolerance > 0)
        kept = s->live & (converged | less(residual.whole, K(CLEAR_GAIN) * s->outcome.residual));
    if (pack_any(kept))
        keep_answer(s, w, kept);
    s->latest = residual.whole;
    s->outcome.residual = sel(kept, residual.whole, s->outcome.residual);
    s->outcome.iterations = sel(s->live, splat((scalar)iteration), s->outcome.iterations);
    s->outcome.converged |= stops & converged;
    s->live = except(s->live, stops);
    return pack_any(s->live);
}

/* The same for a method with cheap iterations, which is judged only now and then. */
FN bool sweeps_on(System *s, int iteration) {
    bool checks = s->method.tolerance > 0 && ADMM_CHECKS_AT(iteration);
    if (iteration < s->method.iterations && !checks)
        return true;
    evaluate(s, IMPULSE);
    return goes_on(s, iteration, dof_vector(s, SPEED), KEEP_LAST);
}
