/* The constants that shape a step. docs/design.md gives the reasons for their values. */
#pragma once

/* A contact joins the problem if the present velocity would bring it this near (m). */
#define SPECULATIVE_DISTANCE 0.003

/* In a large world that is at most this share of each geom's radius, plus its travel in a step. */
#define SPECULATIVE_RADIUS_FRACTION 0.05

/* A node is pushed out from behind a triangle from up to this share of that one's side. */
#define MAX_TRIANGLE_DEPTH 0.4

/* A limit is near if this much more speed would reach it within the step. */
#define NEAR_LIMIT_SPEED 4.0

/* A path that dips no deeper than this into a shape passes it by (m). */
#define CCD_SLOP 0.0003

/* Sharp shapes that close by more than this in a step are tested for passing flush (m). */
#define SEAM_TRAVEL 0.00001

/* A small shape that is fast could pivot about its touches within a step, and so pass through a
 * thin wall. A ball inside it cannot. This is the ball's share of the shape's least size. */
#define INNER_SPHERE_FRACTION 0.3

/* A part of a hollow shape faces a direction if its neighbours rise along that by less than this
 * slope. A segment lies level on a field at less than the second. */
#define FACING_SLOPE 0.1
#define LEVEL_SLOPE 0.02

/* A step removes this share of an overlap, but no faster than these speeds (m/s, rad/s). */
#define BAUMGARTE 0.2
#define MAX_DEPENETRATION_SPEED 0.1
#define MAX_DEPENETRATION_ANGULAR_SPEED 1.0

/* The same for the error of an equality. */
#define EQUALITY_BAUMGARTE 0.8
#define MAX_EQUALITY_SPEED 2.0
#define MAX_EQUALITY_ANGULAR_SPEED 10.0

/* Slower impacts do not bounce (m/s). */
#define RESTITUTION_THRESHOLD 0.1

/* A position, velocity or control beyond these fails its world. */
#define MAX_POSITION 1e9
#define MAX_VELOCITY 1e6
#define MAX_CONTROL 1e10

/* An inverse weight beyond this, in 1/kg or 1/(kg m^2), is rounding error. */
#define SINGULAR_WEIGHT 1e15

/* A link's inverse weight is measured at this share of its bounding radius from the centre. */
#define LEVER_FRACTION 0.2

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

/* For this long after a change of controls (s), its last test takes a driven tree to be this many
 * times as fast, and at least that fast before the factor (m/s). */
#define CTRL_CHANGE_DURATION 0.05
#define CTRL_CHANGE_FACTOR 3.0
#define CTRL_CHANGE_MIN_SPEED 0.01

/* Auto gives a world that misses its tolerance CANAL, if it has at most this many dofs, and
 * otherwise the adaptive penalty. */
#define AUTO_DENSE_DOFS 128
#define AUTO_CANAL_ITERATIONS 20
#define AUTO_CANAL_PATIENCE 5
#define FALLBACK_IMPROVEMENT 0.1
#define AUTO_ADAPTIVE_ITERATIONS 200
#define AUTO_HEAVY_ITERATIONS 1000
#define AUTO_HEAVY_FACTOR 30.0

/* An island of more trees than this is a pile, which gets no second pass, unless two that touch in
 * it differ in inverse weight by more than this factor. */
#define LARGE_ISLAND_TREES 64
#define HEAVY_ISLAND_RATIO 200.0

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

/* As shares of the shear modulus: the stiffness against twist that COND leaves out, and the least
 * curvature of an energy in Newton's method. */
#define FREE_TWIST 0.1
#define MIN_CURVATURE 0.1
