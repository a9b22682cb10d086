/* Inverse weights: how much a unit impulse moves a dof or a link at qpos0. They scale penalties.
 *
 * With the factors of tree.h, the inverse inertia W of a link grows from the root, dof by dof:
 *
 *     k = W gain,    w = pivot + gain.k,    W += S k^T + k S^T + w S S^T
 *
 * and w is the dof's own entry on the diagonal of A^-1. */
#include <string.h>

#include "host/model/lone_world.h"
#include "host/model/plan_build.h"
#include "kernels/dynamics/joint_forces.h"
#include "kernels/dynamics/kinematics.h"
#include "kernels/dynamics/link_forces.h"
#include "kernels/dynamics/tree.h"
#include "kernels/tuning.h"

/* Beyond this, in 1/kg or 1/(kg m^2), a pivot is rounding error. */
#define SINGULAR_PIVOT 1e15

static stx_status fail_massless(const Planner *planner, int link) {
    const stx_model *model = planner->model;
    const Label *body =
        &model->bodies[model->joints[planner->plan->links[link].joints.first].body].label;
    return fail_at(planner->error, STX_ERROR_MODEL, body->source,
                   "body%s%s%s can move in a way that moves no mass; give it a geom, an inertial "
                   "or joint armature, or remove a joint that repeats another",
                   *body->name ? " '" : "", body->name, *body->name ? "'" : "");
}

static bool is_floating(const Plan *plan, int link) {
    return plan->links[link].parent == NONE && plan->chains[plan->links[link].tree].floating;
}

static double floating_weight(const Pack *p, int link, int dof) {
    return dot6(p->axis[dof],
                sym6_times(&p->chain[p->plan->links[link].tree].inertia, p->axis[dof]));
}

/* From the leaves, since a bad pivot spoils those nearer the root. */
static stx_status check_pivots(const Planner *planner, const Pack *p) {
    for (int link = p->plan->count.links - 1; link >= 0; link--) {
        FOR_RANGE(dof, p->plan->links[link].dofs) {
            double pivot =
                is_floating(p->plan, link) ? floating_weight(p, link, dof) : p->pivot[dof];
            if (!(pivot > 0 && pivot < SINGULAR_PIVOT))
                return fail_massless(planner, link);
        }
    }
    return STX_OK;
}

static double pass_dof(const Pack *p, int dof, sym6 *inverse) {
    vec6 axis = p->axis[dof], k = sym6_times(inverse, p->gain[dof]);
    double weight = add_dot6(p->pivot[dof], p->gain[dof], k);
    sym6_add_outer(inverse, axis, add_scaled6(k, axis, weight));
    sym6_add_outer(inverse, k, axis);
    return weight;
}

/* The mean over directions, and over a sphere within the link's bound. */
static double surface_weight(const sym6 *inverse, vec3 center, double radius) {
    double trace = 2.0 / 3 * square(LEVER_SHARE * radius) * sym3_trace(inverse->ww);
    for (int k = 0; k < 3; k++) {
        vec6 force = force_at(center, unit3(k));
        trace += dot6(force, sym6_times(inverse, force));
    }
    return trace / 3;
}

static void weigh_link(const Pack *p, Plan *plan, int index, vec3 center, sym6 *inverses) {
    const Link *link = &plan->links[index];
    bool floating = is_floating(plan, index);
    sym6 inverse = link->parent == NONE ? sym6_zero() : inverses[link->parent];
    if (floating)
        inverse = p->chain[link->tree].inertia;
    FOR_RANGE(dof, link->dofs) {
        PARAMS(plan, DofParams)
        [dof].invweight = floating ? floating_weight(p, index, dof) : pass_dof(p, dof, &inverse);
    }
    inverses[index] = inverse;
    LinkParams *params = &PARAMS(plan, LinkParams)[index];
    params->invweight = surface_weight(&inverse, center, params->bound_radius);
}

stx_status plan_weights(Planner *planner) {
    Plan *plan = planner->plan;
    Pack *p = lone_world(plan, planner->model->qpos0, &planner->scratch);
    sym6 *inverses = ARENA_ARRAY(&planner->scratch, sym6, plan->count.links);
    vec3 *centers = ARENA_ARRAY(&planner->scratch, vec3, plan->count.links);
    if (planner->scratch.exhausted)
        return fail_memory(planner->error);
    kinematics(p);
    link_forces(p);
    joint_forces(p);
    for (int link = 0; link < plan->count.links; link++)
        centers[link] = add_product(p->frame[link].pose.position, p->frame[link].pose.rotation,
                                    PARAMS(plan, LinkParams)[link].bound_center);
    memset(p->row_work, 0, sizeof(RowWork) * (size_t)plan->count.rows);
    tree_factor(p);
    TRY(check_pivots(planner, p));
    for (int link = 0; link < plan->count.links; link++)
        weigh_link(p, plan, link, centers[link], inverses);
    return STX_OK;
}
