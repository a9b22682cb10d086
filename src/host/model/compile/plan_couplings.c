/* This pass groups the trees that equalities couple, and lists the equalities of each group. An
 * equality with the node of a soft body is left out, since the node's mass says little of how it
 * yields. */
#include "host/model/compile/plan_build.h"

static int first_tree_of(const Plan *plan, int tree) {
    Coupling *couplings = plan->couplings;
    while (couplings[tree].first_tree != tree)
        tree = couplings[tree].first_tree = couplings[couplings[tree].first_tree].first_tree;
    return tree;
}

/* Joins a link's tree to the group of `tree`, which may be NONE, and returns the group's first. */
static int couple(const Plan *plan, int tree, int link) {
    if (!link_can_move(plan, link))
        return tree;
    plan->chains[plan->links[link].tree].has_equality = true;
    int own = first_tree_of(plan, plan->links[link].tree);
    if (tree == NONE)
        return own;
    int first = own < tree ? own : tree;
    return plan->couplings[own].first_tree = plan->couplings[tree].first_tree = first;
}

static bool is_node(const Plan *plan, int link) {
    return link != NONE && plan->links[link].node != NONE;
}

/* Until the groups are complete, an equality's `next` holds one of its trees. */
static void list_equalities(Plan *plan) {
    for (int row = 0; row < plan->count.rows; row++) {
        int tree = NONE;
        for (int entry = plan->rows[row].first_entry;
             entry != NONE && plan->rows[row].kind == ROW_EQUALITY;
             entry = plan->row_entries[entry].next)
            tree = couple(plan, tree, plan->dofs[plan->row_entries[entry].dof].link);
        if (tree != NONE)
            plan->equalities[plan->count.equalities++] = (Equality){row, NONE, tree};
    }
    for (int index = 0; index < plan->count.body_equalities; index++) {
        const int *link = plan->groups[index].link;
        if (!is_node(plan, link[0]) && !is_node(plan, link[1]))
            plan->equalities[plan->count.equalities++] =
                (Equality){NONE, index, couple(plan, couple(plan, NONE, link[0]), link[1])};
    }
}

stx_status plan_couplings(Planner *planner) {
    Plan *plan = planner->plan;
    NEW_TABLE(planner, couplings, plan->count.trees);
    NEW_TABLE(planner, equalities, plan->count.rows + plan->count.body_equalities);
    TRY(check_memory(planner));
    plan->count.couplings = plan->count.trees;
    for (int tree = 0; tree < plan->count.trees; tree++)
        plan->couplings[tree] = (Coupling){tree, NONE, NONE};
    list_equalities(plan);
    for (int tree = plan->count.trees - 1; tree >= 0; tree--) {
        Coupling *own = &plan->couplings[tree];
        own->first_tree = first_tree_of(plan, tree);
        if (own->first_tree == tree)
            continue;
        own->next_tree = plan->couplings[own->first_tree].next_tree;
        plan->couplings[own->first_tree].next_tree = tree;
    }
    for (int index = plan->count.equalities - 1; index >= 0; index--) {
        Equality *equality = &plan->equalities[index];
        Coupling *first = &plan->couplings[plan->couplings[equality->next].first_tree];
        equality->next = first->first_equality;
        first->first_equality = index;
    }
    return STX_OK;
}
