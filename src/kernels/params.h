/* The numbers of a plan. Kernels read them only through the PARAM macros of pack.h.
 *
 * A link's frame is that of its last joint, and a hinge or slide has its axis along z. */
#pragma once

#include "kernels/math/rotation.h"

typedef struct Pose {
    vec3 position;
    mat3 rotation;
} Pose;

FN Pose pose_compose(Pose outer, Pose inner) {
    Pose pose = {add_product(outer.position, outer.rotation, inner.position),
                 compose(outer.rotation, inner.rotation)};
    return pose;
}

typedef struct TreeParams {
    vec3 origin; /* where its first joint is, unless that is free */
    vec3 gravity;
} TreeParams;

typedef struct LinkParams {
    real mass;
    vec3 center;
    sym3 inertia;      /* about the centre */
    vec3 bound_center; /* of a sphere around its geoms */
    real bound_radius;
    real invweight; /* the change of speed that a unit impulse on its surface causes at rest */
} LinkParams;

typedef struct JointParams {
    Pose pose; /* in the frame of the joint before it */
    real reference, lower, upper;
    quat spring_rotation;
} JointParams;

typedef struct DofParams {
    real armature, damping, stiffness, spring_position, friction;
    real invweight;
} DofParams;

typedef struct BodyParams {
    Pose pose; /* in its link */
} BodyParams;

typedef struct GeomParams {
    Pose pose; /* in its link */
    vec3 size;
    real bound_radius;
} GeomParams;

typedef struct PairParams {
    real friction, restitution, margin, compliance;
    real recovery_rate, recovery_speed; /* overlap shrinks at this rate, up to this speed */
} PairParams;

/* force = (gain . (1, length, speed)) ctrl + bias . (1, length, speed) */
typedef struct ActuatorParams {
    vec3 gain, bias;
    real ctrl_low, ctrl_high;
    real force_low, force_high; /* unbounded where a drive holds the limit instead */
} ActuatorParams;

typedef struct TermParams {
    real gear;
    real coupling; /* |gear| times the sum of its actuator's: a diagonal bound on gear gear^T */
} TermParams;

typedef struct DriveParams {
    real low, high;
} DriveParams;
