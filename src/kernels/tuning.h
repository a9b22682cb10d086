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
#define LEVER_SHARE 0.3

/* SubADMM. Penalties are these numbers over the constraint's inverse weight. */
#define ADMM_GROUND_PENALTY 1.0
#define ADMM_PAIR_PENALTY 1.6
#define ADMM_ROW_PENALTY 2.0
#define ADMM_RELAXATION 1.7
#define ADMM_CHECKS_AT(iteration) ((iteration) == 1 || (iteration) % 5 == 0)
