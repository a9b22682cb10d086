/* Sorts a large world's geoms by how they touch, and makes a rule for each two sorts. */
#include <stdlib.h>

#include "host/model/compile/pairing.h"
#include "kernels/geometry/shape.h"
#include "kernels/model/large_world.h"

enum { MAX_SORTS = 2048, MAX_FIXTURES = 32, MAX_FINER_LEVELS = 10 };

/* The room that a level of the broad phase leaves around the commonest ball, for its motion. */
#define GRID_ALLOWANCE 1.15
#define MIN_GRID_RADIUS 1e-5

typedef struct Sort {
    int geom;      /* the first that has it */
    double margin; /* the widest of its rules' */
    bool touches;
} Sort;

static stx_status find_sorts(Planner *planner, Sort *sorts) {
    Plan *plan = planner->plan;
    TraitedGeom *geoms = ARENA_ARRAY(&planner->scratch, TraitedGeom, plan->count.geoms);
    TRY(check_memory(planner));
    for (int g = 0; g < plan->count.geoms; g++) {
        geoms[g].geom = g;
        list_pairing_traits(&planner->model->geoms[g], geoms[g].traits);
    }
    sort_by_traits(geoms, plan->count.geoms);
    for (int i = 0; i < plan->count.geoms; i++) {
        bool is_new = i == 0 || !have_same_traits(&geoms[i - 1], &geoms[i]);
        if (is_new && plan->count.collision_classes == MAX_SORTS)
            return fail_at(planner->error, STX_ERROR_MODEL, planner->model->source,
                           "a large world passes the limit of %d geoms that differ in type, "
                           "masks, condim, priority, margin or material",
                           MAX_SORTS);
        if (is_new)
            sorts[plan->count.collision_classes++].geom = geoms[i].geom;
        plan->geoms[geoms[i].geom].collision_class = plan->count.collision_classes - 1;
    }
    return STX_OK;
}

static void add_rule(const Planner *planner, Sort *own, const Sort *other) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    Pairing pairing = pair_geoms(model, own->geom, (GeomOrBvh){.geom = other->geom}, NONE);
    PARAMS(plan, PairParams)[plan->count.pairs] = pair_params(planner, &pairing);
    Pair *rule = &plan->pairs[plan->count.pairs++];
    *rule = pairing.pair;
    rule->geom = masks_meet(&model->geoms[own->geom], &model->geoms[other->geom]) ? 0 : NONE;
    rule->other.geom = 1;
    rule->surface[0] = rule->surface[0] != own->geom;
    rule->surface[1] = rule->surface[1] == other->geom;
    if (rule->geom != NONE) {
        own->touches = true;
        own->margin = fmax(own->margin, pairing.margin);
    }
}

static int compare_pairings(const void *first, const void *second) {
    const Pair *a = &((const Pairing *)first)->pair, *b = &((const Pairing *)second)->pair;
    return a->geom != b->geom ? a->geom - b->geom : a->surface[0] - b->surface[0];
}

/* `named` has room for them all. */
static void add_named_pairs(const Planner *planner, Pairing *named) {
    Plan *plan = planner->plan;
    int count = 0;
    for (int i = 0; i < MODEL_COUNT(planner, STX_PAIR); i++) {
        const int *geom = planner->model->pairs[i].geom;
        int first = first_of_links(plan, plan->geoms[geom[0]].link, plan->geoms[geom[1]].link);
        if (first != NONE)
            named[count++] =
                pair_geoms(planner->model, geom[first], (GeomOrBvh){.geom = geom[!first]}, i);
    }
    qsort(named, (size_t)count, sizeof *named, compare_pairings);
    for (int i = 0; i < count; i++) {
        use_geom(plan, named[i].pair.geom, named[i].margin);
        use_geom(plan, named[i].pair.other.geom, named[i].margin);
        PARAMS(plan, PairParams)[plan->count.pairs] = pair_params(planner, &named[i]);
        plan->pairs[plan->count.pairs++] = named[i].pair;
    }
}

/* Fixed geoms join the broad phase if the clusters have left many on their own. */
static bool roams(const Geom *geom, bool fixed_roam) {
    return !is_ground(geom->type) && (geom->link != NONE || fixed_roam);
}

static void list_roamers_and_fixtures(Plan *plan, const Sort *sorts) {
    const GeomOrBvh *end = plan->ray_targets + plan->count.ray_targets;
    int fixed = 0;
    for (const GeomOrBvh *t = plan->ray_targets; t < end; t++)
        fixed += plan->geoms[t->geom].link == NONE &&
                 sorts[plan->geoms[t->geom].collision_class].touches;
    for (int g = 0; g < plan->count.geoms; g++) {
        const Geom *geom = &plan->geoms[g];
        bool touches = sorts[geom->collision_class].touches;
        if (touches)
            use_geom(plan, g, sorts[geom->collision_class].margin);
        if (roams(geom, fixed > MAX_FIXTURES) && (touches || geom->pose != NONE))
            plan->proxies[plan->count.proxies++] = g;
    }
    for (const GeomOrBvh *t = plan->ray_targets; t < end; t++)
        if (!roams(&plan->geoms[t->geom], fixed > MAX_FIXTURES) &&
            sorts[plan->geoms[t->geom].collision_class].touches)
            plan->global_geoms[plan->count.global_geoms++] = *t;
}

static int compare_radii(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* One level suits the median roamer, and the finest is the last that could hold the smallest. */
static double finest_radius(const Planner *planner, double *radii) {
    const Plan *plan = planner->plan;
    for (int i = 0; i < plan->count.proxies; i++) {
        const ModelGeom *geom = &planner->model->geoms[plan->proxies[i]];
        radii[i] = shape_radius(geom->type, geom->size) +
                   PARAMS(plan, GeomParams)[plan->proxies[i]].margin;
    }
    qsort(radii, (size_t)plan->count.proxies, sizeof *radii, compare_radii);
    double radius = fmax(GRID_ALLOWANCE * radii[plan->count.proxies / 2], MIN_GRID_RADIUS);
    for (int level = 0; level < MAX_FINER_LEVELS && radius / 2 > radii[0]; level++)
        radius /= 2;
    return radius;
}

stx_status make_rules(Planner *planner) {
    Plan *plan = planner->plan;
    int named = MODEL_COUNT(planner, STX_PAIR);
    Sort *sorts = ARENA_ARRAY(&planner->scratch, Sort, MAX_SORTS);
    Pairing *pairings = ARENA_ARRAY(&planner->scratch, Pairing, named);
    double *radii = ARENA_ARRAY(&planner->scratch, double, plan->count.geoms + 1);
    TRY(find_sorts(planner, sorts));
    int count = plan->count.collision_classes;
    NEW_TABLE(planner, pairs, count * count + named);
    NEW_TABLE(planner, proxies, plan->count.geoms + plan->count.surface_triangles);
    NEW_TABLE(planner, global_geoms, plan->count.ray_targets);
    NEW_PARAMS(planner, PairParams, count * count + named);
    TRY(check_memory(planner));
    for (int own = 0; own < count; own++)
        for (int other = 0; other < count; other++)
            add_rule(planner, &sorts[own], &sorts[other]);
    add_named_pairs(planner, pairings);
    list_roamers_and_fixtures(plan, sorts);
    plan->finest_radius = finest_radius(planner, radii);
    for (int skin = 0; skin < plan->count.surface_triangles; skin++)
        plan->proxies[plan->count.proxies++] = plan->count.geoms + skin;
    plan->count.max_contacts = plan->count.proxies ? MAX_CONTACTS : plan->count.body_equalities;
    return STX_OK;
}
