/* Builds the joint rows: scalar constraints in joint space for limits, dry friction, equalities and
 * servos. Each nonzero of a row's Jacobian is a row entry. */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/dynamics/joint_forces.h"
#include "kernels/math/compensated.h"

#define FOR_ROW_ENTRIES(entry, p, row)                                                             \
    for (int entry = (p)->plan->rows[row].first_entry; entry != NONE;                              \
         entry = (p)->plan->row_entries[entry].next)

#define ROW_VALUE(p, row, k) word_at(ENTRY_WORDS(p, RowParams, row), k)

STX_INLINE mask row_is_active(const Pack *p, int row) {
    return less(p->row[row].low, p->row[row].high) | less(ZERO, p->row[row].compliance);
}

STX_INLINE real limit_sign(const RowData *data) {
    return sign_of(data->low + data->high);
}

STX_INLINE int row_dof(const Pack *p, int row) {
    return p->plan->rows[row].dof;
}

STX_INLINE int row_link(const Pack *p, int row) {
    return p->plan->dofs[row_dof(p, row)].link;
}

/* Returns the length that converts a dof's speed to a linear one. */
STX_INLINE scalar dof_lever(const Pack *p, int dof) {
    return K(p->plan->dofs[dof].slides ? 1 : TYPICAL_LEVER);
}

STX_INLINE const Joint *row_joint(const Pack *p, int row) {
    return &p->plan->joints[p->plan->dofs[row_dof(p, row)].joint];
}

/* Returns J v. */
STX_INLINE real row_velocity(const Pack *p, int row, const real *v) {
    real sum = ZERO;
    FOR_ROW_ENTRIES(entry, p, row) {
        sum = mad(p->coefficient[entry], v[p->plan->row_entries[entry].dof], sum);
    }
    return sum;
}

/* An ActiveLimit is the end of a range that a row enforces in this step. Its impulse has the sign
 * `sign`. */
typedef struct ActiveLimit {
    real separation, normal_velocity, sign;
} ActiveLimit;

STX_INLINE ActiveLimit active_limit(const Pack *p, int row, Coordinate c) {
    RowKind kind = p->plan->rows[row].kind;
    real below = c.length - PARAM(p, RowEnds, row, low),
         above = PARAM(p, RowEnds, row, high) - c.length;
    mask lower = kind == ROW_LOWER_LIMIT ? all_lanes() : no_lanes();
    if (kind == ROW_NEARER_LIMIT)
        lower = less(mad(splat(2 * p->timestep), c.speed, below), above);
    real sign = sel(lower, ONE, -ONE);
    ActiveLimit limit = {sel(lower, below, above), sign * c.speed, sign};
    return limit;
}

#define ROW_SOFTNESS(p, row) PARAM_WORDS(p, RowParams, row, softness)

/* A soft limit exists only while it is passed, as in MuJoCo. */
STX_INLINE RowData soft_limit_row(const Pack *p, int row, ActiveLimit limit) {
    SoftLaw law = soft_law(p, ROW_SOFTNESS(p, row), rabs(limit.separation));
    mask is_passed = less(limit.separation, ZERO);
    real offset = limit.normal_velocity + soft_bias(&law, limit.separation, limit.normal_velocity);
    real bound = limit.sign * UNBOUNDED;

    RowData data = {limit.sign * sel(is_passed, offset, splat(K(IGNORED_APPROACH))),
                    sel(is_passed, law.compliance, ZERO), rmin(bound, ZERO), rmax(bound, ZERO),
                    ZERO};
    return data;
}

STX_INLINE bool is_soft_row(const Pack *p, int row) {
    return p->plan->has_softness && is_soft(ROW_SOFTNESS(p, row));
}

/* Returns the speed at which a limit recovers at most, unless it is far outside its range. */
STX_INLINE real limit_recovery_speed(const Pack *p, int row) {
    int transmission = p->plan->rows[row].transmission[0];
    bool in_metres = transmission == NONE
                         ? row_joint(p, row)->type == JOINT_SLIDE
                         : p->plan->transmissions[transmission].kind == TRANSMISSION_PATH;
    return splat(K(in_metres ? MAX_DEPENETRATION_SPEED : MAX_DEPENETRATION_ANGULAR_SPEED));
}

STX_INLINE RowData limit_row(const Pack *p, int row, ActiveLimit limit) {
    if (is_soft_row(p, row))
        return soft_limit_row(p, row, limit);
    real bias = position_bias(
        p, limit.separation, splat(K(BAUMGARTE) / p->timestep),
        rmax(limit_recovery_speed(p, row), limit.separation * K(-1 / LIMIT_RETURN_TIME)));
    real bound = limit.sign * UNBOUNDED;
    RowData data = {limit.sign * (limit.normal_velocity + rmax(bias, ZERO)), ZERO,
                    rmin(bound, ZERO), rmax(bound, ZERO), rmin(bias, ZERO)};
    return data;
}

