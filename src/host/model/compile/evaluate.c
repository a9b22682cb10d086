/* stx_model_evaluate() computes the dynamics of one state, with the same stages that a step
 * runs. */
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

/* The columns are a quantity's enumerator and its public name. */
/* clang-format off */
#define QUANTITIES(X) \
    X(XPOS,         "xpos") \
    X(XQUAT,        "xquat") \
    X(MASS,         "mass_matrix") \
    X(BIAS,         "bias_force") \
    X(PASSIVE,      "passive_force") \
    X(ACTUATOR,     "actuator_force") \
    X(ACCELERATION, "qacc_unconstrained")
/* clang-format on */

typedef enum Quantity { QUANTITIES(ENUMERATOR) } Quantity;

#define X(enumerator, name) name " "
static const char QUANTITY_NAMES[] = QUANTITIES(X);
#undef X

static size_t quantity_count(const Counts *n, Quantity quantity) {
    switch (quantity) {
    case XPOS:
        return 3 * (size_t)n->bodies;
    case XQUAT:
        return 4 * (size_t)n->bodies;
    case MASS:
        return (size_t)n->dofs * (size_t)n->dofs;
    case BIAS:
    case PASSIVE:
    case ACTUATOR:
    case ACCELERATION:
        break;
    }
    return (size_t)n->dofs;
}

static void body_poses(const Pack *p, Quantity quantity, double *values) {
    for (int body = 0; body < p->plan->count.bodies; body++) {
        FrameState frame = body_frame(p, body);
        if (quantity == XPOS)
            store3(ROW(values, body, 3), frame_position(&frame));
        else
            store_quat(ROW(values, body, 4), matrix_quat(frame.pose.rotation));
    }
}

static void mass_matrix(const Pack *p, double *matrix) {
    int n = p->plan->count.dofs;
    joint_space_inertia(p, (Range){0, p->plan->count.links}, (Range){0, n}, matrix);
    for (int dof = 0; dof < n; dof++)
        ROW(matrix, dof, n)[dof] += PARAM(p, DofParams, dof, armature);
}

/* Computes a force on the dofs. For ACCELERATION that is the total force. */
static void joint_space_force(const Pack *p, Quantity quantity, double *values) {
    bool all = quantity == ACCELERATION;
    for (int link = 0; !all && quantity != BIAS && link < p->plan->count.links; link++)
        p->bias[link] = zero6();
    if (all || quantity == PASSIVE)
        add_external_wrenches(p, false);
    joint_space_bias(p, values);
    for (int dof = 0; dof < p->plan->count.dofs; dof++) {
        values[dof] /= quantity == BIAS ? -p->timestep : p->timestep;
        if (all || quantity == PASSIVE)
            values[dof] += passive_force(p, dof) + transmission_force(p, dof, true);
        if (all || quantity == ACTUATOR)
            values[dof] += transmission_force(p, dof, false);
    }
}

/* Multiplies `values` by the inverse mass matrix. A singular matrix is tried again with the
 * min_inertia that steps add. */
static stx_status accelerate(Pack *p, double *values, stx_error *error) {
    if (!factor_masses(p, false) && !factor_masses(p, true))
        return fail(error, STX_ERROR_MISMATCH, "the mass matrix is singular at this qpos");
    divide_by_masses(p, values);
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
    dense_copy(p->ctrl, state->ctrl, state->ctrl ? n->controls : 0);
    if (!state_is_valid(p) || !controls_are_valid(p))
        return fail(error, STX_ERROR_MISMATCH,
                    "the state has a value that is non-finite or out of range, or a quaternion of "
                    "zero length");
    kinematics(p);
    measure_transmissions(p);
    link_forces(p);
    switch (quantity) {
    case XPOS:
    case XQUAT:
        body_poses(p, quantity, values);
        break;
    case MASS:
        mass_matrix(p, values);
        break;
    case BIAS:
    case PASSIVE:
    case ACTUATOR:
        joint_space_force(p, quantity, values);
        break;
    case ACCELERATION:
        joint_space_force(p, quantity, values);
        return accelerate(p, values, error);
    }
    return STX_OK;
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
        KnownNames known = make_known_names(error, quantity);
        add_known_words(&known, QUANTITY_NAMES);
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
