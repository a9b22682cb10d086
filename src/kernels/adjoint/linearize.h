/* Prepares the derivatives of a recorded step: assembles its problem again, reads the solution and
 * the contacts from the record, and factors the linear systems. No collider or solver runs. */
#pragma once

#include "kernels/adjoint/conditioning.h"
#include "kernels/adjoint/contacts.h"
#include "kernels/adjoint/velocity_products.h"
#include "kernels/pipeline/phases.h"

STX_INLINE void load_constraint(const Pack *p, const RecordedConstraint *recorded, int index,
                                mask healthy) {
    BodyConstraint *c = constraint_at(p, index);
    int group = (int)LANE(recorded->group, 0);
    init_constraint(p, c, &p->plan->groups[group], group,
                    (BodyConstraintKind)(int)LANE(recorded->kind, 0));
    mask lanes = healthy & less(ZERO, recorded->is_present);
    c->data = recorded->data;
    c->data.normal = sel3(lanes, c->data.normal, unit3(2));
    c->impulse = sel3(lanes, recorded->impulse, zero3());
    c->lanes = lanes_of(lanes);
    c->sorted = index;
    FOR_LANES(lane, c->lanes) {
        c->pair[lane] = (int32_t)LANE(recorded->pair, lane);
        c->other[lane] = (int32_t)LANE(recorded->other, lane);
    }
}

/* Keeps the equalities, and the contacts that have an impulse or a gain in any lane. */
STX_INLINE void load_constraints(const Adjoint *a, mask healthy) {
    const Pack *p = a->p;
    int kept = 0;
    bool keeps_last = false;
    for (int position = 0; position < (int)LANE(*a->record.constraint_count, 0); position++) {
        load_constraint(p, &a->record.constraints[position], kept, healthy);
        const BodyConstraint *c = constraint_at(p, kept);
        LinearConstraint *own = &a->constraints[kept];
        if (c->kind == CONTACT_TORSIONAL && !keeps_last)
            continue;
        linearize_constraint(a, c, constraint_at(p, kept - (c->kind == CONTACT_TORSIONAL)), own);
        keeps_last = !is_contact(c->kind) || has_gain(own, CONTACT_SYSTEM) ||
                     any_lane(less(ZERO, contact_load(c)));
        kept += keeps_last;
    }
    *p->constraint_count = kept;
}

STX_NOINLINE void linearize_step(Adjoint *a, mask healthy) {
    const Pack *p = a->p;
    const Counts *n = &p->plan->count;
    assemble_mechanisms(p, healthy);
    team_sync();
    if (TEAM_LEADER)
        move_links(p, p->qvel, a->record.dv, a->start);
    TEAM_FOR(row, n->rows) {
        p->row[row].offset = a->record.rows[row].offset;
        p->row[row].compliance = a->record.rows[row].compliance;
        p->row_impulse[row] = a->record.rows[row].impulse;
        linearize_row(a, row);
    }
    if (TEAM_LEADER)
        load_constraints(a, healthy);
    team_sync();
    TEAM_FOR(index, *p->constraint_count) {
        if (is_contact(constraint_at(p, index)->kind))
            linearize_contact(a, constraint_at(p, index), &a->constraints[index]);
    }
    team_sync();
    if (n->mocaps) /* All but the contacts see a mocap body at its target. */
        noinline_kinematics(p);
    for (int tree = 0; tree < n->trees; tree++)
        a->is_corrected |= any_lane(healthy & is_corrected(a, tree));
    for (int dof = 0; dof < n->dofs; dof++)
        a->is_stiffened |= any_lane(healthy & less(p->diagonal[dof], a->record.diagonal[dof]));
    if (TEAM_LEADER && any_lane(healthy)) {
        int entries = find_pattern(a);
        clear_words(bare_matrix(a, CONTACT_SYSTEM), entries * WORDS(MatrixEntry));
        form_mass_matrix(a, bare_matrix(a, CONTACT_SYSTEM));
        factor_contact_system(a, entries, healthy);
        if (a->is_corrected)
            linearize_velocity_products(a, entries, healthy);
    }
    team_sync();
}
