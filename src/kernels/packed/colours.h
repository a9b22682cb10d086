/* The colours of PGS in a small world, which one member finds. */
#pragma once

#include "kernels/system/system.h"

/* Returns the number of colours. */
OUTLINED int colour_blocks(const System *s) {
    int *next_free = s->at.marks, colours = 0;
    TEAM_FOR(dof, s->dofs) {
        next_free[dof] = 0;
    }
    team_sync();
    for (int index = 0; TEAM_LEADER && index < s->count; index++) {
        RowBlock *b = &s->at.blocks[index];
        const int *dofs = support_of(s, b);
        int colour = 0;
        for (int k = 0; k < b->width; k++)
            colour = next_free[dofs[k]] > colour ? next_free[dofs[k]] : colour;
        for (int k = 0; k < b->width; k++)
            next_free[dofs[k]] = colour + 1;
        b->next_of_colour = colour < colours ? s->at.blocks[colour].first_of_colour : NONE;
        s->at.blocks[colour].first_of_colour = index;
        colours += colour == colours;
    }
    if (TEAM_LEADER)
        *s->at.tally = colours;
    team_sync();
    return *s->at.tally;
}

/* What a member has left to do of one colour. */
typedef struct Palette {
    int next, turn;
} Palette;

FN Palette open_colour(const System *s, int colour, int colours) {
    Palette palette = {colour < colours ? s->at.blocks[colour].first_of_colour : NONE, 0};
    return palette;
}

/* A block, or NONE. */
FN int take_coloured(const System *s, Palette *palette) {
    while (palette->next != NONE) {
        int index = palette->next;
        palette->next = s->at.blocks[index].next_of_colour;
        if (has_turn(palette->turn++))
            return index;
    }
    return NONE;
}
