/* Builds the manifold of two convex shapes. If either has a face whose normal is near the
 * separating axis, that is the reference face. The other shape's support face is clipped to it, and
 * its own corners are added where the support face covers them. GJK's contact is added only if it
 * is clearly deeper than all of these. */
#pragma once

#include "kernels/geometry/convex/face.h"
#include "kernels/geometry/convex/gjk.h"
#include "kernels/geometry/convex/support_face.h"
#include "kernels/geometry/manifold_reduction.h"
#include "kernels/geometry/sphere_swept.h"

typedef struct FaceClip {
    SupportFace polygon; /* the other shape's support face, in the reference shape's frame */
    vec3 normal;         /* the contact normal */
    real min_separation, slop;
    const Face *face;
    ContactCandidates *candidates;
} FaceClip;

STX_INLINE real height_over_face(const Face *face, vec3 local) {
    return dot(local, face->plane.normal) - face->plane.offset;
}

/* The separation is bounded below by GJK's, since a face that is tilted from the separating axis
 * would report penetration where there is none. */
STX_INLINE void add_over_face(const FaceClip *clip, mask lanes, vec3 local, integer feature_id) {
    const Face *face = clip->face;
    real separation = height_over_face(face, local);
    ManifoldPoint contact = {
        from_local(face->convex, add_scaled(local, face->plane.normal, -separation / 2)),
        clip->normal, rmax(separation, clip->min_separation)};
    add_candidate(clip->candidates, lanes, contact, feature_id);
}

STX_INLINE integer vertex_id(real face_point_id) {
    return 4 * to_integer(face_point_id) + 4;
}

/* Adds a point of the clipped polygon. Where two faces share a corner, round-off picks one of
 * several such points there, so they all take the vertex's id, and the warm start survives. */
STX_NOINLINE void store_clipped_point(const FaceClip *clip, mask lanes, vec3 local,
                                      integer feature_id) {
    const SupportFace *polygon = &clip->polygon;
    real nearest = square(K(DUPLICATE_DISTANCE / 2) * clip->candidates->scale), vertex = -ONE;
    FOR_FACE_POINTS(k, polygon) {
        vec3 apart = sub(local, polygon->point[k].position);
        mask is_nearer = includes(polygon->count, k) & less(dot(apart, apart), nearest);
        nearest = sel(is_nearer, dot(apart, apart), nearest);
        vertex = sel(is_nearer, polygon->point[k].feature_id, vertex);
    }
    integer is_vertex = to_integer(rmin(vertex + ONE, ONE));
    add_over_face(clip, lanes, local, feature_id + (vertex_id(vertex) - feature_id) * is_vertex);
}

STX_INLINE void add_clipped_point(const FaceClip *clip, mask lanes, vec3 local,
                                  integer feature_id) {
    lanes &= less(height_over_face(clip->face, local), clip->candidates->max_distance);
    if (any_lane(lanes))
        store_clipped_point(clip, lanes, local, feature_id);
}

STX_INLINE FacePoint next_face_point(const SupportFace *polygon, int k) {
    FacePoint next = polygon->point[0];
    if (k + 1 < polygon->slots)
        store_words_if(&next, includes(polygon->count, k + 1), &polygon->point[k + 1],
                       WORDS(FacePoint));
    return next;
}

/* Adds the start of each clipped edge, and its end if that was clipped. A polygon of two points has
 * one edge, and both its ends. The shape's `lowest` point is clipped with the edges. */
STX_INLINE void add_clipped_edges(const FaceClip *clip, vec3 lowest, mask lanes) {
    const SupportFace *polygon = &clip->polygon;
    DECLARE_ARRAY(ClippedSegment, edges, MAX_FACE_POINTS + 1, clipped_edges);
    ClippedSegment *last = &edges[polygon->slots];
    FOR_FACE_POINTS(k, polygon) {
        vec3 start = polygon->point[k].position;
        ClippedSegment edge = {
            start, sub(next_face_point(polygon, k).position, start), {ZERO, ONE}};
        edges[k] = edge;
    }
    ClippedSegment point = {lowest, zero3(), {ZERO, ONE}};
    *last = point;
    clip_to_face(clip->face, edges, polygon->slots + 1, clip->slop, lanes);
    mask is_segment = are_equal(polygon->count, splat(2));
    FOR_FACE_POINTS(k, polygon) {
        const ClippedSegment *edge = &edges[k];
        mask kept = lanes & includes(polygon->count, k) & at_most(edge->over.low, edge->over.high);
        kept = k ? and_not(kept, is_segment) : kept;
        if (!any_lane(kept))
            continue;
        integer edge_id = 4 * (to_integer(polygon->point[k].feature_id) * 4099 +
                               to_integer(next_face_point(polygon, k).feature_id));
        add_clipped_point(clip, kept, add_scaled(edge->start, edge->delta, edge->over.low),
                          edge_id + 1);
        add_clipped_point(clip, kept & (less(edge->over.high, ONE) | is_segment),
                          add_scaled(edge->start, edge->delta, edge->over.high), edge_id + 2);
    }
    add_over_face(
        clip,
        lanes & at_most(last->over.low, last->over.high) &
            is_below_face(polygon, lowest, clip->face->plane.normal, clip->candidates->scale),
        lowest, splat_integer(0));
}

