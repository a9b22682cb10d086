/* What a URDF file leaves unsaid, worked out from the robot at qpos0. */
#include "host/formats/urdf/urdf.h"
#include "host/model/compile/model_arrays.h"
#include "host/model/compile/plan_build.h"
#include "host/model/compile/single_world.h"
#include "host/model/mass.h"
#include "kernels/collision/link_pairs.h"
#include "kernels/dynamics/kinematics.h"

#define DESIGNED_OVERLAP 1e-3
#define FLOOR_CLEARANCE 1e-3
enum { MAX_HOME_CONTACTS = 1 << 16 };

/* A negative moment breaks a step only if the links that are fixed together still have one. */
static void repair_inertias(stx_model *model, const Plan *plan) {
    for (int link = 0; link < plan->count.links; link++) {
        const MassParams *merged = &PARAMS(plan, MassParams)[link];
        if (principal_inertial(&(MassSum){.inertia = merged->inertia}).moments.z >
            -1e-12 * (merged->mass + 1e-3))
            continue;
        for (int b = plan->links[link].first_body; b != NONE; b = plan->bodies[b].next) {
            ModelBody *body = &model->bodies[b];
            if (body->inertial.moments.z >= 0)
                continue;
            body->inertial.moments =
                mul(v3(1, 1, 1), dot(abs3(body->inertial.moments), v3(1, 1, 1)) / 3);
            model_note(model, STX_NOTE_WARNING, body->label.source,
                       "link '%s' has a negative principal moment, so all three are set to %.3g",
                       body->label.name, body->inertial.moments.x);
        }
    }
}

static void exclude(stx_model *model, int first, int second) {
    for (const ModelExclude *e = model->excludes; e < model->excludes + model->count.excludes; e++)
        if (e->body[0] == first && e->body[1] == second)
            return;
    model->excludes[model->count.excludes++] = (ModelExclude){{first, second}};
}

/* The base counts as the parent of the links on it. */
static int joints_between(const Plan *plan, int a, int b) {
    int count = 0;
    for (; a != b; count++) {
        int *later = a > b ? &a : &b;
        *later = plan->links[*later].parent;
    }
    return count;
}

/* Returns how far the robot is below the floor. */
static double sort_contacts(stx_model *model, const Pack *p) {
    const Plan *plan = p->plan;
    double depth = 0;
    for (int index = 0; index < *p->constraint_count && index < p->job->capacity; index++) {
        const BodyConstraint *c = constraint_at(p, index);
        const Geom *own = &plan->geoms[plan->pairs[c->pair[0]].geom],
                   *other = &plan->geoms[c->other[0]];
        int before = model->count.excludes;
        if (other->type == GEOM_PLANE)
            depth = fmax(depth, FLOOR_CLEARANCE - c->data.separation);
        else if (c->data.separation < -DESIGNED_OVERLAP)
            exclude(model, own->body, other->body);
        if (model->count.excludes > before && joints_between(plan, own->link, other->link) > 1)
            model_note(model, STX_NOTE_WARNING, model->bodies[own->body].label.source,
                       "links '%s' and '%s' overlap with all joints at zero, so they never collide",
                       model->bodies[own->body].label.name, model->bodies[other->body].label.name);
    }
    return depth;
}

/* MuJoCo's filter spares a link and its parent, but not if that parent is fixed. */
static void exclude_base(stx_model *model, const Plan *plan) {
    for (int b = 1; b < plan->count.bodies; b++) {
        const Link *link = plan->bodies[b].link == NONE ? NULL : &plan->links[plan->bodies[b].link];
        if (link && link->parent == NONE && plan->joints[link->joints.first].type != JOINT_FREE)
            exclude(model, b, model->bodies[link->first_body].parent);
    }
}

static void lift(stx_model *model, double height) {
    model->bodies[1].position.z += height;
    for (int j = 0; j < model->count.objects[STX_JOINT]; j++)
        if (model->joints[j].type == JOINT_FREE)
            model->qpos0[model->joints[j].qpos + 2] += height;
}

void fit_robot(Reader *r, const stx_load_options *options) {
    stx_model *model = r->model;
    Plan plan;
    reader_take(r, model_export_arrays(model, r->error));
    if (reader_ok(r))
        reader_take(r, plan_build(model,
                                  (PlanRequest){.timestep = model->timestep,
                                                .is_draft = true,
                                                .lists_pairs = true},
                                  r->scratch, &plan, r->error));
    if (!reader_ok(r))
        return;
    const Pack *p = single_world(
        model, &plan, (int)fmin((double)plan.count.max_contacts, MAX_HOME_CONTACTS), r->scratch);
    if (!reader_has(r, p))
        return;
    repair_inertias(model, &plan);
    kinematics(p);
    place_geoms(p);
    collide(p, all_lanes());
    model->excludes =
        ARENA_ARRAY(&model->arena, ModelExclude, plan.count.bodies + *p->constraint_count);
    if (!reader_has(r, model->excludes))
        return;
    exclude_base(model, &plan);
    double depth = sort_contacts(model, p);
    if (options->floor)
        lift(model, depth);
}
