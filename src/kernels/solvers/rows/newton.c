/* The non-smooth Newton method follows Macklin, Erleben, Mueller, Chentanez, Jeschke and
 * Makoviychuk, "Non-Smooth Newton Methods for Deformable Multi-Body Dynamics".
 *
 * With the rows of complementarity.h, H = A + K and m = A dv - b - J^T lambda, a step solves
 *
 *     (J H^-1 J^T + R + c / a + eps diag G) dlambda = J H^-1 m - phi / a
 *     dv += t H^-1 (J^T dlambda - m),    lambda += t dlambda
 *
 * by the conjugate residual method of pcr.h. A row whose a is nearly zero leaves the system, with
 * dlambda = -phi / c. The damping t halves when the residual rises.
 *
 * Equalities, and contacts if asked, are evaluated again at each iterate's positions. Their J then
 * changes with dv, and K is a diagonal estimate of the resulting geometric stiffness:
 *
 *     K_j = max(0, -[(J - J_before)^T lambda]_j / (dv - dv_before)_j) */
#include "kernels/constraints/relinearize.h"
#include "kernels/model/solver_constants.h"
#include "kernels/solvers/rows/complementarity.h"
#include "kernels/solvers/rows/convergence.h"
#include "kernels/solvers/rows/pcr.h"
#include "kernels/solvers/rows/solvers.h"

/* Newton's method keeps these vectors of dofs. */
enum {
    NEWTON_DV = OWN_DOF_VECTORS, /* the iterate's dv */
    NEWTON_EVALUATED,            /* the dv at which the rows were last evaluated */
    NEWTON_DIAGONAL,             /* the pack's `diagonal` without K */
    NEWTON_IMPULSE,              /* the pack's `impulse` without K */
    NEWTON_STIFFNESS             /* K */
};

/* A row leaves the linear system unless the coefficient a of its equation exceeds this. */
#define NEWTON_MIN_VELOCITY_WEIGHT 1e-4 /* pure number */

/* Sets PCR_X to dlambda for the rows that leave the system, and PCR_Z to the right-hand side of the
 * others. */
STX_INLINE void build_block_step(const RowSystem *s, RowBlock *b, const real *w) {
    Equation rows[3];
    vec3 u = biased_block_velocity(s, b, w, b->vector[IMPULSE]),
         dynamics_error = sub(u, b->vector[VELOCITY]);
    vec3 compliances = row_compliances(b);
    vec3 diagonal = sub(v3(b->delassus.xx, b->delassus.yy, b->delassus.zz), compliances);
    mask present = lanes_mask(b->lanes);
    linearize_block(s, b, u, rows);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        Equation e = rows[k];
        mask stays = present & less(splat(K(NEWTON_MIN_VELOCITY_WEIGHT)), e.a);
        real own = mad(splat(K(NEWTON_REGULARIZATION)), b->g, component(compliances, k));
        real compliance = sel(stays, e.c / e.a + own, ZERO);
        set_component(&b->vector[PCR_X], k, sel(and_not(present, stays), -e.phi / e.c, ZERO));
        set_component(&b->vector[PCR_Z], k,
                      sel(stays, component(dynamics_error, k) - e.phi / e.a, ZERO));
        set_component(&b->vector[PCR_COMPLIANCE], k, compliance);
        set_component(&b->vector[PCR_INVERSE], k,
                      sel(stays, ONE / (component(diagonal, k) + compliance), ZERO));
    }
}

