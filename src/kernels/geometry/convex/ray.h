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

/* Returns the distance along a ray to the ground, or UNBOUNDED. The ray's height above the surface
 * is linear between the grid's lines and diagonals, so its zero is found exactly. The ground is
 * solid and has walls. */
STX_INLINE real ray_to_ground(const HfieldView *hfield, vec3 size, vec3 start, vec3 direction,
                              int max_crossings, mask lanes) {
    real half_height = (size.z + hfield->base) * K(HFIELD_BOUNDS_HALF_HEIGHT);
    Interval box = box_interval(sub(start, v3(ZERO, ZERO, half_height - hfield->base)), direction,
                                v3(size.x, size.y, half_height));
    real at = rmax(box.low, ZERO);
    lanes &= at_most(at, box.high);
    if (!any_lane(lanes))
        return splat(UNBOUNDED);
    vec3 offset = sub(add_scaled(start, direction, at), hfield->corner);
    real u = offset.x / hfield->cell.x, v = offset.y / hfield->cell.y,
         du = direction.x / hfield->cell.x, dv = direction.y / hfield->cell.y;
    GridCrossings lines[3] = {crossings_from(at, u, du), crossings_from(at, v, dv),
                              crossings_from(at, u - v, du - dv)};
    real distance = splat(UNBOUNDED);
    mask is_inside = no_lanes();
    ROLLED
    for (int crossed = 0; crossed < max_crossings; crossed++) {
        real next = rmin(rmin(lines[0].next, lines[1].next), rmin(lines[2].next, box.high));
        Triangle ground = triangle_at(hfield, add_scaled(start, direction, (at + next) / 2), lanes);
        real above = height_above(&ground, add_scaled(start, direction, at)),
             next_above = height_above(&ground, add_scaled(start, direction, next));
        if (!crossed) { /* A ray that enters the box below the surface hits a wall. */
            is_inside = lanes & at_most(above, ZERO) & less(box.low, ZERO);
            distance = sel(is_inside, box.high, distance);
        }
        mask has_crossed = lanes & (at_most(above, ZERO) ^ is_inside),
             crosses = lanes & (at_most(next_above, ZERO) ^ is_inside);
        distance = sel(has_crossed, at,
                       sel(crosses, mad(next - at, above / (above - next_above), at), distance));
        UNROLLED
        for (int k = 0; k < 3; k++)
            lines[k].next += sel(at_most(lines[k].next, next), lines[k].period, ZERO);
        at = next;
        lanes = and_not(lanes, has_crossed | crosses) & less(at, box.high);
        if (!any_lane(lanes))
            break;
    }
    return distance;
}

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

/* As in MuJoCo, a height field's base is a box of its own. */
STX_NOINLINE real ray_to_hfield(const Plan *plan, int asset, vec3 size, vec3 start, vec3 direction,
                                mask lanes) {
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
                   ray_to_ground(&hfield, size, start, direction,
                                 2 * (field->rows + field->columns) + 8, lanes),
                   distance);
    /* A ray that stays above height 0 until it hits has not met the base. */
    lanes &= at_most(rmin(start.z, mad(distance, direction.z, start.z)), ZERO);
    if (!any_lane(lanes))
        return distance;
    real to_base =
        first_crossing(box_interval(add(start, v3(ZERO, ZERO, base.z)), direction, base));
    return sel(lanes, rmin(distance, to_base), distance);
}