/* Returns the coordinate that a joint's limit acts on. For a ball joint that is the angle of
 * rotation, and `axis` receives the axis. */
STX_INLINE Coordinate joint_coordinate(const Pack *p, int row, vec3 *axis) {
    const Joint *joint = row_joint(p, row);
    Coordinate c = {p->qpos[joint->qpos], p->qvel[joint->dof]};
    *axis = unit3(0);
    if (joint->type == JOINT_BALL) {
        vec3 rotation = quat_log(load_quat(p->qpos + joint->qpos));
        c.length = norm(rotation);
        *axis = sel3(less(splat(K(1e-9)), c.length), mul(rotation, ONE / c.length), unit3(0));
        c.speed = dot(*axis, load3(p->qvel + joint->dof));
    }
    return c;
}

STX_INLINE RowData friction_row(const Pack *p, real speed, real force) {
    RowData data = {speed, ZERO, -p->timestep * force, p->timestep * force, ZERO};
    return data;
}

/* Builds the limit or the dry friction of a single joint. */
STX_INLINE RowData single_joint_row(const Pack *p, int row) {
    int dof = row_dof(p, row);
    vec3 axis = unit3(0);
    RowData data = p->plan->rows[row].kind == ROW_FRICTION
                       ? friction_row(p, p->qvel[dof], PARAM(p, DofParams, dof, friction))
                       : limit_row(p, row, active_limit(p, row, joint_coordinate(p, row, &axis)));
    FOR_ROW_ENTRIES(entry, p, row) {
        p->coefficient[entry] = component(axis, p->plan->row_entries[entry].dof - dof);
    }
    return data;
}

/* Returns a transmission's coordinate, with its length measured from that at qpos0. */
STX_INLINE Coordinate displacement(const Pack *p, int index) {
    const Transmission *transmission = &p->plan->transmissions[index];
    Coordinate c = transmission_coordinate(p, index);
    c.length -= PARAM(p, TransmissionParams, index, length0);
    FOR_RANGE(moment, transmission->moment_entries) {
        int qpos = p->plan->joints[p->plan->dofs[p->plan->moment_entries[moment].dof].joint].qpos;
        if (transmission->moments == NONE)
            c.length = mad(-moment_arm(p, moment), PARAM(p, Qpos0Params, qpos, position), c.length);
    }
    return c;
}

/* Returns the error of an equality between joints or fixed tendons. Endless joints have angles
 * whose digits cancel in it, so its linear part is summed to twice the precision. */
STX_INLINE real gear_error(const Pack *p, int row, real driver) {
    real rest =
        mad(mad(ROW_VALUE(p, row, 4), driver, ROW_VALUE(p, row, 3)), driver, ROW_VALUE(p, row, 2));
    real sum = ZERO, low = -mad(rest, square(driver), ROW_VALUE(p, row, 0));
    for (int side = 0; side < 2 && p->plan->rows[row].transmission[side] != NONE; side++) {
        int index = p->plan->rows[row].transmission[side];
        real factor = side ? -ROW_VALUE(p, row, 1) : ONE;
        low = mad(-factor, PARAM(p, TransmissionParams, index, length0), low);
        FOR_RANGE(moment, p->plan->transmissions[index].moment_entries) {
            int qpos =
                p->plan->joints[p->plan->dofs[p->plan->moment_entries[moment].dof].joint].qpos;
            real gear = factor * moment_arm(p, moment);
            low =
                mad(gear, p->qpos_compensation[qpos] - PARAM(p, Qpos0Params, qpos, position), low);
            add_exact_product(&sum, &low, gear, p->qpos[qpos]);
        }
    }
    return sum + low;
}

/* A joint or tendon equality holds its first displacement at a quartic polynomial of the second. */
typedef struct EqualityState {
    real error, speed;
    real half_acceleration;     /* half the error's acceleration at constant joint speeds */
    real position_bias;         /* the part of e that corrects the error */
    real slope, half_curvature; /* the quartic's derivatives */
    real compliance;            /* zero unless it is soft */
    real activity;              /* 1, or 0 where it is switched off, as all the rest then is */
} EqualityState;

