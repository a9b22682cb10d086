/* Decides how each force reaches the dofs: by a drive, or by a row of the problem. */
#include <stdlib.h>

#include "host/model/compile/plan_build.h"
#include "kernels/model/constants.h"

/* A range that this many steps at NEAR_LIMIT_SPEED could cross gets a row for each end. */
enum { NARROW_RANGE_STEPS = 10 };

static bool varies(const Planner *planner, Parameter parameter) {
    return planner->request.varied >> parameter & 1;
}

static int length_of(Range range) {
    return range.end - range.first;
}

/* Where a row acts: on some of a joint's own dofs, or through linkages. */
typedef struct Reach {
    Range dofs;
    int transmission[2];
} Reach;

static Reach on_dofs(int first, int count) {
    return (Reach){{first, first + count}, {NONE, NONE}};
}

static Reach on_linkage(int transmission) {
    return (Reach){{0, 0}, {transmission, NONE}};
}

/* NONE if it would push nothing. */
static int add_row(Plan *plan, RowKind kind, Reach reach, RowParams params) {
    int row = plan->count.rows, first_side = plan->count.row_entries;
    for (int dof = reach.dofs.first; dof < reach.dofs.end; dof++)
        plan->row_entries[plan->count.row_entries++] = (RowEntry){dof, row, NONE, NONE};
    for (int k = 0; k < 2 && reach.transmission[k] != NONE; k++) {
        Range terms = plan->transmissions[reach.transmission[k]].moment_entries;
        for (int term = terms.first; term < terms.end; term++)
            plan->row_entries[plan->count.row_entries++] =
                (RowEntry){plan->moment_entries[term].dof, row, term, NONE};
    }
    if (plan->count.row_entries == first_side)
        return NONE;
    plan->rows[row] =
        (JointRow){kind, NONE, NONE, NONE, {reach.transmission[0], reach.transmission[1]}};
    PARAMS(plan, RowParams)[row] = params;
    return plan->count.rows++;
}

static void add_limit(const Planner *planner, Reach reach, const Bounds *travel, double margin) {
    Plan *plan = planner->plan;
    if (!travel->limited || planner->model->disabled.constraint || planner->model->disabled.limit)
        return;
    double middle = (travel->range[0] + travel->range[1]) / 2;
    RowParams ends = {
        {fmin(travel->range[0] + margin, middle), fmax(travel->range[1] - margin, middle)}};
    if (length_of(reach.dofs) == 3) {
        ends.value[1] = fmax(travel->range[1] - margin, 0);
        add_row(plan, ROW_UPPER_LIMIT, reach, ends);
    } else if (ends.value[1] - ends.value[0] >
               NARROW_RANGE_STEPS * NEAR_LIMIT_SPEED * plan->timestep) {
        add_row(plan, ROW_NEARER_LIMIT, reach, ends);
    } else {
        add_row(plan, ROW_LOWER_LIMIT, reach, ends);
        add_row(plan, ROW_UPPER_LIMIT, reach, ends);
    }
}

static bool has_dry_friction(const stx_model *model) {
    return !model->disabled.constraint && !model->disabled.frictionloss;
}

/* Friction that varies gets no rows on a free joint that has none, where they cost the most. */
static void add_joint_rows(const Planner *planner, const ModelJoint *joint) {
    int dofs = joint_dofs(joint->type);
    bool rubs = joint->friction > 0 ||
                (varies(planner, PARAMETER_dof_frictionloss) && joint->type != JOINT_FREE);
    add_limit(planner, on_dofs(joint->dof, dofs), &joint->travel, joint->margin);
    for (int dof = joint->dof; dof < joint->dof + dofs; dof++) {
        planner->plan->dofs[dof].has_friction = rubs || !has_dry_friction(planner->model);
        if (rubs && has_dry_friction(planner->model))
            add_row(planner->plan, ROW_FRICTION, on_dofs(dof, 1), (RowParams){{0}});
    }
}

