/* Builds the manifold of two convex shapes. If either has a face whose normal is near the
 * separating axis, that is the reference face. The other shape's support face is clipped to it, and
 * its own corners are added where the support face covers them. GJK's contact is added only if it
 * is clearly deeper than all of these. */
#pragma once

#include "kernels/geometry/convex/gjk.h"
#include "kernels/geometry/convex/support_face.h"
#include "kernels/geometry/manifold_reduction.h"
#include "kernels/geometry/sphere_swept.h"

/* A flat face, in the frame of its shape. The normal is zero if the shape has no flat face. */
typedef struct Face {
    const ConvexShape *convex;
    vec3 normal;
    real offset, breadth;
    int index;
    real alignment; /* cosine between the normal and the query direction */
} Face;

STX_INLINE void find_hull_face(Face *face, vec3 d) {
    const Plan *plan = face->convex->plan;
    Range edges = plan->vertices[farthest_vertex(face->convex, d)];
    for (int edge = edges.first; edge < edges.end; edge++) {
        const FaceParams *params = hull_face(plan, plan->edges[edge].face);
        if (dot(params->normal, d) > dot(face->normal, d)) {
            face->normal = params->normal;
            face->offset = params->offset;
            face->breadth = params->breadth;
            face->index = plan->edges[edge].face;
        }
    }
}

STX_NOINLINE Face find_face(const ConvexShape *s, vec3 direction) {
    vec3 d = unrotate(s->shape.axes, direction), size = s->shape.size;
    Face face = {s, zero3(), 0, 0, 0, 0};
    if (s->type == GEOM_MESH) {
        find_hull_face(&face, d);
    } else if (s->type == GEOM_BOX || s->type == GEOM_CYLINDER) {
        bool box = s->type == GEOM_BOX;
        face.index = box ? largest_axis(abs3(d)) : 2;
        face.normal = mul(unit3(face.index), sign_of(component(d, face.index)));
        face.offset = box ? component(size, face.index) : size.y;
        face.breadth = box ? square_root(size.x * size.y * size.z / face.offset) : size.x;
    }
    face.alignment = dot(face.normal, d);
    return face;
}

/* A box is stretched this far along a face's normal, so that only the face's sides clip. */
#define FACE_PRISM_HEIGHT 1e9 /* m */

/* Returns the t in [0, 1] for which start + t delta lies over the face, or within `slop` of it. */
STX_NOINLINE Interval over_face(const Face *face, vec3 start, vec3 delta, real slop) {
    const ConvexShape *s = face->convex;
    vec3 size = add(s->shape.size, v3(slop, slop, slop));
    Interval over = {0, 1};
    if (s->type == GEOM_CYLINDER)
        return intersect(over, sphere_interval(flattened(start), flattened(delta), size.x));
    if (s->type == GEOM_BOX)
        return intersect(
            over,
            box_interval(start, delta, add_scaled(size, unit3(face->index), K(FACE_PRISM_HEIGHT))));
    Range corners = s->plan->faces[face->index];
    vec3 from = hull_vertex(s->plan, s->plan->corners[corners.end - 1]);
    for (int corner = corners.first; corner < corners.end && over.low <= over.high; corner++) {
        vec3 to = hull_vertex(s->plan, s->plan->corners[corner]);
        vec3 outward = normalized(cross(sub(to, from), face->normal));
        over = clip_interval(over, dot(sub(start, from), outward) - slop, dot(delta, outward));
        from = to;
    }
    return over;
}

typedef struct FaceClip {
    Face face;
    SupportFace polygon; /* the other shape's support face, in the reference shape's frame */
    vec3 normal;         /* the contact normal */
    real min_separation, slop;
    ContactCandidates *candidates;
} FaceClip;

/* The separation is bounded below by GJK's, since a face that is tilted from the separating axis
 * would report penetration where there is none. */
STX_INLINE void add_over_face(const FaceClip *clip, vec3 local, unsigned feature_id) {
    const Face *face = &clip->face;
    real separation = dot(local, face->normal) - face->offset;
    ManifoldPoint contact = {
        from_local(face->convex, add_scaled(local, face->normal, -separation / 2)), clip->normal,
        rmax(separation, clip->min_separation)};
    add_candidate(clip->candidates, contact, feature_id);
}

STX_INLINE unsigned vertex_id(const FaceClip *clip, int k) {
    return 4 * clip->polygon.feature_id[k] + 4;
}

/* Adds a point that clipping made. Where two faces share a corner, round-off picks one of several
 * such points there, so they all take the vertex's id, and the warm start survives. */
