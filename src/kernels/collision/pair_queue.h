/* Compacts the work of the costly colliders. In a grasp, a pair of geoms is near in only a few of a
 * pack's worlds. Pairs of like shapes therefore wait in a queue until they fill a vector, and then
 * one run of the collider serves them all. Their contacts are added in the order of the pairs, so
 * no bits change. */
#pragma once

#include "kernels/collision/shape_pairs.h"

#if MERGES_SLOTS
typedef struct QueuedPair {
    GeomPairContext context;
    LaneOrder places; /* the lane of the queue that holds each world's pair, or NONE */
    Separation *cached;
    mask worlds;
} QueuedPair;

typedef struct PairQueue {
    ShapePair shapes;
    GeomPairContext context; /* only its pair, which stands for all, and each lane's assets */
    QueuedPair pairs[LANES];
    int count, lanes;
    bool has_cached;
} PairQueue;

STX_INLINE void clear_queue(PairQueue *queue) {
    queue->count = queue->lanes = 0;
    queue->has_cached = false;
}

STX_INLINE void permute_words(void *target, const void *values, int count, LaneOrder order) {
    UNROLLED
    for (int word = 0; word < count; word++)
        ((real *)target)[word] = permute(((const real *)values)[word], order);
}

STX_INLINE void add_queued_contacts(const Pack *p, QueuedPair *own, const Manifold *m,
                                    ConstraintSink *sink) {
    bool has_started = false;
    ROLLED
    for (int k = 0; k < m->count; k++) {
        mask found = less(ZERO, permute_or_zero(sel(m->found[k], ONE, ZERO), own->places));
        if (!any_lane(found))
            continue;
        if (!has_started)
            start_contacts(p, &own->context, own->worlds, sink);
        has_started = true;
        ManifoldPoint contact;
        permute_words(&contact, &m->contact[k], WORDS(ManifoldPoint), own->places);
        add_contact(p, sink, &own->context, &contact, permute(m->feature_id[k], own->places),
                    found);
    }
}

STX_STAGE void collide_queued(const Pack *p, PairQueue *queue, ConstraintSink *sink) {
    Manifold m;
    Separation separations, own;
    m.is_shared = false;
    m.wanted = lanes_mask((1U << queue->lanes) - 1);
    real fraction = find_manifold(p, &queue->context, &queue->shapes, true, &m,
                                  queue->has_cached ? &separations : NULL);
    for (QueuedPair *pair = queue->pairs; pair < queue->pairs + queue->count; pair++) {
        if (queue->has_cached && pair->cached) {
            permute_words(&own, &separations, WORDS(Separation), pair->places);
            store_words_if(pair->cached, pair->worlds, &own, WORDS(Separation));
        }
        pair->context.ccd_fraction = permute(fraction, pair->places);
        add_queued_contacts(p, pair, &m, sink);
    }
    clear_queue(queue);
}

/* Adds the contacts of the queued pairs. This must precede those of any later pair. */
STX_INLINE void flush_queue(const Pack *p, PairQueue *queue, ConstraintSink *sink) {
    if (queue && queue->count)
        collide_queued(p, queue, sink);
}

STX_INLINE bool are_like_pairs(const Plan *plan, const Pair *a, const Pair *b) {
    return plan->geoms[a->geom].type == plan->geoms[b->geom].type &&
           plan->geoms[a->other.geom].type == plan->geoms[b->other.geom].type;
}

STX_STAGE void enqueue_pair(const Pack *p, PairQueue *queue, const GeomPairContext *context,
                            ShapePair *shapes, mask worlds, Separation *cached,
                            ConstraintSink *sink) {
    if (queue->count && (queue->lanes + count_lanes(lanes_of(worlds)) > LANES ||
                         !are_like_pairs(p->plan, queue->context.entry.pair, context->entry.pair)))
        collide_queued(p, queue, sink);
    shapes->travel = pair_travel(p, context, shapes);
    QueuedPair *added = &queue->pairs[queue->count++];
    added->context = *context;
    added->cached = cached;
    added->worlds = worlds;
    queue->has_cached |= cached != NULL;
    int first = queue->lanes;
    LaneOrder sources = lane_indices();
    queue->lanes = compact_lanes(lanes_of(worlds), first, &sources, &added->places);
    FOR_LANES(world, lanes_of(worlds)) {
        for (int side = 0; side < 2; side++)
            queue->context.assets[side][added->places[world]] = context->assets[side][world];
    }
    queue->context.entry = context->entry;
    ShapePair moved;
    permute_words(&moved, shapes, WORDS(ShapePair), sources);
    store_words_if(&queue->shapes, lanes_mask(~0U << first), &moved, WORDS(ShapePair));
}

/* Queues a pair that is costly and fills at most half a vector. Returns whether it did. */
STX_INLINE bool defer_pair(const Pack *p, PairQueue *queue, const GeomPairContext *context,
                           const ShapePair *shapes, mask worlds, Separation *cached,
                           ConstraintSink *sink) {
    if (!queue || !is_costly(context->entry.pair->collider) ||
        2 * count_lanes(lanes_of(worlds)) > LANES)
        return false;
    ShapePair copy = *shapes;
    enqueue_pair(p, queue, context, &copy, worlds, cached, sink);
    return true;
}
#else
typedef struct PairQueue {
    int count; /* always zero */
} PairQueue;

STX_INLINE void clear_queue(PairQueue *queue) {
    queue->count = 0;
}

STX_INLINE void flush_queue(const Pack *p, const PairQueue *queue, const ConstraintSink *sink) {
    (void)p, (void)queue, (void)sink;
}

STX_INLINE bool defer_pair(const Pack *p, const PairQueue *queue, const GeomPairContext *context,
                           const ShapePair *shapes, mask worlds, const Separation *cached,
                           const ConstraintSink *sink) {
    (void)p, (void)queue, (void)context, (void)shapes, (void)worlds, (void)cached, (void)sink;
    return false;
}
#endif
