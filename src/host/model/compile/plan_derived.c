/* This pass runs kernels/queries/derive.h on the model's own parameters. */
#include "host/model/compile/plan_build.h"
#include "host/model/compile/single_world.h"
#include "host/model/mass.h"
#include "kernels/queries/derive.h"

/* A massless rotation gets the inertia of a sphere of this radius, with the link's mass. */
#define MIN_INERTIA_RADIUS 0.02 /* m */

/* A massless translation gets this mass, and that sphere has at least this mass. */
#define MIN_INERTIA_MASS 0.01 /* kg */

/* A link's own inertia is negligible below this fraction of the minimum. */
#define NEGLIGIBLE_FRACTION 1e-6

static const Label *link_label(const Planner *planner, int link) {
    return &planner->model->bodies[planner->plan->links[link].first_body].label;
}

/* Returns the min_inertia that a dof needs, or zero. A dof needs it if it moves no mass, or if both
 * it and its own link have almost none. */
static double missing_inertia(const Pack *p, int dof) {
    const Dof *entry = &p->plan->dofs[dof];
    const Joint *joint = &p->plan->joints[entry->joint];
    const MassParams *link = &PARAMS(p->plan, MassParams)[entry->link];
    bool slides = joint->type == JOINT_SLIDE || (joint->type == JOINT_FREE && dof < joint->dof + 3);
    double minimum = slides ? MIN_INERTIA_MASS
                            : 0.4 * square(MIN_INERTIA_RADIUS) * fmax(link->mass, MIN_INERTIA_MASS);
    double own =
        slides ? link->mass : principal_inertial(&(MassSum){.inertia = link->inertia}).moments.z;
    double weight = own_invweight(p, dof);
    bool lacking =
        !moves_mass(weight) || (own < NEGLIGIBLE_FRACTION * minimum && weight * minimum > 1);
    return lacking && PARAM(p, SpringParams, dof, min_inertia) == 0 ? minimum : 0;
}

/* Returns whether any dof of the link needed inertia. */
static bool add_link_min_inertias(const Planner *planner, const Pack *p, int link) {
    double largest = 0;
    FOR_RANGE_REVERSED(dof, p->plan->links[link].dofs) {
        double missing = missing_inertia(p, dof);
        PARAMS(p->plan, SpringParams)[dof].min_inertia = missing;
        p->diagonal[dof] += missing;
        largest = fmax(largest, missing);
    }
    if (largest > 0 && planner->request.notes)
        model_note(planner->request.notes, STX_NOTE_WARNING, link_label(planner, link)->source,
                   "the joint of link '%s' moves almost no inertia, so steps give it an "
                   "armature of %.2g",
                   link_label(planner, link)->name, largest);
    return largest > 0;
}

/* Works from the leaves, since what a link lacks depends on what those beyond it were given. */
static void add_min_inertias(const Planner *planner, const Pack *p) {
    for (int chain = p->plan->count.chains - 1; chain >= 0; chain--) {
        factor_chain(p, chain);
        FOR_RANGE_REVERSED(link, p->plan->chains[chain].links) {
            if (add_link_min_inertias(planner, p, link))
                factor_chain(p, chain);
        }
    }
    factor_at_qpos0(p);
}

/* Fails if a dof moves no mass. The search starts at the leaves, since a bad pivot spoils those
 * nearer the root. */
static stx_status check_masses(const Planner *planner, const Pack *p) {
    for (int dof = p->plan->count.dofs - 1; dof >= 0; dof--) {
        const Label *body = link_label(planner, p->plan->dofs[dof].link);
        if (!moves_mass(own_invweight(p, dof)))
            return fail_at(
                planner->error, STX_ERROR_MODEL, body->source,
                "body%s%s%s can move in a way that moves no mass; give it a geom, an inertial "
                "or joint armature, or remove a joint that repeats another",
                *body->name ? " '" : "", body->name, *body->name ? "'" : "");
    }
    return STX_OK;
}

stx_status plan_derived(Planner *planner) {
    Plan *plan = planner->plan;
#define X(type, rows)                                                                              \
    if (!plan->table_of_##type)                                                                    \
        NEW_PARAMS(planner, type, plan->count.rows);
    DERIVED_PARAMS(X)
#undef X
    Pack *p = single_world(planner->model, plan, 0, &planner->scratch);
    if (!p || planner->arena->exhausted)
        return fail_memory(planner->error);
    p->at_qpos0 = true;
    derive_tables(p, 1);
    if (planner->request.skips_weights)
        return STX_OK;
    factor_at_qpos0(p);
    if (planner->model->adds_min_inertia)
        add_min_inertias(planner, p);
    TRY(check_masses(planner, p));
    weigh_trees(p, 1);
    return STX_OK;
}
