/* Computes the poses of bodies, joints and geoms in their links, from the parameters. */
#pragma once

#include "kernels/data/access.h"

/* Returns a body's pose in its parent's link. */
STX_INLINE Pose pose_in_parent_link(const Pack *p, int body) {
    return pose_compose(PARAM_POSE(p, BodyPose, p->plan->bodies[body].parent, pose),
                        make_pose(field_vec3(p, FIELD_body_pos, 3 * body),
                                  field_quat(p, FIELD_body_quat, 4 * body)));
}

STX_INLINE void store_pose(const Pack *p, Table table, Words words, Pose pose, LaneSet lanes) {
    store_words(words, &pose, WORDS(Pose), derives(p, table) ? lanes : 0);
}

#define STORE_POSE(p, type, index, pose, lanes)                                                    \
    store_pose(p, TABLE_##type, ENTRY_WORDS(p, type, index), pose, lanes)

/* A link's frame is that of its last joint, or that of its mocap body. */
STX_INLINE void derive_body_poses(const Pack *p, int link, LaneSet lanes) {
    const Link *own = &p->plan->links[link];
    Pose first = own->mocap == NONE
                     ? pose_inverse(PARAM_POSE(p, JointParams, own->joints.end - 1, frame))
                     : identity_pose();
    for (int body = own->first_body; body != NONE; body = p->plan->bodies[body].next)
        STORE_POSE(p, BodyPose, body,
                   body == own->first_body ? first : pose_in_parent_link(p, body), lanes);
}

/* A tree's origin is at its first joint. A free joint has no pose, so that particles are alike. */
STX_INLINE void derive_joint_poses(const Pack *p, int link, LaneSet lanes) {
    const Link *own = &p->plan->links[link];
    Pose body = pose_in_parent_link(p, own->first_body);
    TreeParams tree = {zero3()};
    FOR_RANGE(joint, own->joints) {
        Pose frame = PARAM_POSE(p, JointParams, joint, frame);
        Pose pose =
            p->plan->joints[joint].type == JOINT_FREE ? identity_pose() : pose_compose(body, frame);
        if (own->parent == NONE && joint == own->joints.first) {
            tree.origin = pose.position;
            pose.position = zero3();
        }
        STORE_POSE(p, JointPose, joint, pose, lanes);
        body = pose_inverse(frame);
    }
    STORE_ENTRY(p, TreeParams, own->tree, tree, own->parent == NONE ? lanes : 0);
}

STX_INLINE void derive_poses(const Pack *p, LaneSet lanes) {
    const Counts *n = &p->plan->count;
    bool moves_bodies = derives(p, TABLE_BodyPose);
    for (int body = 0; body < (TEAM_LEADER && moves_bodies ? n->bodies : 0); body++)
        if (p->plan->bodies[body].link == NONE)
            STORE_POSE(p, BodyPose, body, body ? pose_in_parent_link(p, body) : identity_pose(),
                       lanes);
    TEAM_FOR(link, moves_bodies ? n->links : 0) {
        derive_body_poses(p, link, lanes);
    }
    team_sync();
    TEAM_FOR(link, moves_bodies ? n->links : 0) {
        derive_joint_poses(p, link, lanes);
    }
    TEAM_FOR(geom, derives(p, TABLE_GeomPose) ? n->geoms : 0) {
        Pose own = make_pose(field_vec3(p, FIELD_geom_pos, 3 * geom),
                             field_quat(p, FIELD_geom_quat, 4 * geom));
        STORE_POSE(p, GeomPose, geom,
                   pose_compose(PARAM_POSE(p, BodyPose, p->plan->geoms[geom].body, pose), own),
                   lanes);
    }
    team_sync();
}
