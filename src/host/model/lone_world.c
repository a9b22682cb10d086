#include "host/model/lone_world.h"

#include "host/support/dense.h"

Pack *lone_world(const Plan *plan, const double *qpos, Arena *arena) {
    Layout layout = pack_layout(&plan->count, 1);
    Job *job = ARENA_ARRAY(arena, Job, 1);
    Pack *p = ARENA_ARRAY(arena, Pack, 1);
    char *memory = ARENA_ARRAY(arena, char, layout.contacts);
    if (!job || !p || !memory)
        return NULL;
    job->plan = *plan;
    job->worlds.end = 1;
    *p = pack_open(job, &layout, memory, 0);
    dense_copy(p->qpos, qpos, plan->count.qpos);
    for (int link = 0; link < plan->count.links; link++)
        p->first_side[link] = NONE;
    return p;
}
