/* Finds the contacts of a rigid geom with the faces and edges of a patch. The nodes collide as
 * spheres, by the usual colliders. A face meets the shape's lowest points along its normal. An edge
 * meets the shape where the distance along it has a minimum. */
#pragma once

#include "kernels/collision/patch.h"
#include "kernels/geometry/convex/pairs.h"
#include "kernels/geometry/sdf/local_search.h"

typedef struct RigidQuery {
    int node, geom; /* the patch's node, and the rigid geom */
    int count;      /* the contacts that the pair's owner has so far */
    int32_t asset;
    ConvexShape convex;
    vec3 shift;        /* the origin of the geom's tree */
    real radius;       /* of the nodes */
    real max_distance; /* from the shape to the nodes' centres */
    real speculative_distance;
    real least_turn; /* of the shape's normal along an edge, for a contact between the nodes */
} RigidQuery;

/* Only a solid's nodes touch a shape whose normal turns by less than this along an
 * edge. The overlap is then under a thirtieth of the edge. Under a firm grip, a face would
 * otherwise rock on its one point of contact, which moves further each time that the face tilts. */
#define SMOOTH_TURN 0.25 /* rad */

/* A triangle has this many feature ids for its face, and then a third as many for each edge. */
enum { FACE_FEATURES = 48 };

/* Adds a contact at a point of a triangle. The normal points to the shape, which is `distance`
 * away. */
STX_NOINLINE void add_rigid_touch(const Pack *p, RigidQuery *query, const PlacedTriangle *placed,
                                  vec3 weights, vec3 normal, real distance, unsigned feature_id) {
    if (!(distance < query->max_distance))
        return;
    const SoftNode *node = &p->plan->soft_nodes[query->node];
    vec3 point =
        add_scaled(rotate(placed->corners, weights), normal, K(0.5) * (distance + query->radius));
    bool is_fixed = node->link == NONE;
    Touch touch;
    ContactSide soft = {node->geom, placed->index, weights},
                rigid = {query->geom, NONE, sub(point, query->shift)};
    touch.side[is_fixed] = soft;
    touch.side[!is_fixed] = rigid;
    touch.normal = is_fixed ? normal : neg(normal);
    touch.separation = distance - query->radius;
    touch.feature_id = 2 * FACE_FEATURES * (unsigned)placed->index + feature_id;
    query->count = add_touch(p, &touch, query->speculative_distance, query->count);
}

STX_INLINE bool is_over_face(vec3 weights) {
    return rmin(rmin(weights.x, weights.y), weights.z) >= K(-RELATIVE_SLOP);
}

/* Returns the weights of a point's projection, which may be outside the triangle. */
STX_INLINE vec3 projected_weights(const PlacedTriangle *placed, vec3 point) {
    mat3 c = placed->corners;
    vec3 areas =
        signed_areas(m3(sub(c.x, point), sub(c.y, point), sub(c.z, point)), placed->normal);
    return mul(areas, ONE / (areas.x + areas.y + areas.z));
}

/* Adds a point of the shape that is over a face. One behind the face is pushed back if the face
 * lies between it and the point `inside` the shape, or if it is only a little way into a solid. */
STX_NOINLINE void add_point_on_face(const Pack *p, RigidQuery *query, const PlacedTriangle *placed,
                                    vec3 normal, vec3 point, vec3 inside, unsigned feature_id) {
    real height = dot(sub(point, placed->corners.x), normal);
    vec3 weights = projected_weights(placed, point);
    if (!(height < query->max_distance) || !is_over_face(weights))
        return;
    if (height < 0) {
        real above = dot(sub(inside, placed->corners.x), normal);
        bool pierces =
            above > 0 &&
            is_over_face(projected_weights(
                placed, add_scaled(inside, sub(point, inside), above / (above - height))));
        if (!pierces && (flex_of(p->plan, query->node)->is_shell || -height > max_depth(p, placed)))
            return;
    }
    add_rigid_touch(p, query, placed, weights, normal, height, feature_id % FACE_FEATURES);
}

/* Returns the normal of the side of a face that a point is to be kept on. */
STX_INLINE vec3 normal_towards(const Pack *p, const RigidQuery *query, const PlacedTriangle *placed,
                               vec3 point) {
    bool flips = flex_of(p->plan, query->node)->is_shell &&
                 dot(sub(point, placed->corners.x), placed->normal) < 0;
    return flips ? neg(placed->normal) : placed->normal;
}

STX_INLINE real longest_edge(const PlacedTriangle *placed) {
    mat3 c = placed->corners;
    return rmax(rmax(norm(sub(c.y, c.x)), norm(sub(c.z, c.y))), norm(sub(c.x, c.z)));
}

/* Returns the radius of curvature of a shape's lowest points, which for a polyhedron are corners.
 */
