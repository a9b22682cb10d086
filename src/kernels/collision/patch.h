/* Holds what the colliders of soft surfaces share. A patch is a node with the triangles that it
 * owns, and their edges that those own. Positions are measured from that node.
 *
 * A contact is a local minimum of the distance between two surfaces. An edge therefore touches only
 * along normals that neither of its triangles rises towards, and a flat mesh has no bumps. A
 * solid's normals point outward. A shell has no inside, so its normals are those of the start of
 * the step. */
#pragma once

#include "kernels/collision/filters.h"
#include "kernels/collision/geom_poses.h"
#include "kernels/geometry/triangle.h"
#include "kernels/soft/surface_points.h"

/* A ContactSide is a point of a triangle, or else a point of a geom's link. */
typedef struct ContactSide {
    int geom, triangle;
    vec3 point; /* the weights of the corners, or the position from the origin of the link's tree */
} ContactSide;

STX_INLINE vec3 velocity_of_side(const Pack *p, const ContactSide *side) {
    int link = p->plan->geoms[side->geom].link;
    if (side->triangle == NONE)
        return link == NONE ? zero3() : velocity_at(p->link_velocity[link], side->point);
    SurfacePoint point = point_on(p->plan, side->triangle, side->point);
    return value_at(p, &point, p->qvel);
}

/* A point of a triangle counts as fixed if its moving nodes have less than this weight. */
#define MIN_MOVING_WEIGHT 0.01

STX_INLINE bool side_can_move(const Plan *plan, const ContactSide *side) {
    if (side->triangle == NONE)
        return moving_link(plan, plan->geoms[side->geom].link) != NONE;
    real weight = ZERO;
    for (int k = 0; k < 3; k++)
        if (plan->soft_nodes[plan->surface_triangles[side->triangle].node[k]].link != NONE)
            weight += component(side->point, k);
    return weight > K(MIN_MOVING_WEIGHT);
}

/* A Touch is a candidate contact. Its normal points from the second side to the first. */
typedef struct Touch {
    ContactSide side[2];
    vec3 normal;
    real separation;
    unsigned feature_id;
} Touch;

/* Adds a contact if it may close within the step. Takes the number of contacts that its first geom
 * has so far, and returns the new number. */
STX_NOINLINE int add_touch(const Pack *p, const Touch *touch, real speculative_distance,
                           int count) {
    const Plan *plan = p->plan;
    const ContactSide *side = touch->side;
    if (!side_can_move(plan, &side[0]) && !side_can_move(plan, &side[1]))
        return count;
    int own = side[0].geom, other = side[1].geom,
        pair_template = template_between(plan, own, other);
    Pair pair = plan->pairs[pair_template];
    pair.swapped = false;
    for (int k = 0; k < 2; k++)
        pair.surface[k] = pair.surface[k] ? other : own;
    PairGroup group = {
        {plan->geoms[own].link, side[1].triangle == NONE ? plan->geoms[other].link : NONE},
        pair.kind,
        false,
        {0, 0},
        {0, 0}};
    ConstraintSink sink = make_sink(&group, count);
    real friction = rmax(PARAM(p, FrictionParams, pair.surface[0], friction.x),
                         PARAM(p, FrictionParams, pair.surface[1], friction.x));
    GeomPairContext context = {
        zero3(), v3(friction, ZERO, ZERO),    zero3(), speculative_distance, ZERO, {{NONE}, {NONE}},
        {other}, {&pair, pair_template, own}, &group};
    vec3 points[2];
    for (int k = 0; k < 2; k++)
        points[k] = side[k].triangle == NONE
                        ? side[k].point
                        : encode_surface_point(side[k].triangle, side[k].point);
    ManifoldPoint contact = {points[0], touch->normal, touch->separation};
    add_moving_contact(p, &sink, &context, &contact, points[1],
                       sub(velocity_of_side(p, &side[0]), velocity_of_side(p, &side[1])),
                       -ONE - (scalar)(touch->feature_id % FEATURE_ID_MODULUS), true);
    return count + sink.slots;
}

/* A PlacedTriangle is a surface triangle in some frame. */
typedef struct PlacedTriangle {
    int index;
    mat3 corners;
    vec3 normal;
} PlacedTriangle;

STX_INLINE PlacedTriangle place_triangle(const Pack *p, int node, int index) {
    mat3 corners = corners_from(p, node, &p->plan->surface_triangles[index]);
    PlacedTriangle placed = {
        index, corners, normalized(cross(sub(corners.y, corners.x), sub(corners.z, corners.x)))};
    return placed;
}

/* Returns how deep a point may be behind a triangle and still be pushed back through it. That is
 * half the height of its tetrahedron, or for a shell half the root of its area. */
STX_INLINE real max_depth(const Pack *p, const PlacedTriangle *placed) {
    const SurfaceTriangle *triangle = &p->plan->surface_triangles[placed->index];
    if (triangle->apex != NONE)
        return K(0.5) *
               rabs(dot(offset_between(p, triangle->node[0], triangle->apex), placed->normal));
    return K(0.5) * square_root(K(0.5) * norm(cross(sub(placed->corners.y, placed->corners.x),
                                                    sub(placed->corners.z, placed->corners.x))));
}

typedef struct SurfaceEdge {
    vec3 from, delta;
    vec3 wings[2]; /* unit vectors into its triangles; on a border, the same one twice */
    vec3 outward;  /* zero in a shell */
} SurfaceEdge;

