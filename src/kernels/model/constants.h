/* The constants of collision, stabilisation and validation. The solvers' own constants are in
 * solver_constants.h. */
#pragma once

/* Collision */

/* A contact is made once the present velocity would bring two geoms this close. The distance
 * catches the geoms that other impulses push together within the step. */
#define SPECULATIVE_DISTANCE 0.003 /* m */

/* A step runs collision detection at most this often. It repeats it when a strike may throw a body
 * beyond the speculative distance. */
enum { COLLISION_PASSES = 16 };

/* In a large world, a geom adds at most this much, plus its travel in a step, to the speculative
 * distance. A fixed distance would give a small particle at rest dozens of contacts. */
#define SPECULATIVE_RADIUS_FRACTION 0.05 /* of the geom's radius */

/* Continuous collision detection (CCD) counts a path that penetrates less than this as a miss, so
 * that a shape does not catch on an edge that it only grazes. */
#define CCD_SLOP 0.0003      /* m */
#define GRAIN_CCD_SLOP 0.005 /* the most between two spheres, of the smaller radius */

/* Convex shapes that approach by more than this in a step get a CCD test even without sideways
 * motion, since their faces may be sliding flush past a seam. */
#define SEAM_TRAVEL 0.00001 /* m */

/* A small, fast shape gets an extra contact on an inner sphere of this radius. The shape could
 * pivot about its other contacts and pass through a thin wall within a step; a sphere cannot. */
#define INNER_SPHERE_FRACTION 0.3 /* of the shape's smallest size */

/* A vertex or edge of an SDF shape faces a direction if its neighbours rise along that direction by
 * less than this slope. Only such features make contacts, or a mesh's seams would be bumps. */
#define FACING_SLOPE 0.1 /* rise over length */

/* A segment counts as lying level on an SDF's surface below this slope. */
#define LEVEL_SLOPE 0.02 /* rise over length */

/* Constraints */

/* The Baumgarte factor of contacts and limits is the part of a penetration that a step removes. */
#define BAUMGARTE 0.2 /* fraction per step */

/* Contacts and linear limits depenetrate no faster than this, so that a deep overlap does not
 * launch a body. */
#define MAX_DEPENETRATION_SPEED 0.1 /* m/s */

/* A contact or a limit is ignored by letting it approach at this speed. */
#define IGNORED_APPROACH 1e3 /* m/s or rad/s */

/* A joint that is far outside its range returns faster, with this time constant. Its speed is then
 * the highest that it reaches in MuJoCo, which is the error over e times 0.02 s. */
#define LIMIT_RETURN_TIME 0.054 /* s */

/* Angular limits depenetrate no faster than this. */
#define MAX_DEPENETRATION_ANGULAR_SPEED 1.0 /* rad/s */

/* The Baumgarte factor of equalities is the part of a position error that a step removes. */
#define EQUALITY_BAUMGARTE 0.8 /* fraction per step */

/* An equality corrects a position no faster than this, so that a large error does not launch a
 * body. */
#define MAX_EQUALITY_SPEED 2.0 /* m/s, or rad/s between hinges */

/* A weld corrects its orientation no faster than this. */
#define MAX_EQUALITY_ANGULAR_SPEED 10.0 /* rad/s */

/* A rigid contact or limit does not recover from an overlap of less than this. Recovery from the
 * solver's own small errors would make a tall stack sway. */
#define PENETRATION_SLOP 1e-5 /* m */

/* Recovery pushes with at most this multiple of the loads that an island is known to carry. */
#define RECOVERY_LOAD_FACTOR 10.0

/* An equality bears up to this multiple of that force, since a linkage can multiply a load. Without
 * a bound, a conflict in motion would ratchet its force up for ever. */
#define MAX_EQUALITY_OVERLOAD 10.0

/* A joint or tendon equality's force is scaled by its gear ratio, up to this. */
#define MAX_GEAR_RATIO 1e4

/* A contact counts only this fraction of the applied forces among those loads. */
#define CONTACT_RECOVERY_SHARE 0.25

/* A contact recovers at full speed only if a dof moves its point along the normal by at least this
 * fraction of its whole motion there. A faster recovery would fling that dof. */
#define FULL_MOBILITY 0.3

/* A contact is ignored below this fraction, which is round-off. */
#define ROUNDED_MOBILITY 1e-4

/* One that has touched from the start is ignored below this, which allows for a file's rounded
 * angles. */
#define MIN_MOBILITY 0.01

/* A connect adds inertia to a dof where h^2 times its geometric stiffness exceeds this fraction of
 * the dof's own inertia. */
#define EXPLICIT_STIFFNESS_LIMIT 0.25

/* This acceleration turns a mass into a typical load, even in a world without gravity. */
#define STANDARD_GRAVITY 9.81 /* m/s^2 */

/* This lever arm converts between angular and linear speeds, and between torques and forces. */
#define TYPICAL_LEVER 0.2 /* m */

/* Slower impacts do not bounce, which lets a bouncing body come to rest. */
#define RESTITUTION_THRESHOLD 0.1 /* m/s */

/* A range that this speed would cross within a step is narrow, and its limit gets two rows. */
#define NEAR_LIMIT_SPEED 4.0 /* m/s or rad/s */

/* A link's inverse weight is measured at this distance from its centre of mass, so that it includes
 * some of the rotation that a contact causes. */
#define LEVER_FRACTION 0.2 /* of the link's bounding radius */

/* Soft bodies */

/* COND's stiffness matrix leaves out this much stiffness against twist, which would only brake a
 * rolling body. */
#define IGNORED_TWIST_STIFFNESS 0.1 /* of the shear modulus */

/* Newton's method raises the curvature of an element's energy to at least this, which keeps the
 * compliance of the element's rows positive and finite. */
#define MIN_CURVATURE 0.1 /* of the shear modulus */

/* Validation */

/* A world is flagged if a position, a mocap pose or a parameter reaches this magnitude. */
#define MAX_POSITION 1e9 /* m or rad; a parameter's own unit */

/* A world is flagged if a velocity reaches this magnitude, before or after a step. */
#define MAX_VELOCITY 1e6 /* m/s or rad/s */

/* A world is flagged if a control, an activation or an applied force reaches this magnitude. */
#define MAX_CONTROL 1e10 /* in that input's own unit */

/* A larger inverse weight is rounding error, and means that the mass matrix is singular. */
#define SINGULAR_WEIGHT 1e15 /* 1/kg or 1/(kg m^2) */

/* A connect or a weld that is switched off has this compliance, and so exerts nothing. */
#define OFF_COMPLIANCE 1e15 /* 1/kg */