STX_INLINE real tip_radius(const ConvexShape *s) {
    vec3 size = s->shape.size;
    if (s->type == GEOM_ELLIPSOID)
        return square(half_thickness(s->type, size)) / max_abs3(size);
    return s->type == GEOM_BOX || s->type == GEOM_MESH ? ZERO : size.x;
}

/* An ellipsoid's axis is long if it exceeds the shortest by this factor. */
#define SLENDER_RATIO 1.5

STX_NOINLINE void convex_on_face(const Pack *p, RigidQuery *query, const PlacedTriangle *placed) {
    const ConvexShape *convex = &query->convex;
    if (tip_radius(convex) * query->least_turn > longest_edge(placed))
        return;
    vec3 center = convex->shape.center, up = normal_towards(p, query, placed, center);
    vec3 lowest = surface_support(convex, neg(up), true);
    if (!(dot(sub(lowest, placed->corners.x), up) < query->max_distance))
        return;
    SupportFace polygon;
    find_support_face(&polygon, convex, neg(up), true);
    FOR_FACE_POINTS(k, &polygon) {
        add_point_on_face(p, query, placed, up, polygon.point[k].position, center,
                          1 + to_integer(polygon.point[k].feature_id));
    }
    if (is_below_face(&polygon, lowest, up, bounding_radius(convex)))
        add_point_on_face(p, query, placed, up, lowest, center, 0);
    /* An ellipsoid has one lowest point, and an impact there swings its far end through the face.
     */
    for (int k = 0; convex->type == GEOM_ELLIPSOID && k < 6; k++) {
        real radius = component(convex->shape.size, k / 2);
        if (radius > K(SLENDER_RATIO) * half_thickness(convex->type, convex->shape.size))
            add_point_on_face(
                p, query, placed, up,
                add_scaled(center, column_of(convex->shape.axes, k / 2), k % 2 ? radius : -radius),
                center, FACE_FEATURES - 1U - (unsigned)k);
    }
}

/* Returns how fast the shape slides or rolls over the patch in a direction, or zero. */
STX_INLINE real sliding_speed(const Pack *p, const RigidQuery *query, vec3 point, vec3 direction) {
    ContactSide at = {query->geom, NONE, sub(point, query->shift)},
                center = {query->geom, NONE, sub(query->convex.shape.center, query->shift)};
    return rmax(rmax(dot(velocity_of_side(p, &at), direction),
                     dot(velocity_of_side(p, &center), direction)) -
                    dot(node_vector(p, query->node, p->qvel), direction),
                ZERO);
}

/* An edge has no contact if one of its triangles rises towards the shape more steeply than this. */
#define STEEPEST_WING 0.5 /* sine of 30 degrees */

STX_NOINLINE void add_point_on_edge(const Pack *p, RigidQuery *query, const PlacedTriangle *placed,
                                    int k, vec3 point, vec3 normal, real distance, int ordinal) {
    vec3 from = column_of(placed->corners, k);
    real fraction =
        nearest_fraction(sub(point, from), sub(column_of(placed->corners, next_corner(k)), from));
    if (!(distance < query->max_distance) || !is_inside_edge(fraction))
        return;
    SurfaceEdge edge = place_edge(p, placed, k);
    vec3 rises = v3(dot(edge.wings[0], normal), dot(edge.wings[1], normal), ZERO);
    if (dot(edge.outward, normal) < 0 || rmax(rises.x, rises.y) > K(STEEPEST_WING))
        return;
    /* A triangle that rises towards the shape is nearer than its edge. The edge is still a contact,
     * since the triangle may tilt, but a shape that only slides over the triangle must not close
     * its gap. */
    for (int i = 0; i < 2 && distance > query->radius; i++)
        distance += p->timestep * rmax(component(rises, i), ZERO) *
                    sliding_speed(p, query, point, neg(edge.wings[i]));
    add_rigid_touch(
        p, query, placed, weights_on_edge(k, fraction), normal, distance,
        (unsigned)(FACE_FEATURES + FACE_FEATURES / 3 * k + ordinal % (FACE_FEATURES / 3)));
}

/* Returns the gradient of the distance from a shape. That of a hull or an ellipsoid is
 * approximate. */
STX_NOINLINE vec3 distance_gradient(const ConvexShape *s, vec3 point) {
    if (s->type == GEOM_MESH || s->type == GEOM_ELLIPSOID)
        return nearest_faces(s, point, true).normal[0];
    vec3 local = to_local(s, point), size = s->shape.size, radial = flattened(local), at = local;
    if (is_sphere_swept(s))
        size = v3(ZERO, ZERO, s->type == GEOM_CAPSULE ? size.y : ZERO);
    if (s->type == GEOM_CYLINDER)
        at = v3(norm(radial), ZERO, local.z), size = v3(size.x, UNBOUNDED, size.y);
    vec3 beyond = sub(abs3(at), size), offset = box_offset(at, neg(size), size);
    int axis = largest_axis(beyond);
    vec3 gradient = component(beyond, axis) > 0 ? normalized(offset)
                                                : mul(unit3(axis), sign_of(component(at, axis)));
    if (s->type == GEOM_CYLINDER)
        gradient = add_scaled(v3(ZERO, ZERO, gradient.z), normalized(radial), gradient.x);
    return rotate(s->shape.axes, gradient);
}

