/* A rotation's velocity is in the frame that it turns, as in MuJoCo. */
#include "host/model/positions.h"

#include "host/support/dense.h"

/* Returns how many of a joint's dofs are plain coordinates. Any others rotate a quaternion. */
static int linear_dofs(const ModelJoint *joint) {
    return joint_dofs(joint->type) - (joint_positions(joint->type) > 1 ? 3 : 0);
}

void integrate_joint(const ModelJoint *joint, double *qpos, const double *change) {
    int linear = linear_dofs(joint);
    double *rotation = qpos + joint->qpos + linear;
    for (int k = 0; k < linear; k++)
        qpos[joint->qpos + k] += change[k];
    if (linear != 1)
        store_quat(rotation, quat_normalized(quat_product(load_quat(rotation),
                                                          quat_exp(load3(change + linear)))));
}

void subtract_positions(const stx_model *model, double *change, const double *from,
                        const double *to) {
    for (const ModelJoint *j = model->joints; j < model->joints + model->count.objects[STX_JOINT];
         j++) {
        int linear = linear_dofs(j), rotation = j->qpos + linear;
        for (int k = 0; k < linear; k++)
            change[j->dof + k] = to[j->qpos + k] - from[j->qpos + k];
        if (linear != 1)
            store3(change + j->dof + linear,
                   quat_log(quat_product(quat_conjugate(load_quat(from + rotation)),
                                         load_quat(to + rotation))));
    }
}

stx_status stx_model_integrate_pos(const stx_model *model, double *qpos, const double *qvel,
                                   double seconds, size_t rows, stx_error *error) {
    if (!model || (rows && model->nv && (!qpos || !qvel)))
        return fail_null(error);
    for (size_t row = 0; row < rows; row++) {
        for (const ModelJoint *j = model->joints;
             j < model->joints + model->count.objects[STX_JOINT]; j++) {
            double change[6] = {0};
            for (int k = 0; k < joint_dofs(j->type); k++)
                change[k] = seconds * ROW(qvel, row, model->nv)[j->dof + k];
            integrate_joint(j, ROW(qpos, row, model->nq), change);
        }
    }
    return STX_OK;
}

stx_status stx_model_differentiate_pos(const stx_model *model, double *qvel, const double *from,
                                       const double *to, double seconds, size_t rows,
                                       stx_error *error) {
    if (!model || (rows && model->nv && (!qvel || !from || !to)))
        return fail_null(error);
    if (!(fabs(seconds) > 0))
        return fail(error, STX_ERROR_ARGUMENT, "the time between two positions cannot be zero");
    for (size_t row = 0; model->nv && row < rows; row++) {
        double *own = ROW(qvel, row, model->nv);
        subtract_positions(model, own, ROW(from, row, model->nq), ROW(to, row, model->nq));
        for (int dof = 0; dof < model->nv; dof++)
            own[dof] /= seconds;
    }
    return STX_OK;
}
