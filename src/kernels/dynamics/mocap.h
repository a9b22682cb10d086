/* Gives the geoms of a mocap body a velocity, so that they push and drag what they touch.
 *
 * A target is often written only every few steps. The geoms therefore travel to each new one in as
 * many steps as the last one stood, and move steadily where a jump would kick. Welds, sensors and
 * poses see the target itself. */
#pragma once

#include "kernels/data/access.h"
#include "kernels/model/constants.h"

/* Geoms reach a target within this time. */
#define LONGEST_MOCAP_TRAVEL 0.05 /* s */

/* Geoms that lag move up to this much faster than their targets. */
#define MOCAP_CATCH_UP 1.1

typedef struct MocapPose {
    vec3 position;
    quat rotation;
} MocapPose;

/* A MocapTrack is one mocap body's entry of the array mocap_track. A reset zeroes it. */
typedef struct MocapTrack {
    MocapPose geoms, target;
    real age;  /* the steps since the target changed, or 0 before the first step */
    real left; /* the steps that the geoms still take to reach it */
} MocapTrack;

/* Returns the rotation vector and the translation, in world axes, from one pose to another. */
STX_INLINE vec6 mocap_travel(MocapPose from, MocapPose to) {
    real change =
        rabs(to.rotation.w - from.rotation.w) + max_abs3(sub(to.rotation.v, from.rotation.v));
    return v6(sel3(less(ZERO, change),
                   quat_log(quat_product(to.rotation, quat_conjugate(from.rotation))), zero3()),
              sub(to.position, from.position));
}

STX_INLINE real mocap_distance(MocapPose from, MocapPose to) {
    vec6 travel = mocap_travel(from, to);
    return mad(norm(travel.w), splat(K(TYPICAL_LEVER)), norm(travel.v));
}

STX_INLINE MocapPose select_mocap_pose(mask first, MocapPose a, MocapPose b) {
    MocapPose pose = {
        sel3(first, a.position, b.position),
        make_quat(sel(first, a.rotation.w, b.rotation.w), sel3(first, a.rotation.v, b.rotation.v))};
    return pose;
}

STX_INLINE MocapPose mocap_target(const Pack *p, int mocap) {
    MocapPose target = {field_vec3(p, FIELD_mocap_pos, 3 * mocap),
                        field_quat(p, FIELD_mocap_quat, 4 * mocap)};
    return target;
}

/* Returns the track at the start of this step, with its present target. */
STX_NOINLINE MocapTrack load_mocap_track(const Pack *p, int mocap) {
    MocapTrack track;
    ROLLED
    for (int word = 0; word < WORDS(MocapTrack); word++)
        ((real *)&track)[word] = field_word(p, FIELD_mocap_track, MOCAP_TRACK_WORDS * mocap + word);
    MocapPose target = mocap_target(p, mocap);
    mask is_first = at_most(track.age, ZERO);
    real moved = sel(is_first, ZERO, mocap_distance(track.target, target));
    real longest = rmax(splat(K(LONGEST_MOCAP_TRAVEL) / p->timestep), ONE);
    track.geoms = select_mocap_pose(is_first, target, track.geoms);
    track.target = target;
    real lag = mocap_distance(track.geoms, target) / (K(MOCAP_CATCH_UP) * moved);
    track.left =
        rmax(sel(less(ZERO, moved), rmin(track.age * rmax(lag, ONE), longest), track.left), ONE);
    track.age = sel(less(ZERO, moved), ONE, rmin(track.age + ONE, longest));
    return track;
}

/* Returns the angular velocity of the geoms, and the velocity of their origin. */
STX_INLINE vec6 mocap_velocity(const Pack *p, const MocapTrack *track) {
    return mul6(mocap_travel(track->geoms, track->target), ONE / (track->left * p->timestep));
}

/* Puts a mocap link's frame where its geoms are, and gives it their velocity. */
STX_INLINE void follow_mocap_track(const Pack *p, int link) {
    MocapTrack track = load_mocap_track(in_memory(p), p->plan->links[link].mocap);
    vec6 velocity = mocap_velocity(p, &track);
    Pose pose = make_pose(sub(track.geoms.position, track.target.position), track.geoms.rotation);
    p->frame[link].pose = pose;
    p->link_velocity[link] = v6(velocity.w, add_cross(velocity.v, pose.position, velocity.w));
}

STX_INLINE bool carries_joints(const Plan *plan, int link) {
    return link + 1 < plan->count.links && plan->links[link + 1].parent == link;
}

/* Returns the pose from which a mocap link's tree is placed. A tree with joints stays on the track
 * as a whole while it steps. */
STX_NOINLINE MocapPose mocap_root_pose(const Pack *p, int link) {
    int mocap = p->plan->links[link].mocap;
    bool steps = !is_query(p->job->task) && p->job->task != TASK_SENSE && HAS_FIELD(p, mocap_track);
    if (carries_joints(p->plan, link) && steps)
        return load_mocap_track(p, mocap).geoms;
    return mocap_target(p, mocap);
}

/* Adds a mocap body's velocity to the links that it carries, once they have their forces. As in
 * MuJoCo, they do not feel its acceleration. */
STX_NOINLINE void carry_jointed_mocaps(const Pack *p) {
    team_sync();
    TEAM_FOR(tree, p->plan->count.trees) {
        Range links = tree_links(p->plan, tree);
        if (p->plan->links[links.first].mocap == NONE || !carries_joints(p->plan, links.first))
            continue;
        MocapTrack track = load_mocap_track(p, p->plan->links[links.first].mocap);
        vec6 velocity = mocap_velocity(p, &track);
        velocity.v = add_cross(velocity.v, velocity.w, sub(p->origin[tree], track.geoms.position));
        FOR_RANGE(link, links) {
            p->link_velocity[link] = add6(p->link_velocity[link], velocity);
        }
    }
    team_sync();
}

STX_NOINLINE void advance_mocap_tracks(const Pack *p, mask healthy) {
    TEAM_FOR(mocap, p->plan->count.mocaps) {
        MocapTrack track = load_mocap_track(p, mocap);
        vec6 step = mul6(mocap_travel(track.geoms, track.target), ONE / track.left);
        MocapPose next = {add(track.geoms.position, step.v),
                          quat_normalized(quat_product(quat_exp(step.w), track.geoms.rotation))};
        track.geoms = select_mocap_pose(less(ONE, track.left), next, track.target);
        track.left -= ONE;
        put_entry(p, FIELD_mocap_track, mocap, &track, WORDS(MocapTrack), lanes_of(healthy));
    }
}
