/* Lists a pack's contacts and joint rows as the blocks of a System. */
#pragma once

#include "kernels/system/whiten.h"

FN void open_system(System *s, const Pack *p, mask live) {
    Outcome none = {ZERO, splat(2 * UNBOUNDED), no_lanes()}; /* worse than any iterate */
    s->pack = *p;
    s->pack.by_dof = true;
    s->at = open_scratch(p);
    s->method = p->job->method;
    s->dofs = p->plan->count.dofs;
    s->count = 0;
    s->moved = &s->pack;
    s->live = live;
    s->outcome = none;
    s->least = none.residual;
    s->stalled = ZERO;
    s->patience = INT32_MAX;
}

FN void open_block(RowBlock *b, BlockKind kind, LaneSet lanes) {
    b->vector[IMPULSE] = b->offset = zero3();
    b->compliance = b->friction = b->rolling = b->slack = ZERO;
    b->kind = kind;
    b->link[0] = b->link[1] = b->element = NONE;
    b->angular = b->relinearized = false;
    b->lanes = lanes;
}

OUTLINED void describe_contact(const Pack *p, const Contact *c, RowBlock *b) {
    mask present = lanes_mask(c->lanes);
    bool smooth = c->kind == CONTACT_SMOOTH;
    open_block(b,
               smooth                     ? BLOCK_SCALAR
               : c->kind == CONTACT_ROUGH ? BLOCK_CONE
               : c->kind == CONTACT_SPIN  ? BLOCK_SPIN
                                          : BLOCK_BOND,
               c->lanes);
    mat3 axes = contact_axes(p, c);
    b->axes = m3(sel3(present, axes.x, zero3()), sel3(present, axes.y, zero3()),
                 sel3(present, axes.z, zero3()));
    for (int side = 0; side < 2; side++) {
        b->point[side] = c->data.point[side];
        b->link[side] = c->link[side];
    }
    b->angular = is_angular(c->kind);
    b->offset = smooth ? v3(c->data.offset.x, ZERO, ZERO) : unrotate(b->axes, c->data.offset);
    b->vector[IMPULSE] = smooth ? v3(c->impulse.x, ZERO, ZERO) : parts_along(b->axes, c->impulse);
    b->compliance = c->data.compliance;
    b->low = b->kind == BLOCK_BOND ? splat(-UNBOUNDED) : ZERO;
    b->high = splat(UNBOUNDED);
    b->friction = largest_friction(p, c);
    b->rolling = c->data.rolling;
}

OUTLINED void describe_row(const Pack *p, int row, RowBlock *b) {
    const RowData *data = &p->row[row];
    mask present = row_is_active(p, row);
    open_block(b, BLOCK_SCALAR, lanes_of(present));
    b->offset.x = sel(present, data->offset, ZERO);
    b->vector[IMPULSE].x = clamp(p->row_impulse[row], data->low, data->high);
    b->compliance = data->compliance;
    b->low = data->low;
    b->high = data->high;
}

/* The rest is for linearize_elements(). */
FN void describe_element(RowBlock *b, int element) {
    open_block(b, BLOCK_BOND, 1);
    b->element = element;
    b->low = splat(-UNBOUNDED);
    b->high = splat(UNBOUNDED);
}

FN void list_block(const System *s, int place, int contact, int row) {
    s->at.blocks[place].contact = contact;
    s->at.blocks[place].row = row;
}

/* In the order that does not depend on the team. Returns their number. */
FN int list_blocks(const System *s) {
    const Pack *p = &s->pack;
    LaneSet live = lanes_of(s->live);
    int count = 0, rows = live ? p->plan->count.rows : 0;
#if LANES == 1
    count = live ? *p->contact_count : 0;
    TEAM_FOR(rank, count) {
        list_block(s, rank, contact_at(p, rank)->sorted, NONE);
    }
#else /* a slot that no live lane has is left out */
    for (int index = 0; index < *p->contact_count; index++)
        if (contact_at(p, index)->lanes & live)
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

OUTLINED void describe_problem(System *s) {
    const Pack *p = &s->pack;
    s->count = list_blocks(s);
    TEAM_BLOCKS(b, s) {
        if (b->row != NONE)
            describe_row(p, b->row, b);
        else if (b->contact != NONE)
            describe_contact(p, contact_at(p, b->contact), b);
        else
            describe_element(b, b_index - (s->count - 2 * p->plan->count.tets));
    }
    team_sync();
    if (p->plan->count.tets)
        linearize_elements(s, NULL);
}

FN void build_system(System *s, const Pack *p, mask live) {
    open_system(s, p, live);
    describe_problem(s);
    whiten_problem(s);
}
