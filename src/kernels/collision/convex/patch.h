/* The manifold of two convex solids. If either has a face that looks along the gap, the other's
 * ring is clipped to that face, whose own corners are added where the ring covers them. The nearest
 * points themselves are added unless these have come as near. */
#pragma once

#include "kernels/collision/convex/distance.h"
#include "kernels/collision/convex/ring.h"
#include "kernels/collision/convex/touches.h"
#include "kernels/collision/round.h"

/* In its solid's frame. A solid without one has a zero normal. */
typedef struct Face {
    const Solid *solid;
    vec3 normal;
    real offset, breadth;
    int index;
    real alignment; /* with the direction that it was sought for */
} Face;

FN void find_hull_face(Face *face, vec3 d) {
    const Plan *plan = face->solid->plan;
    Range edges = plan->vertices[farthest_vertex(face->solid, d)];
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

OUTLINED Face find_face(const Solid *s, vec3 direction) {
    vec3 d = unrotate(s->shape.axes, direction), size = s->shape.size;
    Face face = {s, zero3(), 0, 0, 0, 0};
    if (s->type == GEOM_MESH) {
        find_hull_face(&face, d);
    } else if (s->type == GEOM_BOX || s->type == GEOM_CYLINDER) {
        bool box = s->type == GEOM_BOX;
        face.index = box ? largest_axis(abs3(d)) : 2;
        face.normal = mul(unit3(face.index), sign_of(component(d, face.index)));
        face.offset = box ? component(size, face.index) : size.y;
        face.breadth = box ? root(size.x * size.y * size.z / face.offset) : size.x;
    }
    face.alignment = dot(face.normal, d);
    return face;
}

/* The t in [0, 1] for which start + t run lies over the face, or within `slack` of it. */
OUTLINED Interval over_face(const Face *face, vec3 start, vec3 run, real slack) {
    const Solid *s = face->solid;
    vec3 size = add(s->shape.size, v3(slack, slack, slack));
    Interval over = {0, 1};
    if (s->type == GEOM_CYLINDER)
        return intersect(over, ball_interval(flattened(start), flattened(run), size.x));
    if (s->type == GEOM_BOX)
        return intersect(over,
                         box_interval(start, run, add_scaled(size, unit3(face->index), K(1e9))));
    Range corners = s->plan->faces[face->index];
    vec3 from = hull_vertex(s->plan, s->plan->corners[corners.end - 1]);
    for (int corner = corners.first; corner < corners.end && over.low <= over.high; corner++) {
        vec3 to = hull_vertex(s->plan, s->plan->corners[corner]);
        vec3 outward = normalized(cross(sub(to, from), face->normal));
        over = cut_interval(over, dot(sub(start, from), outward) - slack, dot(run, outward));
        from = to;
    }
    return over;
}

typedef struct Patch {
    Face face;
    Ring ring;   /* the other solid's, in the face's frame */
    vec3 normal; /* as the touches report it */
    real least_gap, slack;
    Touches *touches;
} Patch;

/* A face that is askew to the gap would see overlap where there is none. */
FN void add_over_face(const Patch *patch, vec3 local, unsigned name) {
    const Face *face = &patch->face;
    real gap = dot(local, face->normal) - face->offset;
    Touch touch = {from_local(face->solid, add_scaled(local, face->normal, -gap / 2)),
                   patch->normal, rmax(gap, patch->least_gap)};
    add_touch(patch->touches, touch, name);
}

/* Each edge gives its start, and its end where that is cut short. */
FN void add_clipped_edges(const Patch *patch) {
    const Ring *ring = &patch->ring;
    for (int k = 0; k < (ring->count == 2 ? 1 : ring->count); k++) {
        int next = (k + 1) % ring->count;
        vec3 run = sub(ring->point[next], ring->point[k]);
        Interval over = over_face(&patch->face, ring->point[k], run, patch->slack);
        unsigned cut = 4 * (ring->name[k] * 4099 + ring->name[next]);
        if (over.low > over.high)
            continue;
        add_over_face(patch, add_scaled(ring->point[k], run, over.low),
                      over.low > 0 ? cut + 1 : 4 * ring->name[k] + 4);
        if (over.high < 1 || ring->count == 2)
            add_over_face(patch, add_scaled(ring->point[k], run, over.high),
                          over.high < 1 ? cut + 2 : 4 * ring->name[next] + 4);
    }
}

/* Follows the face's normal from one of its corners to the fan of the ring's triangles. */
FN void add_covered_corner(const Patch *patch, vec3 corner, unsigned name) {
    const vec3 *point = patch->ring.point;
    vec3 up = patch->face.normal, from = sub(corner, point[0]);
    for (int k = 2; k < patch->ring.count; k++) {
        vec3 u = sub(point[k - 1], point[0]), v = sub(point[k], point[0]);
        real inverse = 1 / dot(cross(u, v), up);
        real along_u = dot(cross(from, v), up) * inverse,
             along_v = dot(cross(u, from), up) * inverse;
        if (along_u >= K(-1e-4) && along_v >= K(-1e-4) && along_u + along_v <= 1) {
            add_over_face(patch, add_scaled(add_scaled(point[0], u, along_u), v, along_v),
                          4 * name + 3);
            return;
        }
    }
}

OUTLINED void add_patch(Patch *patch, const Solid *other) {
    const Face *face = &patch->face;
    vec3 up = rotate(face->solid->shape.axes, face->normal);
    Ring own;
    find_ring(other, neg(up), &patch->ring);
    for (int k = 0; k < patch->ring.count; k++)
        patch->ring.point[k] = to_local(face->solid, patch->ring.point[k]);
    add_clipped_edges(patch);
    own.count = 0;
    if (patch->ring.count > 2)
        find_ring(face->solid, up, &own);
    for (int k = 0; k < own.count; k++) {
        vec3 corner = to_local(face->solid, own.point[k]);
        if (dot(corner, face->normal) > face->offset - patch->slack)
            add_covered_corner(patch, corner, own.name[k]);
    }
    vec3 lowest = to_local(face->solid, surface_support(other, neg(up)));
    Interval over = over_face(face, lowest, zero3(), patch->slack);
    if (over.low <= over.high &&
        dot(lowest, face->normal) < ring_floor(&patch->ring, face->normal, patch->touches->scale))
        add_over_face(patch, lowest, 0);
}

FN bool is_rod(const Solid *s, vec3 normal) {
    return (s->type == GEOM_CYLINDER || s->type == GEOM_CAPSULE) &&
           rabs(dot(s->shape.axes.z, normal)) < K(0.05);
}

/* Two rods side by side touch at both ends of their common stretch. */
FN void add_rod_ends(const Solid *a, const Solid *b, Touches *t) {
    Interval common = common_stretch(&a->shape, &b->shape);
    if (!are_aligned(&a->shape, &b->shape) || !(common.low < common.high))
        return;
    for (unsigned end = 0; end < 2; end++) {
        vec3 point = along_axis(&a->shape, end ? common.high : common.low);
        vec3 apart = rotate(b->shape.axes, flattened(to_local(b, point)));
        if (norm(apart) > K(1e-9))
            add_touch(t,
                      ball_touch(point, a->shape.size.x, normalized(apart),
                                 norm(apart) - b->shape.size.x),
                      1 + end);
    }
}

/* Of two faces that lie together, the broader is the same from step to step. */
FN bool prefers_first(const Face *first, const Face *second) {
    bool tied = rabs(first->alignment - second->alignment) < K(2e-4);
    return tied ? first->breadth > K(1.01) * second->breadth : first->alignment > second->alignment;
}

/* `t` starts empty. */
OUTLINED void convex_touches(const Solid *a, const Solid *b, Touches *t) {
    Touch nearest = nearest_touch(a, b, t->reach, t->scale);
    if (!(nearest.gap < t->reach))
        return;
    Face first = find_face(a, neg(nearest.normal)), second = find_face(b, nearest.normal);
    bool on_a = prefers_first(&first, &second);
    Patch patch;
    patch.face = on_a ? first : second;
    patch.normal = mul(rotate(patch.face.solid->shape.axes, patch.face.normal), on_a ? -1 : 1);
    patch.slack = K(1e-3) * t->scale;
    patch.least_gap = nearest.gap - patch.slack;
    patch.touches = t;
    if (patch.face.alignment > K(0.95))
        add_patch(&patch, on_a ? b : a);
    else if (is_rod(a, nearest.normal) && is_rod(b, nearest.normal))
        add_rod_ends(a, b, t);
    if (nearest.gap < deepest_gap(t) - patch.slack)
        add_touch(t, nearest, 0);
}

FN Shape line_between(vec3 from, vec3 to) {
    vec3 run = sub(to, from);
    Shape line = {add_scaled(from, run, K(0.5)), basis_around(normalized(run)),
                  v3(0, norm(run) / 2, 0)};
    return line;
}

/* Spheres and capsules have closed forms. */
FN void line_touches(const Solid *s, vec3 from, vec3 to, Touches *found) {
    Solid line = {line_between(from, to), GEOM_CAPSULE, s->plan, NULL};
    if (core_radius(s) == 0) {
        convex_touches(s, &line, found);
        return;
    }
    real half = s->type == GEOM_CAPSULE ? s->shape.size.y : 0;
    AxisPair at = nearest_on_axes(&s->shape, half, &line.shape, line.shape.size.y);
    add_touch(found,
              ball_on_ball(along_axis(&s->shape, at.a), s->shape.size.x,
                           along_axis(&line.shape, at.b), 0),
              0);
}

FN void plane_touches(const Solid *s, const Shape *plane, Touches *t) {
    vec3 up = plane->axes.z, lowest = surface_support(s, neg(up));
    real level = dot(plane->center, up);
    if (!(dot(lowest, up) - level < t->reach))
        return;
    Ring ring;
    find_ring(s, neg(up), &ring);
    for (int k = 0; k < ring.count; k++)
        add_touch(t, ball_touch(ring.point[k], 0, up, dot(ring.point[k], up) - level),
                  1 + ring.name[k]);
    if (dot(lowest, up) < ring_floor(&ring, up, t->scale))
        add_touch(t, ball_touch(lowest, 0, up, dot(lowest, up) - level), 0);
}