static void add_linkage_rows(const Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    int first_tendon = plan->count.actuators, next_joint = first_tendon + plan->count.tendons;
    for (int t = 0; t < plan->count.tendons; t++) {
        const ModelTendon *tendon = &model->tendons[t];
        add_limit(planner, on_linkage(first_tendon + t), &tendon->travel, tendon->margin);
        if (tendon->friction > 0 && has_dry_friction(model))
            add_row(plan, ROW_FRICTION, on_linkage(first_tendon + t),
                    (RowParams){{tendon->friction}});
    }
    for (int e = 0; e < MODEL_COUNT(planner, STX_EQUALITY); e++) {
        const ModelEquality *equality = &model->equalities[e];
        const double *c = equality->polynomial;
        Reach reach = on_linkage(NONE);
        for (int k = 0; equality->type >= EQUALITY_JOINT && k < 2 && equality->target[k] != NONE;
             k++)
            reach.transmission[k] = equality->type == EQUALITY_JOINT
                                        ? next_joint++
                                        : first_tendon + equality->target[k];
        if (equality->active && !model->disabled.constraint && !model->disabled.equality)
            add_row(plan, ROW_EQUALITY, reach, (RowParams){{c[0], c[1], c[2], c[3], c[4]}});
    }
}

static bool exerts_force(const Plan *plan, int transmission) {
    const TransmissionParams *params = &PARAMS(plan, TransmissionParams)[transmission];
    return transmission < plan->count.actuators ? !plan->actuators[transmission].is_off
                                                : params->stiffness != 0 || params->damping != 0;
}

static bool resists_motion(const Planner *planner, int transmission) {
    if (transmission >= planner->plan->count.actuators)
        return PARAMS(planner->plan, TransmissionParams)[transmission].damping > 0;
    const ModelActuator *a = &planner->model->actuators[transmission];
    return (a->has_bias &&
            (a->bias[1] < 0 || a->bias[2] < 0 || varies(planner, PARAMETER_actuator_biasprm))) ||
           (a->affine_gain &&
            (a->gain[1] != 0 || a->gain[2] != 0 || varies(planner, PARAMETER_actuator_gainprm)));
}

static bool has_joint_limit(const Planner *planner, int dof) {
    return planner->model->joints[planner->plan->dofs[dof].joint].force.limited;
}

/* A joint's force limit needs the sum on its dof, so what it concerns stays with the drives. */
static bool has_own_row(const Planner *planner, int transmission) {
    const Plan *plan = planner->plan;
    Range terms = plan->transmissions[transmission].moment_entries;
    if (transmission < plan->count.actuators && plan->actuators[transmission].is_rigid)
        return true;
    for (int term = terms.first; transmission < plan->count.actuators && term < terms.end; term++)
        if (has_joint_limit(planner, plan->moment_entries[term].dof))
            return false;
    return length_of(terms) > 1 && resists_motion(planner, transmission);
}

static void add_drive(const Planner *planner, int dof, Range shares) {
    Plan *plan = planner->plan;
    int first = plan->moment_entries[plan->drive_moments[shares.first]].transmission;
    Drive drive = {shares, NONE, first >= plan->count.actuators, false};
    drive.holds_limit =
        !drive.passive && length_of(shares) == 1 && plan->actuators[first].has_force_limit;
    bool resists = false;
    for (int share = shares.first; share < shares.end; share++)
        resists |=
            resists_motion(planner, plan->moment_entries[plan->drive_moments[share]].transmission);
    if (resists && !drive.passive && (drive.holds_limit || has_joint_limit(planner, dof)))
        drive.row = add_row(plan, ROW_SERVO, on_dofs(dof, 1), (RowParams){{0}});
    plan->drives[plan->count.drives++] = drive;
}

/* A RowEntry serves here as a term with its dof. */
static int compare_sides(const void *first, const void *second) {
    const RowEntry *a = first, *b = second;
    return a->dof != b->dof   ? a->dof - b->dof
           : a->row != b->row ? a->row - b->row
                              : a->term - b->term;
}

