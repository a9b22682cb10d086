/* This pass marks the trees that equalities hold, for dynamics/turning.h. */
#include "host/model/compile/plan_build.h"
#include "kernels/data/access.h"

static void mark_held(Plan *plan, int link) {
    if (!link_can_move(plan, link) || plan->links[link].node != NONE)
        return;
    plan->chains[plan->links[link].tree].has_equality = true;
    plan->has_equalities = true;
}

stx_status plan_turning(Planner *planner) {
    Plan *plan = planner->plan;
    for (int dof = 0; dof < plan->count.dofs; dof++)
        FOR_RANGE(entry, plan->dofs[dof].row_entries) {
            if (plan->rows[plan->row_entries[entry].row].kind == ROW_EQUALITY)
                mark_held(plan, plan->dofs[dof].link);
        }
    for (int side = 0; side < 2 * plan->count.body_equalities; side++)
        mark_held(plan, plan->groups[side / 2].link[side % 2]);
    return STX_OK;
}
