/* Casts rays against a height field, in its frame. All lanes cast at the same geom. */
#pragma once

#include "kernels/geometry/convex/height_grid.h"

/* The crossings of a ray with one family of grid lines, on which a coordinate is an integer. */
typedef struct GridCrossings {
    real next, period;
} GridCrossings;

STX_INLINE GridCrossings crossings_from(real distance, real coordinate, real rate) {
    real ahead = sel(less(ZERO, rate), -coordinate, coordinate);
    real part = rabs(ahead) - to_real(to_integer(rmin(rabs(ahead), splat(K(1e9)))));
    part = sel(less(ahead, ZERO) & less(ZERO, part), ONE - part, part);
    real period = ONE / rmax(rabs(rate), splat(K(1e-20)));
    GridCrossings crossings = {
        sel(within(rate, K(1e-20)), splat(UNBOUNDED), mad(part, period, distance)), period};
    return crossings;
}

/* The bounding box is a little too tall, so that a ray enters it above the highest vertex. */
#define HFIELD_BOUNDS_HALF_HEIGHT 0.5001 /* of the height field's full height */

/* Returns the height of the ground at a position within the grid. */
STX_INLINE real ground_height(const HfieldView *hfield, vec3 position, mask lanes) {
    GridCell cell = load_cell_at(hfield, position, lanes);
    vec3 offset = sub(position, hfield->corner);
    real u = offset.x / hfield->cell.x - to_real(cell.index.column),
         v = offset.y / hfield->cell.y - to_real(cell.index.row);
    real low = cell.stored[LOW_CORNER],
         middle = sel(less(u, v), cell.stored[NEXT_ROW], cell.stored[NEXT_COLUMN]);
    real stored =
        mad(rmin(u, v), cell.stored[HIGH_CORNER] - middle, mad(rmax(u, v), middle - low, low));
    return mad(stored, hfield->cell.z, hfield->corner.z);
}

/* A GridRay is measured in cells from the field's corner, and in stored heights. */
typedef struct GridRay {
    vec3 start, rate;
} GridRay;

/* A ray looks this many cells ahead for the tile that it is entering, to get past round-off. */
#define TILE_LOOKAHEAD 1e-3

/* Advances each ray over the tiles of a level of the pyramid that it clears, up to `end`. */
STX_INLINE real skip_tiles(const HfieldView *hfield, const GridRay *ray, int level, int max_tiles,
                           real at, real end, mask lanes) {
    const HeightField *field = hfield->field[0];
    const scalar *tiles = hfield->heights[0] + 2 * (ptrdiff_t)field->rows * field->columns;
    for (int finer = 1; finer < level; finer++)
        tiles += (ptrdiff_t)count_pyramid_tiles(field->columns, finer) *
                 count_pyramid_tiles(field->rows, finer);
    real last[2] = {hfield->last_column - 1, hfield->last_row - 1};
    ROLLED
    for (int crossed = 0; crossed < max_tiles; crossed++) {
        vec3 here = add_scaled(ray->start, ray->rate, at);
        integer tile[2];
        real exit = end, highest = ZERO;
        UNROLLED
        for (int k = 0; k < 2; k++) {
            real rate = component(ray->rate, k), own = component(here, k);
            tile[k] = to_integer(clamp(mad(sign_of(rate), splat(K(TILE_LOOKAHEAD)), own), ZERO,
                                       last[k])) >>
                      level;
            real side = (to_real(tile[k]) + one_if(less(ZERO, rate))) * (scalar)(1 << level);
            exit = sel(within(rate, K(1e-20)), exit, rmin(exit, at + (side - own) / rate));
        }
        FOR_LANES(lane, lanes_of(lanes)) {
            LANE(highest, lane) =
                tiles[(ptrdiff_t)LANE(tile[1], lane) * count_pyramid_tiles(field->columns, level) +
                      LANE(tile[0], lane)];
        }
        lanes &= less(at, exit) & less(highest, rmin(here.z, mad(ray->rate.z, exit, ray->start.z)));
        if (!any_lane(lanes))
            break;
        at = sel(lanes, exit, at);
    }
    return at;
}

/* Between two tries of the pyramid, a ray crosses this many grid lines. */
enum { CROSSINGS_AT_ONCE = 12 };

/* A ray tries the levels from this one down, in steps of two. */
enum { COARSEST_LEVEL = 6 };

/* A level is tried by the rays that have more than two of its tiles before them, so it exists. */
STX_INLINE real skip_clear_air(const HfieldView *hfield, const GridRay *ray, real at, real end,
                               mask lanes) {
    real cells = rmax(rabs(ray->rate.x), rabs(ray->rate.y));
    ROLLED
    for (int level = COARSEST_LEVEL; level > 0; level -= 2) {
        mask is_long =
            lanes & less(splat((scalar)(2 << level)),
                         rmin(cells * (end - at), rmax(hfield->last_column, hfield->last_row)));
        if (any_lane(is_long))
            at = skip_tiles(hfield, ray, level, CROSSINGS_AT_ONCE, at, end, is_long);
    }
    return at;
}