STX_INLINE SurfaceEdge make_edge(vec3 from, vec3 to, vec3 own, vec3 wing, bool is_solid) {
    vec3 along = normalized(sub(to, from));
    vec3 first = normalized(cross(along, sub(own, from))),
         second = normalized(cross(sub(wing, from), along));
    SurfaceEdge edge = {from,
                        sub(to, from),
                        {cross(first, along), cross(along, second)},
                        is_solid ? add(first, second) : zero3()};
    return edge;
}

STX_NOINLINE SurfaceEdge place_edge(const Pack *p, const PlacedTriangle *placed, int k) {
    const SurfaceTriangle *triangle = &p->plan->surface_triangles[placed->index];
    vec3 from = column_of(placed->corners, k),
         own = column_of(placed->corners, next_corner(next_corner(k)));
    vec3 wing = triangle->wing[k] == NONE
                    ? own
                    : add(from, offset_between(p, triangle->node[k], triangle->wing[k]));
    return make_edge(from, column_of(placed->corners, next_corner(k)), own, wing,
                     triangle->apex != NONE);
}

STX_INLINE bool owns_edge(const Plan *plan, int triangle, int k) {
    return plan->surface_triangles[triangle].owned_edges >> k & 1;
}

STX_INLINE vec3 weights_on_edge(int k, real fraction) {
    return add_scaled(mul(unit3(k), ONE - fraction), unit3(next_corner(k)), fraction);
}

STX_INLINE bool edge_supports(const SurfaceEdge *edge, vec3 normal) {
    return rmax(dot(edge->wings[0], normal), dot(edge->wings[1], normal)) < K(FACING_SLOPE) &&
           dot(edge->outward, normal) >= 0;
}

/* A contact nearer to an end of an edge than this belongs to the node there. */
#define EDGE_END 1e-3 /* of the edge's length */

STX_INLINE bool is_inside_edge(real fraction) {
    return fraction > K(EDGE_END) && fraction < K(1 - EDGE_END);
}

/* An edge is a crease if it folds by more than this. Where either of two crossing edges is flatter,
 * the nodes' contacts leave an overlap of under a hundredth of an edge. */
#define CREASE_ANGLE 0.04 /* rad */

STX_INLINE bool is_crease(const SurfaceEdge *edge) {
    vec3 fold = add(edge->wings[0], edge->wings[1]);
    return dot(fold, fold) > K(CREASE_ANGLE * CREASE_ANGLE) && dot(fold, edge->outward) <= 0;
}

/* Edges that meet at a smaller angle are parallel, and touch only at their nodes. */
#define PARALLEL_SINE 0.02

/* A Crossing is where two edges pass each other. Its normal points from the second to the first. */
typedef struct Crossing {
    real fraction[2];
    vec3 normal;
    real separation;
} Crossing;

/* Finds the fractions at which two lines are nearest. Returns false unless both are inside their
 * edges. */
STX_INLINE bool find_fractions(vec3 from, vec3 delta, const SurfaceEdge *b, real fraction[2]) {
    vec3 across = cross(delta, b->delta), apart = sub(b->from, from);
    real squared = dot(across, across);
    if (!(squared > K(PARALLEL_SINE * PARALLEL_SINE) * dot(delta, delta) * dot(b->delta, b->delta)))
        return false;
    fraction[0] = dot(cross(apart, b->delta), across) / squared;
    fraction[1] = dot(cross(apart, delta), across) / squared;
    return is_inside_edge(fraction[0]) && is_inside_edge(fraction[1]);
}

/* Completes a crossing that has its fractions. Returns whether the edges face each other there. */
STX_INLINE bool orient_crossing(const SurfaceEdge *a, const SurfaceEdge *b, Crossing *found) {
    vec3 across = cross(a->delta, b->delta), apart = sub(b->from, a->from);
    vec3 outward = sub(b->outward, a->outward);
    found->normal =
        mul(normalized(across), sign_of(dot(across, max_abs3(outward) > 0 ? outward : neg(apart))));
    found->separation = -dot(apart, found->normal);
    return edge_supports(b, found->normal) && edge_supports(a, neg(found->normal));
}

STX_INLINE real node_margin(const Pack *p, int node) {
    return strike_margin(p, p->plan->soft_nodes[node].link);
}

/* A PatchBound is a sphere about a patch's nodes, without their radius. */
typedef struct PatchBound {
    vec3 center;
    real radius, travel; /* The travel is that of its fastest node in a step. */
} PatchBound;

STX_NOINLINE PatchBound bound_patch(const Pack *p, int node) {
    Range triangles = p->plan->soft_nodes[node].triangles;
    vec3 origin = node_position(p, node), low = zero3(), high = zero3(),
         velocity = node_vector(p, node, p->qvel);
    real squared_speed = dot(velocity, velocity);
    FOR_RANGE(triangle, triangles) {
        for (int k = 1; k < 3; k++) {
            int corner = p->plan->surface_triangles[triangle].node[k];
            vec3 at = sub(node_position(p, corner), origin);
            low = min3(low, at), high = max3(high, at);
            velocity = node_vector(p, corner, p->qvel);
            squared_speed = rmax(squared_speed, dot(velocity, velocity));
        }
    }
    PatchBound bound = {mul(add(low, high), K(0.5)), K(0.5) * norm(sub(high, low)),
                        p->timestep * square_root(squared_speed)};
    return bound;
}
