/* Builds the blocks of a RowSystem from a pack's body constraints, joint rows and elements. */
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
    s->included = NONE;
}

STX_INLINE void init_block(RowBlock *b, BlockKind kind, LaneSet lanes) {
    b->vector[IMPULSE] = b->offset = zero3();
    b->compliance = b->friction = b->rolling = ZERO;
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

STX_NOINLINE void build_constraint_block(const Pack *p, const BodyConstraint *c, mask included,
                                         RowBlock *b) {
    mask present = included & lanes_mask(c->lanes);
    bool frictionless = c->kind == CONTACT_FRICTIONLESS;
    init_block(b, block_kind_of(c->kind), lanes_of(present));
    mat3 axes = constraint_axes(p, c);
    b->axes = m3(sel3(present, axes.x, zero3()), sel3(present, axes.y, zero3()),
                 sel3(present, axes.z, zero3()));
    for (int side = 0; side < 2; side++) {
        b->point[side] = c->data.point[side];
        b->link[side] = c->link[side];
    }
    b->angular = is_angular(c->kind);
    b->offset = frictionless ? v3(sel(present, c->data.offset.x, ZERO), ZERO, ZERO)
                             : unrotate(b->axes, c->data.offset);
    b->vector[IMPULSE] = frictionless ? v3(sel(present, c->impulse.x, ZERO), ZERO, ZERO)
                                      : parts_along(b->axes, c->impulse);
    b->compliance = c->data.compliance;
    b->low = b->kind == BLOCK_EQUALITY ? splat(-UNBOUNDED) : ZERO;
    b->high = splat(UNBOUNDED);
    b->friction = largest_friction(p, c);
    b->rolling = c->data.rolling;
}

STX_NOINLINE void build_row_block(const Pack *p, int row, mask included, RowBlock *b) {
    const RowData *data = &p->row[row];
    mask present = included & row_is_active(p, row);
    init_block(b, BLOCK_SCALAR, lanes_of(present));
    b->offset.x = sel(present, data->offset, ZERO);
    b->vector[IMPULSE].x = sel(present, clamp(p->row_impulse[row], data->low, data->high), ZERO);
    b->compliance = data->compliance;
    b->low = sel(present, data->low, ZERO);
    b->high = sel(present, data->high, ZERO);
}

/* Starts an element's block, which linearize_elements() completes. */
STX_INLINE void build_element_block(RowBlock *b, int element) {
    init_block(b, BLOCK_EQUALITY, 1);
    b->element = element;
    b->low = splat(-UNBOUNDED);
    b->high = splat(UNBOUNDED);
}

/* A BlockSource is the body constraint or the joint row that a block stands for. An element has
 * neither. */
typedef struct BlockSource {
    int contact, row;
    bool is_needed; /* whether any live lane has it */
} BlockSource;

/* Returns a source by its position among the ordered body constraints, the rows and the elements.
 */
STX_INLINE BlockSource block_source(const RowSystem *s, int position) {
    const Pack *p = &s->pack;
    BlockSource source = {NONE, NONE, true};
    int row = position - *p->constraint_count;
    if (row < 0) {
        source.contact = constraint_at(p, position)->sorted;
        const BodyConstraint *c = constraint_at(p, source.contact);
        source.is_needed = c->lanes & lanes_of(s->live & included_lanes(s, c->link[0]));
    } else if (row < p->plan->count.rows) {
        source.row = row;
        source.is_needed = any_lane(s->live & included_lanes(s, row_link(p, row)) &
                                    (s->included == NONE ? all_lanes() : row_is_active(p, row)));
    }
    return source;
}

/* Assigns the blocks in an order that does not depend on the team, and returns their number. */
STX_INLINE int list_blocks(const RowSystem *s) {
    const Pack *p = &s->pack;
    int elements = count_element_blocks(p->plan), place = 0;
    Range own = team_range(0, *p->constraint_count + p->plan->count.rows + elements);
    for (int position = own.first; position < (TEAM_SIZE > 1 ? own.end : 0); position++)
        place += block_source(s, position).is_needed;
    place = team_sum_before(scan_buffer(p), place);
    FOR_RANGE(position, own) {
        BlockSource source = block_source(s, position);
        if (!source.is_needed)
            continue;
        s->scratch.blocks[place].contact = source.contact;
        s->scratch.blocks[place++].row = source.row;
    }
    if (TEAM_RANK == TEAM_SIZE - 1)
        *s->scratch.counter = place;
    team_sync();
    return *s->scratch.counter;
}

STX_NOINLINE void build_rows(RowSystem *s) {
    const Pack *p = &s->pack;
    s->count = list_blocks(s);
    STX_ASSERT((size_t)s->count <= scratch_sizes(p->job).blocks);
    TEAM_BLOCKS(b, s) {
        const BodyConstraint *c = b->contact == NONE ? NULL : constraint_at(p, b->contact);
        if (b->row != NONE)
            build_row_block(p, b->row, included_lanes(s, row_link(p, b->row)), b);
        else if (c)
            build_constraint_block(p, c, included_lanes(s, c->link[0]), b);
        else
            build_element_block(b, b_index - (s->count - count_element_blocks(p->plan)));
    }
    team_sync();
    if (count_element_blocks(p->plan))
        linearize_elements(s, NULL);
}

STX_INLINE void build_system(RowSystem *s, const Pack *p, mask live) {
    init_system(s, p, live);
    build_rows(s);
    mass_scale(s);
}
