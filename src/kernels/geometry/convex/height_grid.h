/* Reads the grid of a height field, in which each lane has its own place and may have its own
 * field. Each cell is two triangles, split along the diagonal from its low corner to its high one.
 */
#pragma once

#include "kernels/geometry/convex/support.h"

typedef struct HfieldView {
    vec3 cell;   /* a cell's two widths, and the greatest height */
    vec3 corner; /* the position of row 0, column 0 and height 0 */
    real base;   /* the depth of the base below height 0 */
    real last_column, last_row;
    const scalar *heights[LANES];
    const HeightField *field[LANES];
} HfieldView;

/* A grid point's coordinates are whole numbers. */
typedef struct GridPoint {
    real column, row;
} GridPoint;

STX_INLINE void place_hfield(HfieldView *hfield, vec3 size, vec3 center) {
    hfield->cell = v3(2 * size.x / hfield->last_column, 2 * size.y / hfield->last_row, size.z);
    hfield->corner = sub(center, flattened(size));
}

STX_INLINE const scalar *heights_of(const Plan *plan, const HeightField *field) {
    return (const scalar *)plan->table_of_HeightParams + field->first + 1;
}

/* Makes a view of one height field in all lanes. place_hfield() must follow. */
STX_INLINE void open_hfield(HfieldView *hfield, const Plan *plan, int asset) {
    const HeightField *field = &plan->height_fields[asset];
    const scalar *heights = heights_of(plan, field);
    for (int lane = 0; lane < LANES; lane++) {
        hfield->field[lane] = field;
        hfield->heights[lane] = heights;
    }
    hfield->base = splat(heights[-1]);
    hfield->last_column = splat((scalar)(field->columns - 1));
    hfield->last_row = splat((scalar)(field->rows - 1));
}

/* Makes a view of each lane's own height field. */
STX_INLINE void open_hfields(HfieldView *hfield, const Plan *plan, const int32_t *assets,
                             mask lanes) {
    int first = assets[first_lane(lanes)];
    open_hfield(hfield, plan, first);
    FOR_LANES(lane, LANES > 1 ? lanes_of(lanes) : 0) {
        if (assets[lane] == first)
            continue;
        const HeightField *field = hfield->field[lane] = &plan->height_fields[assets[lane]];
        hfield->heights[lane] = heights_of(plan, field);
        LANE(hfield->base, lane) = hfield->heights[lane][-1];
        LANE(hfield->last_column, lane) = (scalar)(field->columns - 1);
        LANE(hfield->last_row, lane) = (scalar)(field->rows - 1);
    }
}

STX_INLINE GridPoint grid_point(real column, real row) {
    GridPoint point = {column, row};
    return point;
}

STX_INLINE GridPoint shifted_by(GridPoint g, int columns, int rows) {
    return grid_point(g.column + (scalar)columns, g.row + (scalar)rows);
}

STX_INLINE mask in_grid(const HfieldView *hfield, GridPoint g) {
    return at_most(ZERO, rmin(g.column, g.row)) & at_most(g.column, hfield->last_column) &
           at_most(g.row, hfield->last_row);
}

/* Returns the position of a grid point that has a stored height. */
STX_INLINE vec3 grid_position(const HfieldView *hfield, GridPoint g, real stored) {
    return v3(mad(g.column, hfield->cell.x, hfield->corner.x),
              mad(g.row, hfield->cell.y, hfield->corner.y),
              mad(stored, hfield->cell.z, hfield->corner.z));
}

STX_INLINE vec3 grid_vertex(const HfieldView *hfield, GridPoint g, mask lanes) {
    integer column = to_integer(g.column), row = to_integer(g.row);
    real stored = ZERO;
    STX_ASSERT(!any_lane(and_not(lanes, in_grid(hfield, g))));
    FOR_LANES(lane, lanes_of(lanes)) {
        LANE(stored, lane) =
            hfield->heights[lane][(int)LANE(row, lane) * hfield->field[lane]->columns +
                                  (int)LANE(column, lane)];
    }
    return grid_position(hfield, g, stored);
}

/* A CellIndex is a cell's first corner. */
typedef struct CellIndex {
    integer column, row;
} CellIndex;

/* Returns the cell that holds a position, or else the nearest cell. */
STX_INLINE CellIndex cell_at(const HfieldView *hfield, vec3 position) {
    vec3 offset = sub(position, hfield->corner);
    CellIndex index = {to_integer(clamp(offset.x / hfield->cell.x, ZERO, hfield->last_column - 1)),
                       to_integer(clamp(offset.y / hfield->cell.y, ZERO, hfield->last_row - 1))};
    return index;
}

