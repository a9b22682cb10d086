/* This pass merges bodies into links, and links into chains. */
#include "host/model/compile/plan_build.h"
#include "kernels/data/pack.h"

/* Returns a joint's frame in its body. A slide may be placed anywhere, so it is placed at the
 * body's origin, which keeps numbers small. */
static Pose joint_frame(const ModelJoint *joint) {
    bool pivots = joint->type == JOINT_HINGE || joint->type == JOINT_BALL;
    bool axial = joint->type == JOINT_HINGE || joint->type == JOINT_SLIDE;
    return (Pose){pivots ? joint->position : zero3(),
                  axial ? basis_around(joint->axis) : identity3()};
}

/* Lets a tree's leading slides carry its origin. */
static void mark_origin_carriers(Plan *plan, const Link *root_link) {
    for (int j = root_link->joints.first;
         j < root_link->joints.end && plan->joints[j].type == JOINT_SLIDE; j++)
        plan->joints[j].carries_origin = true;
}

/* If stiffness varies by world, every joint gets a spring, except a free joint that has none. */
static void add_dofs(const Planner *planner, int index) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    const ModelJoint *joint = &model->joints[index];
    const ModelBody *body = &model->bodies[joint->body];
    STX_ASSERT(joint->dof == plan->count.dofs);
    bool may_get_spring = varies(planner, PARAMETER_jnt_stiffness) && joint->type != JOINT_FREE;
    for (int k = 0; k < joint_dofs(joint->type); k++) {
        double strain = k < 3 ? component(joint->rod_stiffness, k) : 0;
        double stiffness = strain + (model->disabled.spring ? 0 : joint->stiffness);
        double rest = joint->type != JOINT_FREE ? joint->spring_reference
                      : stiffness != 0          ? model->qpos0[joint->qpos + k]
                                                : 0;
        plan->dofs[plan->count.dofs] =
            (Dof){.joint = index,
                  .link = plan->count.links - 1,
                  .has_spring = stiffness != 0 || may_get_spring,
                  .has_force_limit = joint->force.limited,
                  .slides = joint->type == JOINT_SLIDE || (joint->type == JOINT_FREE && k < 3),
                  .is_rotor = joint->type == JOINT_HINGE && !joint->limit.limited && stiffness == 0,
                  .is_strain = strain != 0,
                  .bends_rod = joint->type == JOINT_BALL && body->is_segment &&
                               model->bodies[body->parent].is_segment};
        plan->has_rods |= plan->dofs[plan->count.dofs].bends_rod;
        PARAMS(plan, SpringParams)[plan->count.dofs++] = (SpringParams){rest, strain, 0};
    }
}

/* Returns a joint's numbers. Those that a free joint does not use are the same for all, so that
 * particles can share one row of the table. */
static JointParams joint_params(const stx_model *model, const ModelJoint *joint) {
    if (joint->type != JOINT_FREE)
        return (JointParams){joint_frame(joint), identity_quat()};
    return (JointParams){identity_pose(), joint->stiffness != 0
                                              ? load_quat(model->qpos0 + joint->qpos + 3)
                                              : identity_quat()};
}

static void add_link(const Planner *planner, const ModelBody *body) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    Link *link = &plan->links[plan->count.links++];
    *link = (Link){.dofs = {plan->count.dofs, plan->count.dofs},
                   .joints = body->joints,
                   .parent = plan->bodies[body->parent].link,
                   .mocap = body->mocap,
                   .node = NONE,
                   .first_body = NONE,
                   .first_geom = NONE};
    link->tree = link->parent == NONE ? plan->count.trees++ : plan->links[link->parent].tree;

    for (int j = body->joints.first; j < body->joints.end; j++) {
        const ModelJoint *joint = &model->joints[j];

        plan->joints[j] = (Joint){joint->type, joint->qpos, joint->dof, false};
        PARAMS(plan, JointParams)[j] = joint_params(model, joint);
        add_dofs(planner, j);
    }
    link->dofs.end = plan->count.dofs;
    if (link->parent == NONE)
        mark_origin_carriers(plan, link);
}

