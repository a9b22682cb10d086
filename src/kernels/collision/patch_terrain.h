/* Finds the contacts of a height field's peaks and ridges with a surface triangle. Flat and hollow
 * ground needs none, since the nodes touch it first. */
#pragma once

#include "kernels/collision/patch_rigid.h"

/* Returns a grid point in the frame of the patch. One beyond the border is moved onto it. */
STX_NOINLINE vec3 ground_vertex(const RigidQuery *query, const HfieldView *hfield, GridPoint g,
                                int columns, int rows) {
    g = shifted_by(g, columns, rows);
    g = grid_point(clamp(g.column, ZERO, hfield->last_column),
                   clamp(g.row, ZERO, hfield->last_row));
    return from_local(&query->convex, grid_vertex(hfield, g, true));
}

STX_INLINE void peak_on_face(const Pack *p, RigidQuery *query, const HfieldView *hfield,
                             GridPoint g, const PlacedTriangle *placed, unsigned feature_id) {
    vec3 peak = ground_vertex(query, hfield, g, 0, 0), down = neg(query->convex.shape.axes.z);
    bool flips = flex_of(p->plan, query->node)->is_shell && dot(placed->normal, down) < 0;
    vec3 normal = flips ? neg(placed->normal) : placed->normal;
    if (dot(normal, down) <= 0 || !is_over_face(projected_weights(placed, peak)))
        return;
    real least = UNBOUNDED, sum = ZERO;
    for (int k = 0; k < 4; k++) {
        int step = k % 2 ? 1 : -1;
        real slope =
            dot(normalized(
                    sub(ground_vertex(query, hfield, g, k < 2 ? step : 0, k < 2 ? 0 : step), peak)),
                normal);
        least = rmin(least, slope), sum += slope;
    }
    if (least > K(-FACING_SLOPE) && sum > K(CREASE_ANGLE))
        add_point_on_face(p, query, placed, normal, peak,
                          add_scaled(peak, normal, 2 * max_depth(p, placed)), feature_id);
}

/* Collides the three edges that leave a grid point towards higher columns and rows. */
STX_INLINE void ridges_on_edges(const Pack *p, RigidQuery *query, const HfieldView *hfield,
                                GridPoint g, const PlacedTriangle *placed, int ordinal) {
    /* Each row gives the steps to an edge's end, to the point on its left, and to that on its
     * right. */
    const int steps[3][6] = {{1, 0, 1, 1, 0, -1}, {1, 1, 0, 1, 1, 0}, {0, 1, -1, 0, 1, 1}};
    for (int i = 0; i < 3; i++) {
        const int *step = steps[i];
        if (!in_grid(hfield, shifted_by(g, step[2], step[3])) ||
            !in_grid(hfield, shifted_by(g, step[4], step[5])))
            continue;
        SurfaceEdge ridge = make_edge(ground_vertex(query, hfield, g, 0, 0),
                                      ground_vertex(query, hfield, g, step[0], step[1]),
                                      ground_vertex(query, hfield, g, step[2], step[3]),
                                      ground_vertex(query, hfield, g, step[4], step[5]), true);
        for (int k = 0; k < 3 && is_crease(&ridge); k++) {
            vec3 from = column_of(placed->corners, k);
            Crossing at;
            if (!owns_edge(p->plan, placed->index, k) ||
                !find_fractions(from, sub(column_of(placed->corners, next_corner(k)), from), &ridge,
                                at.fraction))
                continue;
            SurfaceEdge edge = place_edge(p, placed, k);
            if (orient_crossing(&edge, &ridge, &at))
                add_point_on_edge(p, query, placed, k, add_scaled(from, edge.delta, at.fraction[0]),
                                  neg(at.normal), at.separation, 3 * ordinal + i);
        }
    }
}

STX_NOINLINE void terrain_on_triangle(const Pack *p, RigidQuery *query,
                                      const PlacedTriangle *placed) {
    HfieldView hfield;
    open_hfield(&hfield, p->plan, query->asset);
    place_hfield(&hfield, query->convex.shape.size, zero3());
    vec3 low = to_local(&query->convex, placed->corners.x), high = low;
    for (int k = 1; k < 3; k++) {
        vec3 at = to_local(&query->convex, column_of(placed->corners, k));
        low = min3(low, at), high = max3(high, at);
    }
    if (high.z < 0 || low.z > hfield.cell.z + query->max_distance)
        return;
    CellIndex first = cell_at(&hfield, low), last = cell_at(&hfield, high);
    for (uint32_t row = first.row; row <= last.row + 1; row++) {
        for (uint32_t column = first.column; column <= last.column + 1; column++) {
            GridPoint g = grid_point(to_real(column), to_real(row));
            int ordinal = (int)(column % 7 + 7 * (row % 7));
            peak_on_face(p, query, &hfield, g, placed, (unsigned)ordinal);
            ridges_on_edges(p, query, &hfield, g, placed, ordinal);
        }
    }
}
