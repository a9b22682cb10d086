/* Computes the derived tables from the parameters. The host does this once for the tables that all
 * worlds share, and a batch does it for its per-world tables. */
#pragma once

#include "kernels/data/validation.h"
#include "kernels/geometry/shape.h"
#include "kernels/linear/weights.h"
#include "kernels/queries/derive_forces.h"
#include "kernels/queries/derive_poses.h"
#include "kernels/queries/derive_visuals.h"
#include "kernels/queries/parameter_checks.h"

STX_INLINE void derive_mass(const Pack *p, int link, LaneSet lanes) {
    MassSum sum = {ZERO, zero3(), sym3_diagonal(zero3())};
    real gravcomp_mass = ZERO;
    vec3 moment = zero3();
    for (int body = p->plan->links[link].first_body; body != NONE;
         body = p->plan->bodies[body].next) {
        Pose pose = inertial_pose(p, body);
        real mass = field_word(p, FIELD_body_mass, body);
        sum = add_mass(
            sum, mass, pose.position,
            sym3_rotate(pose.rotation, sym3_diagonal(field_vec3(p, FIELD_body_inertia, 3 * body))));
        mass *= PARAM(p, BodyParams, body, gravcomp);
        gravcomp_mass += mass;
        moment = add_scaled(moment, pose.position, mass);
    }
    MassParams params = {sum.mass, sum.center, sum.inertia, gravcomp_mass, moment};
    STORE_ENTRY(p, MassParams, link, params, lanes);
}

STX_INLINE bool chooses_mesh(const Pack *p, int geom) {
    return HAS_FIELD(p, geom_dataid) && p->plan->geoms[geom].type == GEOM_MESH;
}

/* Returns a geom's asset. A choice that is invalid gives the model's own. */
STX_INLINE real chosen_asset(const Pack *p, int geom) {
    real own = splat((scalar)p->plan->geoms[geom].asset);
    if (!chooses_mesh(p, geom))
        return own;
    real chosen = field_word(p, FIELD_geom_dataid, geom);
    return sel(names_hull(p, chosen), chosen, own);
}

/* Returns a geom's size and bounding radius. A primitive has its own size, and a mesh that of its
 * hull. */
STX_NOINLINE SizeParams geom_size(const Pack *p, int geom, bool as_in_model) {
    GeomType type = p->plan->geoms[geom].type;
    Words model = {(scalar *)p->plan->defaults[PARAMETER_geom_size], false};
    bool primitive = is_primitive(type);
    vec3 size = primitive && !as_in_model ? field_vec3(p, FIELD_geom_size, 3 * geom)
                                          : vec3_at(model, 3 * geom);
    real asset = chosen_asset(p, geom);
    FOR_LANES(lane, chooses_mesh(p, geom) && !as_in_model ? lanes_of(at_most(ZERO, asset)) : 0) {
        load_lane(&size, WORDS(vec3), ENTRY_WORDS(p, HullParams, (int)LANE(asset, lane)), lane);
    }
    SizeParams params = {size, shape_radius(type, size)};
    return params;
}

/* Computes a link's bounding sphere, by growing it just enough to hold each geom in turn. */
STX_INLINE void derive_bound(const Pack *p, int link, LaneSet lanes) {
    BoundParams bound = {zero3(), ZERO};
    for (int geom = p->plan->links[link].first_geom; geom != NONE;
         geom = p->plan->geoms[geom].next) {
        vec3 center = PARAM_VEC3(p, GeomPose, geom, pose.position),
             apart = sub(center, bound.center);
        real radius = geom_size(p, geom, false).radius + PARAM(p, GeomParams, geom, margin);
        real grown = rmax((bound.radius + norm(apart) + radius) * K(0.5), bound.radius);
        mask replaces = at_most(bound.radius, ZERO) | at_most(grown, radius);
        bound.center = sel3(replaces, center,
                            add_scaled(bound.center, normalized(apart), grown - bound.radius));
        bound.radius = sel(replaces, radius, grown);
    }
    STORE_ENTRY(p, BoundParams, link, bound, lanes);
}

/* Returns the largest fraction of its thickness that any moving geom has lost. */
STX_INLINE real largest_thinning(const Pack *p) {
    real thinning = ZERO;
    TEAM_FOR(geom, is_per_world(p, TABLE_SizeParams) ? p->plan->count.geoms : 0) {
        GeomType type = p->plan->geoms[geom].type;
        if (p->plan->geoms[geom].link == NONE || is_ground(type))
            continue;
        real own = half_thickness(type, geom_size(p, geom, false).size),
             nominal = half_thickness(type, geom_size(p, geom, true).size);
        thinning = sel(less(own, nominal), rmax(thinning, ONE - own / nominal), thinning);
    }
    return team_max(p->reduce_buffer, thinning);
}

