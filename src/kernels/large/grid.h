/* The broad phase of a large world: a hierarchy of hashed grids, whose cells double from level to
 * level. A ball goes into one cell, on the finest level whose cells could hold it. It looks for
 * others there and on each coarser level that is in use, in at most 27 cells of each, so the cost
 * is linear whatever the mix of sizes. */
#pragma once

#include "kernels/large/lists.h"
#include "kernels/large/roamers.h"

typedef struct GridLevel {
    int number;
    real radius; /* of the largest ball that it takes, which is half a cell */
} GridLevel;

FN GridLevel coarser(GridLevel level) {
    GridLevel next = {level.number + 1, 2 * level.radius};
    return next;
}

FN GridLevel level_of(const Pack *p, Ball ball) {
    GridLevel level = {0, (scalar)p->plan->finest_radius};
    while (level.radius < ball.radius && level.number < GRID_LEVELS - 1)
        level = coarser(level);
    return level;
}

typedef struct Cell {
    int x, y, z;
} Cell;

FN int cell_along(real position, real inverse_side) {
    return (int)BY_PRECISION(floorf, floor)(clamp(position * inverse_side, K(-1e9), K(1e9)));
}

FN Cell grid_cell(vec3 position, real shift, GridLevel level) {
    real inverse = K(0.5) / level.radius;
    Cell cell = {cell_along(position.x + shift, inverse), cell_along(position.y + shift, inverse),
                 cell_along(position.z + shift, inverse)};
    return cell;
}

/* Linear, so that a row of cells is a run of buckets, and the balls of one bucket after another
 * look through runs that move on in step. Its factors come from the plastic number, whose powers
 * spread a lattice evenly. */
FN uint32_t bucket_of(Cell cell, GridLevel level, uint32_t buckets) {
    uint32_t per_y = (uint32_t)((uint64_t)buckets * 0xC13FA9A9U >> 32) | 1;
    uint32_t per_z = (uint32_t)((uint64_t)buckets * 0x91E10DA5U >> 32) | 1;
    return ((uint32_t)cell.x + per_y * (uint32_t)cell.y + per_z * (uint32_t)cell.z +
            0x9E3779B1U * (uint32_t)level.number) &
           (buckets - 1);
}

/* Each level has one flag for geoms and one for triangles, which never touch each other. */
FN int *level_flag(const Pack *p, int level, bool of_triangles) {
    return &p->large.level_is_used[2 * level + of_triangles];
}

FN bool level_may_touch(const Pack *p, int level, bool is_triangle) {
    return *level_flag(p, level, false) || (!is_triangle && *level_flag(p, level, true));
}

/* Before a barrier that comes before file_roamers(). */
FN void clear_grid(const Pack *p) {
    TEAM_FOR(flag, 2 * GRID_LEVELS) {
        p->large.level_is_used[flag] = false;
    }
    TEAM_FOR(geom, p->plan->count.geoms) {
        p->large.first_neighbour[geom] = NONE;
        p->large.first_rank[geom] = 0;
    }
    if (TEAM_LEADER)
        *p->large.neighbour_count = 0;
}

/* Gives each roamer the key by which the backend then sorts them. */
STAGE void file_roamers(const Pack *p) {
    const Large *large = &p->large;
    uint32_t buckets = (uint32_t)count_buckets(p->plan->count.roamers);
    TEAM_FOR(roamer, p->plan->count.roamers) {
        int geom = p->plan->roamers[roamer];
        Ball ball = swept_ball(p, geom);
        GridLevel level = level_of(p, ball);
        int *flag = level_flag(p, level.number, roaming_skin(p->plan, geom) != NULL);
        if (!team_read(flag))
            team_write(flag, true);
        large->filing.geoms[roamer] = geom;
        large->filing.keys[roamer] =
            large->first_key + bucket_of(grid_cell(ball.center, ZERO, level), level, buckets);
    }
}

STAGE void fill_buckets(const Pack *p) {
    const Large *large = &p->large;
    const uint32_t *keys = large->filing.sorted_keys;
    int roamers = p->plan->count.roamers, buckets = count_buckets(roamers);
    TEAM_FOR(place, roamers + 1) {
        int first = place ? (int)(keys[place - 1] - large->first_key) + 1 : 0;
        int last = place < roamers ? (int)(keys[place] - large->first_key) : buckets;
        for (int bucket = first; bucket <= last; bucket++)
            large->bucket_start[bucket] = place;
        if (place < roamers)
            large->balls[place] = swept_ball(p, large->filing.sorted_geoms[place]);
    }
    team_sync();
}

FN Lists neighbour_lists(const Pack *p) {
    Neighbour *all = p->large.neighbours;
    Lists lists = {&all->next, &all->geom, sizeof(Neighbour) / sizeof(int), 0};
    return lists;
}