STX_NOINLINE EqualityState equality_state(const Pack *p, int row) {
    const int *transmission = p->plan->rows[row].transmission;
    Coordinate follower = displacement(p, transmission[0]), driver = {ZERO, ZERO};
    if (transmission[1] != NONE)
        driver = displacement(p, transmission[1]);
    real value = ZERO, slope = ZERO, half_curvature = ZERO;
    UNROLLED
    for (int power = 4; power >= 0; power--) {
        half_curvature = mad(half_curvature, driver.length, slope);
        slope = mad(slope, driver.length, value);
        value = mad(value, driver.length, ROW_VALUE(p, row, power));
    }
    real error = follower.length - value;
    if (p->plan->transmissions[transmission[0]].moments == NONE &&
        (transmission[1] == NONE || p->plan->transmissions[transmission[1]].moments == NONE))
        error = gear_error(p, row, driver.length);

    EqualityState state = {error,
                           mad(-slope, driver.speed, follower.speed),
                           -half_curvature * square(driver.speed),
                           clamp(error * (K(EQUALITY_BAUMGARTE) / p->timestep),
                                 splat(K(-MAX_EQUALITY_SPEED)), splat(K(MAX_EQUALITY_SPEED))),
                           slope,
                           half_curvature,
                           ZERO,
                           ONE};
    if (is_soft(ROW_SOFTNESS(p, row))) {
        SoftLaw law = soft_law(p, ROW_SOFTNESS(p, row), rabs(error));
        state.position_bias = soft_bias(&law, error, state.speed);
        state.compliance = law.compliance;
    }
    const EqualityState off = {ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO};
    store_words_if(&state, is_switched_off(p, p->plan->rows[row].equality), &off,
                   WORDS(EqualityState));
    return state;
}

/* Sets J to the moment arms of the row's two transmissions, each times its factor. */
STX_INLINE void set_coefficients(const Pack *p, int row, real first, real second) {
    FOR_ROW_ENTRIES(entry, p, row) {
        int index = p->plan->row_entries[entry].moment_entry;
        bool is_first =
            p->plan->moment_entries[index].transmission == p->plan->rows[row].transmission[0];
        p->coefficient[entry] = (is_first ? first : second) * moment_arm(p, index);
    }
}

STX_NOINLINE void transmission_row(const Pack *p, int index) {
    const JointRow *row = &p->plan->rows[index];
    real activity = ONE, slope = ZERO;
    if (row->kind == ROW_EQUALITY) {
        EqualityState state = equality_state(p, index);
        RowData data = {state.speed + p->timestep * state.half_acceleration + state.position_bias,
                        state.compliance, -UNBOUNDED * state.activity, UNBOUNDED * state.activity,
                        sel(less(ZERO, state.compliance), ZERO, -rabs(state.position_bias))};
        p->row[index] = data;
        activity = state.activity;
        slope = state.slope;
    } else if (row->kind == ROW_SERVO) {
        LinearizedForce actuation = linearize_transmission(p, row->transmission[0]);
        p->row[index] = servo_row(p, &actuation, row_dof(p, index));
        if (is_rigid_transmission(p->plan, row->transmission[0]))
            p->row[index].compliance = ZERO;
    } else {
        Coordinate c = transmission_coordinate(p, row->transmission[0]);
        p->row[index] = row->kind == ROW_FRICTION
                            ? friction_row(p, c.speed, PARAM(p, RowEnds, index, high))
                            : limit_row(p, index, active_limit(p, index, c));
    }
    set_coefficients(p, index, activity, -slope);
}

STX_STAGE void joint_rows(const Pack *p) {
    TEAM_FOR(index, p->plan->count.rows) {
        const JointRow *row = &p->plan->rows[index];
        if (row->transmission[0] != NONE)
            transmission_row(in_memory(p), index);
        else if (row->kind != ROW_SERVO) /* joint_forces() builds the servo of a single joint. */
            p->row[index] = single_joint_row(p, index);
    }
}

STX_INLINE real entry_invweight(const Pack *p, int entry) {
    return PARAM(p, DofWeight, p->plan->row_entries[entry].dof, invweight);
}

/* A row's inverse weight is at least this. */
#define MIN_ROW_WEIGHT 1e-10 /* of the inverse weight of its first dof */

/* Returns the sum of coefficient^2 * invweight over a row's entries. The sum has a floor, since all
 * moment arms of a spatial tendon can vanish. */
STX_INLINE real row_invweight(const Pack *p, int row) {
    real sum = ZERO;
    FOR_ROW_ENTRIES(entry, p, row) {
        sum = mad(square(p->coefficient[entry]), entry_invweight(p, entry), sum);
    }
    return rmax(sum, K(MIN_ROW_WEIGHT) * entry_invweight(p, p->plan->rows[row].first_entry));
}
