/* Quantities of one state, from the same stages that a step runs. */
#include <string.h>

#include "host/model/compile/joint_space.h"
#include "host/model/compile/single_world.h"
#include "host/model/model.h"
#include "host/support/dense.h"
#include "host/support/sized.h"
#include "kernels/data/validation.h"
#include "kernels/dynamics/joint_forces.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/linear/aba.h"

typedef enum Quantity { XPOS, XQUAT, MASS, BIAS, PASSIVE, ACTUATOR, ACCELERATION } Quantity;

static const char QUANTITY_NAMES[] =
    "xpos xquat mass_matrix bias_force passive_force actuator_force qacc_unconstrained";

static size_t quantity_count(const Counts *n, Quantity quantity) {
    if (quantity == XPOS || quantity == XQUAT)
        return (size_t)n->bodies * (quantity == XPOS ? 3 : 4);
    return (size_t)n->dofs * (size_t)(quantity == MASS ? n->dofs : 1);
}

static void body_poses(const Pack *p, Quantity quantity, double *values) {
    for (int body = 0; body < p->plan->count.bodies; body++) {
        FrameState spot = body_frame(p, body);
        if (quantity == XPOS)
            store3(ROW(values, body, 3), frame_position(&spot));
        else
            store_quat(ROW(values, body, 4), matrix_quat(spot.pose.rotation));
    }
}

static void mass_matrix(const Pack *p, double *matrix) {
    int n = p->plan->count.dofs;
    joint_space_inertia(p, (Range){0, p->plan->count.links}, (Range){0, n}, matrix);
    for (int dof = 0; dof < n; dof++)
        ROW(matrix, dof, n)[dof] += PARAM(p, DofParams, dof, armature);
}

/* For ACCELERATION, the sum that causes it. */
static void joint_space_force(const Pack *p, Quantity quantity, double *values) {
    bool all = quantity == ACCELERATION;
    for (int link = 0; !all && quantity != BIAS && link < p->plan->count.links; link++)
        p->bias[link] = zero6();
    if (all || quantity == PASSIVE)
        add_external_wrenches(*p);
    joint_space_bias(p, values);
    for (int dof = 0; dof < p->plan->count.dofs; dof++) {
        values[dof] /= quantity == BIAS ? -p->timestep : p->timestep;
        if (all || quantity == PASSIVE)
            values[dof] += passive_force(p, dof) + transmission_force(p, dof, true);
        if (all || quantity == ACTUATOR)
            values[dof] += transmission_force(p, dof, false);
    }
}

static bool factor_masses(const Pack *p, bool mended) {
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        p->diagonal[dof] =
            PARAM(p, DofParams, dof, armature) + mended * PARAM(p, SpringParams, dof, min_inertia);
    tree_factor(p);
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        if (!(p->pivot[dof] > 0 && isfinite(p->pivot[dof])))
            return false;
    return true;
}

/* With the armature that steps give a dof that lacks inertia, if it cannot be done without. */
static stx_status divide_by_mass(Pack *p, double *values, stx_error *error) {
    p->by_dof = true;
    if (!factor_masses(p, false) && !factor_masses(p, true))
        return fail(error, STX_ERROR_MISMATCH, "the mass matrix is singular at this qpos");
    for (int link = 0; link < p->plan->count.links; link++)
        p->bias[link] = zero6();
    dense_copy(p->impulse, values, p->plan->count.dofs);
    tree_pass_inward(p, values);
    tree_pass_outward(p, values, true);
    return STX_OK;
}

static stx_status evaluate(const stx_model *model, const stx_model_state *state, Quantity quantity,
                           Arena *scratch, double *values, stx_error *error) {
    const Counts *n = &model->plan.count;
    Pack *p = single_world(model, &model->plan, 0, scratch);
    if (!p)
        return fail_memory(error);
    single_world_set(p, FIELD_act, state->act);
    single_world_set(p, FIELD_mocap_pos, state->mocap_pos);
    single_world_set(p, FIELD_mocap_quat, state->mocap_quat);
    dense_copy(p->qpos, state->qpos, state->qpos ? n->qpos : 0);
    dense_copy(p->qvel, state->qvel, state->qvel ? n->dofs : 0);
    dense_copy(p->ctrl, state->ctrl, state->ctrl ? n->actuators : 0);
    if (!state_is_valid(p) || !controls_are_valid(p))
        return fail(error, STX_ERROR_MISMATCH,
                    "the state has a non-finite or absurd value, or a quaternion of zero length");
    kinematics(p);
    measure_transmissions(p);
    link_forces(p);
    if (quantity == XPOS || quantity == XQUAT)
        body_poses(p, quantity, values);
    else if (quantity == MASS)
        mass_matrix(p, values);
    else
        joint_space_force(p, quantity, values);
    return quantity == ACCELERATION ? divide_by_mass(p, values, error) : STX_OK;
}

stx_status stx_model_evaluate(const stx_model *model, const stx_model_state *state,
                              const char *quantity, double *values, size_t count,
                              stx_error *error) {
    if (!model || !quantity || (!values && count))
        return fail_null(error);
    stx_model_state given = stx_model_state_defaults();
    TRY(import_struct(&given, state, error));
    int index = word_index(QUANTITY_NAMES, quantity);
    if (index < 0) {
        stx_status status = fail(error, STX_ERROR_ARGUMENT, "unknown quantity '%s'", quantity);
        Known known = open_known(error, quantity);
        list_known_words(&known, QUANTITY_NAMES);
        return status;
    }
    size_t expected = quantity_count(&model->plan.count, (Quantity)index);
    if (count != expected)
        return fail(error, STX_ERROR_MISMATCH, "%s has %zu numbers, not %zu", quantity, expected,
                    count);
    if (!count)
        return STX_OK;
    Arena scratch = {0};
    stx_status status = evaluate(model, &given, (Quantity)index, &scratch, values, error);
    arena_free(&scratch);
    return status;
}
