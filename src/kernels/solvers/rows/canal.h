/* CANAL is the cascaded Newton augmented Lagrangian method of Lee, Lee, Park, Yun and Lee,
 * "Variations of Augmented Lagrangian for Robotic Multi-Contact Simulation".
 *
 * Adding mu times the sliding speed to each normal row turns Coulomb's law into a convex problem.
 * An outer iteration freezes that speed at its estimate z, and with the penalty beta = B / g solves
 *
 *     gradient = w - free - Y P(y) = 0,    y = lambda - beta (Y^T w + e + mu |z_t| n)
 *
 * by Newton's method, with H = I + Y beta P' Y^T and an exact line search. P is the nearest point
 * of the cone, in the metric that weighs a row by 1 + beta R. Then
 *
 *     p = (P(y) - lambda) / beta,    z = Y^T w + e + p,    lambda = P(y)
 *
 * The bounds of a torsional constraint are frozen too. y and w follow each step by increments:
 * computed afresh, they would stall in single precision.
 *
 * The iteration pauses wherever it needs H^-1. The caller applies that, in a large world through a
 * library. */
#pragma once

#include "kernels/model/solver_constants.h"
#include "kernels/solvers/resumable.h"
#include "kernels/solvers/rows/convergence.h"

/* CANAL keeps these vectors in each block. */
enum {
    CANAL_Y = OWN_VECTORS, /* y */
    CANAL_NEG_PROJECTION,  /* -P(y) */
    CANAL_CHANGE,          /* p */
    CANAL_STEP,            /* Y^T times the Newton step */
    CANAL_SLOPE            /* beta P', a sym3 that takes two vectors */
};

/* CANAL keeps these vectors of dofs. */
enum {
    CANAL_W = OWN_DOF_VECTORS, /* w */
    CANAL_IMBALANCE,           /* w - free */
    CANAL_NEG_STEP             /* the gradient, and after H^-1 minus the Newton step */
};

/* An outer iteration takes at most this many Newton steps. */
enum { MAX_NEWTON_STEPS = 100 };

/* The penalty rises only after an outer iteration of at most this many Newton steps. */
enum { EASY_NEWTON_STEPS = 5 };

/* A line search tries at most this many step lengths. */
enum { MAX_SEARCH_STEPS = 40 };

STX_INLINE sym3 *stored_slope(RowBlock *b) {
    return (sym3 *)&b->vector[CANAL_SLOPE];
}

STX_INLINE Projection project_y(const RowBlock *b, vec3 y, real beta) {
    return nearest_point(b, y, bounding_load(b, IMPULSE), mad(beta, b->compliance, ONE));
}

/* CanalErrors holds the largest errors over all blocks, as speeds. */
typedef struct CanalErrors {
    real gradient, change;
    real rounding; /* the error that y's round-off causes in the gradient */
} CanalErrors;

/* Evaluates P and P' at y, and leaves the gradient in CANAL_NEG_STEP. */
STX_NOINLINE CanalErrors linearize_canal(const RowSystem *s, real penalty) {
    CanalErrors errors = {ZERO, ZERO, ZERO};
    real *gradient = dof_vector(s, CANAL_NEG_STEP);
    TEAM_BLOCKS(b, s) {
        real beta = penalty / b->g;
        Projection at = project_y(b, b->vector[CANAL_Y], beta);
        b->vector[CANAL_NEG_PROJECTION] = neg(at.value);
        b->vector[CANAL_CHANGE] = mul(sub(at.value, b->vector[IMPULSE]), ONE / beta);
        *stored_slope(b) = sym3_scale(at.slope, beta);
        errors.change = rmax(errors.change, max_abs3(b->vector[CANAL_CHANGE]));
        real size = b->kind == BLOCK_CONE ? max_abs3(b->vector[CANAL_Y]) : max_abs3(at.value);
        errors.rounding =
            rmax(errors.rounding, sel(less(ZERO, max_abs3(at.value)), size * b->g, ZERO));
    }
    apply_impulses(s, CANAL_NEG_PROJECTION, dof_vector(s, CANAL_IMBALANCE), gradient);
    TEAM_BLOCKS(b, s) {
        errors.gradient = rmax(errors.gradient, max_abs3(block_velocity(s, b, gradient)));
    }
    CanalErrors worst = {system_max(s, errors.gradient), system_max(s, errors.change),
                         system_max(s, errors.rounding) * K(4 * EPSILON)};
    return worst;
}