/* Takes a Newton step, scaled by `damping`. evaluate() must have run. */
STX_NOINLINE void take_damped_step(const RowSystem *s, real damping) {
    real *dv = dof_vector(s, NEWTON_DV), *w = dof_vector(s, DOF_IMPULSE), *target = s->pack.probe;
    to_mass_scaled(s, dv, w);
    TEAM_BLOCKS(b, s) {
        build_block_step(s, b, w);
    }
    apply_impulses(s, PCR_X, NULL, w);
    TEAM_BLOCKS(b, s) {
        b->vector[PCR_Z] = sub(b->vector[PCR_Z], block_velocity(s, b, w));
    }
    conjugate_residual(s);
    apply_impulses(s, PCR_X, dof_vector(s, SCALED_DV), w);
    from_mass_scaled(s, w, target);
    TEAM_FOR(dof, s->dofs) {
        dv[dof] = mad(damping, target[dof] - dv[dof], dv[dof]);
    }
    TEAM_BLOCKS(b, s) {
        b->vector[IMPULSE] = add_scaled(b->vector[IMPULSE], b->vector[PCR_X], damping);
    }
    team_sync();
}

STX_INLINE void add_relinearized_force(const RowSystem *s, const RowBlock *b, vec3 impulse,
                                       const DofPartition *part, real *forces) {
    const Plan *plan = s->pack.plan;
    for (int side = 0; side < 2 && b->link[side] != NONE; side++) {
        vec6 wrench = side_wrench(b, side, rotate(b->axes, impulse));
        for (int dof = last_dof(plan, b->link[side]); dof != NONE; dof = plan->dofs[dof].parent)
            if (owns(part, dof))
                forces[dof] = add_dot6(forces[dof], s->moved->axis[dof], wrench);
    }
    if (b->row == NONE)
        return;
    FOR_ROW_ENTRIES(entry, &s->pack, b->row) {
        int dof = plan->row_entries[entry].dof;
        if (owns(part, dof))
            forces[dof] = mad(s->moved->coefficient[entry], impulse.x, forces[dof]);
    }
}

/* Adds sign J^T lambda of the relinearized rows to `forces`. */
STX_NOINLINE void add_relinearized_forces(const RowSystem *s, scalar sign, real *forces) {
    TEAM_PARTITIONS(number, s) {
        DofPartition part = make_partition(s, number);
        PARTITION_BLOCKS(b, s, part) {
            if (b->relinearized)
                add_relinearized_force(s, b, mul(b->vector[IMPULSE], splat(sign)), &part, forces);
        }
    }
    team_sync();
}

STX_INLINE void move_rows(RowSystem *s, const Trial *trial) {
    move_trial(trial, dof_vector(s, NEWTON_EVALUATED));
    s->moved = &trial->after;
    TEAM_BLOCKS(b, s) {
        if (!b->relinearized)
            continue;
        vec3 offset =
            b->row != NONE
                ? v3(relinearize_row(trial, b->row), ZERO, ZERO)
                : unrotate(b->axes, relinearize_body_constraint(
                                        trial, constraint_at(&s->pack, b->contact), b->point));
        b->offset = sel3(lanes_mask(b->lanes), offset, zero3());
    }
    team_sync();
}

/* A dof's velocity must change by this much to give a secant for the geometric stiffness. */
#define NEWTON_MIN_SECANT 1e-3 /* of the largest change of any dof */

/* Evaluates the rows at the iterate in `lanes`, and adds K to the pack's A and b. If `trial` is
 * NULL, only the elements change. */
