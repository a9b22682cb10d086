/* The broad phase of a large world: a hierarchy of hashed grids, whose cells double from level to
 * level. A ball goes into one cell, on the finest level whose cells could hold it. It looks for
 * others there and on each coarser level that is in use, in at most 27 cells of each, so the cost
 * is linear whatever the mix of sizes. */
#pragma once

#include "kernels/collision/proxies.h"
#include "kernels/parallel/lists.h"

typedef struct GridLevel {
    int number;
    real radius; /* of the largest ball that it takes, which is half a cell */
} GridLevel;

STX_INLINE GridLevel coarser(GridLevel level) {
    GridLevel next = {level.number + 1, 2 * level.radius};
    return next;
}

STX_INLINE GridLevel level_of(const Pack *p, BoundingSphere sphere) {
    GridLevel level = {0, (scalar)p->plan->finest_radius};
    while (level.radius < sphere.radius && level.number < GRID_LEVELS - 1)
        level = coarser(level);
    return level;
}

typedef struct Cell {
    int x, y, z;
} Cell;

STX_INLINE int cell_along(real position, real inverse_side) {
    return (int)BY_PRECISION(floorf, floor)(clamp(position * inverse_side, K(-1e9), K(1e9)));
}

STX_INLINE Cell grid_cell(vec3 position, real shift, GridLevel level) {
    real inverse = K(0.5) / level.radius;
    Cell cell = {cell_along(position.x + shift, inverse), cell_along(position.y + shift, inverse),
                 cell_along(position.z + shift, inverse)};
    return cell;
}

/* Linear, so that a row of cells is a run of buckets, and the balls of one bucket after another
 * look through runs that move on in step. Its factors come from the plastic number, whose powers
 * spread a lattice evenly. */
STX_INLINE uint32_t bucket_of(Cell cell, GridLevel level, uint32_t buckets) {
    uint32_t per_y = (uint32_t)((uint64_t)buckets * 0xC13FA9A9U >> 32) | 1;
    uint32_t per_z = (uint32_t)((uint64_t)buckets * 0x91E10DA5U >> 32) | 1;
    return ((uint32_t)cell.x + per_y * (uint32_t)cell.y + per_z * (uint32_t)cell.z +
            0x9E3779B1U * (uint32_t)level.number) &
           (buckets - 1);
}

/* Each level has one flag for geoms and one for triangles, which never touch each other. */
STX_INLINE int *level_flag(const Pack *p, int level, bool of_triangles) {
    return &p->large.level_is_used[2 * level + of_triangles];
}

STX_INLINE bool level_may_touch(const Pack *p, int level, bool is_triangle) {
    return *level_flag(p, level, false) || (!is_triangle && *level_flag(p, level, true));
}

