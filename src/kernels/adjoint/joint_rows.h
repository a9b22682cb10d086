/* Differentiates the terms of the joint rows; see constraints/joint_rows.h. */
#pragma once

#include "kernels/adjoint/joint_forces.h"
#include "kernels/adjoint/stabilization.h"

/* Returns the cotangent of the coordinate that a limit acts on. */
STX_NOINLINE Coordinate limit_row_adjoint(const Adjoint *a, int row, Coordinate c, real of_u) {
    const Pack *p = a->p;
    ActiveLimit limit = active_limit(p, row, c);
    const RowData *data = &p->row[row];
    real load = limit.sign * p->row_impulse[row];
    Coordinate of = {ZERO, of_u};
    if (is_soft_row(p, row)) {
        SoftResponse response = soft_response(p, ROW_SOFTNESS(p, row), limit.separation,
                                              limit.normal_velocity, data->compliance * load);
        of.length = of_u * response.by_error;
        of.speed = mad(of_u, response.by_speed, of_u);
    } else {
        real speed = speed_beyond_slop(p, data->position_bias, dof_lever(p, row_dof(p, row)));
        of.length = of_u *
                    position_bias_slope(p, limit.separation, data->position_bias,
                                        limit_recovery_speed(p, row)) *
                    recovery_slope(limit.separation, speed, ONE, data->compliance, load);
        real lever = row_lever(p, row);
        of.speed -= limit.sign * lever *
                    recovery_impulse_adjoint(a, row_link(p, row), -lever * limit.normal_velocity,
                                             -of_u * data->compliance * p->row_impulse[row], false);
    }
    return of;
}

/* Returns the cotangent of the bound of dry friction. */
STX_INLINE real friction_row_adjoint(const Adjoint *a, int row) {
    return a->p->timestep * a->rows[row].saturation * row_velocity(a->p, row, a->z);
}

/* Returns the cotangent of a row's coefficient on a dof, through J^T lambda and J dv. */
STX_INLINE real coefficient_adjoint(const Adjoint *a, int row, int dof, real of_u) {
    return mad(a->p->row_impulse[row], a->z[dof], of_u * a->record.dv[dof]);
}

STX_INLINE void single_joint_row_adjoint(const Adjoint *a, int row, real of_u) {
    const Pack *p = a->p;
    const Joint *joint = row_joint(p, row);
    int dof = row_dof(p, row);
    if (p->plan->rows[row].kind == ROW_FRICTION) {
        a->qvel[dof] += of_u;
        add_to_param(a, FIELD_dof_frictionloss, dof, friction_row_adjoint(a, row));
        return;
    }
    if (!any_lane(less(ZERO, a->rows[row].gain[CONTACT_SYSTEM] + rabs(p->row_impulse[row]))))
        return;
    vec3 axis;
    Coordinate c = joint_coordinate(p, row, &axis), of = limit_row_adjoint(a, row, c, of_u);
    if (joint->type != JOINT_BALL) {
        a->qpos[dof] += of.length;
        a->qvel[dof] += of.speed;
        return;
    }
    vec3 of_axis = mul(load3(p->qvel + dof), of.speed), rotation = mul(axis, c.length);
    of_axis = add(of_axis, v3(coefficient_adjoint(a, row, dof, of_u),
                              coefficient_adjoint(a, row, dof + 1, of_u),
                              coefficient_adjoint(a, row, dof + 2, of_u)));
    add_to3(a->qvel + dof, mul(axis, of.speed));
    add_to3(a->qpos + dof,
            quat_log_adjoint(rotation,
                             add_scaled(normalized_adjoint(rotation, of_axis), axis, of.length)));
}

