/* Writes the record of a step, in parts, each before the step reuses the memory that it reads. */
#pragma once

#include "kernels/constraints/body_constraints.h"
#include "kernels/constraints/islands.h"
#include "kernels/data/record.h"
#include "kernels/dynamics/integrate.h"

STX_INLINE bool records(const Pack *p) {
    return !IS_LARGE && p->job->task == TASK_RECORD;
}

STX_NOINLINE void record_preparation(const Pack *p) {
    Record record = make_record(p);
    TEAM_FOR(index, *p->constraint_count) {
        const BodyConstraint *c = constraint_at(p, index);
        if (is_equality(c->kind))
            record.warm_start[c->group] = c->impulse;
    }
    TEAM_FOR(tree, p->plan->count.trees) {
        RecordedIsland island = {p->tree[tree].value[TREE_MASS], p->tree[tree].value[TREE_APPLIED],
                                 ZERO, island_size(p, tree)};
        for (int lane = 0; lane < LANES && has_several_trees(p->plan); lane++)
            LANE(island.first_tree, lane) = (scalar)p->tree[tree].island[lane];
        record.islands[tree] = island;
    }
    team_sync();
}

STX_INLINE void record_constraint(const BodyConstraint *c, RecordedConstraint *recorded) {
    recorded->data = c->data;
    recorded->impulse = c->impulse;
    recorded->pair = recorded->other = ZERO;
    FOR_LANES(lane, c->lanes) {
        LANE(recorded->pair, lane) = (scalar)c->pair[lane];
        LANE(recorded->other, lane) = (scalar)c->other[lane];
    }
    recorded->is_present = one_if(lanes_mask(c->lanes));
    recorded->kind = splat((scalar)c->kind);
    recorded->group = splat((scalar)c->group);
}

STX_NOINLINE void record_solution(const Pack *p) {
    Record record = make_record(p);
    team_sync();
    if (TEAM_LEADER)
        *record.constraint_count = splat((scalar)*p->constraint_count);
    TEAM_FOR(position, *p->constraint_count) {
        record_constraint(sorted_constraint(p, position), &record.constraints[position]);
    }
    TEAM_FOR(row, p->plan->count.rows) {
        RecordedRow recorded = {p->row[row].offset, p->row[row].compliance, p->row_impulse[row]};
        record.rows[row] = recorded;
    }
    TEAM_FOR(dof, p->plan->count.dofs) {
        record.dv[dof] = p->dv[dof];
        record.diagonal[dof] = p->diagonal[dof];
    }
    TEAM_FOR(tree, p->plan->count.trees) {
        record.is_corrected[tree] = ZERO;
    }
    team_sync();
}

/* `relaxation` is the TreeValue that is positive where a group is corrected. */
STX_NOINLINE void record_correction_start(const Pack *p, int relaxation, int equalities) {
    Record record = make_record(p);
    TEAM_FOR(tree, p->plan->count.trees) {
        record.is_corrected[tree] = p->tree[tree].value[relaxation];
    }
    TEAM_FOR(index, equalities) {
        record.equality_impulse[index] = p->equality_work[index].impulse;
    }
}

STX_NOINLINE void record_correction_end(const Pack *p, int equalities) {
    vec3 *impulse = make_record(p).equality_impulse;
    TEAM_FOR(index, equalities) {
        impulse[index] = sub(p->equality_work[index].impulse, impulse[index]);
    }
}

STX_NOINLINE void record_outcome(const Pack *p, mask healthy) {
    Record record = make_record(p);
    TEAM_FOR(dof, p->plan->count.dofs) {
        record.correction[dof] = p->dv[dof] - record.dv[dof];
    }
    healthy = flag_diverged(p, healthy);
    if (TEAM_LEADER)
        *record.is_healthy = one_if(healthy);
}
