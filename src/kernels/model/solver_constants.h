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

/* A constraint starts each step with penalty = factor / inverse weight. A high factor enforces a
 * sticking constraint in few iterations. On an inactive one it only adds drag. */
#define ADMM_STICKING_CONTACT 2.0  /* a contact that sticks in the warm start */
#define ADMM_ACTIVE_CONTACT 1.0    /* a contact that slides, or is about to close */
#define ADMM_INACTIVE_CONTACT 0.25 /* any other contact */
#define ADMM_TORSIONAL 0.5         /* torsion and rolling, as a multiple of the contact's factor */
#define ADMM_GROUND_EQUALITY 2.0   /* a connect or weld with one moving link */
#define ADMM_PAIRED_EQUALITY 0.4   /* one with two; a higher factor drags on their common motion */
#define ADMM_PAIRED 1.6            /* a multiplier for any constraint between two moving links */
#define ADMM_EQUALITY_ROW 1.5      /* a joint or tendon equality */
#define ADMM_ACTIVE_ROW 3.0        /* a limit that is loaded or closing, or friction that sticks */
#define ADMM_INACTIVE_ROW 1.5      /* any other such row whose |e| is within NEAR_LIMIT_SPEED */
#define ADMM_FAR_ROW 0.1           /* any other such row */
#define ADMM_SERVO_ROW 2.0         /* the cap for a servo that saturates or spans several dofs */
#define ADMM_FREE_SERVO 1000.0     /* the cap for any other servo, which one solve gets exact */

/* ---- SubADMM's adaptive penalty ---- */

/* The penalties adapt only this often, since each change costs a factorisation. */
#define ADMM_ADAPTATION_PERIOD 10 /* iterations */

/* The penalties change only if the primal and dual residuals differ by more than this factor. */
#define ADMM_IMBALANCE 3.0

#define ADMM_MIN_FACTOR 1e-2 /* the lowest multiple of the initial penalties */
#define ADMM_MAX_FACTOR 1e5  /* the highest multiple of the initial penalties */

/* ---- Auto's first pass, in a packed world of at most AUTO_DENSE_DOFS dofs ---- */

/* Auto may use a dense factorisation, whose cost is cubic, in a world of up to this many dofs. */
enum { AUTO_DENSE_DOFS = 128 };

/* Auto first updates its penalties in this iteration, when the impulses show what sticks. */
#define AUTO_FIRST_UPDATE 6 /* iteration */

/* The convergence test includes the relative tolerance from this iteration on. */
#define AUTO_FIRST_RELATIVE_TEST 12 /* iteration */

/* Later tests come this often, and a penalty update follows every other test. */
#define AUTO_PERIOD 4 /* iterations */

/* By default the first pass ends here, and the worlds that are left go to the fallback solver. */
#define AUTO_SMALL_WORLD_ITERATIONS 28 /* iterations */

/* A penalty update sets penalty = factor / inverse weight, by the constraint's current state. A
 * high penalty costs no drag if the constraint sticks and acts on a single link or dof. */
#define UPDATED_GROUND_INACTIVE 0.2 /* a contact with one moving link, and no impulse */
#define UPDATED_GROUND_SLIDING 1    /* such a contact that slides */
#define UPDATED_GROUND_STICKING 16  /* such a contact that sticks */
#define UPDATED_PAIRED_INACTIVE 0.5 /* a contact between two moving links, with no impulse */
#define UPDATED_PAIRED_SLIDING 1.4  /* such a contact that slides */
#define UPDATED_PAIRED_STICKING 4   /* such a contact that sticks */
#define UPDATED_LIMIT_INACTIVE 0.25 /* a limit of a single dof, with no impulse */
#define UPDATED_LIMIT_ACTIVE 50     /* such a limit under load */
#define UPDATED_ROW_INACTIVE 0.3    /* dry friction or another limit, with its impulse at a bound */
#define UPDATED_ROW_STICKING 5      /* such a row with its impulse between the bounds */

/* The error estimate is proportional to the penalty, but a sticking constraint's true error is not.
 * The estimate of such a constraint therefore counts its penalty factor only up to this value. */
#define AUTO_STICKING_FACTOR 4.0

/* ---- Auto's relative tolerance ---- */

/* By default auto tolerates an error of this fraction of the velocity scale near a constraint. */
#define AUTO_RELATIVE_TOLERANCE 0.02

/* The velocity scale includes this fraction of the speed that a constraint's impulse would cause on
 * its own, since no solver gets below the round-off of a large impulse. */
#define AUTO_ROUNDING (1000 * EPSILON)

/* An impulse is a heavy load if it would give its whole tree more than this acceleration, about
 * 10 g. Joint speeds then do not count, since the error would accumulate as penetration. */
#define AUTO_HEAVY_LOAD 100.0 /* m/s^2 */

/* This lever arm converts between angular and linear speeds. */
#define AUTO_LEVER 0.2 /* m */

/* A change of controls loosens auto's last convergence test for this long. */
#define CTRL_CHANGE_DURATION 0.05 /* s */

/* For CTRL_CHANGE_DURATION after ctrl changes, auto loosens its final convergence test on actuated
 * trees, whose errors then change sign with the controls and do not accumulate:
 *
 *     velocity scale = CTRL_CHANGE_FACTOR * max(velocity scale, CTRL_CHANGE_MIN_SPEED) */
#define CTRL_CHANGE_FACTOR 3.0
#define CTRL_CHANGE_MIN_SPEED 0.01 /* m/s; a robot that lies against its limits has no speed */

/* ---- Auto's fallback solver: CANAL up to AUTO_DENSE_DOFS dofs, else the adaptive penalty ---- */

/* An unconverged fallback's result is used only if its residual is below this fraction of the first
 * pass's. Under contradictory constraints, a stronger solver only inflates the impulses. */
#define FALLBACK_IMPROVEMENT 0.1

/* CANAL takes at most this many outer iterations. */
#define AUTO_CANAL_ITERATIONS 20 /* iterations */

/* CANAL stops sooner if it goes this long without a CLEAR_IMPROVEMENT. */
#define AUTO_CANAL_MAX_STALLED 5 /* iterations */

/* The adaptive penalty stops here, unless the world is under a heavy load. */
#define AUTO_ADAPTIVE_ITERATIONS 200 /* iterations */

/* A world is under a heavy load if its penalties have risen by at least this factor by then. */
#define AUTO_HEAVY_FACTOR 30.0

/* Under a heavy load the impulses build up slowly, so the adaptive penalty may run this long. */
#define AUTO_HEAVY_ITERATIONS 1000 /* iterations */

/* An island of more trees than this is large, and auto gives it no fallback solver. */
#define LARGE_ISLAND_TREES 64 /* trees */

/* A large island still gets the fallback solver if two of its links that a constraint joins differ
 * in inverse weight by more than this factor. */
#define HEAVY_ISLAND_RATIO 200.0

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

/* The convergence test ignores an imbalance below this fraction of its terms, as round-off. */
#define COND_ROUNDING (8 * EPSILON)

/* A solve that stops at round-off is reported as unconverged if its imbalance exceeds this. */
#define COND_MAX_ROUNDING 0.003 /* m/s */

/* The Barzilai-Borwein step is W = scale / D. */
#define COND_FIRST_SCALE 0.3 /* the scale with no curvature estimate, and in the last iteration */
#define COND_MIN_SCALE 0.1   /* the smallest scale */
#define COND_MAX_SCALE 1e4   /* the largest scale */
