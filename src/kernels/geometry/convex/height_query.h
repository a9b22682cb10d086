/* Holds what a shape's tests against a height field's triangles and edges share. */
#pragma once

#include "kernels/geometry/convex/height_grid.h"
#include "kernels/geometry/manifold_reduction.h"

/* An HfieldQuery is one shape's search, in the height field's axes. */
typedef struct HfieldQuery {
    GridCell cell;
    Triangle triangle;     /* the half of that cell which is being tested */
    ManifoldPoint overlap; /* the deepest known point, in case it misses every face and edge */
    real slop;             /* HFIELD_TRIANGLE_SLOP, in cells */
    const HfieldView *hfield;
    const ConvexShape *convex;
    ContactCandidates *candidates;
} HfieldQuery;

STX_INLINE void note_overlap(HfieldQuery *q, mask lanes, vec3 point, vec3 normal, real separation) {
    ManifoldPoint found = sphere_contact(point, ZERO, normal, separation);
    store_words_if(&q->overlap, lanes & less(separation, q->overlap.separation), &found,
                   WORDS(ManifoldPoint));
}

/* Returns the lanes in which a point is below the ground, and finds the triangle above it. */
STX_INLINE mask is_buried(const HfieldView *hfield, vec3 point, Triangle *above, mask lanes) {
    *above = triangle_at(hfield, point, lanes);
    vec3 offset = sub(point, hfield->corner);
    return lanes & less(height_over(above, point), ZERO) &
           in_grid(hfield, grid_point(offset.x / hfield->cell.x, offset.y / hfield->cell.y));
}

STX_INLINE void note_if_buried(HfieldQuery *q, vec3 point, mask lanes) {
    Triangle ground;
    lanes = is_buried(q->hfield, point, &ground, lanes);
    note_overlap(q, lanes, point, ground.normal, height_over(&ground, point));
}

/* Returns the distance within which a shape and the ground count as flush. */
STX_INLINE real flush_slop(const HfieldQuery *q) {
    return mad(splat(K(RELATIVE_SLOP)), q->candidates->scale, splat(K(PENETRATION_SLOP)));
}
