/* Colours the blocks of a large world for PGS. The whole team finds the colours as a wavefront: a
 * block waits for its predecessor on each of its trees, and takes the colour after the last of
 * those. */
#pragma once

#include "kernels/linear/partition_large.h"

STX_INLINE void release_block(const RowSystem *s, int index) {
    s->pack.large.by_colour[atomic_add(s->scratch.counter, 1)] = index;
}

STX_INLINE int count_predecessors(const RowSystem *s, int index) {
    const Large *large = &s->pack.large;
    int waits = 0;
    for (int place = 0; place < s->scratch.blocks[index].width; place++) {
        int tree = tree_beginning(s, &s->scratch.blocks[index], place);
        waits += tree != NONE && large->first_incident[tree] >> large->incident_shift != index;
    }
    return waits;
}

STX_INLINE void release_successors(const RowSystem *s, int index) {
    const Large *large = &s->pack.large;
    for (int place = 0; place < s->scratch.blocks[index].width; place++) {
        if (tree_beginning(s, &s->scratch.blocks[index], place) == NONE)
            continue;
        int next = large->next_incident[index << large->incident_shift | place];
        if (next != NONE &&
            atomic_add(&large->pending_blocks[next >> large->incident_shift], -1) == 1)
            release_block(s, next >> large->incident_shift);
    }
}

/* Returns the number of colours. A single thread needs only one, and sweeps the blocks in memory
 * order. */
STX_NOINLINE int colour_blocks(const RowSystem *s) {
    const Large *large = &s->pack.large;
    if (TEAM_LEADER)
        *s->scratch.counter = 0;
    team_sync();
    TEAM_FOR(index, s->count) {
        large->pending_blocks[index] = TEAM_SIZE == 1 ? 0 : count_predecessors(s, index);
        if (!large->pending_blocks[index])
            release_block(s, index);
    }
    int colours = 0;
    for (int first = 0, end = 0; first < s->count; first = end, colours++) {
        team_sync();
        end = *s->scratch.counter;
        team_sync();
        if (TEAM_LEADER)
            large->colour_end[colours] = end;
        TEAM_RANGE(place, first, end < s->count ? end : first) {
            release_successors(s, large->by_colour[place]);
        }
    }
    team_sync();
    return colours;
}

/* A cursor holds the blocks of one colour that a thread has left to do. */
typedef Range ColourCursor;

STX_INLINE ColourCursor start_colour(const RowSystem *s, int colour, int colours) {
    const int *end = s->pack.large.colour_end;
    (void)colours;
    return team_range(colour ? end[colour - 1] : 0, end[colour]);
}

/* Returns the thread's next block of the colour, or NONE. */
STX_INLINE int take_coloured(const RowSystem *s, ColourCursor *cursor) {
    return cursor->first < cursor->end ? s->pack.large.by_colour[cursor->first++] : NONE;
}