static void list_bodies(const Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    plan->bodies[0] = (Body){NONE, NONE, plan->count.bodies, 0};
    for (int b = 1; b < plan->count.bodies; b++) {
        const ModelBody *body = &model->bodies[b];
        bool moves = has_joints(body) || body->mocap != NONE;
        plan->bodies[b] = (Body){moves ? plan->count.links : plan->bodies[body->parent].link, NONE,
                                 b + 1, body->parent};
        if (moves)
            add_link(planner, body);
        PARAMS(plan, BodyParams)[b].gravcomp = body->gravcomp;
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

/* Links are in depth-first order, so a link's first child comes directly after it. */
typedef struct LinkRelatives {
    int children, next_sibling;
} LinkRelatives;

static bool is_free(const Plan *plan, int link) {
    return plan->links[link].mocap == NONE &&
           plan->joints[plan->links[link].joints.first].type == JOINT_FREE;
}

static Chain make_chain(const Plan *plan, const LinkRelatives *relatives, int link) {
    int last = link;
    while (relatives[last].children == 1 && !is_free(plan, last))
        last++;
    bool is_floating = is_free(plan, link);
    return (Chain){.links = {link, last + 1},
                   .dofs = {plan->links[link].dofs.first, plan->links[last].dofs.end},
                   .parent = plan->links[link].parent,
                   .floating = is_floating,
                   .is_single_body = is_floating && !relatives[link].children,
                   .position =
                       is_floating ? plan->joints[plan->links[link].joints.first].qpos : NONE};
}

/* Starts a chain at a link and at each of its later siblings. Roots keep their order. Of the
 * others, leaves come last, where postpone_leaves() can take them. */
static Range add_chains(Plan *plan, const LinkRelatives *relatives, int first) {
    Range added = {plan->count.chains, plan->count.chains};
    for (int pass = 0; pass < 2; pass++) {
        for (int link = first; link != NONE; link = relatives[link].next_sibling) {
            Chain chain = make_chain(plan, relatives, link);
            if (pass == (chain.parent != NONE && !relatives[chain.links.end - 1].children))
                plan->chains[added.end++] = chain;
        }
    }
    plan->count.chains = added.end;
    return added;
}

static int longest_chain(const Plan *plan, int first, int end) {
    int longest = 0;
    for (const Chain *chain = plan->chains + first; chain < plan->chains + end; chain++)
        if (longest < chain->dofs.end - chain->dofs.first)
            longest = chain->dofs.end - chain->dofs.first;
    return longest;
}

/* On a GPU a level takes as long as its longest chain. A level's last leaves move to the next one
 * if that shortens the two, as when legs wait for the arms instead of holding up the waist. */
static void postpone_leaves(Plan *plan) {
    for (Range *level = plan->levels + 1; level + 1 < plan->levels + plan->count.levels; level++) {
        int split = level->end, end = level[1].end;
        while (plan->chains[split - 1].children.first == plan->chains[split - 1].children.end)
            split--;
        if (longest_chain(plan, level->first, split) + longest_chain(plan, split, end) <
            longest_chain(plan, level->first, level->end) + longest_chain(plan, level->end, end))
            level->end = level[1].first = split;
    }
}

/* Builds the chains level by level. `first_child` has an entry for the world, and then one for each
 * link. */
static void order_chains(Plan *plan, LinkRelatives *relatives, int *first_child) {
    for (int link = NONE; link < plan->count.links; link++)
        first_child[link + 1] = NONE;
    for (int link = plan->count.links - 1; link >= 0; link--) {
        int parent = plan->links[link].parent;
        relatives[link].next_sibling = first_child[parent + 1];
        first_child[parent + 1] = link;
        if (parent != NONE)
            relatives[parent].children++;
    }
    for (Range level = add_chains(plan, relatives, first_child[0]); level.end > level.first;
         level = (Range){level.end, plan->count.chains}) {
        plan->levels[plan->count.levels++] = level;
        for (int c = level.first; c < level.end; c++)
            plan->chains[c].children =
                add_chains(plan, relatives, first_child[plan->chains[c].links.end]);
    }
}

static void set_dof_parents(Plan *plan) {
    for (int dof = 0; dof < plan->count.dofs; dof++) {
        const Link *link = &plan->links[plan->dofs[dof].link];
        plan->has_jointed_mocap |= link->parent != NONE && plan->links[link->parent].mocap != NONE;
        int ancestor = moving_link(plan, link->parent);
        plan->dofs[dof].parent = dof > link->dofs.first ? dof - 1
                                 : ancestor == NONE     ? NONE
                                                        : plan->links[ancestor].dofs.end - 1;
        STX_ASSERT(plan->dofs[dof].parent < dof);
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

    NEW_PARAMS(planner, BodyParams, bodies);
    NEW_PARAMS(planner, JointParams, joints);
    NEW_PARAMS(planner, SpringParams, model->nv);
    NEW_PARAMS(planner, SiteSize, sites);
    LinkRelatives *relatives = ARENA_ARRAY(&planner->scratch, LinkRelatives, bodies);
    int *first_child = ARENA_ARRAY(&planner->scratch, int, bodies + 1);
    TRY(check_memory(planner));
    list_bodies(planner);
    STX_ASSERT(plan->count.dofs == model->nv);
    order_chains(plan, relatives, first_child);
    postpone_leaves(plan);
    STX_ASSERT(plan->count.trees == 0 || plan->levels[0].end == plan->count.trees);
    set_dof_parents(plan);
    for (int site = 0; site < sites; site++) {
        plan->sites[site] = (Site){model->sites[site].body, (int)model->sites[site].type};
        PARAMS(plan, SiteSize)[site].size = model->sites[site].size;
    }
    return STX_OK;
}