/* Returns the constraints' parts of the cost's first and second derivatives along the step, at
 * alpha. The first is measured from the step's start, so that large impulses cancel before they are
 * summed. */
STX_NOINLINE Sums search_terms(const RowSystem *s, real penalty, real alpha) {
    TEAM_BLOCKS(b, s) {
        real beta = penalty / b->g;
        vec3 d = b->vector[CANAL_STEP];
        Projection at = project_y(b, add_scaled(b->vector[CANAL_Y], d, -alpha * beta), beta);
        b->term[0] = -dot(d, add(at.value, b->vector[CANAL_NEG_PROJECTION]));
        b->term[1] = beta * dot(d, sym3_times(at.slope, d));
    }
    return sum_terms(s);
}

/* A line search ends once the slope has fallen to this. */
#define CANAL_SEARCH_SLOPE 1e-4 /* of the first slope */

/* A line search also ends once its bracket is this narrow. */
#define CANAL_SEARCH_BRACKET 1e-4 /* of the step length */

/* Returns the step length alpha at which the cost's slope is zero, by Newton's method within a
 * bracket. The slope is `first` at alpha = 0, and rises with alpha. */
STX_INLINE real search_line(const RowSystem *s, const Canal *c, real first, real curvature,
                            mask searching) {
    real alpha = ONE, low = ZERO, high = splat(UNBOUNDED);
    for (int trial = 0; trial < c->search.trials && pack_any(searching); trial++) {
        Sums sums = search_terms(s, c->penalty, alpha);
        real slope = mad(alpha, curvature, first) + sums.first;
        searching &= less(c->search.slope * rabs(first), rabs(slope)) &
                     less(K(CANAL_SEARCH_BRACKET) * low, high - low);
        low = sel(less(slope, ZERO), alpha, low);
        high = sel(less(slope, ZERO), high, alpha);
        real next = alpha - slope / (curvature + sums.second);
        real split = sel(less(high, splat(UNBOUNDED)), (low + high) * K(0.5), alpha + alpha);
        alpha = sel(searching, sel(less(low, next) & less(next, high), next, split), alpha);
    }
    return alpha;
}

/* Takes a Newton step, once CANAL_NEG_STEP holds H^-1 times the gradient. A lane stops stepping if
 * that is not a descent direction. */
STX_NOINLINE void take_newton_step(const RowSystem *s, Canal *c) {
    real *neg_step = dof_vector(s, CANAL_NEG_STEP), *gradient = dof_vector(s, DOF_IMPULSE);
    real *w = dof_vector(s, CANAL_W), *imbalance = dof_vector(s, CANAL_IMBALANCE);
    real penalty = c->penalty;
    TEAM_BLOCKS(b, s) {
        b->vector[CANAL_STEP] = neg(block_velocity(s, b, neg_step));
    }
    real first = -dot_of_dofs(s, neg_step, gradient);
    mask lanes = c->stepping & less(first, ZERO) & within(first, UNBOUNDED);
    real alpha = search_line(s, c, first, dot_of_dofs(s, neg_step, neg_step), lanes);
    TEAM_FOR(dof, s->dofs) {
        w[dof] = sel(lanes, mad(-alpha, neg_step[dof], w[dof]), w[dof]);
        imbalance[dof] = sel(lanes, mad(-alpha, neg_step[dof], imbalance[dof]), imbalance[dof]);
    }
    TEAM_BLOCKS(b, s) {
        vec3 y = b->vector[CANAL_Y];
        b->vector[CANAL_Y] =
            sel3(lanes, add_scaled(y, b->vector[CANAL_STEP], -alpha * penalty / b->g), y);
    }
    c->stepping = lanes;
    c->steps += sel(lanes, ONE, ZERO);
    c->step++;
}

STX_INLINE void freeze_sliding(const RowSystem *s, real penalty, mask lanes) {
    TEAM_BLOCKS(b, s) {
        vec3 u = add(block_velocity(s, b, dof_vector(s, CANAL_W)), b->offset);
        if (b->kind == BLOCK_CONE && !s->options.convex)
            u.x = mad(b->friction, tangent_norm(add(u, b->vector[CANAL_CHANGE])), u.x);
        b->vector[CANAL_Y] =
            sel3(lanes, add_scaled(b->vector[IMPULSE], u, -penalty / b->g), b->vector[CANAL_Y]);
    }
    team_sync();
}