/* Returns the cotangent of the second factor. */
STX_INLINE real set_coefficients_adjoint(const Adjoint *a, int row, real first, real second,
                                         real of_u) {
    const Pack *p = a->p;
    real of_second = ZERO;
    FOR_ROW_ENTRIES(entry, p, row) {
        int index = p->plan->row_entries[entry].moment_entry;
        bool is_first =
            p->plan->moment_entries[index].transmission == p->plan->rows[row].transmission[0];
        real of_coefficient = coefficient_adjoint(a, row, p->plan->row_entries[entry].dof, of_u);
        moment_arm_adjoint(a, index, (is_first ? first : second) * of_coefficient);
        of_second += is_first ? ZERO : of_coefficient * moment_arm(p, index);
    }
    return of_second;
}

STX_NOINLINE void equality_row_adjoint(const Adjoint *a, int row, real of_u) {
    const Pack *p = a->p;
    const int *transmission = p->plan->rows[row].transmission;
    EqualityState state = equality_state(p, row);
    real compliance = p->row[row].compliance, impulse = p->row_impulse[row];
    of_u *= state.activity;
    Coordinate of = {ZERO, of_u};
    if (is_soft(ROW_SOFTNESS(p, row))) {
        SoftResponse response =
            soft_response(p, ROW_SOFTNESS(p, row), state.error, state.speed, compliance * impulse);
        of.length = of_u * response.by_error;
        of.speed = mad(of_u, response.by_speed, of_u);
    } else {
        real size = rabs(state.position_bias);
        real of_bias = of_u * mad(impulse * state.position_bias,
                                  equality_recovery_slope(p, compliance, size), ONE);
        of.length = sel(less(size, splat(K(MAX_EQUALITY_SPEED))),
                        K(EQUALITY_BAUMGARTE) / p->timestep * of_bias, ZERO);
    }
    transmission_coordinate_adjoint(a, transmission[0], of);
    real of_slope = -set_coefficients_adjoint(a, row, state.activity, -state.slope, of_u);
    if (transmission[1] == NONE)
        return;
    Coordinate driver = displacement(p, transmission[1]);
    real of_curvature = -p->timestep * of_u * driver.speed;
    real steepening = mad(12 * ROW_VALUE(p, row, 4), driver.length, 3 * ROW_VALUE(p, row, 3));
    Coordinate of_driver = {2 * state.half_curvature * (of_slope - of.speed * driver.speed) -
                                state.slope * of.length + of_curvature * driver.speed * steepening,
                            2 * state.half_curvature * of_curvature - state.slope * of.speed};
    transmission_coordinate_adjoint(a, transmission[1], of_driver);
}

STX_NOINLINE void transmission_row_adjoint(const Adjoint *a, int index, real of_u) {
    const Pack *p = a->p;
    const JointRow *row = &p->plan->rows[index];
    int transmission = row->transmission[0];
    set_coefficients_adjoint(a, index, ONE, ZERO, of_u);
    if (row->kind == ROW_SERVO) {
        LinearizedForce actuation = linearize_transmission(p, transmission),
                        of = servo_row_adjoint(a, index, &actuation);
        linearize_transmission_adjoint(a, transmission, &of);
        return;
    }
    Coordinate of = {ZERO, of_u};
    if (row->kind == ROW_FRICTION)
        add_to_param(a, FIELD_tendon_frictionloss, transmission - p->plan->count.actuators,
                     friction_row_adjoint(a, index));
    else
        of = limit_row_adjoint(a, index, transmission_coordinate(p, transmission), of_u);
    transmission_coordinate_adjoint(a, transmission, of);
}

STX_NOINLINE void joint_rows_adjoint(const Adjoint *a) {
    for (int index = 0; index < a->p->plan->count.rows; index++) {
        const JointRow *row = &a->p->plan->rows[index];
        real of_u = -a->row_multipliers[2 * (ptrdiff_t)index];
        if (row->kind == ROW_EQUALITY)
            equality_row_adjoint(a, index, of_u);
        else if (row->transmission[0] != NONE)
            transmission_row_adjoint(a, index, of_u);
        else if (row->kind != ROW_SERVO)
            single_joint_row_adjoint(a, index, of_u);
    }
}