/* Returns a bound on how far the geom of a BVH's leaf is beyond the leaf's box. */
STX_INLINE real distance_beyond_leaf(const Pack *p, int node) {
    int geom = p->plan->bvh_nodes[node].item;
    vec3 growth = abs3(sub(geom_size(p, geom, false).size, geom_size(p, geom, true).size));
    Pose own = PARAM_POSE(p, GeomPose, geom, pose), model = pose_at(MODEL_WORDS(p, GeomPose, geom));
    real turn = norm(v3(norm(sub(own.rotation.x, model.rotation.x)),
                        norm(sub(own.rotation.y, model.rotation.y)),
                        norm(sub(own.rotation.z, model.rotation.z))));
    real diagonal = norm(
        sub(PARAM_VEC3(p, BvhNodeParams, node, high), PARAM_VEC3(p, BvhNodeParams, node, low)));
    return mad(turn, diagonal,
               growth.x + growth.y + growth.z + max_abs3(sub(own.position, model.position)));
}

STX_INLINE void derive_world(const Pack *p, LaneSet lanes) {
    real bvh_padding = ZERO;
    bool moves_geoms = is_per_world(p, TABLE_SizeParams) || is_per_world(p, TABLE_GeomPose);
    TEAM_FOR(node, moves_geoms ? p->plan->count.bvh_nodes : 0) {
        if (p->plan->bvh_nodes[node].item != NONE)
            bvh_padding = rmax(bvh_padding, distance_beyond_leaf(p, node));
    }
    real thinnest_pair = (scalar)p->plan->thinnest_pair * (ONE - largest_thinning(p));
    WorldParams world = {p->plan->has_gravity ? field_vec3(p, FIELD_gravity, 0) : zero3(),
                         field_vec3(p, FIELD_wind, 0), team_max(p->reduce_buffer, bvh_padding),
                         thinnest_pair};
    STORE_ENTRY(p, WorldParams, 0, world, TEAM_LEADER ? lanes : 0);
}

STX_INLINE void derive_surfaces(const Pack *p, LaneSet lanes) {
    const Counts *n = &p->plan->count;
    TEAM_FOR(geom, derives(p, TABLE_SizeParams) ? n->geoms : 0) {
        SizeParams size = geom_size(p, geom, false);
        MeshChoice choice = {chosen_asset(p, geom)};
        STORE_ENTRY(p, SizeParams, geom, size, lanes);
        STORE_ENTRY(p, MeshChoice, geom, choice, lanes);
    }
    TEAM_FOR(surface, derives(p, TABLE_FrictionParams) ? n->surfaces : 0) {
        int word = 5 * (surface - n->geoms);
        FrictionParams friction;
        if (surface < n->geoms) {
            friction.friction = field_vec3(p, FIELD_geom_friction, 3 * surface);
            friction.across = friction.friction.x;
        } else {
            friction.friction = field_vec3(p, FIELD_pair_friction, word + 1);
            friction.across = friction.friction.x;
            friction.friction.x = field_word(p, FIELD_pair_friction, word);
        }
        STORE_ENTRY(p, FrictionParams, surface, friction, lanes);
    }
}

/* Derives every table except the poses, which must be in place, and the inverse weights. */
STX_INLINE void derive_tables(const Pack *p, LaneSet lanes) {
    const Counts *n = &p->plan->count;
    derive_world(p, lanes);
    derive_surfaces(p, lanes);
    TEAM_FOR(i, n->qpos) {
        Qpos0Params reference = {field_word(p, FIELD_qpos0, i)};
        STORE_ENTRY(p, Qpos0Params, i, reference, lanes);
    }
    TEAM_FOR(link, n->links) {
        derive_mass(p, link, lanes);
        derive_bound(p, link, lanes);
    }
    derive_forces(p, lanes);
    derive_visuals(p, lanes);
    TEAM_FOR(site, n->sites) {
        SiteParams params = {pose_compose(PARAM_POSE(p, BodyPose, p->plan->sites[site].body, pose),
                                          make_pose(field_vec3(p, FIELD_site_pos, 3 * site),
                                                    field_quat(p, FIELD_site_quat, 4 * site)))};
        STORE_ENTRY(p, SiteParams, site, params, lanes);
    }

    team_sync();
}

STX_NOINLINE void update_parameters(const Pack *given, LaneSet lanes) {
    Pack pack = *given;
    const Pack *p = &pack;
    pack.at_qpos0 = true;
    keep_in_memory(&pack);
    derive_poses(p, lanes);
    derive_tables(p, lanes);
    mask valid = all_lanes();
    if (derives(p, TABLE_LinkWeight)) {
        factor_at_qpos0(p);
        valid = weigh_trees(p, lanes);
    }
    ROLLED
    for (int field = 0; field < PARAMETER_COUNT; field++) {
        int words = p->job->fields[field] ? p->job->row_words[field] : 0;
        TEAM_FOR(word, words) {
            real value = field_word(p, (Field)field, word);
            put_entry(p, FIELD_applied_params, p->job->first_applied[field] + word, &value, 1,
                      lanes);
            valid &= parameter_is_valid(p, (Parameter)field, word);
        }
    }
    LaneSet valid_lanes =
        lanes_of(flag_invalid(p, lanes_mask(lanes), valid, STX_WORLD_BAD_PARAMETER));
    FOR_LANES(lane, TEAM_LEADER ? lanes : 0) {
        *WORLD_ROW(p, int32_t, parameter_status, lane) =
            valid_lanes >> lane & 1 ? STX_WORLD_HEALTHY : STX_WORLD_BAD_PARAMETER;
    }
}