/* These are the grid points of a cell. The first four are its corners. The last two are beyond the
 * edges of its half 0, and may be outside the grid. */
enum { LOW_CORNER, NEXT_COLUMN, NEXT_ROW, HIGH_CORNER, BELOW_ROW, BEYOND_COLUMN, CELL_POINTS };

typedef struct GridCell {
    real stored[CELL_POINTS];
    CellIndex index;
    integer active_edges; /* bit 3 half + k stands for edge k of a half */
} GridCell;

STX_INLINE GridCell empty_cell(CellIndex index) {
    GridCell cell = {{ZERO, ZERO, ZERO, ZERO, ZERO, ZERO}, index, splat_integer(0)};
    return cell;
}

/* Loads one lane's four corners, and returns the address of the low one. */
STX_INLINE const scalar *load_corners(const HfieldView *hfield, GridCell *cell, int column, int row,
                                      int lane) {
    ptrdiff_t columns = hfield->field[lane]->columns;
    const scalar *low = hfield->heights[lane] + row * columns + column;
    UNROLLED
    for (int k = LOW_CORNER; k <= HIGH_CORNER; k++)
        LANE(cell->stored[k], lane) = low[(k & 1) + (k >> 1) * columns];
    return low;
}

/* In the last column, the point beyond is another word of the field's table, and is not used. */
STX_INLINE void load_cell(const HfieldView *hfield, GridCell *cell, int column, int row, int lane) {
    const HeightField *field = hfield->field[lane];
    const scalar *low = load_corners(hfield, cell, column, row, lane);
    LANE(cell->stored[BELOW_ROW], lane) = low[row ? -field->columns : 0];
    LANE(cell->stored[BEYOND_COLUMN], lane) = low[field->columns + 2];
    LANE(cell->index.column, lane) = (uint32_t)column;
    LANE(cell->index.row, lane) = (uint32_t)row;
    LANE(cell->active_edges, lane) = (uint32_t)(int)low[(ptrdiff_t)field->rows * field->columns];
}

STX_INLINE GridPoint low_corner(const GridCell *cell) {
    return grid_point(to_real(cell->index.column), to_real(cell->index.row));
}

STX_INLINE GridPoint cell_point(const GridCell *cell, int point) {
    return shifted_by(low_corner(cell), point == BEYOND_COLUMN ? 2 : point & 1,
                      point == BELOW_ROW ? -1 : point > NEXT_COLUMN);
}

/* One half of a cell. Half 0 has the edge along the cell's first row. */
typedef struct Triangle {
    vec3 low, normal; /* `low` is the cell's first corner */
    mask is_second_half;
} Triangle;

STX_INLINE Triangle grid_triangle(const HfieldView *hfield, const GridCell *cell, mask second) {
    const real *stored = cell->stored;
    real along_row = sel(second, stored[NEXT_ROW] - stored[HIGH_CORNER],
                         stored[LOW_CORNER] - stored[NEXT_COLUMN]);
    real along_column = sel(second, stored[LOW_CORNER] - stored[NEXT_ROW],
                            stored[NEXT_COLUMN] - stored[HIGH_CORNER]);
    vec3 size = hfield->cell;
    Triangle triangle = {grid_position(hfield, low_corner(cell), stored[LOW_CORNER]),
                         normalized(v3(along_row * size.z * size.y, along_column * size.z * size.x,
                                       size.x * size.y)),
                         second};
    return triangle;
}

/* Returns the cell at a position, with only its four corners. */
STX_INLINE GridCell load_cell_at(const HfieldView *hfield, vec3 position, mask lanes) {
    CellIndex index = cell_at(hfield, position);
    GridCell cell = empty_cell(index);
    FOR_LANES(lane, lanes_of(lanes)) {
        load_corners(hfield, &cell, (int)LANE(index.column, lane), (int)LANE(index.row, lane),
                     lane);
    }
    return cell;
}

STX_NOINLINE Triangle triangle_at(const HfieldView *hfield, vec3 position, mask lanes) {
    GridCell cell = load_cell_at(hfield, position, lanes);
    vec3 inside = sub(position, grid_position(hfield, low_corner(&cell), ZERO));
    return grid_triangle(hfield, &cell, less(inside.x * hfield->cell.y, inside.y * hfield->cell.x));
}

STX_INLINE real height_over(const Triangle *triangle, vec3 point) {
    return dot(sub(point, triangle->low), triangle->normal);
}

/* Returns the vertical distance of a point above a triangle's plane. */
STX_INLINE real height_above(const Triangle *triangle, vec3 point) {
    return height_over(triangle, point) / triangle->normal.z;
}

