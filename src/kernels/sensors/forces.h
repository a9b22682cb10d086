/* Writes the arrays of forces and accelerations, if the batch has them. They satisfy
 *
 *     M qacc + qfrc_bias = qfrc_passive + qfrc_actuator + qfrc_constraint + applied forces
 *
 * as the step goes to zero, since the forces are those at its start. The links' `bias` is free
 * after a solve, and holds each set of wrenches in turn. */
#pragma once

#include "kernels/constraints/joint_rows.h"
#include "kernels/sensors/subtree.h"
#include "kernels/sensors/subtree_centers.h"

STX_INLINE vec6 constraint_wrench(const Pack *p, const BodyConstraint *c, int side) {
    vec3 force = mul(on_side(from_rows(c, c->impulse), side), splat(1 / p->timestep));
    return row_wrench(is_angular(c->kind), c->data.point[side], force);
}

STX_INLINE vec6 add_side(const Pack *p, vec6 sum, const BodyConstraint *c, int side,
                         bool is_adhesion) {
    vec6 wrench = is_adhesion ? adhesion_wrench(c, side) : constraint_wrench(p, c, side);
    wrench = add6(sum, wrench);
    store_words_if(&sum, lanes_mask(c->lanes), &wrench, WORDS(vec6));
    return sum;
}

/* Returns the wrench of a link's constraints, or of their `adhesion`. Only a large world still has
 * its lists after a solve. */
STX_NOINLINE vec6 sum_sides(const Pack *p, int link, bool is_adhesion) {
    vec6 sum = zero6();
    if (IS_LARGE) {
        FOR_LINK_SIDES(entry, p, link) {
            sum = add_side(p, sum, constraint_at(p, entry >> 1), entry & 1, is_adhesion);
        }
    } else {
        for (int entry = 0; entry < 2 * *p->constraint_count; entry++) {
            const BodyConstraint *c = sorted_constraint(p, entry >> 1);
            if (c->link[entry & 1] == link)
                sum = add_side(p, sum, c, entry & 1, is_adhesion);
        }
    }
    return sum;
}

/* Returns the part of a generalised force that acts on a link. */
STX_INLINE vec6 link_share(const Pack *p, Field field, int link) {
    RigidInertia inertia;
    if (field == FIELD_qfrc_bias)
        return link_inertial_wrench(p, link, &inertia);
    if (field == FIELD_qfrc_constraint)
        return sum_sides(p, link, false);
    vec6 adhesion = p->plan->count.adhesive_surfaces ? sum_sides(p, link, true) : zero6();
    return field == FIELD_qfrc_passive ? add6(adhesion, passive_load(p, link).wrench) : adhesion;
}

/* Returns the part that acts on a dof itself. A servo's row is no constraint. */
STX_INLINE real dof_share(const Pack *p, Field field, int dof) {
    if (field == FIELD_qfrc_bias)
        return ZERO;
    real sum = field == FIELD_qfrc_passive ? passive_force(p, dof) : ZERO;
    if (field != FIELD_qfrc_constraint)
        return sum + transmission_force(p, dof, field == FIELD_qfrc_passive);
    FOR_RANGE(entry, p->plan->dofs[dof].row_entries) {
        int row = p->plan->row_entries[entry].row;
        if (p->plan->rows[row].kind != ROW_SERVO)
            sum = mad(p->coefficient[entry], p->row_impulse[row] * (1 / p->timestep), sum);
    }
    return sum;
}

STX_NOINLINE void write_generalized_force(const Pack *p, Field field, LaneSet lanes) {
    if (p->plan->count.adhesive_surfaces)
        start_adhesion(p, field == FIELD_qfrc_passive);
    if (p->plan->count.adhesive_surfaces && field == FIELD_qfrc_actuator)
        add_actuated_adhesion(p);
    TEAM_FOR(link, p->plan->count.links) {
        p->bias[link] = link_share(p, field, link);
    }
    team_sync();
    TEAM_FOR(tree, p->plan->count.trees) {
        Range links = tree_links(p->plan, tree);
        for (int link = links.end - 1; link > links.first; link--) {
            vec6 *parent = &p->bias[p->plan->links[link].parent];
            *parent = add6(*parent, p->bias[link]);
        }
    }
    team_sync();
    TEAM_FOR(dof, p->plan->count.dofs) {
        real force =
            add_dot6(dof_share(p, field, dof), p->axis[dof], p->bias[p->plan->dofs[dof].link]);
        put_word(p, field, dof, force, lanes);
    }
    team_sync();
}

/* As in MuJoCo, the world body gets no wrench. */
STX_INLINE void write_external_wrenches(const Pack *p, LaneSet lanes) {
    sum_link_subtrees(p);
    TEAM_RANGE(body, 1, p->plan->count.bodies) {
        FrameState at = inertial_frame(p, body);
        vec6 wrench = HAS_FIELD(p, xfrc_applied) ? applied_wrench(p, body, &at) : zero6();
        at.pose.position = reference_center(p, body, at.origin);
        wrench.w = add_cross(wrench.w, wrench.v, at.pose.position);
        Object own = {OBJECT_BODY, body};
        wrench = add_scaled6(wrench, subtract_external(p, own, &at, zero6()), -ONE);
        put_entry(p, FIELD_cfrc_ext, body, &wrench, WORDS(vec6), lanes);
    }
}

/* The frames must not have the solved accelerations yet. */
STX_NOINLINE void write_forces(const Pack *p, LaneSet lanes) {
    const Field generalized[] = {FIELD_qfrc_bias, FIELD_qfrc_passive, FIELD_qfrc_actuator,
                                 FIELD_qfrc_constraint};
    for (int k = 0; k < 4; k++)
        if (p->job->fields[generalized[k]])
            write_generalized_force(p, generalized[k], lanes);
    TEAM_FOR(actuator, HAS_FIELD(p, actuator_force) ? p->plan->count.actuators : 0) {
        put_word(p, FIELD_actuator_force, actuator, actuator_force(p, actuator), lanes);
    }
    TEAM_FOR(dof, HAS_FIELD(p, qacc) ? p->plan->count.dofs : 0) {
        put_word(p, FIELD_qacc, dof, p->dv[dof] * (1 / (end_weight(p->job) * p->timestep)), lanes);
    }
    if (HAS_FIELD(p, cfrc_ext))
        write_external_wrenches(p, lanes);
    team_sync();
}
