/* The constants that shape a step. docs/design.md gives the reasons for their values. */
#pragma once

/* A contact or limit joins the problem if the present velocity would bring it this near (m), or if
 * this much more speed would reach it within the step (rad/s for rotations, m/s for slides). */
#define CONTACT_SKIN 0.003
#define HINGE_LIMIT_SPEED 4.0
#define SLIDE_LIMIT_SPEED 1.0

/* A step removes this share of an overlap, but no faster than these speeds (m/s, rad/s). */
#define RECOVERY_SHARE 0.2
#define RECOVERY_SPEED 0.1
#define HINGE_RECOVERY_SPEED 1.0

/* Slower impacts do not bounce (m/s). */
#define BOUNCE_SPEED 0.1

/* A position, velocity or control beyond these fails its world. */
#define ABSURD_POSITION 1e9
#define ABSURD_VELOCITY 1e6
#define ABSURD_CONTROL 1e10

/* A link's inverse weight is measured at this share of its bounding radius from the centre. */
#define LEVER_SHARE 0.2

/* SubADMM's penalties are these numbers over the constraint's inverse weight. */
#define ADMM_STUCK_CONTACT 2.0
#define ADMM_PRESSED_CONTACT 1.0
#define ADMM_IDLE_CONTACT 0.25
#define ADMM_PAIRED 1.6 /* a further factor, for each side of a contact between two links */
#define ADMM_PRESSED_ROW 3.0
#define ADMM_IDLE_ROW 1.5
#define ADMM_SERVO_ROW 2.0

#define ADMM_RELAXATION 1.6

/* When it tests for convergence. The first test is stricter: a warm start that only just passed
 * would be taken unchanged step after step, and its error would add up. */
#define ADMM_CHECKS_AT(iteration) ((iteration) == 1 || (iteration) % 5 == 0)
#define ADMM_STRICTNESS(iteration, cap) ((iteration) == 1 && (cap) > 1 ? 0.01 : 1.0)
