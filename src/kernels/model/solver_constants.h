/* Holds the tuning constants of the solvers. A constant with no unit beside it is a pure number. */
#pragma once

/* ---- Convergence tests ---- */

/* Solvers with cheap iterations test for convergence only this often, to spread the cost of a test.
 * They also test after the first iteration, to accept a good warm start. */
#define CHECK_PERIOD 5 /* iterations */
#define CHECK_IS_DUE(iteration) ((iteration) == 1 || (iteration) % CHECK_PERIOD == 0)

/* The first test scales the tolerance by this factor. A warm start that only just passed would
 * otherwise be accepted unchanged step after step, and its error would accumulate. */
#define FIRST_TEST_FACTOR 0.01
#define CHECK_STRICTNESS(iteration, max_iterations)                                                \
    ((iteration) == 1 && (max_iterations) > 1 ? FIRST_TEST_FACTOR : 1.0)

/* An iterate counts as better only if its residual is below this fraction of the best so far. Under
 * contradictory constraints the residual levels off, while the impulses keep growing. */
#define CLEAR_IMPROVEMENT 0.9

/* ---- SubADMM ---- */

/* Over-relaxation (alpha) speeds up resting contact. Higher values make more problems cycle. */
#define ADMM_RELAXATION 1.6

/* A contact counts as sticking while its squared friction impulse is below this fraction of the
 * squared limit. The margin keeps round-off from making a sliding contact look stuck. */
#define STICKING_FRACTION 0.98

/* ---- SubADMM's adaptive penalty ---- */

/* The penalties adapt only this often, since each change costs a factorisation. */
#define ADMM_ADAPTATION_PERIOD 5 /* iterations */

/* In a batch, the interval then grows to a tenth of the iterations so far. Penalties that keep
 * changing at a fixed rate can drive the iteration away from its solution. */
#define ADAPTATION_INTERVAL(iterations) (ADMM_ADAPTATION_PERIOD + (iterations) / 10)

/* The penalties change only if the primal and dual residuals differ by more than this factor. */
#define ADMM_IMBALANCE 10.0

#define ADMM_MAX_RESCALING 10.0 /* the most by which one adaptation raises or lowers them */
#define ADMM_MIN_FACTOR 1e-6    /* the lowest multiple of the initial penalties */
#define ADMM_MAX_FACTOR 1e9     /* the highest multiple of the initial penalties */

/* ---- The sparse factorisation of auto's second pass ---- */

/* An island is factored only if its rows are no longer than this, as a root mean square. That makes
 * the cost linear in its dofs. It admits a stack of any height, but not a pile. */
enum { ENVELOPE_WIDTH = 80 }; /* dofs */

/* A world has memory to factor islands of this many dofs and constraints in all. */
enum { ENVELOPE_ROOM = 1 << 16 };

/* ---- CANAL ---- */

/* The penalty B, where beta = B / g, starts here. A softer problem takes fewer Newton steps. */
#define CANAL_INITIAL_PENALTY 1e2

/* B rises no further than this, since round-off grows with it. */
#define CANAL_MAX_PENALTY BY_PRECISION(1e5, 1e6)

/* B rises only while round-off is below this fraction of the change of the impulses. */
#define CANAL_ROUNDING_FRACTION 1.0

/* ---- The non-smooth Newton method ---- */

/* Damping takes at most this fraction of a Newton step. */
#define NEWTON_MAX_STEP 0.75

/* The paper's epsilon, as a fraction of g, keeps the system definite if rows are redundant. */
#define NEWTON_REGULARIZATION 1e-6

/* A smaller displacement is round-off, so it causes no relinearisation. */
#define NEWTON_MIN_DISPLACEMENT BY_PRECISION(1e-6, 1e-13) /* m */

/* ---- Proximal KKT ---- */

/* The proximal term rho, as a fraction of g, keeps S definite if rows are redundant. */
#define KKT_DAMPING BY_PRECISION(1e-4, 1e-6)

/* ---- COND ---- */

/* A virtual spring's stiffness kappa is this multiple of a penalty like SubADMM's. */
#define COND_STIFFNESS_FACTOR 3.0

/* The springs' multipliers are updated once the imbalance is below this multiple of their
 * deflection, which further iterations alone would not remove. */
#define COND_MULTIPLIER_THRESHOLD 1.0

/* Under-relaxation keeps Chebyshev acceleration stable. */
#define COND_RELAXATION 0.9

/* Chebyshev acceleration begins this long after each restart, once the rate can be estimated. */
#define COND_PLAIN_ITERATIONS 10 /* iterations */

/* The least eigenvalue of W A is taken to be at most this. */
#define COND_MAX_GAP 0.3

/* The convergence test ignores an imbalance below this fraction of its terms, as round-off. */
#define COND_ROUNDING (8 * EPSILON)

/* A solve that stops at round-off is reported as unconverged if its imbalance exceeds this. */
#define COND_MAX_ROUNDING 0.003 /* m/s */

/* The Barzilai-Borwein step is W = scale / D. */
#define COND_FIRST_SCALE 0.3 /* the scale with no curvature estimate, and in the last iteration */
#define COND_MIN_SCALE 0.1   /* the smallest scale */
#define COND_MAX_SCALE 1e4   /* the largest scale */
