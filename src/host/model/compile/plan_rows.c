/* This pass decides how each force reaches the dofs: by a drive, or by a row of the problem. */
#include <stdlib.h>

#include "host/model/compile/softness.h"
#include "kernels/model/constants.h"

/* A limit whose range this many steps at NEAR_LIMIT_SPEED could cross gets a row for each end. */
enum { NARROW_RANGE_STEPS = 10 };

static int length_of(Range range) {
    return range.end - range.first;
}

/* A row acts on some of a joint's own dofs, or through one or two transmissions. */
typedef struct RowTarget {
    Range dofs;
    int transmission[2];
} RowTarget;

static RowTarget on_dofs(int first, int count) {
    return (RowTarget){{first, first + count}, {NONE, NONE}};
}

static RowTarget on_transmission(int transmission) {
    return (RowTarget){{0, 0}, {transmission, NONE}};
}

/* Adds a row and returns its index. Returns NONE if the row would have no entries. */
static int add_row(Plan *plan, RowKind kind, RowTarget target, RowParams params) {
    int row = plan->count.rows, first_entry = plan->count.row_entries;
    for (int dof = target.dofs.first; dof < target.dofs.end; dof++)
        plan->row_entries[plan->count.row_entries++] = (RowEntry){dof, row, NONE, NONE};
    for (int k = 0; k < 2 && target.transmission[k] != NONE; k++) {
        Range entries = plan->transmissions[target.transmission[k]].moment_entries;
        for (int entry = entries.first; entry < entries.end; entry++)
            plan->row_entries[plan->count.row_entries++] =
                (RowEntry){plan->moment_entries[entry].dof, row, entry, NONE};
    }
    if (plan->count.row_entries == first_entry)
        return NONE;
    plan->rows[row] =
        (JointRow){kind, NONE, NONE, NONE, {target.transmission[0], target.transmission[1]}, NONE};
    PARAMS(plan, RowParams)[row] = params;
    return plan->count.rows++;
}

static void add_limit(const Planner *planner, RowTarget target, const Bounds *limit, double margin,
                      const Softness *softness, const Label *label) {
    Plan *plan = planner->plan;
    if (!limit->limited || planner->model->disabled.constraint || planner->model->disabled.limit)
        return;
    bool of_joint = target.transmission[0] == NONE;
    /* A range that varies by world may be of any width. */
    double width = varies(planner, of_joint ? PARAMETER_jnt_range : PARAMETER_tendon_range)
                       ? 0
                       : limit->range[1] - limit->range[0] - 2 * margin;
    RowParams params = {{margin}, softness_params(planner, softness, false)};
    if (params.softness.weight > 0)
        note_soft(planner, of_joint ? "limit of joint" : "limit of tendon", label);
    if (length_of(target.dofs) == 3) {

        add_row(plan, ROW_UPPER_LIMIT, target, params);
    } else if (width > NARROW_RANGE_STEPS * NEAR_LIMIT_SPEED * plan->timestep) {
        add_row(plan, ROW_NEARER_LIMIT, target, params);
    } else {
        add_row(plan, ROW_LOWER_LIMIT, target, params);
        add_row(plan, ROW_UPPER_LIMIT, target, params);
    }
}

static bool has_dry_friction(const stx_model *model) {
    return !model->disabled.constraint && !model->disabled.frictionloss;
}

/* Adds a joint's limit and friction rows. If friction varies by world, every joint gets friction
 * rows, except a free joint that has no friction, where they cost the most. */
static void add_joint_rows(const Planner *planner, const ModelJoint *joint) {
    int dofs = joint_dofs(joint->type);
    bool has_frictionloss = joint->friction > 0 || (varies(planner, PARAMETER_dof_frictionloss) &&
                                                    joint->type != JOINT_FREE);
    add_limit(planner, on_dofs(joint->dof, dofs), &joint->limit, joint->margin, &joint->softness,
              &joint->label);
    for (int dof = joint->dof; dof < joint->dof + dofs; dof++) {
        planner->plan->dofs[dof].has_friction =
            has_frictionloss || !has_dry_friction(planner->model);
        if (has_frictionloss && has_dry_friction(planner->model))
            add_row(planner->plan, ROW_FRICTION, on_dofs(dof, 1), (RowParams){0});
    }
}