/* A corner this far outside a triangle still counts as covered, so the fan has no cracks. */
#define COVERED_CORNER_SLOP 1e-4 /* barycentric weight */

/* Projects a corner of the reference face along its normal onto the support face's triangle fan. */
STX_INLINE void add_covered_corner(const FaceClip *clip, mask lanes, vec3 corner,
                                   integer feature_id) {
    const SupportFace *polygon = &clip->polygon;
    vec3 apex = polygon->point[0].position, up = clip->face->plane.normal, projection = corner;
    vec3 across = cross(up, sub(corner, apex));
    real least = splat(K(-COVERED_CORNER_SLOP));
    mask left = lanes;
    ROLLED
    for (int k = 2; k < polygon->slots; k++) {
        vec3 u = sub(polygon->point[k - 1].position, apex),
             v = sub(polygon->point[k].position, apex);
        real inverse = ONE / dot(cross(u, v), up);
        real along_u = dot(across, v) * inverse, along_v = -dot(across, u) * inverse;
        mask covers = left & includes(polygon->count, k) & at_most(least, along_u) &
                      at_most(least, along_v) & at_most(along_u + along_v, ONE);
        projection = sel3(covers, add_scaled(add_scaled(apex, u, along_u), v, along_v), projection);
        left = and_not(left, covers);
    }
    add_clipped_point(clip, and_not(lanes, left), projection, 4 * feature_id + 3);
}

STX_NOINLINE void add_covered_corners(const FaceClip *clip, vec3 up, mask lanes) {
    const Face *face = clip->face;
    SupportFace own;
    find_support_face(&own, face->convex, up, lanes);
    FOR_FACE_POINTS(k, &own) {
        vec3 corner = to_local(face->convex, own.point[k].position);
        mask is_on_face =
            includes(own.count, k) & less(-clip->slop, height_over_face(face, corner));
        if (any_lane(is_on_face))
            add_covered_corner(clip, is_on_face, corner, to_integer(own.point[k].feature_id));
    }
}

/* `sign` is -1 if the face belongs to the pair's first shape. */
STX_NOINLINE void clip_manifold(const Face *face, const ConvexShape *other, real sign,
                                real separation, ContactCandidates *candidates, mask lanes) {
    vec3 up = rotate(face->convex->shape.axes, face->plane.normal);
    FaceClip clip;
    clip.normal = mul(up, sign);
    clip.slop = K(RELATIVE_SLOP) * candidates->scale;
    clip.min_separation = separation - clip.slop;
    clip.face = face;
    clip.candidates = candidates;
    find_support_face(&clip.polygon, other, neg(up), lanes);
    FOR_FACE_POINTS(k, &clip.polygon) {
        clip.polygon.point[k].position = to_local(face->convex, clip.polygon.point[k].position);
    }
    add_clipped_edges(&clip, to_local(face->convex, surface_support(other, neg(up), lanes)), lanes);
    lanes &= includes(clip.polygon.count, 2);
    if (any_lane(lanes))
        add_covered_corners(&clip, up, lanes);
}

/* A shape touches lengthwise if its axis leaves the contact plane by less than this. */
#define LENGTHWISE_SINE 0.05 /* sine of about 3 degrees */

/* Returns the lanes in which a cylinder or capsule touches along its length, and not at an end. */
STX_INLINE mask touches_lengthwise(const ConvexShape *s, vec3 normal) {
    return has_side(s) ? within(dot(s->shape.axes.z, normal), K(LENGTHWISE_SINE)) : no_lanes();
}

