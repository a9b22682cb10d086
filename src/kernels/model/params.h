/* Defines the rows of a plan's number tables, which hold only reals, in SI units. Kernels read them
 * through the PARAM macros of data/access.h.
 *
 * A link's frame is that of its last joint, and a hinge or slide has its axis along z. */
#pragma once

#include "kernels/math/rotation.h"

typedef struct JointParams {
    Pose frame;           /* in its body's frame */
    quat spring_rotation; /* the rest orientation of a ball or free joint's spring */
} JointParams;

typedef struct SpringParams {
    real position;         /* the rest position of the dof's spring */
    real strain_stiffness; /* what a rod adds to that spring */
    real min_inertia;      /* armature that only steps add, to a dof that lacks inertia */
} SpringParams;

typedef struct BodyParams {
    real gravcomp; /* the fraction of the body's weight that is compensated */
} BodyParams;

typedef struct MountParams {
    Pose tracking; /* at qpos0, its body's frame, measured from the point that it tracks */
} MountParams;

typedef struct SiteSize {
    vec3 size;
} SiteSize;

typedef struct TransmissionParams {
    vec3 force_gear, torque_gear; /* the wrench of a site transmission, per unit of force */

    real length0; /* a spatial tendon's length at qpos0 */
} TransmissionParams;

typedef struct MomentParams {
    real gear;
} MomentParams;

typedef struct WaypointParams {
    real gear; /* the factor on the segment that ends at this waypoint */
} WaypointParams;

typedef struct ControlParams {
    real low, high;
} ControlParams;

/* Each step adds act_gain ctrl - act_decay act to the activation. For a muscle or a PID controller,
 * act_gain is the time by which its dynamics advance. */
typedef struct ActuatorParams {
    real act_low, act_high, act_gain, act_decay;
} ActuatorParams;

typedef struct NonlinearParams {
    vec3 dynamics;                /* MuJoCo's dynprm */
    real length_low, length_high; /* the lengths that a muscle can reach */
    real unit_acceleration;       /* the norm of the qacc that a unit force causes at qpos0 */
    real period;                  /* the length of a whole turn for a servo on a circle, or 0 */
} NonlinearParams;

/* These are a geom's coefficients in the ellipsoid model of dynamics/fluid.h, in MuJoCo's order. */
typedef struct FluidParams {
    real scale, blunt_drag, slender_drag, angular_drag, kutta_lift, magnus_lift;
    vec3 added_mass, added_inertia; /* at unit density */
} FluidParams;

/* The velocity of a geom's surface is that of a rigid motion, in the geom's frame. */
typedef struct SurfaceMotion {
    vec3 linear, angular;
} SurfaceMotion;

typedef struct AdhesionParams {
    real force; /* of each contact */
    real reach; /* the margin plus the gap */
    real priority;
} AdhesionParams;

typedef struct HullParams {
    vec3 half_extents;
} HullParams;

/* See constraints/softness.h. A rigid constraint has zeros. */
typedef struct SoftnessParams {
    real weight; /* its inverse weight; a contact's is a factor on those of its geoms */
    real stiffness, damping;
    real first_impedance, last_impedance, width, midpoint, power;
    real implicit; /* 1 for the implicit form, and otherwise 0 */
} SoftnessParams;

/* A row's values are a limit's margin, or the coefficients of an equality's polynomial. */
typedef struct RowParams {
    real value[5];
    SoftnessParams softness;

} RowParams;

typedef struct BodyEqualityParams {
    Pose first, second; /* the two constrained frames, each in its body's frame */
    real lever;         /* m; converts a weld's angle for its softness, and is 0 for a connect */
    SoftnessParams softness;
} BodyEqualityParams;

typedef struct GeomParams {
    real margin;    /* half the largest margin of the geom's pairs */
    real invweight; /* of its body, for soft contacts */
} GeomParams;

typedef struct BvhNodeParams {
    vec3 low, high; /* the corners of an axis-aligned bounding box */
} BvhNodeParams;

typedef struct PairNodeParams {
    vec3 first, second; /* the centres of the spheres, each in its link's frame */
    real radii;         /* the sum of their radii and the largest margin */
} PairNodeParams;

typedef struct PairParams {
    real restitution, margin, compliance;
    real gap;                 /* the part of the margin in which only adhesion acts */
    real depenetration_rate;  /* 1/s; the separating speed per unit of penetration */
    real depenetration_speed; /* m/s; the limit on that speed */
    real is_pyramidal; /* 1 if friction scales the softness, as MuJoCo's pyramidal cone does */
    SoftnessParams softness;
} PairParams;

typedef struct RestParams {
    vec3 position; /* a soft node's rest position, in the world frame */
} RestParams;

typedef struct TetParams {
    mat3 gradients;    /* the shape functions' gradients for the last three corners */
    real volume, size; /* the rest volume and its cube root */
    real mu, lambda;   /* the Lame parameters */
    real damping;      /* s; the damping is this time multiplied by the stiffness */
} TetParams;

/* A shell's energy is half the sum of the squares of its rows; see soft/shell.h. */
typedef struct ShellParams {
    vec3 axes[2];      /* two perpendicular directions in its plane, at rest */
    vec3 gradients[2]; /* the corners' shape functions, differentiated along each axis */
    real mu, lambda;   /* the Lame parameters, times the volume at rest */
    mat3 bending;      /* turns the changes of its dihedral angles into its rows of bending */
    vec3 rest_angles;
    real stiffness[2]; /* N/m; the typical stiffness of its stretching, and of its bending */
    real damping[2];   /* s; the damping of each, as for a tetrahedron */
} ShellParams;

