/* Lists the pairs of geoms that may touch, by MuJoCo's rules, and groups them by link. */
#include <stdlib.h>

#include "host/model/mass.h"
#include "host/model/plan_build.h"
#include "kernels/tuning.h"

enum { MOST_PAIRS = 1 << 22, MOST_COLLIDING_GEOMS = 1 << 15 };

static const struct {
    GeomType first, second;
    int contacts;
} COLLIDER_TABLE[] = {
#define X(function, first, second, contacts) {first, second, contacts},
    COLLIDERS(X)
#undef X
};

/* Two of the model's geoms, the one on the later link first. */
typedef struct Candidate {
    int link[2], frictional, geom[2];
    const Surface *given; /* by a pair element */
} Candidate;

typedef struct PairSearch {
    const stx_model *model;
    const Plan *plan;
    int *colliding, colliding_count;
    int64_t *named_pairs, *excluded; /* sorted keys */
    Candidate *found;                /* NULL while counting */
    int count;
} PairSearch;

static int64_t pair_key(const int index[2]) {
    int low = index[0] < index[1] ? index[0] : index[1];
    return (int64_t)low << 32 | (index[0] + index[1] - low);
}

static int compare_keys(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static bool has_key(const int64_t *keys, int count, int first, int second) {
    int64_t key = pair_key((int[]){first, second});
    return bsearch(&key, keys, (size_t)count, sizeof key, compare_keys) != NULL;
}

static int find_collider(GeomType first, GeomType second) {
    for (int i = 0; i < LENGTH(COLLIDER_TABLE); i++)
        if (COLLIDER_TABLE[i].first == first && COLLIDER_TABLE[i].second == second)
            return i;
    return NONE;
}

static int link_of(const PairSearch *s, int geom) {
    return s->plan->bodies[s->model->geoms[geom].body].link;
}

static Surface pair_surface(const stx_model *model, const Candidate *pair) {
    if (pair->given)
        return *pair->given;
    const ModelGeom *a = &model->geoms[pair->geom[0]], *b = &model->geoms[pair->geom[1]];
    Surface mixed = a->priority > b->priority ? a->surface : b->surface;
    mixed.margin = a->surface.margin + b->surface.margin;
    if (a->priority == b->priority) {
        mixed.condim =
            a->surface.condim > b->surface.condim ? a->surface.condim : b->surface.condim;
        mixed.friction[0] = fmax(a->surface.friction[0], b->surface.friction[0]);
    }
    return mixed;
}

static void add_candidate(PairSearch *s, int a, int b, const Surface *given) {
    int first = link_of(s, a) > link_of(s, b) ? a : b, second = a + b - first;
    Candidate pair = {{link_of(s, first), link_of(s, second)}, 0, {first, second}, given};
    if (pair.link[0] == pair.link[1])
        return;
    pair.frictional = pair_surface(s->model, &pair).condim > 1;
    if (s->found)
        s->found[s->count] = pair;
    s->count++;
}

static bool is_parent(const Plan *plan, int link, int child) {
    return link != NONE && child != NONE && plan->links[child].parent == link;
}

static bool passes_filters(const PairSearch *s, int a, int b) {
    const stx_model *model = s->model;
    const ModelGeom *first = &model->geoms[a], *second = &model->geoms[b];
    int link_a = link_of(s, a), link_b = link_of(s, b);
    if (link_a == link_b ||
        !((first->contype & second->conaffinity) | (second->contype & first->conaffinity)))
        return false;
    if (!model->disabled.filterparent &&
        (is_parent(s->plan, link_a, link_b) || is_parent(s->plan, link_b, link_a)))
        return false;
    return !has_key(s->excluded, model->count.excludes, first->body, second->body) &&
           !has_key(s->named_pairs, model->count.pairs, a, b);
}

static void list_candidates(PairSearch *s) {
    const stx_model *model = s->model;
    s->count = 0;
    if (model->disabled.constraint || model->disabled.contact)
        return;
    for (int i = 0; i < model->count.pairs; i++)
        add_candidate(s, model->pairs[i].geom[0], model->pairs[i].geom[1],
                      &model->pairs[i].surface);
    for (int i = 0; i < s->colliding_count && s->count <= MOST_PAIRS; i++)
        for (int j = 0; j < i; j++)
            if (passes_filters(s, s->colliding[i], s->colliding[j]))
                add_candidate(s, s->colliding[i], s->colliding[j], NULL);
}

static int compare_groups(const Candidate *a, const Candidate *b) {
    if (a->link[1] != b->link[1])
        return a->link[1] - b->link[1];
    return a->link[0] != b->link[0] ? a->link[0] - b->link[0] : a->frictional - b->frictional;
}

static int compare_candidates(const void *first, const void *second) {
    const Candidate *a = first, *b = second;
    int order = compare_groups(a, b);
    if (!order)
        order = a->geom[0] != b->geom[0] ? a->geom[0] - b->geom[0] : a->geom[1] - b->geom[1];
    return order ? order : (a->given > b->given) - (a->given < b->given);
}

static stx_status search_pairs(Planner *planner, PairSearch *s) {
    const stx_model *model = planner->model;
    s->colliding = ARENA_ARRAY(&planner->scratch, int, model->count.objects[STX_GEOM]);
    s->named_pairs = ARENA_ARRAY(&planner->scratch, int64_t, model->count.pairs);
    s->excluded = ARENA_ARRAY(&planner->scratch, int64_t, model->count.excludes);
    if (planner->scratch.exhausted)
        return fail_memory(planner->error);
    for (int g = 0; g < model->count.objects[STX_GEOM]; g++)
        if (model->geoms[g].contype || model->geoms[g].conaffinity)
            s->colliding[s->colliding_count++] = g;
    if (s->colliding_count > MOST_COLLIDING_GEOMS)
        return fail_at(planner->error, STX_ERROR_MODEL, model->source,
                       "the model passes the limit of %d colliding geoms", MOST_COLLIDING_GEOMS);
    for (int i = 0; i < model->count.pairs; i++)
        s->named_pairs[i] = pair_key(model->pairs[i].geom);
    for (int i = 0; i < model->count.excludes; i++)
        s->excluded[i] = pair_key(model->excludes[i].body);
    qsort(s->named_pairs, (size_t)model->count.pairs, sizeof(int64_t), compare_keys);
    qsort(s->excluded, (size_t)model->count.excludes, sizeof(int64_t), compare_keys);

    list_candidates(s);
    if (s->count > MOST_PAIRS)
        return fail_at(planner->error, STX_ERROR_MODEL, model->source,
                       "the model passes the limit of %d pairs of geoms that may touch",
                       MOST_PAIRS);
    s->found = ARENA_ARRAY(&planner->scratch, Candidate, s->count);
    if (!s->found)
        return fail_memory(planner->error);
    list_candidates(s);
    qsort(s->found, (size_t)s->count, sizeof(Candidate), compare_candidates);
    return STX_OK;
}

/* A spring and damper resist motion with h k + d, and two soft geoms do so in series. */
static void set_compliance(PairParams *pair, const Material *const soft[2], double h) {
    double softness = 0, mobility = 0;
    for (int i = 0; i < 2; i++) {
        if (soft[i]->stiffness > 0) {
            softness += 1 / soft[i]->stiffness;
            mobility += 1 / (h * soft[i]->stiffness + soft[i]->damping);
        }
    }
    pair->compliance = mobility / h;
    pair->recovery_rate = softness > 0 ? mobility / softness : RECOVERY_SHARE / h;
    pair->recovery_speed = softness > 0 ? UNBOUNDED : RECOVERY_SPEED;
}

static PairParams pair_params(const stx_model *model, const Candidate *pair, double timestep) {
    Surface surface = pair_surface(model, pair);
    const Material *own[2] = {&model->geoms[pair->geom[0]].material,
                              &model->geoms[pair->geom[1]].material};
    double restitution = fmax(own[0]->restitution, own[1]->restitution);
    PairParams params = {.friction = pair->frictional ? surface.friction[0] : 0,
                         .restitution = restitution < 0 ? model->material.restitution : restitution,
                         .margin = surface.margin};
    if (own[0]->stiffness == 0 && own[1]->stiffness == 0)
        own[0] = &model->material;
    set_compliance(&params, own, timestep);
    return params;
}

/* `places` holds each model geom's index in the plan, plus one. */
static int add_geom(const stx_model *model, Plan *plan, int *places, int index) {
    if (places[index])
        return places[index] - 1;
    const ModelGeom *source = &model->geoms[index];
    int place = plan->count.geoms++, link = plan->bodies[source->body].link;
    plan->geoms[place] = (Geom){source->type, link, plan->count.geom_pose};
    if (link != NONE)
        plan->count.geom_pose += source->type == GEOM_SPHERE ? 1 : source->type == GEOM_BOX ? 3 : 2;
    PARAMS(plan, GeomParams)
    [place] = (GeomParams){pose_compose(PARAMS(plan, BodyParams)[source->body].pose,
                                        make_pose(source->position, source->rotation)),
                           source->size, shape_radius(source->type, source->size)};
    places[index] = place + 1;
    return place;
}

static void add_pair(const stx_model *model, Plan *plan, int *places, const Candidate *source) {
    GeomType a = model->geoms[source->geom[0]].type, b = model->geoms[source->geom[1]].type;
    int swapped = find_collider(a, b) == NONE;
    int collider = swapped ? find_collider(b, a) : find_collider(a, b);
    Pair *pair = &plan->pairs[plan->count.pairs];
    pair->geom[0] = add_geom(model, plan, places, source->geom[swapped]);
    pair->geom[1] = add_geom(model, plan, places, source->geom[!swapped]);
    pair->collider = (Collider)collider;
    pair->swapped = swapped;
    PARAMS(plan, PairParams)[plan->count.pairs++] = pair_params(model, source, plan->timestep);
    plan->count.most_contacts += COLLIDER_TABLE[collider].contacts;
}

/* Grows a link's bounding sphere just enough to hold another. */
static void enclose(LinkParams *link, vec3 center, double radius) {
    vec3 apart = sub(center, link->bound_center);
    double distance = norm(apart), grown = (link->bound_radius + distance + radius) / 2;
    if (link->bound_radius == 0 || radius >= link->bound_radius + distance) {
        link->bound_center = center;
        link->bound_radius = radius;
    } else if (grown > link->bound_radius) {
        link->bound_center =
            add_scaled(link->bound_center, apart, (grown - link->bound_radius) / distance);
        link->bound_radius = grown;
    }
}

static void bound_links(Plan *plan) {
    for (int i = 0; i < plan->count.pairs; i++) {
        for (int side = 0; side < 2; side++) {
            int index = plan->pairs[i].geom[side], link = plan->geoms[index].link;
            const GeomParams *geom = &PARAMS(plan, GeomParams)[index];
            if (link != NONE)
                enclose(&PARAMS(plan, LinkParams)[link], geom->pose.position,
                        geom->bound_radius + fmax(PARAMS(plan, PairParams)[i].margin, 0) / 2);
        }
    }
}

stx_status plan_pairs(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    PairSearch search = {.model = model, .plan = plan};
    TRY(search_pairs(planner, &search));
    int geoms = model->count.objects[STX_GEOM];
    plan->geoms = ARENA_ARRAY(planner->arena, Geom, geoms);
    plan->pairs = ARENA_ARRAY(planner->arena, Pair, search.count);
    plan->groups = ARENA_ARRAY(planner->arena, PairGroup, search.count);
    plan->table_of_GeomParams = ARENA_ARRAY(planner->arena, GeomParams, geoms);
    plan->table_of_PairParams = ARENA_ARRAY(planner->arena, PairParams, search.count);
    int *places = ARENA_ARRAY(&planner->scratch, int, geoms);
    if (planner->arena->exhausted || !places)
        return fail_memory(planner->error);
    for (int i = 0; i < search.count; i++) {
        const Candidate *pair = &search.found[i];
        if (i == 0 || compare_groups(pair - 1, pair) != 0)
            plan->groups[plan->count.groups++] =
                (PairGroup){{pair->link[0], pair->link[1]}, pair->frictional, {i, i}};
        plan->groups[plan->count.groups - 1].pairs.end++;
        add_pair(model, plan, places, pair);
    }
    bound_links(plan);
    return STX_OK;
}