/* Actuators under one joint's limit share a drive; every other term has its own. */
static void add_drives(const Planner *planner, RowEntry *terms) {
    Plan *plan = planner->plan;
    for (int transmission = 0; transmission < plan->count.actuators + plan->count.tendons;
         transmission++) {
        Range own = plan->transmissions[transmission].moment_entries;
        if (exerts_force(plan, transmission) && has_own_row(planner, transmission))
            add_row(plan, ROW_SERVO, on_linkage(transmission), (RowParams){{0}});
        else if (exerts_force(plan, transmission))
            for (int term = own.first; term < own.end; term++)
                terms[plan->count.drive_moments++] = (RowEntry){
                    .dof = plan->moment_entries[term].dof, .row = transmission, .term = term};
    }
    qsort(terms, (size_t)plan->count.drive_moments, sizeof *terms, compare_sides);
    for (int share = 0; share < plan->count.drive_moments; share++)
        plan->drive_moments[share] = terms[share].term;
    for (Range shares = {0, 1}; shares.first < plan->count.drive_moments;
         shares = (Range){shares.end, shares.end + 1}) {
        int dof = terms[shares.first].dof;
        while (has_joint_limit(planner, dof) && shares.end < plan->count.drive_moments &&
               terms[shares.end].dof == dof && terms[shares.end].row < plan->count.actuators)
            shares.end++;
        if (!length_of(plan->dofs[dof].drives))
            plan->dofs[dof].drives.first = plan->count.drives;
        add_drive(planner, dof, shares);
        plan->dofs[dof].drives.end = plan->count.drives;
    }
}

/* A root with rows needs each dof's own change of velocity in every iteration. */
static void order_sides(Plan *plan) {
    qsort(plan->row_entries, (size_t)plan->count.row_entries, sizeof(RowEntry), compare_sides);
    for (int index = plan->count.row_entries - 1; index >= 0; index--) {
        RowEntry *side = &plan->row_entries[index];
        Dof *dof = &plan->dofs[side->dof];
        JointRow *row = &plan->rows[side->row];
        side->next = row->second_entry = row->first_entry;
        row->first_entry = index;
        row->dof = side->dof;
        dof->row_entries =
            (Range){index, length_of(dof->row_entries) ? dof->row_entries.end : index + 1};
        if (plan->links[dof->link].parent == NONE)
            plan->chains[plan->links[dof->link].tree].floating = false;
    }
}

static int depth_of(const Plan *plan, int dof) {
    int depth = 0;
    for (; dof != NONE; dof = plan->dofs[dof].parent)
        depth++;
    return depth;
}

/* A contact reaches the dofs of two paths to a root, and a row those of a path for each side. */
static int widest_row(const Plan *plan) {
    int64_t widest = 0;
    for (int dof = 0; dof < plan->count.dofs; dof++) {
        bool is_leaf = dof + 1 == plan->count.dofs || plan->dofs[dof + 1].parent != dof;
        int64_t width = is_leaf ? 2 * (int64_t)depth_of(plan, dof) : 0;
        widest = width > widest ? width : widest;
    }
    for (int row = 0; row < plan->count.rows; row++) {
        int64_t width = 0;
        int side = plan->rows[row].first_entry;
        for (; side != NONE && width < plan->count.dofs; side = plan->row_entries[side].next)
            width += depth_of(plan, plan->row_entries[side].dof);
        widest = width > widest ? width : widest;
    }
    return (int)(widest < plan->count.dofs ? widest : plan->count.dofs);
}

stx_status plan_rows(Planner *planner) {
    Plan *plan = planner->plan;
    size_t most = 3 * (size_t)plan->count.dofs + 4 * (size_t)plan->count.moment_entries;
    for (int e = 0; e < MODEL_COUNT(planner, STX_EQUALITY); e++) {
        const ModelEquality *equality = &planner->model->equalities[e];
        for (int k = 0; equality->type == EQUALITY_TENDON && k < 2 && equality->target[k] != NONE;
             k++)
            most += (size_t)length_of(
                plan->transmissions[plan->count.actuators + equality->target[k]].moment_entries);
    }
    NEW_TABLE(planner, rows, most);
    NEW_TABLE(planner, row_entries, most);
    NEW_TABLE(planner, drives, plan->count.moment_entries);
    NEW_TABLE(planner, drive_moments, plan->count.moment_entries);
    NEW_PARAMS(planner, RowParams, most);
    RowEntry *terms = ARENA_ARRAY(&planner->scratch, RowEntry, plan->count.moment_entries);
    TRY(check_memory(planner));
    for (int j = 0; j < plan->count.joints; j++)
        add_joint_rows(planner, &planner->model->joints[j]);
    add_linkage_rows(planner);
    add_drives(planner, terms);
    order_sides(plan);
    plan->count.widest_row = widest_row(plan);
    for (int dof = 0; dof < plan->count.dofs; dof++) {
        const Link *link = &plan->links[plan->dofs[dof].link];
        if (link->parent != NONE || !plan->chains[link->tree].floating)
            plan->count.jointed_dofs = dof + 1;
    }
    return STX_OK;
}
