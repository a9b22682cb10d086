/* The lengths that actuators, tendons and equalities act along, and their moments on the dofs. */
#pragma once

#include "kernels/dynamics/spot.h"

/* What a linkage measures as the position of a dof. */
FN real dof_position(const Pack *p, int dof) {
    const Joint *joint = &p->plan->joints[p->plan->dofs[dof].joint];
    if (joint->type == JOINT_FREE)
        return ZERO;
    if (joint->type == JOINT_BALL)
        return component(quat_log(load_quat(p->qpos + joint->qpos)), dof - joint->dof);
    return p->qpos[joint->qpos];
}

FN real term_moment(const Pack *p, int term) {
    const Linkage *linkage = &p->plan->linkages[p->plan->terms[term].linkage];
    return linkage->moments == NONE ? PARAM(p, TermParams, term, gear)
                                    : p->moment[linkage->moments + 1 + term - linkage->terms.first];
}

typedef struct Coordinate {
    real length, speed;
} Coordinate;

FN Coordinate linkage_coordinate(const Pack *p, int index) {
    const Linkage *linkage = &p->plan->linkages[index];
    Coordinate c = {linkage->moments == NONE ? ZERO : p->moment[linkage->moments], ZERO};
    FOR_RANGE(term, linkage->terms) {
        int dof = p->plan->terms[term].dof;
        real moment = term_moment(p, term);
        if (linkage->moments == NONE)
            c.length = mad(moment, dof_position(p, dof), c.length);
        c.speed = mad(moment, p->qvel[dof], c.speed);
    }
    return c;
}

FN bool dof_moves_link(const Plan *plan, int dof, int link) {
    while (link > plan->dofs[dof].link)
        link = plan->links[link].parent;
    return link == plan->dofs[dof].link;
}

/* Adds each dof's share of a force and a torque at a site. */
FN void add_site_moments(const Pack *p, const Linkage *linkage, int site, const Spot *spot,
                         vec3 force, vec3 torque) {
    vec6 wrench = add_force_at(v6(torque, zero3()), spot->pose.position, force);
    real *moments = p->moment + linkage->moments + 1 - linkage->terms.first;
    FOR_RANGE(term, linkage->terms) {
        int dof = p->plan->terms[term].dof;
        if (dof_moves_link(p->plan, dof, site_link(p, site)))
            moments[term] += dot6(p->axis[dof], wrench);
    }
}

FN real measure_path(const Pack *p, const Linkage *linkage) {
    real length = ZERO;
    FOR_RANGE(waypoint, linkage->waypoints) {
        if (p->plan->waypoints[waypoint].starts_branch)
            continue;
        int from = p->plan->waypoints[waypoint - 1].site, to = p->plan->waypoints[waypoint].site;
        Spot start = site_spot(p, from), end = site_spot(p, to);
        vec3 stretch = spot_offset(&end, &start);
        vec3 pull = mul(normalized(stretch), PARAM(p, WaypointParams, waypoint, gear));
        length = add_dot(length, stretch, pull);
        add_site_moments(p, linkage, to, &end, pull, zero3());
        add_site_moments(p, linkage, from, &start, neg(pull), zero3());
    }
    return length;
}

/* The gears are in the frame of the last site. As in MuJoCo, the reaction acts at that site, and
 * a lone site has no length. */
FN real measure_site(const Pack *p, int index) {
    const Linkage *linkage = &p->plan->linkages[index];
    int site = p->plan->waypoints[linkage->waypoints.first].site;
    int base = p->plan->waypoints[linkage->waypoints.end - 1].site;
    Spot spot = site_spot(p, site), reference = site_spot(p, base);
    vec3 force = rotate(reference.pose.rotation, PARAM_VEC3(p, LinkageParams, index, force_gear));
    vec3 torque = rotate(reference.pose.rotation, PARAM_VEC3(p, LinkageParams, index, torque_gear));
    add_site_moments(p, linkage, site, &spot, force, torque);
    if (linkage->waypoints.end - linkage->waypoints.first == 1)
        return ZERO;
    add_site_moments(p, linkage, base, &reference, neg(force), neg(torque));
    return add_dot(dot(force, spot_offset(&spot, &reference)), torque,
                   spot_turn(&spot, &reference));
}

OUTLINED void measure_moving_linkages(Pack pack) {
    const Pack *p = &pack;
    TEAM_FOR(index, p->plan->count.linkages) {
        const Linkage *linkage = &p->plan->linkages[index];
        if (linkage->moments == NONE)
            continue;
        FOR_RANGE(term, linkage->terms) {
            p->moment[linkage->moments + 1 + term - linkage->terms.first] = ZERO;
        }
        p->moment[linkage->moments] =
            linkage->kind == LINKAGE_PATH ? measure_path(p, linkage) : measure_site(p, index);
    }
    team_sync();
}

FN void measure_linkages(const Pack *p) {
    if (p->plan->count.moments)
        measure_moving_linkages(*p);
}
