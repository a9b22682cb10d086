/* Colours the blocks of a packed world for PGS. The team's leader does this alone. */
#pragma once

#include "kernels/linear/row_system.h"

/* Returns the number of colours. */
STX_NOINLINE int colour_blocks(const RowSystem *s) {
    int *next_free = s->scratch.row_starts, colours = 0;
    TEAM_FOR(dof, s->dofs) {
        next_free[dof] = 0;
    }
    team_sync();
    for (int index = 0; TEAM_LEADER && index < s->count; index++) {
        RowBlock *b = &s->scratch.blocks[index];
        const int *dofs = support_of(s, b);
        int colour = 0;
        for (int k = 0; k < b->width; k++)
            colour = next_free[dofs[k]] > colour ? next_free[dofs[k]] : colour;
        for (int k = 0; k < b->width; k++)
            next_free[dofs[k]] = colour + 1;
        b->next_of_colour = colour < colours ? s->scratch.blocks[colour].first_of_colour : NONE;
        s->scratch.blocks[colour].first_of_colour = index;
        colours += colour == colours;
    }
    if (TEAM_LEADER)
        *s->scratch.counter = colours;
    team_sync();
    return *s->scratch.counter;
}

/* A cursor holds the blocks of one colour that a thread has left to do. */
typedef struct ColourCursor {
    int next, position;
} ColourCursor;

STX_INLINE ColourCursor start_colour(const RowSystem *s, int colour, int colours) {
    ColourCursor cursor = {colour < colours ? s->scratch.blocks[colour].first_of_colour : NONE, 0};
    return cursor;
}

/* Returns the thread's next block of the colour, or NONE. */
STX_INLINE int take_coloured(const RowSystem *s, ColourCursor *cursor) {
    while (cursor->next != NONE) {
        int index = cursor->next;
        cursor->next = s->scratch.blocks[index].next_of_colour;
        if (owns_index(cursor->position++))
            return index;
    }
    return NONE;
}
