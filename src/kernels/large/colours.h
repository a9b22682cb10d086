/* The colours of PGS in a large world, which the whole team finds as a wave. A block waits for the
 * one before it on each of its trees, and takes the colour after the last of those. */
#pragma once

#include "kernels/large/shares.h"

FN void release_block(const System *s, int index) {
    s->pack.large.by_colour[team_take(s->at.tally, 1)] = index;
}

FN int count_waits(const System *s, int index) {
    const Large *large = &s->pack.large;
    int waits = 0;
    for (int place = 0; place < s->at.blocks[index].width; place++) {
        int tree = tree_beginning(s, &s->at.blocks[index], place);
        waits += tree != NONE && large->first_reach[tree] >> large->reach_shift != index;
    }
    return waits;
}

FN void release_followers(const System *s, int index) {
    const Large *large = &s->pack.large;
    for (int place = 0; place < s->at.blocks[index].width; place++) {
        if (tree_beginning(s, &s->at.blocks[index], place) == NONE)
            continue;
        int next = large->next_reach[index << large->reach_shift | place];
        if (next != NONE && team_take(&large->waits[next >> large->reach_shift], -1) == 1)
            release_block(s, next >> large->reach_shift);
    }
}

/* Returns the number of colours. A lone thread needs just one, and sweeps its memory in order. */
OUTLINED int colour_blocks(const System *s) {
    const Large *large = &s->pack.large;
    if (TEAM_LEADER)
        *s->at.tally = 0;
    team_sync();
    TEAM_FOR(index, s->count) {
        large->waits[index] = TEAM_SIZE == 1 ? 0 : count_waits(s, index);
        if (!large->waits[index])
            release_block(s, index);
    }
    int colours = 0;
    for (int first = 0, end = 0; first < s->count; first = end, colours++) {
        team_sync();
        end = *s->at.tally;
        team_sync();
        if (TEAM_LEADER)
            large->colour_end[colours] = end;
        TEAM_RANGE(place, first, end < s->count ? end : first) {
            release_followers(s, large->by_colour[place]);
        }
    }
    team_sync();
    return colours;
}

/* What a member has left to do of one colour. */
typedef Range Palette;

FN Palette open_colour(const System *s, int colour, int colours) {
    const int *end = s->pack.large.colour_end;
    (void)colours;
    return team_stretch(colour ? end[colour - 1] : 0, end[colour]);
}

/* A block, or NONE. */
FN int take_coloured(const System *s, Palette *palette) {
    return palette->first < palette->end ? s->pack.large.by_colour[palette->first++] : NONE;
}