STX_NOINLINE void add_clipped_point(const FaceClip *clip, vec3 local, unsigned feature_id) {
    real reach = K(DUPLICATE_DISTANCE / 2) * clip->candidates->scale;
    for (int k = 0; k < clip->polygon.count; k++) {
        vec3 apart = sub(local, clip->polygon.point[k]);
        if (dot(apart, apart) < square(reach))
            feature_id = vertex_id(clip, k);
    }
    add_over_face(clip, local, feature_id);
}

/* Adds the start of each clipped edge, and its end if that was clipped. */
STX_INLINE void add_clipped_edges(const FaceClip *clip) {
    const SupportFace *polygon = &clip->polygon;
    for (int k = 0; k < (polygon->count == 2 ? 1 : polygon->count); k++) {
        int next = (k + 1) % polygon->count;
        vec3 delta = sub(polygon->point[next], polygon->point[k]);
        Interval over = over_face(&clip->face, polygon->point[k], delta, clip->slop);
        unsigned edge_id = 4 * (polygon->feature_id[k] * 4099 + polygon->feature_id[next]);
        if (over.low > over.high)
            continue;
        if (over.low > 0)
            add_clipped_point(clip, add_scaled(polygon->point[k], delta, over.low), edge_id + 1);
        else
            add_over_face(clip, polygon->point[k], vertex_id(clip, k));
        if (over.high < 1)
            add_clipped_point(clip, add_scaled(polygon->point[k], delta, over.high), edge_id + 2);
        else if (polygon->count == 2)
            add_over_face(clip, polygon->point[next], vertex_id(clip, next));
    }
}

/* A corner this far outside a triangle still counts as covered, so the fan has no cracks. */
#define COVERED_CORNER_SLOP 1e-4 /* barycentric weight */

/* Projects a corner of the reference face along its normal onto the support face's triangle fan. */
STX_INLINE void add_covered_corner(const FaceClip *clip, vec3 corner, unsigned feature_id) {
    const vec3 *point = clip->polygon.point;
    vec3 up = clip->face.normal, from = sub(corner, point[0]);
    for (int k = 2; k < clip->polygon.count; k++) {
        vec3 u = sub(point[k - 1], point[0]), v = sub(point[k], point[0]);
        real inverse = 1 / dot(cross(u, v), up);
        real along_u = dot(cross(from, v), up) * inverse,
             along_v = dot(cross(u, from), up) * inverse;
        if (along_u >= K(-COVERED_CORNER_SLOP) && along_v >= K(-COVERED_CORNER_SLOP) &&
            along_u + along_v <= 1) {
            add_clipped_point(clip, add_scaled(add_scaled(point[0], u, along_u), v, along_v),
                              4 * feature_id + 3);
            return;
        }
    }
}

STX_NOINLINE void clip_manifold(FaceClip *clip, const ConvexShape *other) {
    const Face *face = &clip->face;
    vec3 up = rotate(face->convex->shape.axes, face->normal);
    SupportFace own;
    find_support_face(other, neg(up), &clip->polygon);
    for (int k = 0; k < clip->polygon.count; k++)
        clip->polygon.point[k] = to_local(face->convex, clip->polygon.point[k]);
    add_clipped_edges(clip);
    own.count = 0;
    if (clip->polygon.count > 2)
        find_support_face(face->convex, up, &own);
    for (int k = 0; k < own.count; k++) {
        vec3 corner = to_local(face->convex, own.point[k]);
        if (dot(corner, face->normal) > face->offset - clip->slop)
            add_covered_corner(clip, corner, own.feature_id[k]);
    }
    vec3 lowest = to_local(face->convex, surface_support(other, neg(up)));
    Interval over = over_face(face, lowest, zero3(), clip->slop);
    if (over.low <= over.high &&
        dot(lowest, face->normal) <
            support_face_threshold(&clip->polygon, face->normal, clip->candidates->scale))
        add_over_face(clip, lowest, 0);
}

/* A shape touches lengthwise if its axis leaves the contact plane by less than this. */
#define LENGTHWISE_SINE 0.05 /* sine of about 3 degrees */

/* Returns whether a cylinder or capsule touches along its length, rather than at an end. */
STX_INLINE bool touches_lengthwise(const ConvexShape *s, vec3 normal) {
    return (s->type == GEOM_CYLINDER || s->type == GEOM_CAPSULE) &&
           rabs(dot(s->shape.axes.z, normal)) < K(LENGTHWISE_SINE);
}

