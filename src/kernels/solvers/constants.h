/* The constants of the solvers. */
#pragma once

/* A contact is stuck while its squared friction is below this share of the most. */
#define STICKING_FRACTION 0.98

/* SubADMM's penalties are these numbers over the constraint's inverse weight. */
#define ADMM_STICKING_CONTACT 2.0
#define ADMM_ACTIVE_CONTACT 1.0
#define ADMM_INACTIVE_CONTACT 0.25
#define ADMM_PAIRED 1.6 /* a further factor, for each side of a contact between two links */
#define ADMM_TORSIONAL 0.5
#define ADMM_GROUND_EQUALITY 2.0
#define ADMM_PAIRED_EQUALITY 0.4 /* any more drags on the motion that the two share */
#define ADMM_EQUALITY_ROW 1.5
#define ADMM_ACTIVE_ROW 3.0
#define ADMM_INACTIVE_ROW 1.5
#define ADMM_FAR_ROW 0.1
#define ADMM_SERVO_ROW 2.0
#define ADMM_FREE_SERVO 1000.0

#define ADMM_RELAXATION 1.6

/* When it tests for convergence. The first test is stricter: a warm start that only just passed
 * would be taken unchanged step after step, and its error would add up. */
#define ADMM_PERIOD 5
#define ADMM_CHECKS_AT(iteration) ((iteration) == 1 || (iteration) % ADMM_PERIOD == 0)
#define ADMM_STRICTNESS(iteration, cap) ((iteration) == 1 && (cap) > 1 ? 0.01 : 1.0)

/* The adaptive penalty moves, this often, if its two measures differ by more than this factor. */
#define ADMM_ADAPTATION_PERIOD 10
#define ADMM_IMBALANCE 3.0
#define ADMM_MIN_FACTOR 1e-2
#define ADMM_MAX_FACTOR 1e5

/* An iterate is better than another if its residual is below this share of that one's. */
#define CLEAR_IMPROVEMENT 0.9

/* CANAL's B. It rises only while rounding is below this share of the change of impulses. */
#define CANAL_FIRST_STIFFNESS 1e2
#define CANAL_LAST_STIFFNESS BY_PRECISION(1e5, 1e6)
#define CANAL_ROUNDING_FRACTION 1.0

/* The longest share of a Newton step, and eps. A shorter move than the third is rounding (m). */
#define NEWTON_MAX_STEP 0.75
#define NEWTON_REGULARIZATION 1e-6
#define NEWTON_MIN_DISPLACEMENT BY_PRECISION(1e-6, 1e-13)

/* The proximal KKT method's rho, as a share of g. */
#define KKT_DAMPING BY_PRECISION(1e-4, 1e-6)

/* In a small world auto revises its penalties at the first of these iterations. From the second on
 * it tests with slack, this often, and by default up to the last. */
#define AUTO_FIRST_UPDATE 6
#define AUTO_FIRST_RELATIVE_TEST 12
#define AUTO_PERIOD 4
#define AUTO_SMALL_WORLD_ITERATIONS 28

/* Its factors for a constraint that is idle, one that yields, and one that holds. */
#define UPDATED_GROUND_CONTACT K(0.2), K(1), K(16)
#define UPDATED_PAIRED_CONTACT K(0.5), K(1.4), K(4)
#define UPDATED_JOINT_LIMIT K(0.25), K(0.25), K(50)
#define UPDATED_OTHER_ROW K(0.3), K(0.3), K(5)

/* The error of a constraint that holds is at most this many times its mismatch. */
#define AUTO_STICKING_FACTOR 4.0

/* For CTRL_CHANGE_DURATION after ctrl changes, auto loosens its last convergence test on actuated
 * trees: velocity scale = CTRL_CHANGE_FACTOR * max(velocity scale, CTRL_CHANGE_MIN_SPEED) */
#define CTRL_CHANGE_FACTOR 3.0
#define CTRL_CHANGE_MIN_SPEED 0.01

/* Auto gives a world that misses its tolerance CANAL, if it has at most this many dofs, and
 * otherwise the adaptive penalty. */

#define AUTO_CANAL_ITERATIONS 20
#define AUTO_CANAL_PATIENCE 5
#define FALLBACK_IMPROVEMENT 0.1
#define AUTO_ADAPTIVE_ITERATIONS 200
#define AUTO_HEAVY_ITERATIONS 1000
#define AUTO_HEAVY_FACTOR 30.0

/* By default auto tolerates an error of this share of the speeds near a constraint. */
#define AUTO_RELATIVE_TOLERANCE 0.02

/* This share of the speed that a contact's impulse would cause alone counts among those speeds. */
#define AUTO_ROUNDING (1000 * EPSILON)

/* An impulse is heavy if it would give a whole tree this acceleration (m/s^2). */
#define AUTO_HEAVY_LOAD 100.0

/* The length that makes a speed of a hinge's (m). */
#define AUTO_LEVER 0.2

/* A tie's kappa is this many times SubADMM's penalty. It takes a new preload once the imbalance is
 * below the second number times its give. */
#define COND_STIFFNESS_FACTOR 3.0
#define COND_MULTIPLIER_THRESHOLD 1.0

#define COND_RELAXATION 0.9
#define COND_PLAIN_ITERATIONS 10

/* COND stops at an imbalance that is only rounding. Above the second number (m/s), that is a miss.
 */
#define COND_ROUNDING (8 * EPSILON)
#define COND_MAX_ROUNDING 0.003

/* Barzilai and Borwein's factor on 1 / D. */
#define COND_FIRST_SCALE 0.3
#define COND_MIN_SCALE 0.1
#define COND_MAX_SCALE 1e4
