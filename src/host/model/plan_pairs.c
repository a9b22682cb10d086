/* Lists the bonds, and then the pairs of geoms that may touch, by MuJoCo's rules, grouped by link.
 */
#include <stdlib.h>

#include "host/model/plan_build.h"
#include "kernels/tuning.h"

enum { MOST_PAIRS = 1 << 22, MOST_TARGETS = 1 << 15 };

static const struct {
    GeomType first, second;
    int contacts;
} COLLIDER_TABLE[] = {
#define X(function, first, second, contacts) {first, second, contacts},
    COLLIDERS(X)
#undef X
};

typedef struct Candidate {
    int link[2];
    ContactKind kind;
    Pair pair;
    double margin;
} Candidate;

typedef struct PairSearch {
    const stx_model *model;
    const Plan *plan;
    Target *colliding;
    int colliding_count;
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

static Collider find_collider(GeomType first, GeomType second) {
    for (int i = 0; i < LENGTH(COLLIDER_TABLE); i++)
        if (COLLIDER_TABLE[i].first == first && COLLIDER_TABLE[i].second == second)
            return (Collider)i;
    bool is_hollow =
        (first == GEOM_SDF || second == GEOM_SDF) && first != GEOM_HFIELD && second != GEOM_HFIELD;
    return is_hollow ? COLLIDER_HOLLOW : COLLIDER_GENERAL;
}

/* Of two links, the later one that can move goes first. NONE if there is nothing to solve. */
static int first_of_links(const Plan *plan, int a, int b) {
    if (a == b || (!link_can_move(plan, a) && !link_can_move(plan, b)))
        return NONE;
    return !link_can_move(plan, a) || (link_can_move(plan, b) && b > a);
}

/* `named` is the index of a pair element, or NONE. Returns the contact's condim. */
static int mix_surfaces(const stx_model *model, int named, Candidate *c) {
    int *surface = c->pair.surface;
    if (named != NONE) {
        surface[0] = surface[1] = model->count.objects[STX_GEOM] + named;
        c->margin = model->pairs[named].margin;
        return model->pairs[named].condim;
    }
    const ModelGeom *own = &model->geoms[c->pair.geom], *other = &model->geoms[c->pair.other.geom];
    surface[0] = own->priority >= other->priority ? c->pair.geom : c->pair.other.geom;
    surface[1] = own->priority > other->priority ? c->pair.geom : c->pair.other.geom;
    c->margin = own->margin + other->margin;
    return (int)fmax(model->geoms[surface[0]].condim, model->geoms[surface[1]].condim);
}

static void add_candidate(PairSearch *s, Target a, Target b, int named) {
    const Geom *geoms = s->plan->geoms;
    int first = first_of_links(s->plan, geoms[a.geom].link, geoms[b.geom].link);
    if (first == NONE)
        return;
    Candidate c = {.pair = {.geom = first ? b.geom : a.geom, .other = first ? a : b}};
    const Geom *own = &geoms[c.pair.geom], *other = &geoms[c.pair.other.geom];
    int condim = mix_surfaces(s->model, named, &c);
    c.link[0] = own->link;
    c.link[1] = other->link;
    c.kind = condim == 1 ? CONTACT_SMOOTH : condim == 3 ? CONTACT_ROUGH : CONTACT_SPIN;
    c.pair.rolls = condim == 6;
    c.pair.swapped =
        own->type != other->type && find_collider(other->type, own->type) < COLLIDER_GENERAL;
    c.pair.collider = c.pair.swapped ? find_collider(other->type, own->type)
                                     : find_collider(own->type, other->type);
    if (s->found)
        s->found[s->count] = c;
    s->count++;
}

static bool is_parent(const Plan *plan, int link, int child) {
    return link_can_move(plan, link) && child != NONE && plan->links[child].parent == link;
}

static bool passes_filters(const PairSearch *s, int a, int b) {
    const stx_model *model = s->model;
    const ModelGeom *first = &model->geoms[a], *second = &model->geoms[b];
    int link_a = s->plan->geoms[a].link, link_b = s->plan->geoms[b].link;
    if (link_a == link_b ||
        !((first->contype & second->conaffinity) | (second->contype & first->conaffinity)))
        return false;
    if (!model->disabled.filterparent &&
        (is_parent(s->plan, link_a, link_b) || is_parent(s->plan, link_b, link_a)))
        return false;
    return !has_key(s->excluded, model->count.excludes, first->body, second->body) &&
           !has_key(s->named_pairs, model->count.objects[STX_PAIR], a, b);
}

static void list_candidates(PairSearch *s) {
    const stx_model *model = s->model;
    s->count = 0;
    if (model->disabled.constraint || model->disabled.contact)
        return;
    for (int i = 0; i < model->count.objects[STX_PAIR]; i++)
        add_candidate(s, (Target){.geom = model->pairs[i].geom[0]},
                      (Target){.geom = model->pairs[i].geom[1]}, i);
    for (int i = 0; i < s->colliding_count && s->count <= MOST_PAIRS; i++)
        for (int j = 0; j < i; j++)
            if (passes_filters(s, s->colliding[i].geom, s->colliding[j].geom))
                add_candidate(s, s->colliding[i], s->colliding[j], NONE);
}

static int compare_groups(const Candidate *a, const Candidate *b) {
    if (a->link[1] != b->link[1])
        return a->link[1] - b->link[1];
    return a->link[0] != b->link[0] ? a->link[0] - b->link[0] : (int)a->kind - (int)b->kind;
}

static int compare_candidates(const void *first, const void *second) {
    const Pair *a = &((const Candidate *)first)->pair, *b = &((const Candidate *)second)->pair;
    int order = compare_groups(first, second);
    if (!order)
        order = a->geom != b->geom ? a->geom - b->geom : a->other.geom - b->other.geom;
    return order ? order : a->surface[0] - b->surface[0];
}

static stx_status search_pairs(Planner *planner, PairSearch *s) {
    const stx_model *model = planner->model;
    int named = MODEL_COUNT(planner, STX_PAIR);
    s->colliding = ARENA_ARRAY(&planner->scratch, Target, s->plan->count.targets);
    s->named_pairs = ARENA_ARRAY(&planner->scratch, int64_t, named);
    s->excluded = ARENA_ARRAY(&planner->scratch, int64_t, model->count.excludes);
    TRY(check_memory(planner));
    for (const Target *t = s->plan->targets; t < s->plan->targets + s->plan->count.targets; t++)
        if (model->geoms[t->geom].contype || model->geoms[t->geom].conaffinity)
            s->colliding[s->colliding_count++] = *t;
    if (s->colliding_count > MOST_TARGETS)
        return fail_at(planner->error, STX_ERROR_MODEL, model->source,
                       "the model passes the limit of %d moving geoms and kinds of fixed geom",
                       MOST_TARGETS);
    for (int i = 0; i < named; i++)
        s->named_pairs[i] = pair_key(model->pairs[i].geom);
    for (int i = 0; i < model->count.excludes; i++)
        s->excluded[i] = pair_key(model->excludes[i].body);
    qsort(s->named_pairs, (size_t)named, sizeof(int64_t), compare_keys);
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

static PairParams pair_params(const stx_model *model, const Candidate *c, double timestep) {
    const Material *own[2] = {&model->geoms[c->pair.geom].material,
                              &model->geoms[c->pair.other.geom].material};
    double restitution = fmax(own[0]->restitution, own[1]->restitution);
    PairParams params = {.restitution = restitution < 0 ? model->material.restitution : restitution,
                         .margin = c->margin};
    if (own[0]->stiffness == 0 && own[1]->stiffness == 0)
        own[0] = &model->material;
    set_compliance(&params, own, timestep);
    return params;
}

/* A moving geom is placed in each step only if it is in some pair. */
static void use_geom(Plan *plan, int index, double margin) {
    Geom *geom = &plan->geoms[index];
    GeomParams *params = &PARAMS(plan, GeomParams)[index];
    params->margin = fmax(params->margin, margin / 2);
    if (geom->link == NONE || geom->pose != NONE)
        return;
    geom->pose = plan->count.geom_pose;
    plan->count.geom_pose += geom->type == GEOM_SPHERE ? 1 : geom->type == GEOM_CAPSULE ? 2 : 3;
    geom->next = plan->links[geom->link].first_geom;
    plan->links[geom->link].first_geom = index;
}

static void add_pair(const stx_model *model, Plan *plan, const Candidate *c) {
    const Pair *pair = &c->pair;
    int64_t members = (pair->other.nodes.end - pair->other.nodes.first) / 2 + 1;
    int contacts = pair->collider == COLLIDER_HOLLOW    ? HOLLOW_CONTACTS
                   : pair->collider == COLLIDER_GENERAL ? GENERAL_CONTACTS
                                                        : COLLIDER_TABLE[pair->collider].contacts;
    use_geom(plan, pair->geom, c->margin);
    use_geom(plan, pair->other.geom, c->margin);
    plan->pairs[plan->count.pairs] = *pair;
    PARAMS(plan, PairParams)[plan->count.pairs++] = pair_params(model, c, plan->timestep);
    plan->count.most_contacts += members * contacts * (c->kind == CONTACT_SPIN ? 2 : 1);
}

static void add_bond(const stx_model *model, Plan *plan, const ModelEquality *equality,
                     ContactKind kind) {
    int body[2], link[2];
    for (int k = 0; k < 2; k++) {
        body[k] = equality->by_sites ? model->sites[equality->target[k]].body : equality->target[k];
        link[k] = plan->bodies[body[k]].link;
    }
    int first = first_of_links(plan, link[0], link[1]);
    if (first == NONE)
        return;
    Bond *bond = &plan->bonds[plan->count.bonds];
    BondParams *params = &PARAMS(plan, BondParams)[plan->count.bonds++];
    for (int side = 0; side < 2; side++) {
        int k = side ^ first;
        bond->body[side] = body[k];
        bond->site[side] = equality->by_sites ? equality->target[k] : NONE;
        *(side ? &params->second : &params->first) =
            pose_compose(PARAMS(plan, BodyParams)[body[k]].pose, equality->frame[k]);
    }
    plan->groups[plan->count.groups++] = (PairGroup){{link[first], link[!first]}, kind, {0, 0}};
    plan->count.most_contacts++;
}

static void add_bonds(const stx_model *model, Plan *plan) {
    for (int e = 0; e < model->count.objects[STX_EQUALITY]; e++) {
        const ModelEquality *equality = &model->equalities[e];
        if (equality->type > EQUALITY_WELD || !equality->active || model->disabled.constraint ||
            model->disabled.equality)
            continue;
        add_bond(model, plan, equality, CONTACT_PIN);
        if (!equality->turns_freely)
            add_bond(model, plan, equality, CONTACT_CLAMP);
    }
}

static bool has_anisotropy(const Planner *planner) {
    bool varies = planner->request.varied >> PARAMETER_pair_friction & 1;
    for (int index = 0; index < MODEL_COUNT(planner, STX_PAIR); index++) {
        const ModelPair *pair = &planner->model->pairs[index];
        if (pair->condim > 1 && (varies || pair->friction[0] != pair->friction[1]))
            return true;
    }
    return false;
}

stx_status plan_pairs(Planner *planner) {
    Plan *plan = planner->plan;
    PairSearch search = {.model = planner->model, .plan = plan};
    TRY(search_pairs(planner, &search));
    int most_bonds = 2 * MODEL_COUNT(planner, STX_EQUALITY);
    NEW_TABLE(planner, bonds, most_bonds);
    NEW_TABLE(planner, pairs, search.count);
    NEW_TABLE(planner, groups, most_bonds + search.count);
    NEW_PARAMS(planner, BondParams, most_bonds);
    NEW_PARAMS(planner, PairParams, search.count);
    TRY(check_memory(planner));
    add_bonds(planner->model, plan);
    plan->has_anisotropy = has_anisotropy(planner);
    for (int i = 0; i < search.count; i++) {
        const Candidate *c = &search.found[i];
        if (i == 0 || compare_groups(c - 1, c) != 0)
            plan->groups[plan->count.groups++] =
                (PairGroup){{c->link[0], c->link[1]}, c->kind, {i, i}};
        plan->groups[plan->count.groups - 1].pairs.end++;
        add_pair(planner->model, plan, c);
    }
    return STX_OK;
}