static void add_transmission_rows(const Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    int first_tendon = plan->count.actuators, next_joint = first_tendon + plan->count.tendons;
    for (int t = 0; t < plan->count.tendons; t++) {
        const ModelTendon *tendon = &model->tendons[t];
        add_limit(planner, on_transmission(first_tendon + t), &tendon->limit, tendon->margin,
                  &tendon->softness, &tendon->label);
        if ((tendon->friction > 0 || varies(planner, PARAMETER_tendon_frictionloss)) &&
            has_dry_friction(model))
            add_row(plan, ROW_FRICTION, on_transmission(first_tendon + t), (RowParams){0});
    }
    for (int e = 0; e < MODEL_COUNT(planner, STX_EQUALITY); e++) {
        const ModelEquality *equality = &model->equalities[e];
        const double *c = equality->polynomial;
        RowTarget target = on_transmission(NONE);
        for (int k = 0;
             !equality_joins_bodies(equality->type) && k < 2 && equality->target[k] != NONE; k++)
            target.transmission[k] = equality->type == EQUALITY_JOINT
                                         ? next_joint++
                                         : first_tendon + equality->target[k];
        if (target.transmission[0] == NONE || model->disabled.constraint ||
            model->disabled.equality)
            continue;
        RowParams params = {{c[0], c[1], c[2], c[3], c[4]},
                            softness_params(planner, &equality->softness, false)};
        int row = add_row(plan, ROW_EQUALITY, target, params);
        if (row != NONE)
            plan->rows[row].equality = e;
        if (params.softness.weight > 0)
            note_soft(planner, "equality", &equality->label);
    }
}

/* Returns whether a tendon has a spring or a damper, or may get one. */
static bool is_sprung(const Planner *planner, int transmission) {
    const Plan *plan = planner->plan;
    const ModelTendon *tendon = &planner->model->tendons[transmission - plan->count.actuators];
    return (plan->has_springs &&
            (tendon->stiffness != 0 || varies(planner, PARAMETER_tendon_stiffness))) ||
           (plan->has_damping &&
            (tendon->damping != 0 || varies(planner, PARAMETER_tendon_damping)));
}

static bool exerts_force(const Planner *planner, int transmission) {
    const Plan *plan = planner->plan;
    return transmission < plan->count.actuators ? !plan->actuators[transmission].is_off
                                                : is_sprung(planner, transmission);
}

static bool resists_motion(const Planner *planner, int transmission) {
    if (transmission >= planner->plan->count.actuators)
        return is_sprung(planner, transmission);
    const ActuatorLaw *law = &planner->model->actuators[transmission].law;
    return is_muscle(law) ||
           (law->bias_type == BIAS_AFFINE && (law->bias[1] < 0 || law->bias[2] < 0 ||
                                              varies(planner, PARAMETER_actuator_biasprm))) ||
           (law->gain_type == GAIN_AFFINE && (law->gain[1] != 0 || law->gain[2] != 0 ||
                                              varies(planner, PARAMETER_actuator_gainprm)));
}

static bool has_joint_limit(const Planner *planner, int dof) {
    return planner->plan->dofs[dof].has_force_limit;
}

/* Returns whether a transmission's force becomes a row of its own. A joint's force limit needs the
 * sum on its dof, so an actuator on such a joint uses a drive, unless it is rigid. */
static bool has_own_row(const Planner *planner, int transmission) {
    const Plan *plan = planner->plan;
    Range entries = plan->transmissions[transmission].moment_entries;
    if (transmission < plan->count.actuators && plan->actuators[transmission].is_rigid)
        return true;
    for (int entry = entries.first; transmission < plan->count.actuators && entry < entries.end;
         entry++)
        if (has_joint_limit(planner, plan->moment_entries[entry].dof))
            return false;
    return length_of(entries) > 1 && resists_motion(planner, transmission);
}

static void add_drive(const Planner *planner, int dof, Range moments) {
    Plan *plan = planner->plan;
    int first = plan->moment_entries[plan->drive_moments[moments.first]].transmission;
    Drive drive = {moments, NONE, first >= plan->count.actuators, false};
    drive.applies_force_limit =
        !drive.passive && length_of(moments) == 1 && plan->actuators[first].has_force_limit;
    bool resists = false;
    for (int moment = moments.first; moment < moments.end; moment++)
        resists |=
            resists_motion(planner, plan->moment_entries[plan->drive_moments[moment]].transmission);
    if (resists && !drive.passive && (drive.applies_force_limit || has_joint_limit(planner, dof)))
        drive.row = add_row(plan, ROW_SERVO, on_dofs(dof, 1), (RowParams){0});
    plan->drives[plan->count.drives++] = drive;
}

/* Orders row entries by dof, row and moment entry. */
static int compare_entries(const void *first, const void *second) {
    const RowEntry *a = first, *b = second;
    return a->dof != b->dof   ? a->dof - b->dof
           : a->row != b->row ? a->row - b->row
                              : a->moment_entry - b->moment_entry;
}

/* Adds the drives. The actuators under one joint's force limit share a drive, and every other
 * moment entry has its own. `entries` is scratch memory, whose `row` holds a transmission. */
