/* Merges bodies into links, and links into chains. */
#include "host/model/mass.h"
#include "host/model/plan_build.h"

static Pose pose_inverse(Pose pose) {
    return (Pose){neg(unrotate(pose.rotation, pose.position)), transpose(pose.rotation)};
}

/* In its body. A slide may sit anywhere, and the body's origin keeps numbers small. */
static Pose joint_frame(const ModelJoint *joint) {
    bool pivots = joint->type == JOINT_HINGE || joint->type == JOINT_BALL;
    bool axial = joint->type == JOINT_HINGE || joint->type == JOINT_SLIDE;
    return (Pose){pivots ? joint->position : zero3(),
                  axial ? basis_around(joint->axis) : identity3()};
}

static void open_tree(const stx_model *model, Plan *plan, const Link *root) {
    TreeParams *tree = &PARAMS(plan, TreeParams)[root->tree];
    Pose *first = &PARAMS(plan, JointParams)[root->joints.first].pose;
    tree->gravity = model->disabled.gravity ? zero3() : model->gravity;
    tree->origin = first->position;
    first->position = zero3();
    for (int j = root->joints.first; j < root->joints.end && plan->joints[j].type == JOINT_SLIDE;
         j++)
        plan->joints[j].carries_origin = true;
}

/* `pose` is the body's in its parent's link. Returns the body's pose in its own. */
static Pose add_link(const stx_model *model, Plan *plan, const ModelBody *body, Pose pose) {
    Link *link = &plan->links[plan->count.links++];
    link->parent = plan->bodies[body->parent].link;
    link->tree = link->parent == NONE ? plan->count.trees++ : plan->links[link->parent].tree;
    link->joints = body->joints;
    link->dofs.first = model->joints[body->joints.first].dof;
    for (int j = body->joints.first; j < body->joints.end; j++) {
        const ModelJoint *joint = &model->joints[j];
        Pose frame = joint_frame(joint);
        plan->joints[j] = (Joint){joint->type, joint->qpos, joint->dof, false};
        PARAMS(plan, JointParams)
        [j] = (JointParams){.pose = pose_compose(pose, frame),
                            .reference = joint->reference,
                            .lower = joint->travel.range[0] + joint->margin,
                            .upper = joint->travel.range[1] - joint->margin,
                            .spring_rotation =
                                joint->type == JOINT_FREE ? body->rotation : identity_quat()};
        pose = pose_inverse(frame);
        link->dofs.end = joint->dof + joint_dofs(joint->type);
    }
    if (link->parent == NONE)
        open_tree(model, plan, link);
    return pose;
}

static void place_bodies(const stx_model *model, Plan *plan) {
    BodyParams *params = PARAMS(plan, BodyParams);
    plan->bodies[0].link = NONE;
    params[0].pose = (Pose){zero3(), identity3()};
    for (int b = 1; b < plan->count.bodies; b++) {
        const ModelBody *body = &model->bodies[b];
        bool moves = body->joints.end > body->joints.first;
        Pose pose =
            pose_compose(params[body->parent].pose, make_pose(body->position, body->rotation));
        plan->bodies[b].link = moves ? plan->count.links : plan->bodies[body->parent].link;
        params[b].pose = moves ? add_link(model, plan, body, pose) : pose;
    }
}

static void merge_masses(const stx_model *model, Plan *plan) {
    for (int b = 1; b < plan->count.bodies; b++) {
        if (plan->bodies[b].link == NONE)
            continue;
        LinkParams *link = &PARAMS(plan, LinkParams)[plan->bodies[b].link];
        MassSum sum = {link->mass, link->center, link->inertia};
        mass_add(&sum, PARAMS(plan, BodyParams)[b].pose, &model->bodies[b].inertial);
        link->mass = sum.mass;
        link->center = sum.center;
        link->inertia = sum.inertia;
    }
}

/* Links are in depth-first order, so a link's first child follows it at once. */
typedef struct Family {
    int children, next_sibling;
} Family;

static bool is_free(const Plan *plan, int link) {
    return plan->joints[plan->links[link].joints.first].type == JOINT_FREE;
}

/* Starts a chain at a link and at each of its later siblings. */
static Range add_chains(Plan *plan, const Family *family, int link) {
    Range added = {plan->count.chains, plan->count.chains};
    for (; link != NONE; link = family[link].next_sibling) {
        int last = link;
        while (family[last].children == 1 && !is_free(plan, last))
            last++;
        plan->chains[added.end++] = (Chain){{link, last + 1}, {0, 0}, is_free(plan, link)};
    }
    plan->count.chains = added.end;
    return added;
}

/* `eldest` has room for each link and, before them, the world. */
static void order_chains(Plan *plan, Family *family, int *eldest) {
    for (int link = NONE; link < plan->count.links; link++)
        eldest[link + 1] = NONE;
    for (int link = plan->count.links - 1; link >= 0; link--) {
        int parent = plan->links[link].parent;
        family[link].next_sibling = eldest[parent + 1];
        eldest[parent + 1] = link;
        if (parent != NONE)
            family[parent].children++;
    }
    for (Range level = add_chains(plan, family, eldest[0]); level.end > level.first;
         level = (Range){level.end, plan->count.chains}) {
        plan->levels[plan->count.levels++] = level;
        for (int c = level.first; c < level.end; c++)
            plan->chains[c].children = add_chains(plan, family, eldest[plan->chains[c].links.end]);
    }
}

stx_status plan_links(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    Arena *arena = planner->arena;
    int bodies = plan->count.bodies = model->count.objects[STX_BODY];
    int joints = plan->count.joints = model->count.objects[STX_JOINT];
    plan->levels = ARENA_ARRAY(arena, Range, bodies);
    plan->chains = ARENA_ARRAY(arena, Chain, bodies);
    plan->links = ARENA_ARRAY(arena, Link, bodies);
    plan->bodies = ARENA_ARRAY(arena, Body, bodies);
    plan->joints = ARENA_ARRAY(arena, Joint, joints);
    plan->table_of_TreeParams = ARENA_ARRAY(arena, TreeParams, bodies);
    plan->table_of_LinkParams = ARENA_ARRAY(arena, LinkParams, bodies);
    plan->table_of_BodyParams = ARENA_ARRAY(arena, BodyParams, bodies);
    plan->table_of_JointParams = ARENA_ARRAY(arena, JointParams, joints);
    Family *family = ARENA_ARRAY(&planner->scratch, Family, bodies);
    int *eldest = ARENA_ARRAY(&planner->scratch, int, bodies + 1);
    if (arena->exhausted || planner->scratch.exhausted)
        return fail_memory(planner->error);
    place_bodies(model, plan);
    merge_masses(model, plan);
    order_chains(plan, family, eldest);
    return STX_OK;
}
