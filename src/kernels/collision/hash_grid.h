/* The broad phase of a large world is a hierarchy of spatial hash grids, whose cells double in size
 * from level to level. A proxy goes into one cell, on the finest level whose cells could hold its
 * bounding sphere. It searches that level and each coarser one in use, in at most 27 cells of each,
 * so the cost is linear whatever the mix of sizes. */
#pragma once

#include "kernels/collision/proxies.h"
#include "kernels/parallel/lists.h"

typedef struct GridLevel {
    int number;
    real radius; /* half a cell, which is the radius of the level's largest sphere */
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

STX_INLINE int cell_along(real position, real inverse_width) {
    return (int)BY_PRECISION(floorf, floor)(clamp(position * inverse_width, K(-1e9), K(1e9)));
}

STX_INLINE Cell grid_cell(vec3 position, real shift, GridLevel level) {
    real inverse = K(0.5) / level.radius;
    Cell cell = {cell_along(position.x + shift, inverse), cell_along(position.y + shift, inverse),
                 cell_along(position.z + shift, inverse)};
    return cell;
}

/* Hashes a cell. The hash is linear, so a row of cells is a range of buckets, and the proxies of
 * successive buckets scan successive ranges. The factors come from the plastic number, whose powers
 * spread a lattice evenly. */
STX_INLINE uint32_t bucket_of(Cell cell, GridLevel level, uint32_t buckets) {
    uint32_t per_y = (uint32_t)((uint64_t)buckets * 0xC13FA9A9U >> 32) | 1;
    uint32_t per_z = (uint32_t)((uint64_t)buckets * 0x91E10DA5U >> 32) | 1;
    return ((uint32_t)cell.x + per_y * (uint32_t)cell.y + per_z * (uint32_t)cell.z +
            0x9E3779B1U * (uint32_t)level.number) &
           (buckets - 1);
}

/* Returns the flag that marks a level as used. Rigid geoms and nodes have one each, because nodes
 * often collide with no other nodes. */
STX_INLINE int *level_flag(const Pack *p, int level, bool of_nodes) {
    return &p->large.level_is_used[2 * level + of_nodes];
}

STX_INLINE bool level_may_touch(const Pack *p, int level, bool is_soft) {
    return *level_flag(p, level, false) ||
           ((!is_soft || p->plan->has_soft_pairs) && *level_flag(p, level, true));
}

STX_INLINE void clear_neighbours(const Pack *p) {
    TEAM_FOR(geom, p->plan->count.geoms) {
        p->large.first_neighbour[geom] = NONE;
        p->large.first_owned_contact[geom] = 0;
    }
    if (TEAM_LEADER)
        *p->large.neighbour_count = 0;
}

/* Empties the grid. A barrier must come between this and hash_proxies(). */
STX_INLINE void clear_grid(const Pack *p) {
    TEAM_FOR(flag, 2 * GRID_LEVELS) {
        p->large.level_is_used[flag] = false;
    }
    clear_neighbours(p);
}

/* Gives each proxy the cell key by which the backend then sorts it. */
STX_STAGE void hash_proxies(const Pack *p) {
    const Large *large = &p->large;
    uint32_t buckets = (uint32_t)count_buckets(p->plan->count.proxies);
    TEAM_FOR(proxy, p->plan->count.proxies) {
        int geom = p->plan->proxies[proxy];
        BoundingSphere sphere = swept_bound(p, geom);
        GridLevel level = level_of(p, sphere);
        int *flag = level_flag(p, level.number, is_node(p->plan, geom));
        if (!atomic_read(flag))
            atomic_write(flag, true);
        large->cell_keys.geoms[proxy] = geom;
        large->cell_keys.keys[proxy] =
            large->first_key + bucket_of(grid_cell(sphere.center, ZERO, level), level, buckets);
    }
}

/* Finds where each bucket starts among the sorted proxies, and stores their bounding spheres. */
STX_STAGE void fill_buckets(const Pack *p) {
    const Large *large = &p->large;
    const uint32_t *keys = large->cell_keys.sorted_keys;
    int proxies = p->plan->count.proxies, buckets = count_buckets(proxies);
    TEAM_FOR(index, proxies + 1) {
        int first = index ? (int)(keys[index - 1] - large->first_key) + 1 : 0;
        int last = index < proxies ? (int)(keys[index] - large->first_key) : buckets;
        for (int bucket = first; bucket <= last; bucket++)
            large->bucket_start[bucket] = index;
        if (index < proxies && IS_GPU)
            large->spheres[index] = swept_bound(p, large->cell_keys.sorted_geoms[index]);
        else if (index < proxies)
            large->spheres[large->sorted_index[index]] = swept_bound(p, p->plan->proxies[index]);
    }
    team_sync();
}

STX_INLINE Lists neighbour_lists(const Pack *p) {
    Neighbour *all = p->large.neighbours;
    Lists lists = {&all->next, &all->geom, sizeof(Neighbour) / sizeof(int), 0};
    return lists;
}

/* One proxy's scan of a row of cells. */
typedef struct CellScan {
    int index; /* the proxy's index in sorted order */
    bool at_own_level;
    real strike; /* its strike margin if it looks for the pairs that only strikes reach, or 0 */
    GridLevel level;
    Cell first;
    int length; /* NONE if the scan covers the whole level */
} CellScan;

/* Returns whether a proxy is in the scanned cells, since other cells hash to the same buckets. */
STX_INLINE bool is_in_scan(const Pack *p, const CellScan *scan, int index) {
    BoundingSphere sphere = p->large.spheres[index];
    Cell cell = grid_cell(sphere.center, ZERO, scan->level);
    return (scan->length == NONE ||
            (cell.y == scan->first.y && cell.z == scan->first.z && cell.x >= scan->first.x &&
             cell.x < scan->first.x + scan->length)) &&
           level_of(p, sphere).number == scan->level.number;
}

/* Returns whether to stop counting pairs. If all bodies start in one place, the count would take
 * quadratic time. */
STX_INLINE bool has_gross_overflow(const Pack *p) {
    return atomic_read(p->large.neighbour_count) > 4 * NEIGHBOURS_PER_CONTACT * p->job->capacity;
}

STX_INLINE void push_neighbour(const Pack *p, int own, int other) {
    int slot = take_slots(p, p->large.neighbour_count, 1);
    if (slot >= NEIGHBOURS_PER_CONTACT * p->job->capacity)
        return;
    p->large.neighbours[slot].geom = other;
    push_entry(neighbour_lists(p), &p->large.first_neighbour[own], slot);
}

STX_NOINLINE void record_neighbours(const Pack *p, const CellScan *scan, int index) {
    const Large *large = &p->large;
    int a = large->cell_keys.sorted_geoms[scan->index], b = large->cell_keys.sorted_geoms[index];
    int own = owns_pair(p, a, b) ? a : b, other = a + b - own;
    if (!are_neighbours(p, own, other) || !is_in_scan(p, scan, index) || has_gross_overflow(p))
        return;
    push_neighbour(p, own, other);
    if (is_soft_pair(p->plan, own, other) && can_move(p->plan, other))
        push_neighbour(p, other, own);
}

STX_INLINE real sorted_strike_margin(const Pack *p, int index) {
    int geom = p->large.cell_keys.sorted_geoms[index];
    return strike_margin(p, p->plan->geoms[geom].link);
}

/* Returns whether two proxies meet only with their strike margins, which the stored spheres lack.
 * The proxy with the larger margin finds such a pair. */
STX_NOINLINE bool only_strikes_reach(const Pack *p, const CellScan *scan, int index) {
    BoundingSphere own = p->large.spheres[scan->index], other = p->large.spheres[index];
    real margin = sorted_strike_margin(p, index);
    return (margin < scan->strike || (margin == scan->strike && index < scan->index)) &&
           !spheres_overlap(own, other, ZERO) && spheres_overlap(own, other, scan->strike + margin);
}

/* Scans a range of buckets. Of two proxies on one level, only the later one tests the other. */
STX_INLINE void scan_buckets(const Pack *p, const CellScan *scan, uint32_t first, uint32_t end) {
    const Large *large = &p->large;
    BoundingSphere own = large->spheres[scan->index];
    int last = large->bucket_start[end], geom = large->cell_keys.sorted_geoms[scan->index];
    if (scan->at_own_level && last > scan->index)
        last = scan->index;
    /* The overlaps of a run are collected as bits, since a branch on each would often be
     * mispredicted. */
    for (int start = large->bucket_start[first]; start < last; start += 32) {
        uint32_t overlaps = 0;
        int stop = last < start + 32 ? last : start + 32;
        ROLLED
        for (int index = start; index < stop; index++)
            overlaps |=
                (uint32_t)(scan->strike > 0 ? only_strikes_reach(p, scan, index)
                                            : spheres_overlap(own, large->spheres[index], ZERO))
                << (index - start);
        for (; overlaps; overlaps &= overlaps - 1) {
            int index = start + __builtin_ffs((int)overlaps) - 1,
                other = large->cell_keys.sorted_geoms[index];
            /* Most patches overlap only their neighbours in the mesh. */
            if (!is_soft_pair(p->plan, geom, other) || patches_may_touch(p, geom, other))
                record_neighbours(p, scan, index);
        }
    }
}

STX_INLINE void scan_level(const Pack *p, CellScan scan, uint32_t buckets) {
    BoundingSphere own = p->large.spheres[scan.index];
    real range = scan.level.radius + (scan.strike > 0 ? own.radius + 2 * scan.strike
                                                      : rmin(own.radius, scan.level.radius));
    Cell low = grid_cell(own.center, -range, scan.level),
         high = grid_cell(own.center, range, scan.level);
    scan.length = high.x - low.x + 1;
    real cells = (scalar)scan.length * (scalar)(high.y - low.y + 1) * (scalar)(high.z - low.z + 1);
    if (scan.strike > 0 && cells > (scalar)buckets) { /* It is then cheaper to test every proxy. */
        scan.length = NONE;
        scan_buckets(p, &scan, 0, buckets);
        return;
    }
    for (scan.first = low; scan.first.z <= high.z; scan.first.z++) {
        for (scan.first.y = low.y; scan.first.y <= high.y; scan.first.y++) {
            uint32_t first = bucket_of(scan.first, scan.level, buckets);
            uint32_t end = first + (uint32_t)scan.length;
            scan_buckets(p, &scan, first, end < buckets ? end : buckets);
            if (end > buckets)
                scan_buckets(p, &scan, 0, end - buckets);
        }
    }
}

/* Adds the pairs that a struck proxy finds, on every level. */
STX_NOINLINE void scan_for_strike(const Pack *p, int index, int levels, uint32_t buckets) {
    CellScan scan = {
        index,     false, sorted_strike_margin(p, index), {0, (scalar)p->plan->finest_radius},
        {0, 0, 0}, 0};
    for (; scan.strike > 0 && scan.level.number < levels && !has_gross_overflow(p);
         scan.level = coarser(scan.level))
        if (level_may_touch(p, scan.level.number, false))
            scan_level(p, scan, buckets);
}

/* Builds each geom's list of neighbours. Their count may end above their capacity. */
STX_STAGE void find_neighbours(const Pack *p, bool has_strikes) {
    const Large *large = &p->large;
    uint32_t buckets = (uint32_t)count_buckets(p->plan->count.proxies);
    int levels = GRID_LEVELS;
    while (levels && !level_may_touch(p, levels - 1, false))
        levels--;
    TEAM_FOR(proxy, p->plan->count.proxies) {
        /* A GPU reads the buckets in order, and a CPU the geoms, which take far more memory. */
        int index = IS_GPU ? proxy : large->sorted_index[proxy];
        CellScan scan = {index, true, ZERO, level_of(p, large->spheres[index]), {0, 0, 0}, 0};
        bool is_soft = is_node(p->plan, large->cell_keys.sorted_geoms[index]);
        for (; scan.level.number < levels && !has_gross_overflow(p);
             scan.level = coarser(scan.level)) {
            if (level_may_touch(p, scan.level.number, is_soft))
                scan_level(p, scan, buckets);
            scan.at_own_level = false;
        }
        if (has_strikes)
            scan_for_strike(p, index, levels, buckets);
    }
    team_sync();
}

STX_NOINLINE int collide_soft_neighbours(const Pack *p, int own, int count) {
    const Neighbour *neighbours = p->large.neighbours;
    SoftQuery query = start_soft_query(p, own, count);
    for (int slot = p->large.first_neighbour[own]; slot != NONE; slot = neighbours[slot].next)
        if (is_node(p->plan, neighbours[slot].geom))
            collide_patches(p, &query, neighbours[slot].geom);
    return finish_soft_query(p, &query);
}

/* Runs the narrow phase, and leaves the number of contacts that each geom owns in
 * `first_owned_contact`. */
STX_STAGE void collide_proxies(const Pack *p) {
    const Large *large = &p->large;
    TEAM_FOR(proxy, p->plan->count.proxies) {
        int own = p->plan->proxies[proxy], count = collide_explicit_and_global(p, own);
        bool has_soft_pairs = false;
        sort_list(neighbour_lists(p), &large->first_neighbour[own]);
        for (int slot = large->first_neighbour[own]; slot != NONE;
             slot = large->neighbours[slot].next) {
            GeomOrBvh other = {large->neighbours[slot].geom, {0, 0}};
            if (is_soft_pair(p->plan, own, other.geom))
                has_soft_pairs = true;
            else
                count = collide_neighbour(p, own, other, count);
        }
        large->first_owned_contact[own] =
            has_soft_pairs ? collide_soft_neighbours(p, own, count) : count;
    }
}

/* Returns the pack for a stage in which a CPU's threads reserve their slots. An asynchronous job
 * cannot grow, and has none to spare. */
STX_INLINE const Pack *reserving(const Pack *p, Pack *copy, Range *reserved) {
    reserved->first = reserved->end = 0;
    if (IS_GPU || TEAM_SIZE == 1 || p->job->asynchronous)
        return p;
    *copy = *p;
    copy->large.reserved = reserved;
    return copy;
}

/* Marks the constraints that a thread reserved and did not use. Ordering removes them. */
STX_INLINE void mark_unused(const Pack *p, Range reserved) {
    for (int slot = reserved.first; slot < reserved.end && slot < p->job->capacity; slot++) {
        constraint_at(p, slot)->lanes = 0;
        constraint_at(p, slot)->kind = CONTACT_FRICTIONLESS;
    }
}

/* Finds a large world's contacts, once the cell keys are sorted. As in collide(), the count of
 * contacts may end above the capacity. */
STX_INLINE void collide_in_grid(const Pack *p) {
    mask lanes = all_lanes();
    Pack copy;
    Range reserved;
    fill_buckets(p);
    for (int pass = 0;; pass++) {
        find_neighbours(reserving(p, &copy, &reserved), pass > 0);
        int needed =
            (*p->large.neighbour_count + NEIGHBOURS_PER_CONTACT - 1) / NEIGHBOURS_PER_CONTACT;
        if (needed <= p->job->capacity) {
            collide_proxies(reserving(p, &copy, &reserved));
            mark_unused(p, reserved);
        } else if (TEAM_LEADER) {
            *p->constraint_count = needed;
        }
        if (!repeats_collision(p, pass, &lanes))
            return;
        clear_neighbours(p);
        team_sync();
    }
}
