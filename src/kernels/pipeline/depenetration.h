/* Removes penetration by post-stabilisation, from Tasora and Anitescu, "A matrix-free cone
 * complementarity approach for solving large-scale, nonsmooth, rigid body dynamics".
 *
 * The velocity solve only keeps penetrations from growing. A position solve, without forces or
 * friction,
 *
 *     A shift = J^T lambda,    u = J shift + (separation at the end of the step) / h
 *
 * then finds the smallest motion that removes them. That shift changes the positions alone, so it
 * adds no velocity. Compliant contacts take no part, since their penetration is the deflection of
 * their spring. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/constraints/saved_solution.h"
#include "kernels/dynamics/integrate.h"
#include "kernels/linear/aba.h"

/* Returns the separation at the end of the step, divided by h. The withheld position bias holds
 * only the fraction BAUMGARTE of a penetration. */
STX_INLINE real final_separation(real normal_velocity, real withheld) {
    return mad(withheld, splat(K(1 / BAUMGARTE)), rmax(normal_velocity, ZERO));
}

STX_INLINE void build_constraint_depenetration(const Pack *p, BodyConstraint *c) {
    BodyConstraintData *data = &c->data;
    vec3 normal = row_normal(c), u = add(constraint_velocity(p, c), data->offset);
    real withheld = sel(less(ZERO, data->compliance), ZERO, rmin(data->position_bias, ZERO));
    data->offset =
        !is_contact(c->kind) ? zero3() : mul(normal, final_separation(dot(u, normal), withheld));
    data->friction = data->rolling = ZERO;
}

STX_INLINE void build_row_depenetration(const Pack *p, int row) {
    RowData *data = &p->row[row];
    real sign = limit_sign(data), u = row_velocity(p, row, p->dv) + data->offset;
    data->offset = is_limit(p->plan->rows[row].kind)
                       ? sign * final_separation(sign * u, data->position_bias)
                       : ZERO;
    if (p->plan->rows[row].kind == ROW_FRICTION)
        data->low = data->high = ZERO;
}

/* Saves the velocity solution, and turns the pack's problem into that of the position solve. */
STX_INLINE void build_depenetration(const Pack *p) {
    SavedSolution saved = saved_solution(p);
    STX_ASSERT(p->solves_positions);
    tree_propagate(p, p->dv);
    TEAM_FOR(index, *p->constraint_count) {
        build_constraint_depenetration(p, constraint_at(p, index));
        saved.impulse[index] = zero3();
    }
    TEAM_FOR(row, p->plan->count.rows) {
        build_row_depenetration(p, row);
        saved.row_impulse[row] = ZERO;
    }
    TEAM_FOR(dof, p->plan->count.dofs) {
        saved.dv[dof] = p->impulse[dof] = ZERO;
    }
    TEAM_FOR(link, p->plan->count.links) {
        p->bias[link] = zero6();
    }
    swap_solution(in_memory(p), &saved);
}

/* Restores the velocity solution, and saves the shift of the positions in its place. */
STX_NOINLINE void restore_velocity_solution(const Pack *p) {
    SavedSolution saved = saved_solution(p);
    swap_solution(p, &saved);
}

/* Adds the saved shift to the positions, and returns the lanes that are still healthy. */
STX_NOINLINE mask apply_depenetration(const Pack *p, mask healthy) {
    const real *shift = saved_solution(p).dv;
    team_sync();
    healthy = flag_invalid(p, healthy, all_within(shift, p->plan->count.dofs, K(MAX_VELOCITY)),
                           STX_WORLD_DIVERGED);
    TEAM_FOR(joint, p->plan->count.joints) {
        advance_joint(p, &p->plan->joints[joint], shift, healthy);
    }
    return healthy;
}