STX_INLINE real clearance_at(const HfieldView *hfield, vec3 start, vec3 direction, real distance,
                             mask lanes) {
    vec3 point = add_scaled(start, direction, distance);
    return point.z - ground_height(hfield, point, lanes);
}

/* Returns the distance along a ray to the ground, or UNBOUNDED. The ray's height above the surface
 * is linear between the grid's lines and diagonals, so its zero is found exactly. The ground is
 * solid and has walls, which a ray hits if it enters the box below the surface. */
STX_INLINE real ray_to_ground(const HfieldView *hfield, vec3 size, vec3 start, vec3 direction,
                              real limit, int max_crossings, mask lanes) {
    real half_height = (size.z + hfield->base) * K(HFIELD_BOUNDS_HALF_HEIGHT);
    Interval box = box_interval(sub(start, v3(ZERO, ZERO, half_height - hfield->base)), direction,
                                v3(size.x, size.y, half_height));
    real at = rmax(box.low, ZERO);
    lanes &= at_most(at, box.high);
    if (!any_lane(lanes))
        return splat(UNBOUNDED);
    vec3 per_cell = v3(ONE / hfield->cell.x, ONE / hfield->cell.y, ONE / hfield->cell.z);
    GridRay ray = {times(sub(start, hfield->corner), per_cell), times(direction, per_cell)};
    real above = clearance_at(hfield, start, direction, at, lanes);
    mask is_below = lanes & at_most(above, ZERO), is_inside = is_below & less(box.low, ZERO);
    real distance = sel(is_inside, box.high, sel(is_below, at, splat(UNBOUNDED)));
    lanes = and_not(lanes, is_below) | is_inside;
    for (int crossed = 0; crossed < max_crossings && any_lane(lanes);
         crossed += CROSSINGS_AT_ONCE) {
        real skipped = skip_clear_air(hfield, &ray, at, box.high, and_not(lanes, is_inside));
        mask moves = less(at, skipped);
        if (any_lane(moves))
            above =
                sel(moves,
                    rmax(clearance_at(hfield, start, direction, skipped, moves), splat(K(1e-20))),
                    above);
        at = skipped;
        vec3 here = add_scaled(ray.start, ray.rate, at);
        GridCrossings lines[3] = {crossings_from(at, here.x, ray.rate.x),
                                  crossings_from(at, here.y, ray.rate.y),
                                  crossings_from(at, here.x - here.y, ray.rate.x - ray.rate.y)};
        ROLLED
        for (int k = 0; k < CROSSINGS_AT_ONCE; k++) {
            real next = rmin(rmin(lines[0].next, lines[1].next), rmin(lines[2].next, box.high));
            real next_above = clearance_at(hfield, start, direction, next, lanes);
            mask crosses = lanes & (at_most(next_above, ZERO) ^ is_inside);
            distance = sel(crosses, mad(next - at, above / (above - next_above), at), distance);
            UNROLLED
            for (int line = 0; line < 3; line++)
                lines[line].next += sel(at_most(lines[line].next, next), lines[line].period, ZERO);
            at = next;
            above = next_above;
            lanes = and_not(lanes, crosses) & less(at, box.high) & at_most(at, limit);
            if (!any_lane(lanes))
                break;
        }
    }
    return distance;
}

/* As in MuJoCo, a height field's base is a box of its own. A hit beyond the `limit` may be missed.
 */
STX_NOINLINE real ray_to_hfield(const Plan *plan, int asset, vec3 size, vec3 start, vec3 direction,
                                real limit, mask lanes) {
    const HeightField *field = &plan->height_fields[asset];
    HfieldView hfield;
    open_hfield(&hfield, plan, asset);
    place_hfield(&hfield, size, zero3());
    real distance = splat(UNBOUNDED);
    /* The rays of a height scan fall straight down, and cross no grid line. */
    mask falls =
        lanes & at_most(rabs(direction.x) + rabs(direction.y), ZERO) & less(direction.z, ZERO);
    mask lands = falls & at_most(rabs(start.x), size.x) & at_most(rabs(start.y), size.y);
    lanes = and_not(lanes, and_not(falls, lands));
    if (any_lane(lands)) {
        real height = start.z - ground_height(&hfield, start, lands);
        lands &= less(ZERO, height);
        distance = sel(lands, -height / direction.z, distance);
        lanes = and_not(lanes, lands);
    }
    if (!any_lane(lanes))
        return distance;
    vec3 base = v3(size.x, size.y, hfield.base / 2);
    distance = sel(lanes,
                   ray_to_ground(&hfield, size, start, direction, limit,
                                 3 * (field->rows + field->columns) + CROSSINGS_AT_ONCE, lanes),
                   distance);
    /* A ray that stays above height 0 until it hits has not met the base. */
    lanes &= at_most(rmin(start.z, mad(distance, direction.z, start.z)), ZERO);
    if (!any_lane(lanes))
        return distance;
    real to_base =
        first_crossing(box_interval(add(start, v3(ZERO, ZERO, base.z)), direction, base));
    return sel(lanes, rmin(distance, to_base), distance);
}
