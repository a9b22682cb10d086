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

/* As shares of the shear modulus: the stiffness against twist that COND leaves out, and the least
 * curvature of an energy in Newton's method. */
#define FREE_TWIST 0.1
#define MIN_CURVATURE 0.1

/* A change of controls loosens auto's convergence test for this long. */
#define CTRL_CHANGE_DURATION 0.05 /* s */
