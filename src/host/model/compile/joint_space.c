/* A spatial force is projected on the axis of each dof between its link and the root. */
#include "host/model/compile/joint_space.h"

#include "host/support/dense.h"
#include "kernels/linear/aba.h"

/* Adds J^T force to `impulses`, which begins at the dof `first`. */
static void project_on_dofs(const Pack *p, int link, vec6 force, int first, double *impulses) {
    for (; link != NONE; link = p->plan->links[link].parent) {
        FOR_RANGE(dof, p->plan->links[link].dofs) {
            impulses[dof - first] += dot6(p->axis[dof], force);
        }
    }
}

void add_generalized_force(const Pack *p, int link, vec6 force, double *impulses) {
    project_on_dofs(p, link, force, 0, impulses);
}

void joint_space_inertia(const Pack *p, Range links, Range dofs, double *matrix) {
    const Plan *plan = p->plan;
    int n = dofs.end - dofs.first;
    dense_zero(matrix, (ptrdiff_t)n * n);
    FOR_RANGE(link, links) {
        sym6 inertia = sym6_zero();
        sym6_add_rigid(&inertia, p->inertia[link]);
        for (int ancestor = link; ancestor != NONE; ancestor = plan->links[ancestor].parent) {
            FOR_RANGE(dof, plan->links[ancestor].dofs) {
                project_on_dofs(p, link, sym6_times(&inertia, p->axis[dof]), dofs.first,
                                ROW(matrix, dof - dofs.first, n));
            }
        }
    }
}

void joint_space_bias(const Pack *p, double *impulses) {
    dense_zero(impulses, p->plan->count.dofs);
    for (int link = 0; link < p->plan->count.links; link++)
        add_generalized_force(p, link, p->bias[link], impulses);
}

bool factor_masses(Pack *p, bool adds_min_inertia) {
    p->by_dof = true;
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        p->diagonal[dof] = PARAM(p, DofParams, dof, armature) +
                           adds_min_inertia * PARAM(p, SpringParams, dof, min_inertia);
    tree_factor(p);
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        if (!(p->pivot[dof] > 0 && isfinite(p->pivot[dof])))
            return false;
    return true;
}

void divide_by_masses(const Pack *p, double *values) {
    for (int link = 0; link < p->plan->count.links; link++)
        p->bias[link] = zero6();
    dense_copy(p->impulse, values, p->plan->count.dofs);
    tree_pass_inward(p, values);
    tree_pass_outward(p, values, true);
}
