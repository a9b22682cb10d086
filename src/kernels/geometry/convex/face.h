/* Finds the flat face of a convex shape that best points in a direction, and clips segments to the
 * prism over it. */
#pragma once

#include "kernels/geometry/convex/support.h"

/* A flat face, in the frame of its shape. The normal is zero if the shape has no flat face. */
typedef struct Face {
    FaceParams plane;
    real alignment; /* cosine between the normal and the query direction */
    integer index;  /* of a hull's face */
    const ConvexShape *convex;
} Face;

/* Tries the faces around the support vertex. */
STX_INLINE void find_hull_face(Face *face, vec3 d, mask lanes) {
    const Plan *plan = face->convex->plan;
    integer vertex = farthest_vertex(face->convex, d, lanes).index, index = vertex;
    FaceParams plane = face->plane;
    ROLLED
    for (int k = 0, more = 1; more; k++) {
        LaneSet tried = 0;
        more = 0;
        FOR_LANES(lane, lanes_of(lanes)) {
            Range edges = plan->vertices[LANE(vertex, lane)];
            if (edges.first + k >= edges.end)
                continue;
            LANE(index, lane) = (uint32_t)plan->edges[edges.first + k].face;
            load_face(&plane, plan, (int)LANE(index, lane), lane);
            tried |= 1U << lane;
            more |= edges.first + k + 1 < edges.end;
        }
        real alignment = dot(plane.normal, d);
        mask better = lanes_mask(tried) & less(face->alignment, alignment);
        store_words_if(&face->plane, better, &plane, WORDS(FaceParams));
        face->alignment = sel(better, alignment, face->alignment);
        face->index += (index - face->index) * to_integer(sel(better, ONE, ZERO));
    }
}

STX_NOINLINE Face find_face(const ConvexShape *s, vec3 direction, mask lanes) {
    vec3 d = unrotate(s->shape.axes, direction), size = s->shape.size;
    Face face = {{zero3(), ZERO, ZERO}, ZERO, splat_integer(0), s};
    FaceParams *plane = &face.plane;
    if (s->type == GEOM_MESH) {
        find_hull_face(&face, d, lanes);
    } else if (s->type == GEOM_BOX) {
        plane->normal = dominant_axis(d);
        plane->offset = dot(size, abs3(plane->normal));
        plane->breadth = square_root(size.x * size.y * size.z / plane->offset);
    } else if (s->type == GEOM_CYLINDER) {
        FaceParams cap = {v3(ZERO, ZERO, sign_of(d.z)), size.y, size.x};
        *plane = cap;
    }
    face.alignment = dot(plane->normal, d);
    return face;
}

/* A segment is the points start + t delta, for t within `over`. */
typedef struct ClippedSegment {
    vec3 start, delta;
    Interval over;
} ClippedSegment;

/* Clips to each side of a hull's face in turn, since lanes read their corners one by one. */
STX_INLINE void clip_to_hull_face(const Face *face, ClippedSegment *segments, int count, real slop,
                                  mask lanes) {
    const Plan *plan = face->convex->plan;
    vec3 to = zero3();
    FOR_LANES(lane, lanes_of(lanes)) {
        load_vertex(&to, plan, plan->corners[plan->faces[LANE(face->index, lane)].end - 1], lane);
    }
    ROLLED
    for (int side = 0; any_lane(lanes); side++) {
        vec3 from = to;
        LaneSet has_more = 0;
        FOR_LANES(lane, lanes_of(lanes)) {
            Range corners = plan->faces[LANE(face->index, lane)];
            load_vertex(&to, plan, plan->corners[corners.first + side], lane);
            has_more |= (LaneSet)(corners.first + side + 1 < corners.end) << lane;
        }
        vec3 outward = normalized(cross(sub(to, from), face->plane.normal));
        mask remains = no_lanes();
        ROLLED
        for (ClippedSegment *own = segments; own < segments + count; own++) {
            Interval cut = clip_interval(own->over, dot(sub(own->start, from), outward) - slop,
                                         dot(own->delta, outward));
            store_words_if(&own->over, lanes, &cut, WORDS(Interval));
            remains |= at_most(cut.low, cut.high);
        }
        lanes &= remains & lanes_mask(has_more);
    }
}

/* A box is stretched this far along a face's normal, so that only the face's sides clip. */
#define FACE_PRISM_HEIGHT 1e9 /* m */

/* Keeps the part of each segment that lies over the face, or within `slop` of it. */
STX_INLINE void clip_to_face(const Face *face, ClippedSegment *segments, int count, real slop,
                             mask lanes) {
    const ConvexShape *s = face->convex;
    if (s->type == GEOM_MESH) {
        clip_to_hull_face(face, segments, count, slop, lanes);
        return;
    }
    vec3 size = add(s->shape.size, v3(slop, slop, slop));
    vec3 prism = add_scaled(size, abs3(face->plane.normal), splat(K(FACE_PRISM_HEIGHT)));
    ROLLED
    for (ClippedSegment *own = segments; own < segments + count; own++)
        own->over = intersect(
            own->over, s->type == GEOM_BOX
                           ? box_interval(own->start, own->delta, prism)
                           : sphere_interval(flattened(own->start), flattened(own->delta), size.x));
}