/* One ball's look along a row of cells. */
typedef struct Look {
    int place; /* of the ball */
    bool at_own_level;
    GridLevel level;
    Cell first;
    int length;
} Look;

/* A bucket also holds what other cells hash to. */
FN bool is_seen(const Pack *p, const Look *look, int place) {
    Ball ball = p->large.balls[place];
    Cell cell = grid_cell(ball.center, ZERO, look->level);
    return cell.y == look->first.y && cell.z == look->first.z && cell.x >= look->first.x &&
           cell.x < look->first.x + look->length && level_of(p, ball).number == look->level.number;
}

/* Bodies that all start in one place would take for ever to count. */
FN bool has_far_too_many(const Pack *p) {
    return team_read(p->large.neighbour_count) > 4 * NEIGHBOURS_PER_CONTACT * p->job->capacity;
}

OUTLINED void note_neighbours(const Pack *p, const Look *look, int place) {
    const Large *large = &p->large;
    int a = large->filing.sorted_geoms[look->place], b = large->filing.sorted_geoms[place];
    int own = owns_pair(p, a, b) ? a : b, other = a + b - own;
    if (!are_neighbours(p, own, other) || !is_seen(p, look, place) || has_far_too_many(p))
        return;
    int slot = team_take(large->neighbour_count, 1);
    if (slot >= NEIGHBOURS_PER_CONTACT * p->job->capacity)
        return;
    large->neighbours[slot].geom = other;
    push_entry(neighbour_lists(p), &large->first_neighbour[own], slot);
}

/* Of two balls on one level, only the later looks at the other. */
FN void look_in_buckets(const Pack *p, const Look *look, uint32_t first, uint32_t end) {
    const Large *large = &p->large;
    Ball own = large->balls[look->place];
    int last = large->bucket_start[end];
    if (look->at_own_level && last > look->place)
        last = look->place;
    ROLLED
    for (int place = large->bucket_start[first]; place < last; place++)
        if (balls_meet(own, large->balls[place], ZERO))
            note_neighbours(p, look, place);
}

FN void look_on_level(const Pack *p, Look look, uint32_t buckets) {
    Ball own = p->large.balls[look.place];
    real range = rmin(own.radius, look.level.radius) + look.level.radius;
    Cell low = grid_cell(own.center, -range, look.level),
         high = grid_cell(own.center, range, look.level);
    look.length = high.x - low.x + 1;
    for (look.first = low; look.first.z <= high.z; look.first.z++) {
        for (look.first.y = low.y; look.first.y <= high.y; look.first.y++) {
            uint32_t first = bucket_of(look.first, look.level, buckets);
            uint32_t end = first + (uint32_t)look.length;
            look_in_buckets(p, &look, first, end < buckets ? end : buckets);
            if (end > buckets)
                look_in_buckets(p, &look, 0, end - buckets);
        }
    }
}

/* Their count may end above the room for them. */
STAGE void find_neighbours(const Pack *p) {
    const Large *large = &p->large;
    uint32_t buckets = (uint32_t)count_buckets(p->plan->count.roamers);
    int levels = GRID_LEVELS;
    while (levels && !level_may_touch(p, levels - 1, false))
        levels--;
    TEAM_FOR(place, p->plan->count.roamers) {
        Look look = {place, true, level_of(p, large->balls[place]), {0, 0, 0}, 0};
        bool is_triangle = roaming_skin(p->plan, large->filing.sorted_geoms[place]) != NULL;
        for (; look.level.number < levels && !has_far_too_many(p);
             look.level = coarser(look.level)) {
            if (level_may_touch(p, look.level.number, is_triangle))
                look_on_level(p, look, buckets);
            look.at_own_level = false;
        }
    }
    team_sync();
}

/* Leaves in `first_rank` how many contacts each geom owns. */
STAGE void collide_roamers(const Pack *p) {
    const Large *large = &p->large;
    TEAM_FOR(roamer, p->plan->count.roamers - p->plan->count.skins) {
        Tally tally = open_tally(p, p->plan->roamers[roamer]);
        int *first = &large->first_neighbour[tally.own];
        sort_list(neighbour_lists(p), first);
        for (int slot = *first; slot != NONE; slot = large->neighbours[slot].next)
            collide_neighbour(p, &tally, large->neighbours[slot].geom);
        large->first_rank[tally.own] = close_tally(p, &tally);
    }
}

/* After the sort. As with collide(), the count of contacts may end above the capacity. */
FN void collide_in_grid(const Pack *p) {
    fill_buckets(p);
    find_neighbours(p);
    int needed = (*p->large.neighbour_count + NEIGHBOURS_PER_CONTACT - 1) / NEIGHBOURS_PER_CONTACT;
    if (needed <= p->job->capacity)
        collide_roamers(p);
    else if (TEAM_LEADER)
        *p->contact_count = needed;
    team_sync();
}