/* Returns false if the distance from a shape is least at an end of an edge. Most edges on a box's
 * face are so, and need no GJK. */
STX_INLINE bool may_dip(const RigidQuery *query, vec3 from, vec3 to, real least_turn) {
    vec3 along = normalized(sub(to, from));
    real first = dot(distance_gradient(&query->convex, from), along),
         last = dot(distance_gradient(&query->convex, to), along);
    return first < K(FACING_SLOPE) && last > K(-FACING_SLOPE) && last - first > least_turn;
}

/* Returns an edge as a capsule without a radius. */
STX_INLINE Shape edge_shape(vec3 from, vec3 to) {
    Shape line = {mul(add(from, to), K(0.5)), basis_around(normalized(sub(to, from))),
                  v3(ZERO, norm(sub(to, from)) / 2, ZERO)};
    return line;
}

/* The turn at a contact is measured over this length, since an edge may pass a corner elsewhere. */
#define TURN_SPAN 0.1 /* of the edge */

STX_NOINLINE void convex_on_edge(const Pack *p, RigidQuery *query, const PlacedTriangle *placed,
                                 int k) {
    vec3 from = column_of(placed->corners, k), to = column_of(placed->corners, next_corner(k));
    if (!may_dip(query, from, to, query->least_turn))
        return;
    ConvexShape convex = query->convex,
                line = make_primitive(p->plan, edge_shape(from, to), GEOM_CAPSULE);
    if (is_sphere_swept(&convex)) {
        AxisPair at =
            nearest_on_axes(&convex.shape, convex.type == GEOM_CAPSULE ? convex.shape.size.y : ZERO,
                            &line.shape, line.shape.size.y);
        vec3 point = along_axis(&line.shape, at.b),
             apart = sub(along_axis(&convex.shape, at.a), point);
        add_point_on_edge(p, query, placed, k, point, normalized(apart),
                          norm(apart) - core_radius(&convex), 0);
        return;
    }
    if (!is_near_segment(&convex, from, to, query->max_distance))
        return;
    trim_box(&convex, &line, query->max_distance, true);
    DECLARE_CANDIDATES(found, MAX_SEGMENT_CONTACTS, edge_candidates, query->max_distance,
                       rmin(line.shape.size.y, bounding_radius(&convex)));
    collide_convex(&convex, &line, &found, true);
    FOR_CANDIDATES(i, &found) {
        const ManifoldPoint *contact = &found.slot[i].contact;
        vec3 point = add_scaled(contact->point, contact->normal, -contact->separation / 2),
             span = mul(sub(to, from), K(TURN_SPAN / 2));
        if (!may_dip(query, sub(point, span), add(point, span), K(TURN_SPAN) * query->least_turn))
            continue;
        add_point_on_edge(p, query, placed, k, point, contact->normal, contact->separation, i);
    }
}

/* An SDF's lowest points are found by the Frank-Wolfe search, in its own frame. */
STX_NOINLINE void field_on_triangle(const Pack *p, RigidQuery *query,
                                    const PlacedTriangle *placed) {
    const ConvexShape *frame = &query->convex;
    SdfView field = make_sdf_view(p->plan, query->geom);
    SampledPoint corners[3], minimum;
    real depth = rmax(field.params->rounding, K(0.25) * query->least_turn * longest_edge(placed));
    for (int k = 0; k < 3; k++)
        corners[k] = sampled_point(&field, to_local(frame, column_of(placed->corners, k)));
    DECLARE_ARRAY(Minima, found, 1, minima);
    for (int k = 0; k < 3; k++) {
        if (!owns_edge(p->plan, placed->index, k))
            continue;
        find_minima(&field, corners[k], corners[next_corner(k)], query->max_distance,
                    field.params->feature_size, depth, found);
        for (int i = 0; i < found->count; i++)
            add_point_on_edge(p, query, placed, k, from_local(frame, found->at[i].point),
                              neg(rotate(frame->shape.axes, found->at[i].sample.normal)),
                              found->at[i].sample.distance, found->piece[i]);
    }
    if (!minimize_on_triangle(&field, corners, depth, &minimum))
        return;
    vec3 inward = neg(rotate(frame->shape.axes, minimum.sample.normal));
    vec3 lowest = add_scaled(from_local(frame, minimum.point), inward, minimum.sample.distance);
    vec3 inside = add_scaled(lowest, inward, rabs(minimum.sample.distance) + query->radius);
    add_point_on_face(p, query, placed, normal_towards(p, query, placed, inside), lowest, inside,
                      0);
}
