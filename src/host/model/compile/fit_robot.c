/* Fits a robot by running the kernels' kinematics and collision detection at qpos0, and at the
 * nearest pose within the joints' ranges. */
#include "host/model/compile/fit_robot.h"

#include "host/model/compile/model_arrays.h"
#include "host/model/compile/plan_build.h"
#include "host/model/compile/single_world.h"
#include "host/model/mass.h"
#include "kernels/collision/link_pairs.h"
#include "kernels/dynamics/kinematics.h"

/* Links that overlap by more than this in those poses are taken to overlap by design (m). */
#define DESIGNED_OVERLAP 1e-3

/* A robot starts this far above the floor (m). */
#define FLOOR_CLEARANCE 1e-3

/* At most this many contacts are examined at qpos0. */
enum { MAX_QPOS0_CONTACTS = 1 << 16 };

/* Replaces negative principal moments, but only where the link that the body is merged into still
 * has one. Otherwise they do not break a step. */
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

/* Counts the joints on the path between two links. A fixed base counts as the parent of the links
 * on it. */
static int joints_between(const Plan *plan, int a, int b) {
    int count = 0;
    for (; a != b; count++) {
        int *later = a > b ? &a : &b;
        *later = plan->links[*later].parent;
    }
    return count;
}

/* Excludes the bodies that overlap, and returns how far the robot must rise to clear the floor. */
static double exclude_overlaps(stx_model *model, const Pack *p, const char *pose) {
    const Plan *plan = p->plan;
    double depth = 0;
    kinematics(p);
    place_geoms(p);
    collide(p, all_lanes(), true, NULL);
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
                       "links '%s' and '%s' overlap %s, so they never collide",
                       model->bodies[own->body].label.name, model->bodies[other->body].label.name,
                       pose);
    }
    return depth;
}

/* Moves each joint to the nearest place in its range, and returns whether any has moved. */
static bool move_into_ranges(const stx_model *model, const Pack *p) {
    bool has_moved = false;
    for (const ModelJoint *joint = model->joints;
         joint < model->joints + model->count.objects[STX_JOINT]; joint++) {
        if (!joint->limit.limited)
            continue;
        double legal = clamp(p->qpos[joint->qpos], joint->limit.range[0], joint->limit.range[1]);
        has_moved |= legal != p->qpos[joint->qpos];
        p->qpos[joint->qpos] = legal;
    }
    return has_moved;
}

/* Excludes each link on a fixed base from colliding with that base. MuJoCo's parent filter does not
 * apply to a parent that is fixed. */
static void exclude_base(stx_model *model, const Plan *plan) {
    for (int b = 1; b < plan->count.bodies; b++) {
        const Link *link = plan->bodies[b].link == NONE ? NULL : &plan->links[plan->bodies[b].link];
        if (link && link->parent == NONE && plan->joints[link->joints.first].type != JOINT_FREE)
            model->excludes[model->count.excludes++] =
                (ModelExclude){{b, model->bodies[link->first_body].parent}};
    }
}

static void raise_robot(stx_model *model, double height) {
    model->bodies[1].position.z += height;
    for (int j = 0; j < model->count.objects[STX_JOINT]; j++)
        if (model->joints[j].type == JOINT_FREE)
            model->qpos0[model->joints[j].qpos + 2] += height;
}

stx_status model_fit_robot(stx_model *model, bool has_floor, Arena *scratch, stx_error *error) {
    Plan plan;
    PlanRequest request = {.timestep = model->timestep, .skips_weights = true, .lists_pairs = true};
    TRY(model_export_arrays(model, error));
    TRY(plan_build(model, request, scratch, &plan, error));
    const Pack *p = single_world(
        model, &plan, (int)fmin((double)plan.count.max_contacts, MAX_QPOS0_CONTACTS), scratch);
    if (!p)
        return fail_memory(error);
    repair_inertias(model, &plan);
    model->excludes =
        ARENA_ARRAY(&model->arena, ModelExclude, plan.count.bodies + 2 * p->job->capacity);
    if (!model->excludes)
        return fail_memory(error);
    exclude_base(model, &plan);
    double depth = exclude_overlaps(model, p, "with all joints at zero");
    if (move_into_ranges(model, p))
        exclude_overlaps(model, p, "with each joint as near zero as its range allows");
    if (has_floor)
        raise_robot(model, depth);
    return STX_OK;
}
