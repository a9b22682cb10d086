/* Computes the derived tables of dofs, limits, tendons and actuators, from the parameters. */
#pragma once

#include "kernels/data/access.h"

STX_INLINE void derive_dof(const Pack *p, int dof, LaneSet lanes) {
    const Plan *plan = p->plan;
    int joint = plan->dofs[dof].joint;
    DofParams params = {field_word(p, FIELD_dof_armature, dof),
                        plan->has_damping ? field_word(p, FIELD_dof_damping, dof) : ZERO,
                        field_word(p, FIELD_dof_frictionloss, dof)};
    STORE_ENTRY(p, DofParams, dof, params, lanes);
    DofForceParams forces = {PARAM(p, SpringParams, dof, strain_stiffness), splat(-UNBOUNDED),
                             splat(UNBOUNDED)};
    if (plan->has_springs)
        forces.stiffness += field_word(p, FIELD_jnt_stiffness, joint);
    if (plan->dofs[dof].has_force_limit) {
        forces.force_low = field_word(p, FIELD_jnt_actfrcrange, 2 * joint);
        forces.force_high = field_word(p, FIELD_jnt_actfrcrange, 2 * joint + 1);
    }
    STORE_ENTRY(p, DofForceParams, dof, forces, lanes);
}

/* A margin narrows a range, down to its middle, or for a ball joint down to zero. */
STX_INLINE void derive_row_ends(const Pack *p, int index, LaneSet lanes) {
    const JointRow *row = &p->plan->rows[index];
    bool of_tendon = row->transmission[0] != NONE;
    int own =
        of_tendon ? row->transmission[0] - p->plan->count.actuators : p->plan->dofs[row->dof].joint;
    RowEnds ends = {ZERO, ZERO};
    if (is_limit(row->kind)) {
        Field range = of_tendon ? FIELD_tendon_range : FIELD_jnt_range;
        real low = field_word(p, range, 2 * own), high = field_word(p, range, 2 * own + 1);
        real margin = word_at(ENTRY_WORDS(p, RowParams, index), 0);
        real middle =
            !of_tendon && p->plan->joints[own].type == JOINT_BALL ? ZERO : (low + high) / 2;
        ends.low = rmin(low + margin, middle);
        ends.high = rmax(high - margin, middle);
    } else if (row->kind == ROW_FRICTION && of_tendon) {
        ends.high = field_word(p, FIELD_tendon_frictionloss, own);
    }
    STORE_ENTRY(p, RowEnds, index, ends, lanes);
}

STX_INLINE void derive_tendon(const Pack *p, int tendon, LaneSet lanes) {
    TendonParams params = {
        p->plan->has_springs ? field_word(p, FIELD_tendon_stiffness, tendon) : ZERO,
        p->plan->has_damping ? field_word(p, FIELD_tendon_damping, tendon) : ZERO,
        field_word(p, FIELD_tendon_lengthspring, 2 * tendon),
        field_word(p, FIELD_tendon_lengthspring, 2 * tendon + 1)};
    STORE_ENTRY(p, TendonParams, tendon, params, lanes);
}

STX_INLINE void derive_gain_bias(const Pack *p, int index, LaneSet lanes) {
    const Actuator *actuator = &p->plan->actuators[index];
    vec3 gain = field_vec3(p, FIELD_actuator_gainprm, 10 * index);
    ActuatorGainBias gain_bias = {
        actuator->gain_type == GAIN_AFFINE ? gain : v3(gain.x, ZERO, ZERO),
        actuator->bias_type == BIAS_AFFINE ? field_vec3(p, FIELD_actuator_biasprm, 10 * index)
                                           : zero3(),
        splat(-UNBOUNDED), splat(UNBOUNDED)};
    if (actuator->has_force_limit) {
        gain_bias.force_low = field_word(p, FIELD_actuator_forcerange, 2 * index);
        gain_bias.force_high = field_word(p, FIELD_actuator_forcerange, 2 * index + 1);
    }
    if (actuator->is_off)
        gain_bias.force_low = gain_bias.force_high = ZERO;
    STORE_ENTRY(p, ActuatorGainBias, index, gain_bias, lanes);
}

STX_INLINE void derive_muscle(const Pack *p, int index, LaneSet lanes) {
    MuscleParams muscle;
    ROLLED
    for (int k = 0; k < WORDS(MuscleCurve); k++) {
        ((real *)&muscle.gain)[k] = field_word(p, FIELD_actuator_gainprm, 10 * index + k);
        ((real *)&muscle.bias)[k] = field_word(p, FIELD_actuator_biasprm, 10 * index + k);
    }
    STORE_ENTRY(p, MuscleParams, index, muscle, lanes);
}

STX_INLINE void derive_forces(const Pack *p, LaneSet lanes) {
    const Counts *n = &p->plan->count;
    TEAM_FOR(dof, n->dofs) {
        derive_dof(p, dof, lanes);
    }
    TEAM_FOR(row, derives(p, TABLE_RowEnds) ? n->rows : 0) {
        derive_row_ends(p, row, lanes);
    }
    TEAM_FOR(tendon, n->tendons) {
        derive_tendon(p, tendon, lanes);
    }
    TEAM_FOR(actuator, n->actuators) {
        derive_gain_bias(p, actuator, lanes);
    }
    TEAM_FOR(actuator, n->nonlinear_actuators) {
        derive_muscle(p, actuator, lanes);
    }
}