static void add_drives(const Planner *planner, RowEntry *entries) {
    Plan *plan = planner->plan;
    for (int transmission = 0; transmission < plan->count.actuators + plan->count.tendons;
         transmission++) {
        Range own = plan->transmissions[transmission].moment_entries;
        if (exerts_force(planner, transmission) && has_own_row(planner, transmission))
            add_row(plan, ROW_SERVO, on_transmission(transmission), (RowParams){0});
        else if (exerts_force(planner, transmission))
            for (int entry = own.first; entry < own.end; entry++)
                entries[plan->count.drive_moments++] =
                    (RowEntry){.dof = plan->moment_entries[entry].dof,
                               .row = transmission,
                               .moment_entry = entry};
    }
    qsort(entries, (size_t)plan->count.drive_moments, sizeof *entries, compare_entries);
    for (int moment = 0; moment < plan->count.drive_moments; moment++)
        plan->drive_moments[moment] = entries[moment].moment_entry;
    for (Range moments = {0, 1}; moments.first < plan->count.drive_moments;
         moments = (Range){moments.end, moments.end + 1}) {
        int dof = entries[moments.first].dof;
        while (has_joint_limit(planner, dof) && moments.end < plan->count.drive_moments &&
               entries[moments.end].dof == dof && entries[moments.end].row < plan->count.actuators)
            moments.end++;
        if (!length_of(plan->dofs[dof].drives))
            plan->dofs[dof].drives.first = plan->count.drives;
        add_drive(planner, dof, moments);
        plan->dofs[dof].drives.end = plan->count.drives;
    }
}

/* Sorts the row entries by dof, and links those of each row. A root with rows is not floating,
 * since it needs each dof's own change of velocity in every iteration. */
static void sort_row_entries(Plan *plan) {
    qsort(plan->row_entries, (size_t)plan->count.row_entries, sizeof(RowEntry), compare_entries);
    for (int index = plan->count.row_entries - 1; index >= 0; index--) {
        RowEntry *entry = &plan->row_entries[index];
        Dof *dof = &plan->dofs[entry->dof];
        JointRow *row = &plan->rows[entry->row];
        entry->next = row->second_entry = row->first_entry;
        row->first_entry = index;
        row->dof = entry->dof;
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

/* Returns the most dofs that a constraint can reach. A contact reaches those of two paths to a
 * root, and a joint row those of one path for each entry. */
static int max_row_width(const Plan *plan) {
    int64_t widest = 0;
    for (int dof = 0; dof < plan->count.dofs; dof++) {
        bool is_leaf = dof + 1 == plan->count.dofs || plan->dofs[dof + 1].parent != dof;
        int64_t width = is_leaf ? 2 * (int64_t)depth_of(plan, dof) : 0;
        widest = width > widest ? width : widest;
    }
    for (int row = 0; row < plan->count.rows; row++) {
        int64_t width = 0;
        int entry = plan->rows[row].first_entry;
        for (; entry != NONE && width < plan->count.dofs; entry = plan->row_entries[entry].next)
            width += depth_of(plan, plan->row_entries[entry].dof);
        widest = width > widest ? width : widest;
    }
    return (int)(widest < plan->count.dofs ? widest : plan->count.dofs);
}

stx_status plan_rows(Planner *planner) {
    Plan *plan = planner->plan;
    size_t capacity = 3 * (size_t)plan->count.dofs + 4 * (size_t)plan->count.moment_entries;
    for (int e = 0; e < MODEL_COUNT(planner, STX_EQUALITY); e++) {
        const ModelEquality *equality = &planner->model->equalities[e];
        for (int k = 0; equality->type == EQUALITY_TENDON && k < 2 && equality->target[k] != NONE;
             k++)
            capacity += (size_t)length_of(
                plan->transmissions[plan->count.actuators + equality->target[k]].moment_entries);
    }
    NEW_TABLE(planner, rows, capacity);
    NEW_TABLE(planner, row_entries, capacity);
    NEW_TABLE(planner, drives, plan->count.moment_entries);
    NEW_TABLE(planner, drive_moments, plan->count.moment_entries);
    NEW_PARAMS(planner, RowParams, capacity);
    RowEntry *entries = ARENA_ARRAY(&planner->scratch, RowEntry, plan->count.moment_entries);
    TRY(check_memory(planner));
    for (int j = 0; j < plan->count.joints; j++)
        add_joint_rows(planner, &planner->model->joints[j]);
    add_transmission_rows(planner);
    add_drives(planner, entries);
    STX_ASSERT((size_t)plan->count.row_entries <= capacity);
    STX_ASSERT(plan->count.rows <= plan->count.row_entries);
    sort_row_entries(plan);
    plan->count.max_row_width = max_row_width(plan);
    for (int dof = 0; dof < plan->count.dofs; dof++) {
        const Link *link = &plan->links[plan->dofs[dof].link];
        if (link->parent != NONE || !plan->chains[link->tree].floating)
            plan->count.jointed_dofs = dof + 1;
    }
    return STX_OK;
}