STX_NOINLINE void relinearize(RowSystem *s, const Trial *trial, mask lanes,
                              bool estimates_stiffness) {
    const Pack *p = &s->pack;
    real *dv = dof_vector(s, NEWTON_DV), *evaluated = dof_vector(s, NEWTON_EVALUATED);
    real *forces = dof_vector(s, DOF_IMPULSE), *dv_change = dof_vector(s, SCALED_DV),
         largest = ZERO;
    real *stiffness = dof_vector(s, NEWTON_STIFFNESS);
    TEAM_FOR(dof, s->dofs) {
        dv_change[dof] = sel(lanes, dv[dof] - evaluated[dof], ZERO);
        evaluated[dof] = sel(lanes, dv[dof], evaluated[dof]);
        largest = rmax(largest, rabs(dv_change[dof]));
        forces[dof] = ZERO;
    }
    real min_change = rmax(K(NEWTON_MIN_SECANT) * system_max(s, largest),
                           splat(K(NEWTON_MIN_DISPLACEMENT) / p->timestep));
    if (trial) {
        add_relinearized_forces(s, 1, forces);
        move_rows(s, trial);
        add_relinearized_forces(s, -1, forces);
    }
    if (p->plan->count.flexes)
        linearize_elements(s, evaluated);
    TEAM_FOR(dof, s->dofs) {
        if (estimates_stiffness)
            stiffness[dof] = sel(less(min_change, rabs(dv_change[dof])),
                                 rmax(forces[dof] / dv_change[dof], ZERO), stiffness[dof]);
        real added = IS_LARGE ? stiffness[dof] + twisting_stiffness(p, dof) : stiffness[dof];
        p->diagonal[dof] = dof_vector(s, NEWTON_DIAGONAL)[dof] + added;
        p->impulse[dof] = mad(added, evaluated[dof], dof_vector(s, NEWTON_IMPULSE)[dof]);
    }
    mass_scale(s);
}

/* Starts from the pack's dv, and returns whether the model has rows to relinearize. */
STX_INLINE bool start_newton(const RowSystem *s) {
    const Pack *p = &s->pack;
    if (p->plan->count.flexes)
        limit_warm_start(p);
    TEAM_FOR(dof, s->dofs) {
        dof_vector(s, NEWTON_DV)[dof] = dof_vector(s, NEWTON_EVALUATED)[dof] = p->dv[dof];
        dof_vector(s, NEWTON_DIAGONAL)[dof] = p->diagonal[dof];
        dof_vector(s, NEWTON_IMPULSE)[dof] = p->impulse[dof];
        dof_vector(s, NEWTON_STIFFNESS)[dof] = ZERO;
    }
    TEAM_BLOCKS(b, s) {
        b->relinearized = b->row != NONE
                              ? relinearizes_row(p, b->row)
                              : b->contact != NONE &&
                                    relinearizes_body_constraint(p, constraint_at(p, b->contact));
    }
    team_sync();
    return has_rows_to_relinearize(p);
}

/* The damped step shrinks by this factor when the residual rises. */
#define NEWTON_STEP_DECAY 0.5 /* factor */

/* The damped step otherwise grows by this factor, up to NEWTON_MAX_STEP. */
#define NEWTON_STEP_GROWTH 1.1 /* factor */

/* The damped step shrinks no further than this. */
#define NEWTON_MIN_STEP 0.2 /* of a Newton step */

STX_EXTERN void TARGET_NAME(solve_newton)(RowSystem *s) {
    Trial storage, *trial = start_newton(s) ? &storage : NULL;
    bool relinearizes =
        trial || (s->pack.plan->count.flexes && s->options.relinearized != RELINEARIZE_NONE);
    real damping = splat(K(NEWTON_MAX_STEP)), previous_residual = splat(UNBOUNDED);
    if (trial)
        init_trial(&s->pack, trial);
    if (relinearizes)
        relinearize(s, trial, all_lanes(), false);
    evaluate(s, IMPULSE);
    for (int iteration = 1;; iteration++) {
        take_damped_step(s, damping);
        /* At a small enough residual, new positions would add only their own round-off. */
        if (relinearizes)
            relinearize(
                s, trial,
                less(splat(K(NEWTON_MIN_DISPLACEMENT) / s->pack.timestep), previous_residual),
                true);
        evaluate(s, IMPULSE);
        if (!should_continue(s, iteration, dof_vector(s, SCALED_DV), KEEP_BEST))
            return;
        damping = sel(less(previous_residual, s->latest_residual),
                      rmax(damping * K(NEWTON_STEP_DECAY), splat(K(NEWTON_MIN_STEP))),
                      rmin(damping * K(NEWTON_STEP_GROWTH), splat(K(NEWTON_MAX_STEP))));
        previous_residual = s->latest_residual;
    }
}
