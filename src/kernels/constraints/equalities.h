/* Builds connects and welds as body constraints with unbounded impulses.
 *
 * A step moves the joints along straight lines, so an error c becomes c + h J v + h^2 a / 2, where
 * a is its acceleration at constant joint speeds. Both c and that curvature go into e, which keeps
 * a fast loop closed. */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/dynamics/frames.h"

STX_INLINE FrameState equality_frame(const Pack *p, int equality, int side) {
    int site = p->plan->body_equalities[equality].site[side];
    if (site != NONE)
        return site_frame(p, site);
    Pose body = PARAM_POSE(p, BodyPose, p->plan->body_equalities[equality].body[side], pose);
    Words own = skip_words(ENTRY_WORDS(p, BodyEqualityParams, equality), side * WORDS(Pose));
    return frame_on(p, p->plan->groups[equality].link[side], pose_compose(body, pose_at(own)));
}

STX_INLINE vec3 equality_position_bias(const Pack *p, vec3 error, scalar max_speed) {
    vec3 velocity = mul(error, splat(K(EQUALITY_BAUMGARTE) / p->timestep));
    return mul(velocity, max_speed / rmax(norm(velocity), splat(max_speed)));
}

/* The errors and rates are those of the first side relative to the second. */
typedef struct BodyEqualityState {
    vec3 point[2];
    vec3 error, velocity, acceleration;
    vec3 position_bias; /* the part of e that corrects the error */
    real compliance;    /* zero unless it is soft */
} BodyEqualityState;

/* The chord of a rotation changes with its angle at no less than this rate, even at half a turn. */
#define MIN_CHORD_SLOPE 0.1

typedef struct SoftEqualityError {
    vec3 offset, rotation;
    real angle, chord;
    real slope; /* of the chord by the angle, or 1 for the position */
    real depth;
} SoftEqualityError;

/* Both parts of a soft weld have one impedance, from the whole of its error. MuJoCo measures the
 * rotation by its chord. */
STX_INLINE SoftEqualityError soft_equality_error(const Pack *p, int equality, const FrameState *a,
                                                 const FrameState *b) {
    SoftEqualityError e;
    e.offset = frame_offset(a, b);
    e.rotation = frame_rotation_between(a, b);
    e.angle = norm(e.rotation);
    SineCosine half = sine_cosine(e.angle * K(0.5));
    e.chord = 2 * half.sine;
    e.slope = p->plan->groups[equality].kind == EQ_POINT
                  ? ONE
                  : rmax(half.cosine, splat(K(MIN_CHORD_SLOPE)));
    e.depth = square_root(add_dot(square(e.chord * PARAM(p, BodyEqualityParams, equality, lever)),
                                  e.offset, e.offset));
    return e;
}

STX_INLINE void soften_body_equality(const Pack *p, int equality, const FrameState *a,
                                     const FrameState *b, BodyEqualityState *state) {
    SoftEqualityError e = soft_equality_error(p, equality, a, b);
    SoftLaw law = soft_law(p, PARAM_WORDS(p, BodyEqualityParams, equality, softness), e.depth);
    vec3 error = p->plan->groups[equality].kind == EQ_POINT
                     ? e.offset
                     : mul(e.rotation, e.chord / rmax(e.angle * e.slope, splat(K(1e-20))));
    state->position_bias = add_scaled(mul(error, law.by_error), state->velocity, law.by_velocity);
    state->acceleration =
        mul(state->acceleration, splat(2)); /* MuJoCo's rows act on accelerations. */
    state->compliance = law.compliance / square(e.slope);
}

STX_NOINLINE BodyEqualityState body_equality_state(const Pack *p, int equality) {
    FrameState a = equality_frame(p, equality, 0), b = equality_frame(p, equality, 1);
    bool is_point = p->plan->groups[equality].kind == EQ_POINT;
    BodyEqualityState state;
    state.point[0] = a.pose.position;
    state.point[1] = b.pose.position;
    if (is_point) {
        state.error = frame_offset(&a, &b);
        state.velocity = sub(frame_velocity(&a), frame_velocity(&b));
        state.acceleration = sub(frame_acceleration(&a), frame_acceleration(&b));
    } else {
        state.error = frame_rotation_between(&a, &b);
        state.velocity = sub(a.velocity.w, b.velocity.w);
        state.acceleration = sub(a.acceleration.w, b.acceleration.w);
    }
    state.position_bias = equality_position_bias(
        p, state.error, K(is_point ? MAX_EQUALITY_SPEED : MAX_EQUALITY_ANGULAR_SPEED));
    state.compliance = ZERO;
    if (is_soft(PARAM_WORDS(p, BodyEqualityParams, equality, softness)))
        soften_body_equality(p, equality, &a, &b, &state);
    mask is_off = is_switched_off(p, p->plan->body_equalities[equality].equality);
    state.position_bias = sel3(is_off, zero3(), state.position_bias);
    state.compliance = sel(is_off, splat(K(OFF_COMPLIANCE)), state.compliance);
    return state;
}

STX_INLINE BodyConstraintData body_equality_data(const Pack *p, int equality) {
    BodyEqualityState state = body_equality_state(p, equality);
    BodyConstraintData data = zero_constraint_data();
    data.point[0] = state.point[0];
    data.point[1] = state.point[1];
    data.offset = add_scaled(add(state.velocity, state.position_bias), state.acceleration,
                             splat(p->timestep / 2));
    data.position_bias = -norm(state.position_bias);
    data.compliance = state.compliance;
    return data;
}

STX_NOINLINE void add_body_equalities(const Pack *p, mask healthy) {
    TEAM_FOR(equality, p->plan->count.body_equalities) {
        ConstraintSink sink = make_sink(&p->plan->groups[equality], equality);
        BodyConstraintData data = body_equality_data(p, equality);
        const int32_t no_geoms[LANES] = {0};
        LaneKeys keys = {ZERO, no_geoms, equality - p->plan->count.body_equalities};
        if (any_lane(healthy))
            store_constraint(p, &sink, p->plan->groups[equality].kind, &data, &keys, healthy);
    }
}
