/* The numbers of a plan. Kernels read them only through the PARAM macros of access.h.
 *
 * A link's frame is that of its last joint, and a hinge or slide has its axis along z. */
#pragma once

#include "kernels/math/rotation.h"

typedef struct TreeParams {
    vec3 origin; /* where its first joint is, unless that is free */
} TreeParams;

typedef struct JointParams {
    Pose pose; /* in the frame of the joint before it */
    quat spring_rotation;
} JointParams;

typedef struct SpringParams {
    real stiffness, position;
    real force_low, force_high; /* on the sum of the dof's actuators */
    real min_inertia;           /* armature that only steps see, for a dof that lacks inertia */
} SpringParams;

typedef struct BodyParams {
    Pose pose; /* in its link */
    real gravcomp;
} BodyParams;

typedef struct SiteSize {
    vec3 size;
} SiteSize;

typedef struct TransmissionParams {
    vec3 force_gear, torque_gear; /* at a site */
    real stiffness, damping;      /* of a tendon, whose spring is slack between two lengths */
    real spring_length_low, spring_length_high;
    real length0; /* of a path */
} TransmissionParams;

typedef struct MomentParams {
    real gear;
} MomentParams;

typedef struct WaypointParams {
    real gear; /* of the stretch that ends here */
} WaypointParams;

/* In a step, act becomes act + gain ctrl - decay act. */
typedef struct ActuatorParams {
    real ctrl_low, ctrl_high;
    real act_low, act_high, act_gain, act_decay;
} ActuatorParams;

/* A limit has its two ends here, a tendon's friction its bound, and an equality its polynomial. */
typedef struct RowParams {
    real value[5];
} RowParams;

typedef struct BodyEqualityParams {
    Pose first, second; /* in their links */
} BodyEqualityParams;

typedef struct GeomParams {
    Pose pose;   /* in its link */
    real margin; /* half the widest of its pairs' */
} GeomParams;

typedef struct BvhNodeParams {
    vec3 low, high;
} BvhNodeParams;

typedef struct PairParams {
    real restitution, margin, compliance;
    real depenetration_rate,
        depenetration_speed; /* overlap shrinks at this rate, up to this speed */
} PairParams;

typedef struct RestParams {
    vec3 position; /* of a node, in the world */
} RestParams;

typedef struct TetParams {
    mat3 gradients; /* of the shape functions of its last three corners */
    real volume, size;
    real mu, lambda; /* Lame's constants */
    real damping;    /* in seconds */
} TetParams;

typedef struct VertexParams {
    vec3 position;
} VertexParams;

typedef struct FaceParams {
    vec3 normal;
    real offset;
    real breadth; /* half the root of its area */
} FaceParams;

typedef struct HeightParams {
    real height;
} HeightParams;

typedef struct SdfParams {
    real radius, half_height; /* of the cylinder that an analytic shape is cut from */
    real inner_radius;        /* of a dish's base, or of a screw's crests */
    real half_wall, pitch;
    real spacing;      /* of a baked grid */
    real feature_size; /* a length over which the field seldom has two minima */
    real chord_error;  /* how far a facet may be from the surface */
    real rounding;     /* a distance that has no direction, in single precision */
} SdfParams;

typedef struct FacetParams {
    vec3 face, edge[3];
} FacetParams;

typedef struct PointParams {
    vec3 position, normal;
} PointParams;

typedef BvhNodeParams BranchParams;

typedef struct CellParams {
    real distance;
} CellParams;

typedef struct SensorParams {
    real cutoff;
    vec3 magnetic_field;
} SensorParams;

/* The rest are derived from the parameters. */

typedef struct WorldParams {
    vec3 gravity;
    real growth; /* the most by which a fixed geom outreaches the box that its cluster has for it */
} WorldParams;

typedef struct Qpos0Params {
    real position; /* qpos0 */
} Qpos0Params;

typedef struct MassParams {
    real mass;
    vec3 center;
    sym3 inertia;       /* about the centre */
    real gravcomp_mass; /* whose weight is compensated */
    vec3 gravcomp_moment;
} MassParams;

/* A sphere around a link's geoms. */
typedef struct BoundParams {
    vec3 center;
    real radius;
} BoundParams;

/* The change of speed that a unit impulse causes at qpos0: on a link's surface, about its axes, and
 * on a dof. */
typedef struct LinkWeight {
    real linear, angular;
} LinkWeight;

typedef struct DofWeight {
    real invweight;
} DofWeight;

typedef struct DofParams {
    real armature, damping, friction;
} DofParams;

typedef struct SiteParams {
    Pose pose; /* in its link */
} SiteParams;

/* force = (gain . (1, length, speed)) input + bias . (1, length, speed) */
typedef struct ActuatorGainBias {
    vec3 gain, bias;
    real force_low, force_high;
} ActuatorGainBias;

typedef struct SizeParams {
    vec3 size;
    real radius; /* of a sphere around it */
} SizeParams;

typedef struct FrictionParams {
    vec3 friction; /* sliding, torsional, rolling */
    real across;   /* sliding, in the second direction */
} FrictionParams;
