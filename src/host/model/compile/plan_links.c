/* Merges bodies into links, and links into chains. */
#include "host/model/compile/plan_build.h"
#include "kernels/data/pack.h"

/* In its body. A slide may sit anywhere, and the body's origin keeps numbers small. */
static Pose joint_frame(const ModelJoint *joint) {
    bool pivots = joint->type == JOINT_HINGE || joint->type == JOINT_BALL;
    bool axial = joint->type == JOINT_HINGE || joint->type == JOINT_SLIDE;
    return (Pose){pivots ? joint->position : zero3(),
                  axial ? basis_around(joint->axis) : identity3()};
}

static void open_tree(Plan *plan, const Link *root_link) {
    Pose *first = &PARAMS(plan, JointParams)[root_link->joints.first].pose;
    PARAMS(plan, TreeParams)[root_link->tree].origin = first->position;
    first->position = zero3();
    for (int j = root_link->joints.first;
         j < root_link->joints.end && plan->joints[j].type == JOINT_SLIDE; j++)
        plan->joints[j].carries_origin = true;
}

static void add_dofs(const stx_model *model, Plan *plan, int index) {
    const ModelJoint *joint = &model->joints[index];
    for (int k = 0; k < joint_dofs(joint->type); k++) {
        double strain = k < 3 ? component(joint->rod_stiffness, k) : 0;
        double stiffness = strain + (model->disabled.spring ? 0 : joint->stiffness);
        double rest = joint->type != JOINT_FREE ? joint->spring_reference
                      : stiffness != 0          ? model->qpos0[joint->qpos + k]
                                                : 0;
        plan->dofs[plan->count.dofs] = (Dof){.joint = index,
                                             .link = plan->count.links - 1,
                                             .sprung = stiffness != 0,
                                             .is_strain = strain != 0};
        PARAMS(plan, SpringParams)
        [plan->count.dofs++] =
            (SpringParams){.stiffness = stiffness,
                           .position = rest,
                           .force_low = joint->force.limited ? joint->force.range[0] : -UNBOUNDED,
                           .force_high = joint->force.limited ? joint->force.range[1] : UNBOUNDED};
    }
}

/* What a free joint has no use for is the same for all, so that grains can share a row. */
static JointParams joint_params(const stx_model *model, const ModelJoint *joint, Pose pose) {
    if (joint->type != JOINT_FREE)
        return (JointParams){pose, identity_quat()};
    return (JointParams){identity_pose(), joint->stiffness != 0
                                              ? load_quat(model->qpos0 + joint->qpos + 3)
                                              : identity_quat()};
}

/* `pose` is the body's in its parent's link. Returns the body's pose in its own. */
static Pose add_link(const stx_model *model, Plan *plan, const ModelBody *body, Pose pose) {
    Link *link = &plan->links[plan->count.links++];
    *link = (Link){.dofs = {plan->count.dofs, plan->count.dofs},
                   .joints = body->joints,
                   .parent = plan->bodies[body->parent].link,
                   .mocap = body->mocap,
                   .node = NONE,
                   .first_body = NONE,
                   .first_geom = NONE};
    link->tree = link->parent == NONE ? plan->count.trees++ : plan->links[link->parent].tree;
    if (body->mocap != NONE)
        return identity_pose();
    for (int j = body->joints.first; j < body->joints.end; j++) {
        const ModelJoint *joint = &model->joints[j];
        Pose frame = joint_frame(joint);
        plan->joints[j] = (Joint){joint->type, joint->qpos, joint->dof, false};
        PARAMS(plan, JointParams)[j] = joint_params(model, joint, pose_compose(pose, frame));
        pose = pose_inverse(frame);
        add_dofs(model, plan, j);
    }
    link->dofs.end = plan->count.dofs;
    if (link->parent == NONE)
        open_tree(plan, link);
    return pose;
}

