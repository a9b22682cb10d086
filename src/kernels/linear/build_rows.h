/* Builds the blocks of a RowSystem from a pack's body constraints, joint rows and tetrahedra. */
#pragma once

#include "kernels/linear/mass_scaling.h"

STX_INLINE void init_system(RowSystem *s, const Pack *p, mask live) {
    SolverResult none = {ZERO, splat(2 * UNBOUNDED), no_lanes()}; /* worse than any iterate */
    s->pack = *p;
    s->pack.by_dof = true;
    s->scratch = make_scratch(p);
    s->options = p->job->options;
    s->dofs = p->plan->count.dofs;
    s->count = 0;
    s->moved = &s->pack;
    s->live = live;
    s->result = none;
    s->best_residual = none.residual;
    s->stalled_iterations = ZERO;
    s->max_stalled_iterations = INT32_MAX;
}

STX_INLINE void init_block(RowBlock *b, BlockKind kind, LaneSet lanes) {
    b->vector[IMPULSE] = b->offset = zero3();
    b->compliance = b->friction = b->rolling = b->relative_tolerance = ZERO;
    b->kind = kind;
    b->link[0] = b->link[1] = b->element = NONE;
    b->angular = b->relinearized = false;
    b->lanes = lanes;
}

STX_INLINE BlockKind block_kind_of(BodyConstraintKind kind) {
    switch (kind) {
    case CONTACT_FRICTIONLESS:
        return BLOCK_SCALAR;
    case CONTACT_FRICTIONAL:
        return BLOCK_CONE;
    case CONTACT_TORSIONAL:
        return BLOCK_TORSIONAL;
    case EQ_ORIENTATION:
    case EQ_POINT:
        break;
    }
    return BLOCK_EQUALITY;
}

STX_NOINLINE void build_constraint_block(const Pack *p, const BodyConstraint *c, RowBlock *b) {
    mask present = lanes_mask(c->lanes);
    bool frictionless = c->kind == CONTACT_FRICTIONLESS;
    init_block(b, block_kind_of(c->kind), c->lanes);
    mat3 axes = constraint_axes(p, c);
    b->axes = m3(sel3(present, axes.x, zero3()), sel3(present, axes.y, zero3()),
                 sel3(present, axes.z, zero3()));
    for (int side = 0; side < 2; side++) {
        b->point[side] = c->data.point[side];
        b->link[side] = c->link[side];
    }
    b->angular = is_angular(c->kind);
    b->offset = frictionless ? v3(c->data.offset.x, ZERO, ZERO) : unrotate(b->axes, c->data.offset);
    b->vector[IMPULSE] =
        frictionless ? v3(c->impulse.x, ZERO, ZERO) : parts_along(b->axes, c->impulse);
    b->compliance = c->data.compliance;
    b->low = b->kind == BLOCK_EQUALITY ? splat(-UNBOUNDED) : ZERO;
    b->high = splat(UNBOUNDED);
    b->friction = largest_friction(p, c);
    b->rolling = c->data.rolling;
}

STX_NOINLINE void build_row_block(const Pack *p, int row, RowBlock *b) {
    const RowData *data = &p->row[row];
    mask present = row_is_active(p, row);
    init_block(b, BLOCK_SCALAR, lanes_of(present));
    b->offset.x = sel(present, data->offset, ZERO);
    b->vector[IMPULSE].x = clamp(p->row_impulse[row], data->low, data->high);
    b->compliance = data->compliance;
    b->low = data->low;
    b->high = data->high;
}

/* Starts an element's block, which linearize_elements() completes. */
STX_INLINE void build_element_block(RowBlock *b, int element) {
    init_block(b, BLOCK_EQUALITY, 1);
    b->element = element;
    b->low = splat(-UNBOUNDED);
    b->high = splat(UNBOUNDED);
}

STX_INLINE void list_block(const RowSystem *s, int place, int constraint, int row) {
    s->scratch.blocks[place].contact = constraint;
    s->scratch.blocks[place].row = row;
}

/* Assigns the blocks in an order that does not depend on the team, and returns their number. */
STX_INLINE int list_blocks(const RowSystem *s) {
    const Pack *p = &s->pack;
    LaneSet live = lanes_of(s->live);
    int count = 0, rows = live ? p->plan->count.rows : 0;
#if LANES == 1
    count = live ? *p->constraint_count : 0;
    TEAM_FOR(position, count) {
        list_block(s, position, constraint_at(p, position)->sorted, NONE);
    }
#else /* A slot that no live lane uses is left out. */
    for (int index = 0; index < *p->constraint_count; index++)
        if (constraint_at(p, index)->lanes & live)
            list_block(s, count++, index, NONE);
#endif
    TEAM_FOR(row, rows) {
        list_block(s, count + row, NONE, row);
    }
    int elements = IS_LARGE ? 2 * p->plan->count.tets : 0;
    TEAM_FOR(element, elements) {
        list_block(s, count + rows + element, NONE, NONE);
    }
    team_sync();
    return count + rows + elements;
}

STX_NOINLINE void build_rows(RowSystem *s) {
    const Pack *p = &s->pack;
    s->count = list_blocks(s);
    STX_ASSERT((size_t)s->count <= scratch_sizes(p->job).blocks);
    TEAM_BLOCKS(b, s) {
        if (b->row != NONE)
            build_row_block(p, b->row, b);
        else if (b->contact != NONE)
            build_constraint_block(p, constraint_at(p, b->contact), b);
        else
            build_element_block(b, b_index - (s->count - 2 * p->plan->count.tets));
    }
    team_sync();
    if (p->plan->count.tets)
        linearize_elements(s, NULL);
}

STX_INLINE void build_system(RowSystem *s, const Pack *p, mask live) {
    init_system(s, p, live);
    build_rows(s);
    mass_scale(s);
}