/* Parallel cylinders or capsules get a point at each end of their common interval. */
STX_INLINE void add_parallel_contacts(const ConvexShape *a, const ConvexShape *b,
                                      ContactCandidates *candidates) {
    Interval common = common_interval(&a->shape, &b->shape);
    if (!are_aligned(&a->shape, &b->shape) || !(common.low < common.high))
        return;
    for (unsigned end = 0; end < 2; end++) {
        vec3 point = along_axis(&a->shape, end ? common.high : common.low);
        vec3 apart = rotate(b->shape.axes, flattened(to_local(b, point)));
        if (norm(apart) > K(1e-9))
            add_candidate(candidates,
                          sphere_contact(point, a->shape.size.x, normalized(apart),
                                         norm(apart) - b->shape.size.x),
                          1 + end);
    }
}

/* Two faces tie if their alignments differ by less than this. */
#define REFERENCE_FACE_TIE 2e-4 /* difference of cosines */

/* The first face wins a tie only if it is broader by more than this factor. */
#define BROADER_FACE_RATIO 1.01 /* ratio of breadths */

/* Returns whether the first face is the reference. A near tie goes to the broader face, so that the
 * choice is the same from step to step. */
STX_INLINE bool prefers_first(const Face *first, const Face *second) {
    bool tied = rabs(first->alignment - second->alignment) < K(REFERENCE_FACE_TIE);
    return tied ? first->breadth > K(BROADER_FACE_RATIO) * second->breadth
                : first->alignment > second->alignment;
}

/* A reference face must agree with the separating axis better than this. */
#define REFERENCE_FACE_COSINE 0.95 /* cosine of about 18 degrees */

/* Adds the contacts of two convex shapes to `candidates`, which must be empty. */
STX_NOINLINE void collide_convex(const ConvexShape *a, const ConvexShape *b,
                                 ContactCandidates *candidates) {
    ManifoldPoint nearest = nearest_contact(a, b, candidates->max_distance, candidates->scale);
    if (!(nearest.separation < candidates->max_distance))
        return;
    Face first = find_face(a, neg(nearest.normal)), second = find_face(b, nearest.normal);
    bool on_a = prefers_first(&first, &second);
    FaceClip clip;
    clip.face = on_a ? first : second;
    clip.normal = mul(rotate(clip.face.convex->shape.axes, clip.face.normal), on_a ? -1 : 1);
    clip.slop = K(RELATIVE_SLOP) * candidates->scale;
    clip.min_separation = nearest.separation - clip.slop;
    clip.candidates = candidates;
    if (clip.face.alignment > K(REFERENCE_FACE_COSINE))
        clip_manifold(&clip, on_a ? b : a);
    else if (touches_lengthwise(a, nearest.normal) && touches_lengthwise(b, nearest.normal))
        add_parallel_contacts(a, b, candidates);
    if (nearest.separation < deepest_separation(candidates) - clip.slop)
        add_candidate(candidates, nearest, 0);
}

STX_INLINE Shape segment_shape(vec3 from, vec3 to) {
    vec3 delta = sub(to, from);
    Shape line = {add_scaled(from, delta, K(0.5)), basis_around(normalized(delta)),
                  v3(0, norm(delta) / 2, 0)};
    return line;
}

/* Collides a convex shape with a segment. Spheres and capsules do so in closed form. */
STX_INLINE void collide_segment(const ConvexShape *s, vec3 from, vec3 to,
                                ContactCandidates *found) {
    ConvexShape line = {segment_shape(from, to), GEOM_CAPSULE, s->plan, NULL};
    if (core_radius(s) == 0) {
        collide_convex(s, &line, found);
        return;
    }
    real half = s->type == GEOM_CAPSULE ? s->shape.size.y : 0;
    AxisPair at = nearest_on_axes(&s->shape, half, &line.shape, line.shape.size.y);
    add_candidate(found,
                  sphere_on_sphere(along_axis(&s->shape, at.a), s->shape.size.x,
                                   along_axis(&line.shape, at.b), 0),
                  0);
}

STX_INLINE void collide_plane(const ConvexShape *s, const Shape *plane,
                              ContactCandidates *candidates) {
    vec3 up = plane->axes.z, lowest = surface_support(s, neg(up));
    real plane_height = dot(plane->center, up);
    if (!(dot(lowest, up) - plane_height < candidates->max_distance))
        return;
    SupportFace polygon;
    find_support_face(s, neg(up), &polygon);
    for (int k = 0; k < polygon.count; k++)
        add_candidate(
            candidates,
            sphere_contact(polygon.point[k], 0, up, dot(polygon.point[k], up) - plane_height),
            1 + polygon.feature_id[k]);
    if (dot(lowest, up) < support_face_threshold(&polygon, up, candidates->scale))
        add_candidate(candidates, sphere_contact(lowest, 0, up, dot(lowest, up) - plane_height), 0);
}
