/* Finds a packed world's contacts on a GPU. A few pairs of links hold most of the near pairs of
 * geoms, so the team first lists those, and then deals them out evenly. */
#pragma once

#include "kernels/collision/link_pairs.h"
#include "kernels/data/scratch.h"

/* A GroupCursor is how far a thread has come in its share of the groups. */
typedef struct GroupCursor {
    int group;
    PairWalk walk; /* its pair is NONE until the walk starts */
    Range run;     /* the pairs that it has found, but not listed */
} GroupCursor;

/* Moves a cursor's run to the list. Returns false if that has no room for all of it. */
STX_INLINE bool list_run(const Pack *p, NearPair *list, GroupCursor *at) {
    int place = atomic_add(p->near_pair_counts, at->run.end - at->run.first);
    Range listed = {at->run.first,
                    min(at->run.end, at->run.first + max(MAX_NEAR_PAIRS - place, 0))};
    FOR_RANGE(pair, listed) {
        list[place++] = {at->group, pair};
    }
    at->run.first = listed.end;
    return listed.end == at->run.end;
}

/* Lists near pairs until the thread has no more, or the list is full. */
STX_INLINE void list_near_pairs(const Pack *p, mask healthy, bool is_first_pass, NearPair *list,
                                GroupCursor *at) {
    for (; at->group < p->plan->count.groups; at->group += TEAM_SIZE, at->walk.pair = NONE) {
        const PairGroup *group = &p->plan->groups[at->group];
        LinkPairContext link_pair = make_link_pair(p, group, healthy, is_first_pass);
        if (!link_pair.near)
            continue;
        if (at->walk.pair == NONE)
            at->walk = start_pair_walk(group);
        do {
            /* The team tests a few pairs faster than one thread tests the nodes above them. */
            if (at->run.first == at->run.end)
                at->run = next_near_pairs(p, &link_pair, TEAM_SIZE, &at->walk);
            if (!list_run(p, list, at))
                return;
        } while (at->walk.pair < group->pairs.end);
    }
}

STX_INLINE bool pair_is_near(const Pack *p, PairEntry entry, const LinkPairContext *link_pair) {
    vec3 other = add(geom_center(p, entry.pair->other.geom), link_pair->shift);
    return bounds_overlap(p, entry.pair, sub(geom_center(p, entry.pair->geom), other),
                          link_pair->max_distance + PARAM(p, PairParams, entry.params, margin));
}

/* A subgroup searches one pair about this many times faster than a thread does. */
STX_INLINE int sharing_gain(void) {
    return subgroup_size() / 4;
}

/* Collides the listed pairs. The first sweep moves the long searches to a second list. If they are
 * few, subgroups then share each of them, and otherwise threads take one each. */
STX_INLINE void collide_near_pairs(const Pack *p, mask healthy, bool is_first_pass,
                                   NearPair *list) {
    int subgroups = (TEAM_SIZE + WARP - 1) / WARP;
    ROLLED
    for (int sweep = 0; sweep < 2; sweep++, list += MAX_NEAR_PAIRS) {
        team_sync();
        int count = min(p->near_pair_counts[sweep], MAX_NEAR_PAIRS);
        bool shares = sweep && count <= subgroups * sharing_gain();
        ROLLED
        for (int place = shares ? TEAM_RANK / WARP : TEAM_RANK; place < count;
             place += shares ? subgroups : TEAM_SIZE) {
            NearPair near = list[place];
            PairEntry entry = listed_pair(p, near.pair);
            const PairGroup *group = &p->plan->groups[near.group];
            LinkPairContext link_pair = make_link_pair(p, group, healthy, is_first_pass);
            if (!sweep && entry.pair->search_length > subgroup_size()) {
                if (is_bvh(&entry.pair->other) || pair_is_near(p, entry, &link_pair))
                    list[MAX_NEAR_PAIRS + atomic_add(&p->near_pair_counts[1], 1)] = near;
                continue;
            }
            link_pair.is_shared = shares;
            ConstraintSink sink = make_sink(group, near.group);
            collide_pair(p, entry, &link_pair, &sink);
        }
    }
}

/* The count of contacts may end above the capacity, and then gives the capacity that the step
 * needs. A GPU's threads have no room for a cache of separations. */
STX_STAGE void collide(const Pack *p, mask healthy, bool is_first_pass,
                       SeparationCache * /*unused*/) {
    NearPair *list = make_scratch(p).near_pairs;
    GroupCursor at = {p->plan->count.body_equalities + TEAM_RANK, {NONE, 0}, {0, 0}};
    do {
        if (TEAM_LEADER)
            p->near_pair_counts[0] = p->near_pair_counts[1] = 0;
        team_sync();
        list_near_pairs(p, healthy, is_first_pass, list, &at);
        collide_near_pairs(p, healthy, is_first_pass, list);
    } while (pack_any(at.group < p->plan->count.groups));
}
