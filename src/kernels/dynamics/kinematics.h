/* Poses and velocities of links, and the axis of each dof, in one pass down the trees. */
#pragma once

#include "kernels/data/access.h"

typedef struct Motion {
    LinkFrame frame;
    vec6 velocity;
} Motion;

/* Joints' axes are fixed in the moving parent, which accelerates whatever rides on them. */
STX_INLINE void add_joint_motion(Motion *m, vec6 joint_velocity) {
    m->frame.acceleration = add_motion_cross(m->frame.acceleration, m->velocity, joint_velocity);
    m->velocity = add6(m->velocity, joint_velocity);
}

/* Three dofs, about the axes of the turned frame. */
STX_INLINE void turn_freely(const Pack *p, Motion *m, int qpos, int dof) {
    Pose *pose = &m->frame.pose;
    pose->rotation = compose(pose->rotation, quat_matrix(load_quat(p->qpos + qpos)));
    p->axis[dof] = rotation_about(pose->position, pose->rotation.x);
    p->axis[dof + 1] = rotation_about(pose->position, pose->rotation.y);
    p->axis[dof + 2] = rotation_about(pose->position, pose->rotation.z);
    vec3 spin = rotate(pose->rotation, load3(p->qvel + dof));
    add_joint_motion(m, rotation_about(pose->position, spin));
}

STX_INLINE void move_along_axis(const Pack *p, Motion *m, const Joint *joint, int tree) {
    Pose *pose = &m->frame.pose;
    mat3 axes = pose->rotation;
    real travel = p->qpos[joint->qpos] - PARAM(p, Qpos0Params, joint->qpos, position);
    vec6 axis = v6(zero3(), axes.z);
    if (joint->type == JOINT_HINGE) {
        SineCosine turn = sine_cosine(travel);
        pose->rotation.x = add_scaled(mul(axes.x, turn.cosine), axes.y, turn.sine);
        pose->rotation.y = add_scaled(mul(axes.y, turn.cosine), axes.x, -turn.sine);
        axis = rotation_about(pose->position, axes.z);
    } else if (joint->carries_origin) {
        p->origin[tree] = add_scaled(p->origin[tree], axes.z, travel);
    } else {
        pose->position = add_scaled(pose->position, axes.z, travel);
    }
    p->axis[joint->dof] = axis;
    add_joint_motion(m, mul6(axis, p->qvel[joint->dof]));
}

STX_INLINE void pass_joint(const Pack *p, Motion *m, int index, int tree) {
    const Joint *joint = &p->plan->joints[index];
    int qpos = joint->qpos, dof = joint->dof;
    if (joint->type == JOINT_FREE) {
        p->origin[tree] = load3(p->qpos + qpos);
        m->velocity.v = load3(p->qvel + dof);
        UNROLLED
        for (int k = 0; k < 3; k++)
            p->axis[dof + k] = v6(zero3(), unit3(k));
        qpos += 3;
        dof += 3;
    } else {
        m->frame.pose = pose_compose(m->frame.pose, PARAM_POSE(p, JointParams, index, pose));
    }
    if (joint->type == JOINT_FREE || joint->type == JOINT_BALL)
        turn_freely(p, m, qpos, dof);
    else
        move_along_axis(p, m, joint, tree);
}

STX_INLINE void pass_chain(const Pack *p, const Chain *chain) {
    const Link *first = &p->plan->links[chain->links.first];
    Motion m;
    if (first->parent == NONE) {
        p->origin[first->tree] = PARAM_VEC3(p, TreeParams, first->tree, origin);
        m.frame.pose.position = zero3();
        m.frame.pose.rotation = identity3();
        m.frame.acceleration = v6(zero3(), neg(PARAM_VEC3(p, WorldParams, 0, gravity)));
        m.velocity = zero6();
        if (first->mocap != NONE && !p->at_qpos0) {
            p->origin[first->tree] = field_vec3(p, FIELD_mocap_pos, 3 * first->mocap);
            m.frame.pose.rotation = quat_matrix(field_quat(p, FIELD_mocap_quat, 4 * first->mocap));
        }
    } else {
        m.frame = p->frame[first->parent];
        m.velocity = p->link_velocity[first->parent];
    }
    FOR_RANGE(link, chain->links) {
        FOR_RANGE(joint, p->plan->links[link].joints) {
            pass_joint(p, &m, joint, first->tree);
        }
        p->frame[link] = m.frame;
        p->link_velocity[link] = m.velocity;
    }
}

STX_STAGE void kinematics(const Pack *p) {
    SET_HOLDS_FRAMES(p, true);
    for (int level = 0; level < p->plan->count.levels; level++) {
        TEAM_RANGE(chain, p->plan->levels[level].first, p->plan->levels[level].end) {
            pass_chain(p, &p->plan->chains[chain]);
        }
        team_sync();
    }
}

/* The same, for the callers that are not the step's own path. */
STX_NOINLINE void noinline_kinematics(Pack pack) {
    kinematics(&pack);
}
