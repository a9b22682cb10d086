/* Groups a large world's geoms into collision classes, makes a pair template for each two classes,
 * and chooses the proxies of the broad phase. */
#include <stdlib.h>

#include "host/model/compile/pairing.h"
#include "kernels/geometry/shape.h"
#include "kernels/model/constants.h"
#include "kernels/model/large_world.h"
#include "kernels/parallel/team.h"

/* A large world has at most this many collision classes. */
enum { MAX_COLLISION_CLASSES = 2048 };

/* With more fixed geoms and static BVHs than this, fixed geoms join the broad phase. */
enum { MAX_GLOBAL_GEOMS = 32 };

/* The hash grid has at most this many levels below that of the median proxy. */
enum { MAX_FINER_LEVELS = 10 };

/* One level of the hash grid is made for this multiple of the median radius, to allow for
 * motion. */
#define GRID_RADIUS_FACTOR 1.15

/* The median's level of the hash grid is made for at least this radius. */
#define MIN_GRID_RADIUS 1e-5 /* m */

typedef struct CollisionClass {
    int geom;      /* the first geom of the class */
    double margin; /* the largest margin of its templates */
    bool collides;
} CollisionClass;

static stx_status find_classes(Planner *planner, CollisionClass *classes) {
    Plan *plan = planner->plan;
    GeomKey *geoms = ARENA_ARRAY(&planner->scratch, GeomKey, plan->count.geoms);
    TRY(check_memory(planner));
    for (int g = 0; g < plan->count.geoms; g++) {
        geoms[g].geom = g;
        list_pairing_traits(&planner->model->geoms[g], geoms[g].traits);
    }
    sort_by_traits(geoms, plan->count.geoms);
    for (int i = 0; i < plan->count.geoms; i++) {
        bool is_new = i == 0 || !have_same_traits(&geoms[i - 1], &geoms[i]);
        if (is_new && plan->count.collision_classes == MAX_COLLISION_CLASSES)
            return fail_at(planner->error, STX_ERROR_MODEL, planner->model->source,
                           "a large world passes the limit of %d collision classes; geoms are in "
                           "different classes if they differ in type, masks, condim, priority, "
                           "margin, softness or material",
                           MAX_COLLISION_CLASSES);
        if (is_new)
            classes[plan->count.collision_classes++].geom = geoms[i].geom;
        plan->geoms[geoms[i].geom].collision_class = plan->count.collision_classes - 1;
    }
    return STX_OK;
}

static void add_template(const Planner *planner, CollisionClass *own, const CollisionClass *other) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    Pairing pairing = pair_geoms(model, own->geom, (GeomOrBvh){.geom = other->geom}, NONE);
    PARAMS(plan, PairParams)[plan->count.pairs] = pair_params(planner, &pairing);
    Pair *pair_template = &plan->pairs[plan->count.pairs++];
    *pair_template = pairing.pair;
    pair_template->geom =
        masks_match(&model->geoms[own->geom], &model->geoms[other->geom]) ? 0 : NONE;
    pair_template->other.geom = 1;
    pair_template->surface[0] = pair_template->surface[0] != own->geom;
    pair_template->surface[1] = pair_template->surface[1] == other->geom;
    if (pair_template->geom != NONE) {
        own->collides = true;
        own->margin = fmax(own->margin, pairing.margin);
    }
}

static int compare_pairings(const void *first, const void *second) {
    const Pair *a = &((const Pairing *)first)->pair, *b = &((const Pairing *)second)->pair;
    return a->geom != b->geom ? a->geom - b->geom : a->surface[0] - b->surface[0];
}

/* Appends the pairs that the model names. `named` is scratch memory with capacity for them all. */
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

/* Returns whether a geom belongs in the broad phase. Ground never does, and a node always. */
static bool is_proxy(const Geom *geom, bool includes_fixed) {
    return !is_ground(geom->type) && (geom->link != NONE || geom->node != NONE || includes_fixed);
}

