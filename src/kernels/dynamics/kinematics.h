/* Forward kinematics finds each link's pose and velocity, and each dof's axis, in one pass from the
 * roots. */
#pragma once

#include "kernels/data/access.h"
#include "kernels/dynamics/mocap.h"

typedef struct LinkMotion {
    LinkFrame frame;
    vec6 velocity;
} LinkMotion;

/* Adds a joint's velocity. Its axes are fixed in the moving parent, which adds a velocity-product
 * acceleration. */
STX_INLINE void add_joint_motion(LinkMotion *m, vec6 joint_velocity) {
    m->frame.acceleration = add_motion_cross(m->frame.acceleration, m->velocity, joint_velocity);
    m->velocity = add6(m->velocity, joint_velocity);
}

/* Applies the rotation of a ball or free joint, whose three dofs are about the rotated frame's
 * axes. */
STX_INLINE void apply_ball_rotation(const Pack *p, LinkMotion *m, int qpos, int dof) {
    Pose *pose = &m->frame.pose;
    pose->rotation = compose(pose->rotation, quat_matrix(load_quat(p->qpos + qpos)));
    p->axis[dof] = rotation_about(pose->position, pose->rotation.x);
    p->axis[dof + 1] = rotation_about(pose->position, pose->rotation.y);
    p->axis[dof + 2] = rotation_about(pose->position, pose->rotation.z);
    vec3 angular_velocity = rotate(pose->rotation, load3(p->qvel + dof));
    add_joint_motion(m, rotation_about(pose->position, angular_velocity));
}

/* Returns a hinge's sine and cosine as x and y, and a slide's travel as z. */
STX_INLINE vec3 joint_displacement(const Pack *p, const Joint *joint) {
    real travel = p->qpos[joint->qpos] - PARAM(p, Qpos0Params, joint->qpos, position);
    if (joint->type != JOINT_HINGE)
        return v3(ZERO, ZERO, travel);
    SineCosine angle = sine_cosine(travel);
    return v3(angle.sine, angle.cosine, ZERO);
}

/* Leaves each joint's displacement in its first axis, and in each link's frame the pose of its
 * first joint. */
STX_INLINE void precompute_joints(const Pack *p) {
    TEAM_FOR(index, p->plan->count.joints) {
        const Joint *joint = &p->plan->joints[index];
        p->axis[joint->dof].w = joint_displacement(p, joint);
    }
    TEAM_FOR(link, p->plan->count.links) {
        Range joints = p->plan->links[link].joints;
        if (joints.first < joints.end)
            p->frame[link].pose = PARAM_POSE(p, JointPose, joints.first, pose);
    }
    team_sync();
}

STX_INLINE void apply_hinge_or_slide(const Pack *p, LinkMotion *m, const Joint *joint, int tree) {
    Pose *pose = &m->frame.pose;
    mat3 axes = pose->rotation;
    vec3 moved = PRECOMPUTES_TERMS ? p->axis[joint->dof].w : joint_displacement(p, joint);
    vec6 axis = v6(zero3(), axes.z);
    if (joint->type == JOINT_HINGE) {
        pose->rotation.x = add_scaled(mul(axes.x, moved.y), axes.y, moved.x);
        pose->rotation.y = add_scaled(mul(axes.y, moved.y), axes.x, -moved.x);
        axis = rotation_about(pose->position, axes.z);
    } else if (joint->carries_origin) {
        p->origin[tree] = add_scaled(p->origin[tree], axes.z, moved.z);
    } else {
        pose->position = add_scaled(pose->position, axes.z, moved.z);
    }
    p->axis[joint->dof] = axis;
    add_joint_motion(m, mul6(axis, p->qvel[joint->dof]));
}

/* `precomputed` is the joint's pose, or NULL. */
STX_INLINE void apply_joint(const Pack *p, LinkMotion *m, int index, const Pose *precomputed,
                            int tree) {
    const Joint own = p->plan->joints[index], *joint = &own;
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
        m->frame.pose = pose_compose(
            m->frame.pose, precomputed ? *precomputed : PARAM_POSE(p, JointPose, index, pose));
    }
    if (joint->type == JOINT_FREE || joint->type == JOINT_BALL)
        apply_ball_rotation(p, m, qpos, dof);
    else
        apply_hinge_or_slide(p, m, joint, tree);
}

STX_INLINE void chain_kinematics(const Pack *p, const Chain *chain) {
    const Link *first = &p->plan->links[chain->links.first];
    LinkMotion m;
    if (first->parent == NONE) {
        p->origin[first->tree] = PARAM_VEC3(p, TreeParams, first->tree, origin);
        m.frame.pose.position = zero3();
        m.frame.pose.rotation = identity3();
        m.frame.acceleration = v6(zero3(), neg(PARAM_VEC3(p, WorldParams, 0, gravity)));
        m.velocity = zero6();
        if (first->mocap != NONE && !p->at_qpos0) {
            MocapPose root = mocap_root_pose(in_memory(p), chain->links.first);
            p->origin[first->tree] = root.position;
            m.frame.pose.rotation = quat_matrix(root.rotation);
        }
    } else {
        m.frame = p->frame[first->parent];
        m.velocity = p->link_velocity[first->parent];
    }
    int tree = first->tree;
    FOR_RANGE(link, chain->links) {
        Range joints = p->plan->links[link].joints;
        FOR_RANGE(joint, joints) {
            bool is_precomputed = PRECOMPUTES_TERMS && joint == joints.first;
            apply_joint(p, &m, joint, is_precomputed ? &p->frame[link].pose : NULL, tree);
        }
        p->frame[link] = m.frame;
        p->link_velocity[link] = m.velocity;
    }
}

STX_STAGE void kinematics(const Pack *p) {
    SET_HOLDS_FRAMES(p, true);
    if (PRECOMPUTES_TERMS)
        precompute_joints(p);
    for (int level = 0; level < p->plan->count.levels; level++) {
        TEAM_RANGE(chain, p->plan->levels[level].first, p->plan->levels[level].end) {
            chain_kinematics(p, &p->plan->chains[chain]);
        }
        team_sync();
    }
}

/* Runs kinematics() out of line, for callers off the step's main path. */
STX_NOINLINE void noinline_kinematics(const Pack *p) {
    kinematics(p);
}
