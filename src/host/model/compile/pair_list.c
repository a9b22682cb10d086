/* Lists a packed world's pairs of geoms that may touch, grouped by their links. */
#include <stdlib.h>

#include "host/model/compile/pairing.h"
#include "kernels/collision/filters.h"
#include "kernels/geometry/shape.h"

/* A packed world has at most this many geoms that collide. A static BVH counts as one. */
enum { MAX_COLLIDING_GEOMS = 1 << 15 };

/* It has at most this many pairs of geoms that may touch. A world with more of either is large. */
enum { MAX_PAIRS = 1 << 22 };

typedef struct LinkGeom {
    GeomOrBvh geom;
    int link;
} LinkGeom;

typedef struct Candidate {
    int link[2];
    Pairing pairing;
} Candidate;

typedef struct PairSearch {
    const stx_model *model;
    const Plan *plan;
    LinkGeom *colliding; /* sorted by link */
    int colliding_count;
    Candidate *found; /* NULL while counting */
    int count;
} PairSearch;

static void add_candidate(PairSearch *s, GeomOrBvh a, GeomOrBvh b, int named) {
    const Geom *geoms = s->plan->geoms;
    int first = first_of_links(s->plan, geoms[a.geom].link, geoms[b.geom].link);
    if (first == NONE)
        return;
    GeomOrBvh own = first ? b : a, other = first ? a : b;
    STX_ASSERT(link_can_move(s->plan, geoms[own.geom].link));
    if (s->found)
        s->found[s->count] = (Candidate){{geoms[own.geom].link, geoms[other.geom].link},
                                         pair_geoms(s->model, own.geom, other, named)};
    s->count++;
}

static void list_candidates(PairSearch *s) {
    const stx_model *model = s->model;
    s->count = 0;
    for (int i = 0; i < model->count.objects[STX_PAIR]; i++)
        add_candidate(s, (GeomOrBvh){.geom = model->pairs[i].geom[0]},
                      (GeomOrBvh){.geom = model->pairs[i].geom[1]}, i);
    for (int i = 0; i < s->colliding_count && s->count <= MAX_PAIRS; i++) {
        for (int j = 0; s->colliding[j].link != s->colliding[i].link; j++) {
            GeomOrBvh a = s->colliding[i].geom, b = s->colliding[j].geom;
            if (masks_match(&model->geoms[a.geom], &model->geoms[b.geom]) &&
                !is_filtered(s->plan, a.geom, b.geom))
                add_candidate(s, a, b, NONE);
        }
    }
}

/* Orders pairs by their links. The kind is only a sort key, which keeps equal kinds together. */
static int compare_groups(const Candidate *a, const Candidate *b) {
    if (a->link[1] != b->link[1])
        return a->link[1] - b->link[1];
    return a->link[0] != b->link[0] ? a->link[0] - b->link[0]
                                    : (int)a->pairing.pair.kind - (int)b->pairing.pair.kind;
}

static int compare_candidates(const void *first, const void *second) {
    const Pair *a = &((const Candidate *)first)->pairing.pair,
               *b = &((const Candidate *)second)->pairing.pair;
    int order = compare_groups(first, second);
    if (!order)
        order = a->geom != b->geom ? a->geom - b->geom : a->other.geom - b->other.geom;
    return order ? order : a->surface[0] - b->surface[0];
}

static int compare_links(const void *first, const void *second) {
    return ((const LinkGeom *)first)->link - ((const LinkGeom *)second)->link;
}

/* Finds the pairs, or marks the world as large if they are too many. */
static stx_status search_pairs(Planner *planner, PairSearch *s) {
    const stx_model *model = planner->model;
    s->colliding = ARENA_ARRAY(&planner->scratch, LinkGeom, s->plan->count.ray_targets);
    TRY(check_memory(planner));
    for (const GeomOrBvh *t = s->plan->ray_targets;
         t < s->plan->ray_targets + s->plan->count.ray_targets; t++)
        if (model->geoms[t->geom].contype || model->geoms[t->geom].conaffinity)
            s->colliding[s->colliding_count++] = (LinkGeom){*t, s->plan->geoms[t->geom].link};
    qsort(s->colliding, (size_t)s->colliding_count, sizeof *s->colliding, compare_links);
    if (s->colliding_count <= MAX_COLLIDING_GEOMS)
        list_candidates(s);
    planner->plan->count.is_large =
        s->colliding_count > MAX_COLLIDING_GEOMS || s->count > MAX_PAIRS;
    if (s->plan->count.is_large && planner->request.lists_pairs)
        return fail_at(
            planner->error, STX_ERROR_MODEL, model->source,
            "the robot passes the limit of %d geoms that collide, or of %d pairs of them "
            "that may touch",
            MAX_COLLIDING_GEOMS, MAX_PAIRS);
    if (s->plan->count.is_large)
        return STX_OK;
    s->found = ARENA_ARRAY(&planner->scratch, Candidate, s->count);
    if (!s->found)
        return fail_memory(planner->error);
    list_candidates(s);
    qsort(s->found, (size_t)s->count, sizeof(Candidate), compare_candidates);
    return STX_OK;
}

static bool in_one_tree(const Plan *plan, const int link[2]) {
    return link[1] != NONE && plan->links[link[0]].tree == plan->links[link[1]].tree;
}

static void note_thickness(const stx_model *model, const Pair *pair, Plan *plan) {
    const ModelGeom *a = &model->geoms[pair->geom], *b = &model->geoms[pair->other.geom];
    double thickness = half_thickness(a->type, a->size) + half_thickness(b->type, b->size);
    if (plan->thinnest_pair == 0 || thickness < plan->thinnest_pair)
        plan->thinnest_pair = thickness;
}

stx_status list_pairs(Planner *planner) {
    Plan *plan = planner->plan;
    PairSearch search = {.model = planner->model, .plan = plan};
    TRY(search_pairs(planner, &search));
    if (plan->count.is_large)
        return STX_OK;
    STX_ASSERT(plan->count.groups == plan->count.body_equalities);
    const PairGroup *equality_groups = plan->groups;
    NEW_TABLE(planner, pairs, search.count);
    NEW_TABLE(planner, groups, plan->count.body_equalities + search.count);
    NEW_PARAMS(planner, PairParams, search.count);
    TRY(check_memory(planner));
    for (int equality = 0; equality < plan->count.body_equalities; equality++)
        plan->groups[equality] = equality_groups[equality];
    for (int i = 0; i < search.count; i++) {
        const Candidate *c = &search.found[i];
        const Pair *pair = &c->pairing.pair;
        if (i == 0 || compare_groups(c - 1, c) != 0)
            plan->groups[plan->count.groups++] = (PairGroup){
                {c->link[0], c->link[1]}, pair->kind, in_one_tree(plan, c->link), {i, i}, {0, 0}};
        plan->groups[plan->count.groups - 1].pairs.end++;
        if (in_one_tree(plan, c->link))
            note_thickness(planner->model, pair, plan);
        use_geom(plan, pair->geom, c->pairing.margin);
        use_geom(plan, pair->other.geom, c->pairing.margin);
        plan->pairs[i] = *pair;
        PARAMS(plan, PairParams)[i] = pair_params(planner, &c->pairing);
        plan->count.max_contacts += pair_max_contacts(pair);
    }
    plan->count.pairs = search.count;
    return add_pair_hierarchies(planner);
}