/* A CellWalk visits those cells of a rectangle that reach above a height, and lie in a strip. A
 * long shape that lies diagonally crosses few of its rectangle's cells. */
typedef struct CellWalk {
    CellIndex first, last, next;
    real floor; /* that height, as it would be stored */
    vec3 strip; /* The strip is where |strip . (column, row, 1)| <= 1. */
    LaneSet lanes;
} CellWalk;

STX_INLINE bool any_exceeds(const scalar *low, int right, int up, scalar floor) {
    return (low[0] > floor) | (low[right] > floor) | (low[up] > floor) | (low[up + right] > floor);
}

/* Looks up the finest level of the pyramid on which two by two tiles cover one lane's cells. */
STX_INLINE bool may_reach_floor(const HfieldView *hfield, const CellWalk *walk, int lane) {
    const HeightField *field = hfield->field[lane];
    const scalar *tiles = hfield->heights[lane] + 2 * (ptrdiff_t)field->rows * field->columns;
    for (int level = 1;; level++) {
        int column = (int)LANE(walk->first.column, lane) >> level,
            row = (int)LANE(walk->first.row, lane) >> level;
        int right = ((int)LANE(walk->last.column, lane) >> level) - column,
            up = ((int)LANE(walk->last.row, lane) >> level) - row;
        int width = count_pyramid_tiles(field->columns, level);
        if ((right | up) <= 1)
            return any_exceeds(tiles + (ptrdiff_t)row * width + column, right, up * width,
                               LANE(walk->floor, lane));
        tiles += (ptrdiff_t)width * count_pyramid_tiles(field->rows, level);
    }
}

/* Returns a CellWalk's strip, which runs along a shape's z axis as seen from above. */
STX_INLINE vec3 strip_along(const HfieldView *hfield, const ConvexShape *s, real max_distance) {
    if (s->type == GEOM_SPHERE)
        return zero3();
    vec3 normal = normalized(cross(unit3(2), s->shape.axes.z)), steps = times(normal, hfield->cell);
    real width = shape_extent(s->type, &s->shape, normal) + max_distance +
                 K(0.501) * (rabs(steps.x) + rabs(steps.y));
    steps.z = add_dot(K(0.5) * (steps.x + steps.y), normal, sub(hfield->corner, s->shape.center));
    return mul(steps, ONE / width);
}

/* Starts a walk over the cells that may come within `max_distance` of a shape. */
STX_INLINE CellWalk start_cell_walk(const HfieldView *hfield, const ConvexShape *s,
                                    real max_distance, mask lanes) {
    vec3 half = padded_extents(s->type, &s->shape, max_distance);
    vec3 low = sub(s->shape.center, half), high = add(s->shape.center, half);
    lanes &= at_most(hfield->corner.z - hfield->base, high.z);
    CellIndex first = cell_at(hfield, low);
    CellWalk walk = {first,
                     cell_at(hfield, high),
                     first,
                     (low.z - hfield->corner.z) / hfield->cell.z,
                     strip_along(hfield, s, max_distance),
                     0};
    FOR_LANES(lane, lanes_of(lanes)) {
        walk.lanes |= (LaneSet)may_reach_floor(hfield, &walk, lane) << lane;
    }
    return walk;
}

/* Loads each lane's next cell, and returns the lanes that had one. */
STX_INLINE mask next_cell(const HfieldView *hfield, CellWalk *walk, GridCell *cell) {
    LaneSet found = 0;
    FOR_LANES(lane, walk->lanes) {
        int column = (int)LANE(walk->next.column, lane), row = (int)LANE(walk->next.row, lane);
        int columns = hfield->field[lane]->columns;
        bool reaches = false;
        while (!reaches && row <= (int)LANE(walk->last.row, lane)) {
            scalar across = LANE(walk->strip.x, lane) * (scalar)column +
                            LANE(walk->strip.y, lane) * (scalar)row + LANE(walk->strip.z, lane);
            reaches = (across * across <= 1) &
                      any_exceeds(hfield->heights[lane] + (ptrdiff_t)row * columns + column, 1,
                                  columns, LANE(walk->floor, lane));
            if (reaches)
                load_cell(hfield, cell, column, row, lane);
            bool ends_row = column == (int)LANE(walk->last.column, lane);
            row += ends_row;
            column = ends_row ? (int)LANE(walk->first.column, lane) : column + 1;
        }
        LANE(walk->next.column, lane) = (uint32_t)column;
        LANE(walk->next.row, lane) = (uint32_t)row;
        found |= (LaneSet)reaches << lane;
    }
    walk->lanes = found;
    return lanes_mask(found);
}