static void list_proxies_and_global_geoms(Plan *plan, const CollisionClass *classes) {
    const GeomOrBvh *end = plan->ray_targets + plan->count.ray_targets;
    int fixed = 0;
    for (const GeomOrBvh *t = plan->ray_targets; t < end; t++)
        fixed += plan->geoms[t->geom].link == NONE &&
                 classes[plan->geoms[t->geom].collision_class].collides;
    for (int g = 0; g < plan->count.geoms; g++) {
        const Geom *geom = &plan->geoms[g];
        bool collides = classes[geom->collision_class].collides;
        if (collides)
            use_geom(plan, g, classes[geom->collision_class].margin);
        if (is_proxy(geom, fixed > MAX_GLOBAL_GEOMS) && (collides || geom->pose != NONE))
            plan->proxies[plan->count.proxies++] = g;
    }
    for (const GeomOrBvh *t = plan->ray_targets; t < end; t++)
        if (!is_proxy(&plan->geoms[t->geom], fixed > MAX_GLOBAL_GEOMS) &&
            classes[plan->geoms[t->geom].collision_class].collides)
            plan->global_geoms[plan->count.global_geoms++] = *t;
}

static int compare_radii(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Returns about what the bounding sphere of a node's patch adds to the node's radius. */
static double patch_radius(const Plan *plan, int node) {
    const RestParams *rest = PARAMS(plan, RestParams);
    double longest = 0;
    FOR_RANGE(triangle, plan->soft_nodes[node].triangles) {
        for (int k = 1; k < 3; k++)
            longest =
                fmax(longest, norm(sub(rest[plan->surface_triangles[triangle].node[k]].position,
                                       rest[node].position)));
    }
    return (longest + SPECULATIVE_DISTANCE) / 2;
}

/* Returns the radius of the hash grid's finest level. One level suits the median proxy, and the
 * finest is the last that could hold the smallest. */
static double finest_radius(const Planner *planner, double *radii) {
    const Plan *plan = planner->plan;
    for (int i = 0; i < plan->count.proxies; i++) {
        const ModelGeom *geom = &planner->model->geoms[plan->proxies[i]];
        radii[i] = shape_radius(geom->type, geom->size) +
                   PARAMS(plan, GeomParams)[plan->proxies[i]].margin;
        if (geom->flex != NONE)
            radii[i] += patch_radius(plan, plan->geoms[plan->proxies[i]].node);
    }
    qsort(radii, (size_t)plan->count.proxies, sizeof *radii, compare_radii);
    double radius = fmax(GRID_RADIUS_FACTOR * radii[plan->count.proxies / 2], MIN_GRID_RADIUS);
    for (int level = 0; level < MAX_FINER_LEVELS && radius / 2 > radii[0]; level++)
        radius /= 2;
    return radius;
}

stx_status make_pair_templates(Planner *planner) {
    Plan *plan = planner->plan;
    int named = MODEL_COUNT(planner, STX_PAIR);
    CollisionClass *classes = ARENA_ARRAY(&planner->scratch, CollisionClass, MAX_COLLISION_CLASSES);
    Pairing *pairings = ARENA_ARRAY(&planner->scratch, Pairing, named);
    double *radii = ARENA_ARRAY(&planner->scratch, double, plan->count.geoms + 1);
    TRY(find_classes(planner, classes));
    int count = plan->count.collision_classes;
    NEW_TABLE(planner, pairs, count * count + named);
    NEW_TABLE(planner, proxies, plan->count.geoms);
    NEW_TABLE(planner, global_geoms, plan->count.ray_targets);
    NEW_PARAMS(planner, PairParams, count * count + named);
    TRY(check_memory(planner));
    for (int own = 0; own < count; own++)
        for (int other = 0; other < count; other++)
            add_template(planner, &classes[own], &classes[other]);
    STX_ASSERT(plan->count.pairs == count * count);
    add_named_pairs(planner, pairings);
    list_proxies_and_global_geoms(plan, classes);
    plan->finest_radius = finest_radius(planner, radii);

    plan->count.max_contacts = plan->count.proxies ? MAX_CONTACTS : plan->count.body_equalities;
    return STX_OK;
}