typedef struct VertexParams {
    vec3 position;
} VertexParams;

typedef struct FaceParams {
    vec3 normal;
    real offset;
    real breadth; /* half the square root of the face's area */
} FaceParams;

/* A cell of a support map has the x of all its candidates, then their y, and then their z. */
typedef struct SupportParams {
    real coordinates[3];
} SupportParams;

typedef struct HeightParams {
    real height;
} HeightParams;

typedef struct SdfParams {
    real radius, half_height; /* the cylinder that an analytic SDF is cut from */
    real inner_radius;        /* the radius of a dish's base, or of a thread's crests */
    real half_wall, pitch;    /* half a dish's wall thickness, and a thread's pitch */
    real spacing;             /* the cell size of a baked grid */
    real feature_size;        /* a length over which the field seldom has two minima */
    real chord_error;         /* the largest distance from a facet to the true surface */
    real rounding;            /* a distance too short to give a direction in single precision */
} SdfParams;

typedef struct FacetParams {
    vec3 face, edge[3]; /* the normals of the facet and of its edges */
} FacetParams;

/* A point is a vertex of an SDF shape's surface. */
typedef struct PointParams {
    vec3 position, normal;
} PointParams;

typedef BvhNodeParams BranchParams;

typedef struct CellParams {
    real distance; /* the signed distance at a cell of a baked grid */
} CellParams;

typedef struct SensorParams {
    real cutoff;
    vec3 magnetic_field;
} SensorParams;

/* The remaining tables are derived from the parameters, and may differ from world to world. */

typedef struct WorldParams {
    vec3 gravity, wind;
    real bvh_padding;   /* the most by which a static geom is beyond its box in a BVH */
    real thinnest_pair; /* the plan's, scaled by as much as any moving geom is thinner */
} WorldParams;

typedef struct Qpos0Params {
    real position; /* qpos0 */
} Qpos0Params;

typedef struct TreeParams {
    vec3 origin; /* the position of the tree's first joint, unless that joint is free */
} TreeParams;

typedef struct JointPose {
    Pose pose; /* relative to the previous joint's frame */
} JointPose;

typedef struct BodyPose {
    Pose pose; /* in the link's frame */
} BodyPose;

typedef struct GeomPose {
    Pose pose; /* in the link's frame */
} GeomPose;

typedef struct MassParams {
    real mass;
    vec3 center;
    sym3 inertia;         /* about the centre of mass */
    real gravcomp_mass;   /* the mass whose weight is compensated */
    vec3 gravcomp_moment; /* the first moment of that mass */
} MassParams;

/* A link's bounding sphere encloses all its geoms. */
typedef struct BoundParams {
    vec3 center;
    real radius;
} BoundParams;

/* An inverse weight is the change of speed that a unit impulse causes at qpos0. A link has one for
 * forces and one for torques, and a dof has its own. */
typedef struct LinkWeight {
    real linear, angular;
} LinkWeight;

typedef struct DofWeight {
    real invweight;
} DofWeight;

typedef struct DofParams {
    real armature, damping, friction;
} DofParams;

typedef struct DofForceParams {
    real stiffness;
    real force_low, force_high; /* limits on the total force of the dof's actuators */
} DofForceParams;

/* A limit has its two ends, and a tendon's dry friction has its bound in `high`. */
typedef struct RowEnds {
    real low, high;
} RowEnds;

typedef struct TendonParams {
    real stiffness, damping;
    real spring_length_low, spring_length_high; /* the spring exerts no force between these */
} TendonParams;

/* A camera looks along -z, and a light shines along it. */
typedef struct MountPose {
    Pose pose; /* in its body's frame */
} MountPose;

typedef struct SiteParams {
    Pose pose; /* in the link's frame */
} SiteParams;

/* An actuator's force is affine in its input, which is the control or the activation:
 *
 *     force = (gain . (1, length, speed)) input + bias . (1, length, speed) */
typedef struct ActuatorGainBias {
    vec3 gain, bias;
    real force_low, force_high;
} ActuatorGainBias;

/* These are MuJoCo's gainprm or biasprm of a muscle; see dynamics/muscle.h. */
typedef struct MuscleCurve {
    real range_low, range_high; /* the ends of its length range, in optimal lengths */
    real force, scale;          /* its peak force, or if that is negative, its peak acceleration */
    real shortest, longest;     /* the ends of its active range, in optimal lengths */
    real fastest;               /* optimal lengths a second, at which it exerts no force */
    real passive_force, lengthening_force; /* in peak forces */
} MuscleCurve;

typedef struct MuscleParams {
    MuscleCurve gain, bias;
} MuscleParams;

typedef struct MeshChoice {
    real asset; /* a geom's hull, or NONE where the geom is absent */
} MeshChoice;

typedef struct GeomOpacity {
    real opacity; /* Rays pass through the geom if this is 0. */
} GeomOpacity;

/* A geom of MuJoCo's default colour takes that of its material. */
STX_INLINE mask is_default_color(vec3 color, real alpha) {
    real half = splat(K(0.5));
    return at_most(max_abs3(sub(color, v3(half, half, half))) + rabs(alpha - ONE), ZERO);
}

typedef struct SizeParams {
    vec3 size;
    real radius; /* the radius of the geom's bounding sphere */
} SizeParams;

typedef struct FrictionParams {
    vec3 friction; /* the sliding, torsional and rolling coefficients */
    real across;   /* the sliding coefficient along the second tangent */
} FrictionParams;
