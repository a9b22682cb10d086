/* APGD is accelerated projected gradient descent on the convex relaxation (Mazhar, Heyn, Negrut and
 * Tasora, "Using Nesterov's Method to Accelerate Multibody Dynamics with Friction and Contact"),
 * scaled by each constraint's g. With L an estimate of the Lipschitz constant,
 *
 *     new = T(y - u(y) / (L g)),    d = new - y
 *     theta' = theta (sqrt(theta^2 + 4) - theta) / 2
 *     y' = new + theta (1 - theta) / (theta^2 + theta') (new - lambda)
 *
 * The momentum is dropped where (g d).(new - lambda) < 0. If d.G d > L d.(g d) the iteration only
 * doubles L, which otherwise shrinks by a tenth. */
#include "kernels/solvers/rows/convergence.h"
#include "kernels/solvers/rows/solvers.h"

enum {
    APGD_EXTRAPOLATED = OWN_VECTORS, /* y */
    APGD_NEW,                        /* new */
    APGD_STEP                        /* d */
};

typedef struct Descent {
    real lipschitz, theta;
} Descent;

/* Computes a trial step d. Returns L d.(g d) - d.G d, and (g d).(new - lambda). */
STX_INLINE Sums try_descent(const RowSystem *s, real lipschitz) {
    real *response = dof_vector(s, DOF_IMPULSE);
    evaluate(s, APGD_EXTRAPOLATED);
    TEAM_BLOCKS(b, s) {
        vec3 y = b->vector[APGD_EXTRAPOLATED];
        vec3 next =
            project_step(s, b, y, b->vector[VELOCITY], lipschitz * b->g, bounding_load(b, IMPULSE));
        vec3 d = sub(next, y);
        b->vector[APGD_NEW] = next;
        b->vector[APGD_STEP] = d;
        b->term[0] = mad(lipschitz * b->g, dot(d, d), -dot(row_compliances(b), times(d, d)));
        b->term[1] = b->g * dot(d, sub(next, b->vector[IMPULSE]));
    }
    apply_impulses(s, APGD_STEP, NULL, response);
    Sums sums = sum_terms(s);
    sums.first -= dot_of_dofs(s, response, response);
    return sums;
}

/* A failed step multiplies L by this. */
#define APGD_LIPSCHITZ_GROWTH 2 /* factor */

/* A successful step multiplies L by this, so that the steps can lengthen again. */
#define APGD_LIPSCHITZ_DECAY 0.9 /* factor */

/* L shrinks no further than this, which bounds the length of a step. */
#define APGD_MIN_LIPSCHITZ 1e-3 /* multiple of g */

STX_INLINE Descent descend(const RowSystem *s, Descent old) {
    Sums sums = try_descent(s, old.lipschitz);
    mask fails = less(sums.first, ZERO), restarts = less(sums.second, ZERO);
    real theta =
        old.theta * (square_root(mad(old.theta, old.theta, splat(4))) - old.theta) * K(0.5);
    real momentum = old.theta * (ONE - old.theta) / mad(old.theta, old.theta, theta);
    TEAM_BLOCKS(b, s) {
        vec3 next = b->vector[APGD_NEW], change = sub(next, b->vector[IMPULSE]);
        b->vector[APGD_EXTRAPOLATED] =
            sel3(fails, b->vector[APGD_EXTRAPOLATED],
                 add_scaled(next, change, sel(restarts, ZERO, momentum)));
        b->vector[IMPULSE] = sel3(fails, b->vector[IMPULSE], next);
    }
    Descent next = {rmax(old.lipschitz * sel(fails, splat(APGD_LIPSCHITZ_GROWTH),
                                             splat(K(APGD_LIPSCHITZ_DECAY))),
                         splat(K(APGD_MIN_LIPSCHITZ))),
                    sel(fails, old.theta, sel(restarts, ONE, theta))};
    return next;
}

/* L starts here. */
#define APGD_INITIAL_LIPSCHITZ 2 /* multiple of g */

STX_EXTERN void TARGET_NAME(solve_apgd)(RowSystem *s) {
    Descent descent = {splat(APGD_INITIAL_LIPSCHITZ), ONE};
    int iteration = 0;
    TEAM_BLOCKS(b, s) {
        b->vector[APGD_EXTRAPOLATED] = b->vector[IMPULSE];
    }
    do
        descent = descend(s, descent);
    while (should_continue_periodic(s, ++iteration));
}
