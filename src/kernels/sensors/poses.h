/* Writes those poses and velocities of bodies, sites and geoms that the batch has arrays for. */
#pragma once

#include "kernels/dynamics/spot.h"

/* Three fields in a row: position, orientation, velocity. */
OUTLINED void put_spot(const Pack *p, Field first, int index, const Spot *spot, LaneSet lanes) {
    vec3 position = spot_position(spot);
    vec6 velocity = v6(spot->velocity.w, spot_velocity(spot));
    put_entry(p, first, index, &position, WORDS(vec3), lanes);
    put_entry(p, (Field)(first + 2), index, &velocity, WORDS(vec6), lanes);
    if (first != FIELD_xpos) {
        mat3 rows = transpose(spot->pose.rotation);
        put_entry(p, (Field)(first + 1), index, &rows, WORDS(mat3), lanes);
    } else if (HAS_FIELD(p, xquat)) {
        quat rotation = matrix_quat(spot->pose.rotation);
        put_entry(p, FIELD_xquat, index, &rotation, WORDS(quat), lanes);
    }
}

FN int count_if_wanted(const Pack *p, Field first, int count) {
    void *const *fields = p->job->fields + first;
    return fields[0] || fields[1] || fields[2] ? count : 0;
}

FN void write_poses(const Pack *p, LaneSet lanes) {
    const Counts *n = &p->plan->count;
    TEAM_FOR(body, count_if_wanted(p, FIELD_xpos, n->bodies)) {
        Spot spot = body_spot(p, body);
        put_spot(p, FIELD_xpos, body, &spot, lanes);
    }
    TEAM_FOR(marker, HAS_FIELD(p, node_pos) ? n->markers : 0) {
        Object center = {OBJECT_INERTIAL, p->plan->markers[marker]};
        Spot spot = object_spot(p, center);
        vec3 position = spot_position(&spot);
        put_entry(p, FIELD_node_pos, marker, &position, WORDS(vec3), lanes);
    }
    TEAM_FOR(site, count_if_wanted(p, FIELD_site_xpos, n->sites)) {
        Spot spot = site_spot(p, site);
        put_spot(p, FIELD_site_xpos, site, &spot, lanes);
    }
    TEAM_FOR(geom, count_if_wanted(p, FIELD_geom_xpos, n->geoms)) {
        Spot spot = geom_spot(p, geom);
        put_spot(p, FIELD_geom_xpos, geom, &spot, lanes);
    }
}
