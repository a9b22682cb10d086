/* Computes the derived tables from the parameters. The host does this once for the tables that all
 * worlds share, and a batch does it for its per-world tables. */
#pragma once

#include "kernels/data/validation.h"
#include "kernels/geometry/shape.h"
#include "kernels/linear/weights.h"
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

/* Returns a geom's size and bounding radius. Only a primitive's size can differ from the
 * model's. */
STX_INLINE SizeParams geom_size(const Pack *p, int geom, bool as_in_model) {
    GeomType type = p->plan->geoms[geom].type;
    Words model = {(scalar *)p->plan->defaults[PARAMETER_geom_size], false};
    bool primitive = is_primitive(type);
    vec3 size = primitive && !as_in_model ? field_vec3(p, FIELD_geom_size, 3 * geom)
                                          : vec3_at(model, 3 * geom);
    SizeParams params = {size, shape_radius(type, size)};
    return params;
}

/* Computes a link's bounding sphere, by growing it just enough to hold each geom in turn. */
STX_INLINE void derive_bound(const Pack *p, int link, LaneSet lanes) {
    BoundParams bound = {zero3(), ZERO};
    for (int geom = p->plan->links[link].first_geom; geom != NONE;
         geom = p->plan->geoms[geom].next) {
        vec3 center = PARAM_VEC3(p, GeomParams, geom, pose.position),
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

/* Returns the largest fraction of its thickness that geom_size takes from any moving geom. */
STX_INLINE real largest_thinning(const Pack *p) {
    real thinning = ZERO;
    TEAM_FOR(geom, HAS_FIELD(p, geom_size) ? p->plan->count.geoms : 0) {
        GeomType type = p->plan->geoms[geom].type;
        if (p->plan->geoms[geom].link == NONE || is_ground(type))
            continue;
        real own = half_thickness(type, geom_size(p, geom, false).size),
             nominal = half_thickness(type, geom_size(p, geom, true).size);
        thinning = sel(less(own, nominal), rmax(thinning, ONE - own / nominal), thinning);
    }
    return team_max(p->reduce_buffer, thinning);
}

STX_INLINE void derive_world(const Pack *p, LaneSet lanes) {
    real bvh_padding = ZERO;
    TEAM_FOR(node, HAS_FIELD(p, geom_size) ? p->plan->count.bvh_nodes : 0) {
        int geom = p->plan->bvh_nodes[node].item;
        if (geom == NONE)
            continue;
        vec3 change = abs3(sub(geom_size(p, geom, false).size, geom_size(p, geom, true).size));
        bvh_padding = rmax(bvh_padding, change.x + change.y + change.z);
    }
    real thinnest_pair = (scalar)p->plan->thinnest_pair * (ONE - largest_thinning(p));
    WorldParams world = {p->plan->has_gravity ? field_vec3(p, FIELD_gravity, 0) : zero3(),
                         team_max(p->reduce_buffer, bvh_padding), thinnest_pair};
    STORE_ENTRY(p, WorldParams, 0, world, TEAM_LEADER ? lanes : 0);
}

STX_INLINE void derive_gain_bias(const Pack *p, int index, LaneSet lanes) {
    const Actuator *actuator = &p->plan->actuators[index];
    vec3 gain = field_vec3(p, FIELD_actuator_gainprm, 10 * index);
    ActuatorGainBias gain_bias = {
        actuator->has_affine_gain ? gain : v3(gain.x, ZERO, ZERO),
        actuator->has_bias ? field_vec3(p, FIELD_actuator_biasprm, 10 * index) : zero3(),
        splat(-UNBOUNDED), splat(UNBOUNDED)};
    if (actuator->has_force_limit) {
        gain_bias.force_low = field_word(p, FIELD_actuator_forcerange, 2 * index);
        gain_bias.force_high = field_word(p, FIELD_actuator_forcerange, 2 * index + 1);
    }
    if (actuator->is_off)
        gain_bias.force_low = gain_bias.force_high = ZERO;
    STORE_ENTRY(p, ActuatorGainBias, index, gain_bias, lanes);
}

STX_INLINE void derive_surfaces(const Pack *p, LaneSet lanes) {
    const Counts *n = &p->plan->count;
    TEAM_FOR(geom, derives(p, TABLE_SizeParams) ? n->geoms : 0) {
        SizeParams size = geom_size(p, geom, false);
        STORE_ENTRY(p, SizeParams, geom, size, lanes);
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

/* Derives every table except the inverse weights. */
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
    TEAM_FOR(dof, n->dofs) {
        DofParams params = {field_word(p, FIELD_dof_armature, dof),
                            p->plan->has_damping ? field_word(p, FIELD_dof_damping, dof) : ZERO,
                            field_word(p, FIELD_dof_frictionloss, dof)};
        STORE_ENTRY(p, DofParams, dof, params, lanes);
    }
    TEAM_FOR(site, n->sites) {
        SiteParams params = {
            pose_compose(PARAM_POSE(p, BodyParams, p->plan->sites[site].body, pose),
                         make_pose(field_vec3(p, FIELD_site_pos, 3 * site),
                                   field_quat(p, FIELD_site_quat, 4 * site)))};
        STORE_ENTRY(p, SiteParams, site, params, lanes);
    }
    TEAM_FOR(actuator, n->actuators) {
        derive_gain_bias(p, actuator, lanes);
    }
    team_sync();
}

STX_NOINLINE void update_parameters(const Pack *given, LaneSet lanes) {
    Pack pack = *given;
    const Pack *p = &pack;
    pack.at_qpos0 = true;
    keep_in_memory(&pack);
    derive_tables(p, lanes);
    mask valid = all_lanes();
    if (derives(p, TABLE_LinkWeight)) {
        factor_at_qpos0(p);
        valid = weigh_trees(p, lanes);
    }
    ROLLED
    for (int field = 0, first = 0; field < PARAMETER_COUNT; field++) {
        int words = p->job->fields[field] ? p->job->row_words[field] : 0;
        TEAM_FOR(word, words) {
            real value = field_word(p, (Field)field, word);
            put_entry(p, FIELD_applied_params, first + word, &value, 1, lanes);
            valid &= parameter_is_valid(p, (Parameter)field, word);
        }
        first += words;
    }
    LaneSet valid_lanes =
        lanes_of(flag_invalid(p, lanes_mask(lanes), valid, STX_WORLD_BAD_PARAMETER));
    FOR_LANES(lane, TEAM_LEADER ? lanes : 0) {
        *WORLD_ROW(p, int32_t, parameter_status, lane) =
            valid_lanes >> lane & 1 ? STX_WORLD_HEALTHY : STX_WORLD_BAD_PARAMETER;
    }
}
