/* Collides a patch with a rigid geom, or with the geoms of a static BVH. */
#pragma once

#include "kernels/collision/bvh.h"
#include "kernels/collision/patch_terrain.h"

/* A triangle passes through a geom that any of its nodes is filtered from or pinned to, as in
 * MuJoCo. */
STX_INLINE bool is_triangle_filtered(const Plan *plan, int triangle, int geom) {
    for (int k = 0; k < 3; k++) {
        int index = plan->surface_triangles[triangle].node[k];
        const SoftNode *node = &plan->soft_nodes[index];
        if ((node->is_pinned && flex_of(plan, index)->carrier == plan->geoms[geom].link) ||
            is_filtered(plan, node->geom, geom))
            return true;
    }
    return false;
}

/* Returns false only if a sphere is clear of the query's shape. */
STX_INLINE bool may_reach_shape(const RigidQuery *query, GeomType type, vec3 center, real radius) {
    const ConvexShape *s = &query->convex;
    vec3 local = to_local(s, center), size = s->shape.size;
    if (type == GEOM_HFIELD)
        return rabs(local.x) < size.x + radius && rabs(local.y) < size.y + radius;
    if (type == GEOM_SDF) {
        SdfView field = make_sdf_view(s->plan, query->geom);
        return sphere_may_overlap(&field, local, radius);
    }
    vec3 half = is_sphere_swept(s) ? v3(ZERO, ZERO, type == GEOM_CAPSULE ? size.y : ZERO)
                                   : padded_box(s, ZERO);
    return norm(box_offset(local, neg(half), half)) < radius + core_radius(s);
}

STX_NOINLINE int collide_patch_with_geom(const Pack *p, int node, const PatchBound *bound, int geom,
                                         int count) {
    const Plan *plan = p->plan;
    const Geom *rigid = &plan->geoms[geom];
    int own = plan->soft_nodes[node].geom;
    RigidQuery query;
    query.node = node, query.geom = geom, query.count = count, query.asset = rigid->asset;
    if (rigid->type == GEOM_MESH)
        query.asset = (int32_t)PARAM(p, MeshChoice, geom, asset);
    if (rigid->type == GEOM_MESH && query.asset == NONE)
        return count;
    query.shift = sub(rigid->link == NONE ? zero3() : p->origin[tree_of(p, rigid->link)],
                      node_position(p, node));
    Shape shape = load_shape(p, geom, add(geom_center(p, geom), query.shift));
    query.convex = make_convex_shape(plan, &shape, geom, &query.asset, true);
    query.least_turn = flex_of(plan, node)->is_shell ? K(RELATIVE_SLOP) : K(SMOOTH_TURN);
    query.radius = PARAM(p, SizeParams, own, radius);
    query.speculative_distance =
        K(SPECULATIVE_DISTANCE) + node_margin(p, node) + strike_margin(p, rigid->link);
    query.max_distance = query.radius + query.speculative_distance + bound->travel +
                         PARAM(p, PairParams, template_between(plan, own, geom), margin);
    if (rigid->link != NONE) {
        vec6 velocity = p->link_velocity[rigid->link];
        query.max_distance +=
            p->timestep * mad(norm(velocity.w), bound->radius,
                              norm(velocity_at(velocity, sub(bound->center, query.shift))));
    }
    if (!may_reach_shape(&query, rigid->type, bound->center, bound->radius + query.max_distance))
        return count;
    FOR_RANGE(triangle, plan->soft_nodes[node].triangles) {
        if (is_triangle_filtered(plan, triangle, geom))
            continue;
        PlacedTriangle placed = place_triangle(p, node, triangle);
        if (rigid->type == GEOM_HFIELD) {
            terrain_on_triangle(p, &query, &placed);
        } else if (rigid->type == GEOM_SDF) {
            field_on_triangle(p, &query, &placed);
        } else {
            convex_on_face(p, &query, &placed);
            for (int k = 0; k < 3; k++)
                if (owns_edge(plan, triangle, k))
                    convex_on_edge(p, &query, &placed, k);
        }
    }
    return query.count;
}

/* Takes the number of contacts that the pair's owner has so far, and returns the new number. The
 * owner is the node, unless that is fixed. A plane touches nodes first, and so needs no more. */
STX_NOINLINE int collide_patch(const Pack *p, int node, GeomOrBvh other, int count) {
    Range triangles = p->plan->soft_nodes[node].triangles;
    if (triangles.first == triangles.end || p->plan->geoms[other.geom].type == GEOM_PLANE)
        return count;
    PatchBound bound = bound_patch(p, node);
    if (!is_bvh(&other))
        return collide_patch_with_geom(p, node, &bound, other.geom, count);
    int own = p->plan->soft_nodes[node].geom;
    real reach = bound.radius + bound.travel + K(SPECULATIVE_DISTANCE) + node_margin(p, node) +
                 PARAM(p, SizeParams, own, radius) + PARAM(p, GeomParams, own, margin);
    BvhNodeParams box =
        make_bvh_query(p, add(node_position(p, node), bound.center), v3(reach, reach, reach));
    for (Range nodes = other.nodes; (nodes.first = find_leaf(p, nodes, &box, 0)) < nodes.end;
         nodes.first++)
        count =
            collide_patch_with_geom(p, node, &bound, p->plan->bvh_nodes[nodes.first].item, count);
    return count;
}