/* Starts from the pack's dv and impulses. */
STX_INLINE Canal start_canal(const RowSystem *s) {
    real *w = dof_vector(s, CANAL_W);
    to_mass_scaled(s, s->pack.dv, w);
    TEAM_FOR(dof, s->dofs) {
        dof_vector(s, CANAL_IMBALANCE)[dof] =
            sel(included_lanes(s, s->pack.plan->dofs[dof].link),
                w[dof] - dof_vector(s, SCALED_FREE_DV)[dof], ZERO);
    }
    TEAM_BLOCKS(b, s) {
        b->vector[CANAL_CHANGE] = b->vector[CANAL_Y] = zero3();
    }
    Canal start = {splat(K(CANAL_INITIAL_PENALTY)),          splat(UNBOUNDED), ZERO, s->live, 0, 0,
                   {MAX_SEARCH_STEPS, K(CANAL_SEARCH_SLOPE)}};
    return start;
}

/* Sets lambda = P(y) in `lanes`, and raises their penalty if that has not changed much less than
 * last time. A higher penalty would make a hard problem harder still, and increases round-off. */
STX_INLINE void update_multipliers(const RowSystem *s, Canal *c, CanalErrors errors, mask lanes) {
    TEAM_BLOCKS(b, s) {
        b->vector[IMPULSE] = sel3(lanes, neg(b->vector[CANAL_NEG_PROJECTION]), b->vector[IMPULSE]);
    }
    mask raises_penalty = lanes & less(c->last_change, 4 * errors.change) &
                          at_most(c->steps, splat(EASY_NEWTON_STEPS)) &
                          less(errors.rounding, K(CANAL_ROUNDING_FRACTION) * errors.change);
    c->penalty =
        sel(raises_penalty, rmin(10 * c->penalty, splat(K(CANAL_MAX_PENALTY))), c->penalty);
    c->last_change = sel(lanes, errors.change, c->last_change);
    c->steps = sel(lanes, ZERO, c->steps);
}

/* Ends an outer iteration, and returns whether another is needed. */
STX_INLINE bool end_iteration(RowSystem *s, Canal *c, CanalErrors errors) {
    update_multipliers(s, c, errors, all_lanes());
    evaluate(s, IMPULSE);
    c->step = 0;
    bool more = should_continue(s, ++c->iteration, dof_vector(s, CANAL_W), KEEP_BEST);
    c->stepping = s->live;
    return more;
}

/* Copies the gradient for take_newton_step(), before H^-1 overwrites it. */
STX_INLINE void save_gradient(const RowSystem *s) {
    TEAM_FOR(dof, s->dofs) {
        dof_vector(s, DOF_IMPULSE)[dof] = dof_vector(s, CANAL_NEG_STEP)[dof];
    }
}

/* An iteration's Newton steps end once the gradient has fallen to this, or to round-off. */
#define CANAL_INNER_TOLERANCE 1e-3 /* of the change of the impulses */

/* Iterates until H^-1 must be applied to CANAL_NEG_STEP, and then returns true. Returns false when
 * the solve is over. */
STX_NOINLINE bool advance_to_linear_solve(RowSystem *s, Canal *c) {
    for (;;) {
        if (c->step == 0)
            freeze_sliding(s, c->penalty, all_lanes());
        CanalErrors errors = linearize_canal(s, c->penalty);
        if (c->step > 0)
            c->stepping &= less(rmax(K(CANAL_INNER_TOLERANCE) * errors.change, errors.rounding),
                                errors.gradient);
        if (c->step < MAX_NEWTON_STEPS && pack_any(c->stepping))
            break;
        if (!end_iteration(s, c, errors))
            return false;
    }
    save_gradient(s);
    return true;
}

/* Returns beta P' times the block's entry on its i-th dof. The dot product of that with its j-th
 * entry is the block's part of H between those two dofs. */
STX_INLINE vec3 hessian_row(const RowSystem *s, RowBlock *b, int i) {
    return sym3_times(*stored_slope(b), entries_of(s, b)[i]);
}

STX_INLINE bool adds_to_hessian(RowBlock *b, mask lanes) {
    return any_lane(lanes & less(ZERO, sym3_trace(*stored_slope(b))));
}
