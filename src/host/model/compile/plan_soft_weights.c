/* This pass scales each soft constraint by MuJoCo's inverse weight: the response to a unit impulse
 * at qpos0, with armature but no damping. A body's is at its centre of mass. */
#include "host/model/compile/plan_build.h"
#include "host/model/compile/single_world.h"
#include "host/support/dense.h"
#include "kernels/linear/weights.h"

typedef struct Weights {
    LinkWeight *body;
    double *dof;
    vec3 *center; /* of each body */
    double *arm;  /* of each moment entry */
} Weights;

static void factor_inertia(const Pack *p, const Weights *weights) {
    factor_at_qpos0(p);
    noinline_kinematics(in_memory(p));
    measure_transmissions(p);
    for (int body = 0; body < p->plan->count.bodies; body++)
        weights->center[body] = inertial_frame(p, body).pose.position;
    for (int entry = 0; entry < p->plan->count.moment_entries; entry++)
        weights->arm[entry] = moment_arm(p, entry);
    for (int dof = 0; dof < p->plan->count.dofs; dof++)
        p->diagonal[dof] =
            PARAM(p, DofParams, dof, armature) + PARAM(p, SpringParams, dof, min_inertia);
    tree_factor(p);
}

/* A body that can only turn, or only shift, uses the one weight for both. */
static LinkWeight body_weight(const sym6 *inverse, vec3 center) {
    double linear = 0, angular = sym3_trace(inverse->ww) / 3;
    for (int k = 0; k < 3; k++)
        linear +=
            dot6(force_at(center, unit3(k)), sym6_times(inverse, force_at(center, unit3(k)))) / 3;
    return (LinkWeight){linear > 1e-12 * angular ? linear : angular,
                        angular > 1e-12 * linear ? angular : linear};
}

/* Returns whether a body is a lone mass on slides along its own axes. MuJoCo gives it the inverse
 * of its mass, where the mean over all directions would count those that are fixed. */
static bool is_simple_slider(const stx_model *model, int index) {
    const ModelBody *body = &model->bodies[index];
    bool is_simple = body->parent == 0 && body->joints.end > body->joints.first &&
                     norm(body->inertial.center) < 1e-6 && norm(body->inertial.axes.v) < 1e-6 &&
                     !(index + 1 < model->count.objects[STX_BODY] && body[1].parent == index);
    FOR_RANGE(joint, body->joints) {
        const ModelJoint *own = &model->joints[joint];
        is_simple &=
            own->type == JOINT_SLIDE && max_abs3(own->axis) > 1 - 1e-12 && norm(own->position) == 0;
    }
    return is_simple;
}

/* Returns J A^-1 J^T for a transmission. */
static double transmission_weight(const Pack *p, const Weights *weights, int index) {
    Range entries = p->plan->transmissions[index].moment_entries;
    Forest forest = make_forest(p->plan);
    dense_zero(p->impulse, p->plan->count.dofs);
    dense_zero((double *)p->bias, (ptrdiff_t)WORDS(vec6) * p->plan->count.links);
    dense_zero((double *)p->entry_work,
               (ptrdiff_t)WORDS(RowEntryWork) * p->plan->count.row_entries);
    FOR_RANGE(entry, entries) {
        p->impulse[p->plan->moment_entries[entry].dof] += weights->arm[entry];
    }
    tree_solve(p, &forest);
    double weight = 0;
    FOR_RANGE(entry, entries) {
        weight += weights->arm[entry] * p->dv[p->plan->moment_entries[entry].dof];
    }
    return weight;
}

/* Carries the inverse inertia outward, as weigh_chain() does. This overwrites the factors. */
static void weigh_bodies(const Pack *p, const Weights *weights) {
    for (int index = 0; index < p->plan->count.chains; index++) {
        const Chain *chain = &p->plan->chains[index];
        sym6 inverse = index < p->plan->count.trees && !chain->floating ? sym6_zero()
                                                                        : p->chain[index].inertia;
        FOR_RANGE(link, chain->links) {
            const Link *own = &p->plan->links[link];
            for (int dof = own->dofs.first; !chain->floating && dof < own->dofs.end; dof++)
                weights->dof[dof] = pass_dof(p, dof, &inverse);
            for (int body = own->first_body; body != NONE; body = p->plan->bodies[body].next)
                weights->body[body] = body_weight(&inverse, weights->center[body]);
        }
        FOR_RANGE(child, chain->children) {
            p->chain[child].inertia = inverse;
        }
    }
}

/* A weight is at least this, since a soft constraint's compliance must be positive. */
#define MIN_SOFT_WEIGHT 1e-12

static void weigh_transmission_rows(const Pack *p, const Weights *weights) {
    for (int row = 0; row < p->plan->count.rows; row++) {
        const int *transmission = p->plan->rows[row].transmission;
        double *weight = &PARAMS(p->plan, RowParams)[row].softness.weight, sum = 0;
        for (int k = 0; *weight > 0 && k < 2 && transmission[k] != NONE; k++)
            sum += transmission_weight(p, weights, transmission[k]);
        *weight *= transmission[0] == NONE ? 1 : fmax(sum, MIN_SOFT_WEIGHT);
    }
}

/* The limit of a ball joint has the mean weight of its dofs. */
static void weigh_joint_limits(const Plan *plan, const Weights *weights) {
    for (int row = 0; row < plan->count.rows; row++) {
        double sum = 0, count = 0;
        for (int entry = plan->rows[row].first_entry; entry != NONE;
             entry = plan->row_entries[entry].next, count++)
            sum += weights->dof[plan->row_entries[entry].dof];
        if (plan->rows[row].transmission[0] == NONE)
            PARAMS(plan, RowParams)[row].softness.weight *= sum / count;
    }
}

stx_status plan_soft_weights(Planner *planner) {
    const Plan *plan = planner->plan;
    if (!plan->has_softness || planner->request.skips_weights)
        return STX_OK;
    Arena *arena = &planner->scratch;
    Pack *p = single_world(planner->model, plan, 0, arena);
    Weights weights = {ARENA_ARRAY(arena, LinkWeight, plan->count.bodies),
                       ARENA_ARRAY(arena, double, plan->count.dofs),
                       ARENA_ARRAY(arena, vec3, plan->count.bodies),
                       ARENA_ARRAY(arena, double, plan->count.moment_entries)};
    if (!p || arena->exhausted)
        return fail_memory(planner->error);
    p->at_qpos0 = true;
    factor_inertia(p, &weights);
    weigh_transmission_rows(p, &weights);
    weigh_bodies(p, &weights);
    weigh_joint_limits(plan, &weights);
    for (int body = 0; body < plan->count.bodies; body++)
        if (is_simple_slider(planner->model, body))
            weights.body[body].linear = 1 / planner->model->bodies[body].inertial.mass;
    GeomParams *geoms = PARAMS(plan, GeomParams);
    BodyEqualityParams *equalities = PARAMS(plan, BodyEqualityParams);
    for (int geom = 0; geom < plan->count.geoms; geom++)
        geoms[geom].invweight = weights.body[planner->model->geoms[geom].body].linear;
    for (int index = 0; index < plan->count.body_equalities; index++) {
        const int *body = plan->body_equalities[index].body;
        LinkWeight a = weights.body[body[0]], b = weights.body[body[1]];
        equalities[index].softness.weight *=
            fmax(plan->groups[index].kind == EQ_POINT ? a.linear + b.linear : a.angular + b.angular,
                 MIN_SOFT_WEIGHT);
    }
    return STX_OK;
}