/* Parallel cylinders or capsules get a point at each end of their common interval. */
STX_INLINE void add_parallel_contacts(const ConvexShape *a, const ConvexShape *b,
                                      ContactCandidates *candidates, mask lanes) {
    Interval common = common_interval(&a->shape, &b->shape);
    lanes &= are_aligned(&a->shape, &b->shape) & less(common.low, common.high);
    ROLLED
    for (unsigned end = 0; end < 2; end++) {
        if (!any_lane(lanes))
            break;

        vec3 point = along_axis(&a->shape, end ? common.high : common.low);
        vec3 apart = rotate(b->shape.axes, flattened(to_local(b, point)));
        add_candidate(candidates, lanes & less(splat(K(1e-9)), norm(apart)),
                      sphere_contact(point, a->shape.size.x, normalized(apart),
                                     norm(apart) - b->shape.size.x),
                      splat_integer(1 + end));
    }
}

/* Two faces tie if their alignments differ by less than this. */
#define REFERENCE_FACE_TIE 2e-4 /* difference of cosines */

/* The first face wins a tie only if it is broader by more than this factor. */
#define BROADER_FACE_RATIO 1.01 /* ratio of breadths */

/* Returns the lanes in which the first face is the reference. A near tie goes to the broader face,
 * so that the choice is the same from step to step. */
STX_INLINE mask prefers_first(const Face *first, const Face *second) {
    mask tied = within(first->alignment - second->alignment, K(REFERENCE_FACE_TIE));
    return (tied & less(K(BROADER_FACE_RATIO) * second->plane.breadth, first->plane.breadth)) |
           and_not(less(second->alignment, first->alignment), tied);
}

/* A reference face must agree with the separating axis better than this. */
#define REFERENCE_FACE_COSINE 0.95 /* cosine of about 18 degrees */

/* Adds the contacts of two convex shapes in `lanes`, which must have no candidates yet. */
STX_NOINLINE void collide_convex(const ConvexShape *a, const ConvexShape *b,
                                 ContactCandidates *candidates, mask lanes) {
    ManifoldPoint nearest = nearest_contact(a, b, candidates->max_distance, candidates->scale,
                                            lanes, &candidates->axis);
    lanes &= less(nearest.separation, candidates->max_distance);
    if (!any_lane(lanes))
        return;
    Face first = find_face(a, neg(nearest.normal), lanes),
         second = find_face(b, nearest.normal, lanes);
    mask on_a = prefers_first(&first, &second);
    mask is_flat =
        lanes & less(splat(K(REFERENCE_FACE_COSINE)), sel(on_a, first.alignment, second.alignment));
    if (any_lane(is_flat & on_a))
        clip_manifold(&first, b, -ONE, nearest.separation, candidates, is_flat & on_a);
    if (any_lane(and_not(is_flat, on_a)))
        clip_manifold(&second, a, ONE, nearest.separation, candidates, and_not(is_flat, on_a));
    mask is_lengthwise = and_not(lanes, is_flat) & touches_lengthwise(a, nearest.normal) &
                         touches_lengthwise(b, nearest.normal);
    if (any_lane(is_lengthwise))
        add_parallel_contacts(a, b, candidates, is_lengthwise);
    real threshold = deepest_separation(candidates) - K(RELATIVE_SLOP) * candidates->scale;
    add_candidate(candidates, lanes & less(nearest.separation, threshold), nearest,
                  splat_integer(0));
}

/* Collides a shape with a plane in closed form, by its support face and its lowest point. */
STX_NOINLINE void collide_plane(const ConvexShape *s, const Shape *plane,
                                ContactCandidates *candidates, mask lanes) {
    vec3 up = plane->axes.z, lowest = surface_support(s, neg(up), lanes);
    real plane_height = dot(plane->center, up);
    lanes &= less(dot(lowest, up) - plane_height, candidates->max_distance);
    if (!any_lane(lanes))
        return;
    SupportFace polygon;
    find_support_face(&polygon, s, neg(up), lanes);
    FOR_FACE_POINTS(k, &polygon) {
        vec3 point = polygon.point[k].position;
        add_candidate(candidates, includes(polygon.count, k),
                      sphere_contact(point, ZERO, up, dot(point, up) - plane_height),
                      1 + to_integer(polygon.point[k].feature_id));
    }
    add_candidate(candidates, lanes & is_below_face(&polygon, lowest, up, candidates->scale),
                  sphere_contact(lowest, ZERO, up, dot(lowest, up) - plane_height),
                  splat_integer(0));
}