static void place_bodies(const stx_model *model, Plan *plan) {
    BodyParams *params = PARAMS(plan, BodyParams);
    plan->bodies[0] = (Body){NONE, NONE, plan->count.bodies};
    params[0].pose = identity_pose();
    for (int b = 1; b < plan->count.bodies; b++) {
        const ModelBody *body = &model->bodies[b];
        bool moves = has_joints(body) || body->mocap != NONE;
        Pose pose =
            pose_compose(params[body->parent].pose, make_pose(body->position, body->rotation));
        plan->bodies[b] =
            (Body){moves ? plan->count.links : plan->bodies[body->parent].link, NONE, b + 1};
        params[b] = (BodyParams){moves ? add_link(model, plan, body, pose) : pose, body->gravcomp};
        plan->has_gravcomp |= body->gravcomp != 0;
    }
    for (int b = plan->count.bodies - 1; b > 0; b--) {
        Body *body = &plan->bodies[b], *parent = &plan->bodies[model->bodies[b].parent];
        if (parent->subtree_end < body->subtree_end)
            parent->subtree_end = body->subtree_end;
        if (body->link != NONE) {
            body->next = plan->links[body->link].first_body;
            plan->links[body->link].first_body = b;
        }
    }
}

/* Links are in depth-first order, so a link's first child follows it at once. */
typedef struct Family {
    int children, next_sibling;
} Family;

static bool is_free(const Plan *plan, int link) {
    return plan->links[link].mocap == NONE &&
           plan->joints[plan->links[link].joints.first].type == JOINT_FREE;
}

/* Starts a chain at a link and at each of its later siblings. */
static Range add_chains(Plan *plan, const Family *family, int link) {
    Range added = {plan->count.chains, plan->count.chains};
    for (; link != NONE; link = family[link].next_sibling) {
        int last = link;
        while (family[last].children == 1 && !is_free(plan, last))
            last++;
        bool is_loose = is_free(plan, link);
        plan->chains[added.end++] = (Chain){
            .links = {link, last + 1},
            .floating = is_loose,
            .lone = is_loose && !family[link].children,
            .position = is_loose ? plan->joints[plan->links[link].joints.first].qpos : NONE};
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

static void link_dofs(Plan *plan) {
    for (int dof = 0; dof < plan->count.dofs; dof++) {
        const Link *link = &plan->links[plan->dofs[dof].link];
        int carrier = moving_link(plan, link->parent);
        plan->dofs[dof].parent = dof > link->dofs.first ? dof - 1
                                 : carrier == NONE      ? NONE
                                                        : plan->links[carrier].dofs.end - 1;
    }
}

stx_status plan_links(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    int bodies = plan->count.bodies = MODEL_COUNT(planner, STX_BODY);
    int joints = plan->count.joints = MODEL_COUNT(planner, STX_JOINT);
    int sites = plan->count.sites = MODEL_COUNT(planner, STX_SITE);
    NEW_TABLE(planner, levels, bodies);
    NEW_TABLE(planner, chains, bodies);
    NEW_TABLE(planner, links, bodies);
    NEW_TABLE(planner, bodies, bodies);
    NEW_TABLE(planner, joints, joints);
    NEW_TABLE(planner, dofs, model->nv);
    NEW_TABLE(planner, sites, sites);
    NEW_PARAMS(planner, TreeParams, bodies);
    NEW_PARAMS(planner, BodyParams, bodies);
    NEW_PARAMS(planner, JointParams, joints);
    NEW_PARAMS(planner, SpringParams, model->nv);
    NEW_PARAMS(planner, SiteSize, sites);
    Family *family = ARENA_ARRAY(&planner->scratch, Family, bodies);
    int *eldest = ARENA_ARRAY(&planner->scratch, int, bodies + 1);
    TRY(check_memory(planner));
    place_bodies(model, plan);
    order_chains(plan, family, eldest);
    link_dofs(plan);
    for (int site = 0; site < sites; site++) {
        plan->sites[site] = (Site){model->sites[site].body, (int)model->sites[site].type};
        PARAMS(plan, SiteSize)[site].size = model->sites[site].size;
    }
    return STX_OK;
}