/* Before a barrier that comes before hash_proxies(). */
STX_INLINE void clear_grid(const Pack *p) {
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
STX_STAGE void hash_proxies(const Pack *p) {
    const Large *large = &p->large;
    uint32_t buckets = (uint32_t)count_buckets(p->plan->count.proxies);
    TEAM_FOR(proxy, p->plan->count.proxies) {
        int geom = p->plan->proxies[proxy];
        BoundingSphere sphere = swept_bound(p, geom);
        GridLevel level = level_of(p, sphere);
        int *flag = level_flag(p, level.number, proxy_triangle(p->plan, geom) != NULL);
        if (!atomic_read(flag))
            atomic_write(flag, true);
        large->cell_keys.geoms[proxy] = geom;
        large->cell_keys.keys[proxy] =
            large->first_key + bucket_of(grid_cell(sphere.center, ZERO, level), level, buckets);
    }
}

STX_STAGE void fill_buckets(const Pack *p) {
    const Large *large = &p->large;
    const uint32_t *keys = large->cell_keys.sorted_keys;
    int proxies = p->plan->count.proxies, buckets = count_buckets(proxies);
    TEAM_FOR(place, proxies + 1) {
        int first = place ? (int)(keys[place - 1] - large->first_key) + 1 : 0;
        int last = place < proxies ? (int)(keys[place] - large->first_key) : buckets;
        for (int bucket = first; bucket <= last; bucket++)
            large->bucket_start[bucket] = place;
        if (place < proxies)
            large->spheres[place] = swept_bound(p, large->cell_keys.sorted_geoms[place]);
    }
    team_sync();
}

STX_INLINE Lists neighbour_lists(const Pack *p) {
    Neighbour *all = p->large.neighbours;
    Lists lists = {&all->next, &all->geom, sizeof(Neighbour) / sizeof(int), 0};
    return lists;
}

/* One ball's look along a row of cells. */
typedef struct CellScan {
    int place; /* of the ball */
    bool at_own_level;
    GridLevel level;
    Cell first;
    int length;
} CellScan;

/* A bucket also holds what other cells hash to. */
STX_INLINE bool is_in_scan(const Pack *p, const CellScan *look, int place) {
    BoundingSphere sphere = p->large.spheres[place];
    Cell cell = grid_cell(sphere.center, ZERO, look->level);
    return cell.y == look->first.y && cell.z == look->first.z && cell.x >= look->first.x &&
           cell.x < look->first.x + look->length &&
           level_of(p, sphere).number == look->level.number;
}

/* Bodies that all start in one place would take for ever to count. */
STX_INLINE bool has_far_too_many(const Pack *p) {
    return atomic_read(p->large.neighbour_count) > 4 * NEIGHBOURS_PER_CONTACT * p->job->capacity;
}

STX_NOINLINE void note_neighbours(const Pack *p, const CellScan *look, int place) {
    const Large *large = &p->large;
    int a = large->cell_keys.sorted_geoms[look->place], b = large->cell_keys.sorted_geoms[place];
    int own = owns_pair(p, a, b) ? a : b, other = a + b - own;
    if (!are_neighbours(p, own, other) || !is_in_scan(p, look, place) || has_far_too_many(p))
        return;
    int slot = atomic_add(large->neighbour_count, 1);
    if (slot >= NEIGHBOURS_PER_CONTACT * p->job->capacity)
        return;
    large->neighbours[slot].geom = other;
    push_entry(neighbour_lists(p), &large->first_neighbour[own], slot);
}

/* Of two balls on one level, only the later looks at the other. */
STX_INLINE void scan_buckets(const Pack *p, const CellScan *look, uint32_t first, uint32_t end) {
    const Large *large = &p->large;
    BoundingSphere own = large->spheres[look->place];
    int last = large->bucket_start[end];
    if (look->at_own_level && last > look->place)
        last = look->place;
    ROLLED
    for (int place = large->bucket_start[first]; place < last; place++)
        if (spheres_overlap(own, large->spheres[place], ZERO))
            note_neighbours(p, look, place);
}

STX_INLINE void scan_level(const Pack *p, CellScan look, uint32_t buckets) {
    BoundingSphere own = p->large.spheres[look.place];
    real range = rmin(own.radius, look.level.radius) + look.level.radius;
    Cell low = grid_cell(own.center, -range, look.level),
         high = grid_cell(own.center, range, look.level);
    look.length = high.x - low.x + 1;
    for (look.first = low; look.first.z <= high.z; look.first.z++) {
        for (look.first.y = low.y; look.first.y <= high.y; look.first.y++) {
            uint32_t first = bucket_of(look.first, look.level, buckets);
            uint32_t end = first + (uint32_t)look.length;
            scan_buckets(p, &look, first, end < buckets ? end : buckets);
            if (end > buckets)
                scan_buckets(p, &look, 0, end - buckets);
        }
    }
}

/* Their count may end above the room for them. */
STX_STAGE void find_neighbours(const Pack *p) {
    const Large *large = &p->large;
    uint32_t buckets = (uint32_t)count_buckets(p->plan->count.proxies);
    int levels = GRID_LEVELS;
    while (levels && !level_may_touch(p, levels - 1, false))
        levels--;
    TEAM_FOR(place, p->plan->count.proxies) {
        CellScan look = {place, true, level_of(p, large->spheres[place]), {0, 0, 0}, 0};
        bool is_triangle = proxy_triangle(p->plan, large->cell_keys.sorted_geoms[place]) != NULL;
        for (; look.level.number < levels && !has_far_too_many(p);
             look.level = coarser(look.level)) {
            if (level_may_touch(p, look.level.number, is_triangle))
                scan_level(p, look, buckets);
            look.at_own_level = false;
        }
    }
    team_sync();
}

/* Leaves in `first_rank` how many contacts each geom owns. */
STX_STAGE void collide_proxies(const Pack *p) {
    const Large *large = &p->large;
    TEAM_FOR(proxy, p->plan->count.proxies - p->plan->count.surface_triangles) {
        ContactAccumulator accumulator = start_accumulator(p, p->plan->proxies[proxy]);
        int *first = &large->first_neighbour[accumulator.own];
        sort_list(neighbour_lists(p), first);
        for (int slot = *first; slot != NONE; slot = large->neighbours[slot].next)
            collide_neighbour(p, &accumulator, large->neighbours[slot].geom);
        large->first_rank[accumulator.own] = finish_accumulator(p, &accumulator);
    }
}

/* After the sort. As with collide(), the count of contacts may end above the capacity. */
STX_INLINE void collide_in_grid(const Pack *p) {
    fill_buckets(p);
    find_neighbours(p);
    int needed = (*p->large.neighbour_count + NEIGHBOURS_PER_CONTACT - 1) / NEIGHBOURS_PER_CONTACT;
    if (needed <= p->job->capacity)
        collide_proxies(p);
    else if (TEAM_LEADER)
        *p->constraint_count = needed;
    team_sync();
}
