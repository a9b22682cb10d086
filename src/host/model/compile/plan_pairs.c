/* This pass lists the body equalities and the geoms that may touch. It also decides whether a world
 * is large. */
#include <stdlib.h>

#include "host/model/compile/pairing.h"
#include "host/model/compile/softness.h"
#include "kernels/collision/filters.h"

/* A world with more trees than this is large: testing all pairs would cost more than lanes gain. */
enum { MAX_PACKED_TREES = 64 };

/* A world with more links than this is large, for the same reason. */
enum { MAX_PACKED_LINKS = 256 };

static void add_body_equality(const Planner *planner, const ModelEquality *equality,
                              BodyConstraintKind kind) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;

    int body[2], link[2];
    for (int k = 0; k < 2; k++) {
        body[k] = equality->by_sites ? model->sites[equality->target[k]].body : equality->target[k];
        link[k] = plan->bodies[body[k]].link;
    }
    int first = first_of_links(plan, link[0], link[1]);
    if (first == NONE)
        return;
    BodyEquality *added = &plan->body_equalities[plan->count.body_equalities];
    BodyEqualityParams *params = &PARAMS(plan, BodyEqualityParams)[plan->count.body_equalities++];
    for (int side = 0; side < 2; side++) {
        int k = side ^ first;
        added->equality = (int)(equality - model->equalities);
        added->body[side] = body[k];
        added->site[side] = equality->by_sites ? equality->target[k] : NONE;
        *(side ? &params->second : &params->first) = equality->frame[k];
    }
    bool has_mocap = link[!first] != NONE && !link_can_move(plan, link[!first]);
    params->softness = softness_params(planner, &equality->softness, has_mocap);
    /* MuJoCo's error of orientation is the vector part of a quaternion, or half the angle. */
    params->lever = equality->rotates_freely ? 0 : fabs(equality->torque_scale) / 2;
    if (params->softness.weight > 0 && kind == EQ_POINT)
        note_soft(planner, "equality", &equality->label);
    else if (params->softness.weight > 0)
        params->softness.weight /= square(params->lever);
    plan->groups[plan->count.groups++] =
        (PairGroup){{link[first], link[!first]}, kind, false, {0, 0}, {0, 0}};
    plan->count.max_contacts++;
}

static void add_body_equalities(const Planner *planner) {
    const stx_model *model = planner->model;

    for (int e = 0; e < model->count.objects[STX_EQUALITY]; e++) {
        const ModelEquality *equality = &model->equalities[e];
        planner->plan->starts_active[e] = equality->active;
        if (!equality_joins_bodies(equality->type) || model->disabled.constraint ||
            model->disabled.equality)
            continue;
        add_body_equality(planner, equality, EQ_POINT);
        if (!equality->rotates_freely)
            add_body_equality(planner, equality, EQ_ORIENTATION);
    }
}

static bool has_anisotropy(const Planner *planner) {

    for (int index = 0; index < MODEL_COUNT(planner, STX_PAIR); index++) {
        const ModelPair *pair = &planner->model->pairs[index];
        if (pair->condim > 1 &&
            (varies(planner, PARAMETER_pair_friction) || pair->friction[0] != pair->friction[1]))
            return true;
    }
    return false;
}

static bool has_torsion(const stx_model *model) {
    bool found = false;
    for (int geom = 0; geom < model->count.objects[STX_GEOM]; geom++)
        found |= model->geoms[geom].condim > 3;
    for (int pair = 0; pair < model->count.objects[STX_PAIR]; pair++)
        found |= model->pairs[pair].condim > 3;
    return found;
}

static int order_id_pairs(const void *a, const void *b) {
    return compare_id_pairs(*(const IdPair *)a, *(const IdPair *)b);
}

/* Lists the excluded pairs of bodies and the named pairs of geoms, sorted for binary search. */
static void list_filters(const stx_model *model, Plan *plan) {
    plan->filters_parents = !model->disabled.filterparent;
    plan->count.excluded = model->count.excludes;
    plan->count.named = model->count.objects[STX_PAIR];
    for (int i = 0; i < plan->count.excluded; i++)
        plan->excluded[i] = make_id_pair(model->excludes[i].body[0], model->excludes[i].body[1]);
    for (int i = 0; i < plan->count.named; i++)
        plan->named[i] = make_id_pair(model->pairs[i].geom[0], model->pairs[i].geom[1]);
    qsort(plan->excluded, (size_t)plan->count.excluded, sizeof(IdPair), order_id_pairs);
    qsort(plan->named, (size_t)plan->count.named, sizeof(IdPair), order_id_pairs);
}

stx_status plan_pairs(Planner *planner) {
    const stx_model *model = planner->model;
    Plan *plan = planner->plan;
    Counts *n = &plan->count;
    int max_equalities = 2 * MODEL_COUNT(planner, STX_EQUALITY);
    n->starts_active = MODEL_COUNT(planner, STX_EQUALITY);
    NEW_TABLE(planner, starts_active, n->starts_active);
    NEW_TABLE(planner, body_equalities, max_equalities);
    NEW_TABLE(planner, groups, max_equalities);
    NEW_TABLE(planner, excluded, model->count.excludes);
    NEW_TABLE(planner, named, MODEL_COUNT(planner, STX_PAIR));
    NEW_PARAMS(planner, BodyEqualityParams, max_equalities);
    planner->is_noted_soft = ARENA_ARRAY(&planner->scratch, bool, n->geoms);
    TRY(check_memory(planner));
    add_body_equalities(planner);
    list_filters(model, plan);
    plan->has_anisotropy = has_anisotropy(planner);
    plan->has_torsion = has_torsion(model);
    n->is_large = !planner->request.lists_pairs && (planner->request.is_large || n->flexes ||
                                                    n->trees - n->mocaps > MAX_PACKED_TREES ||
                                                    n->links - n->mocaps > MAX_PACKED_LINKS);
    if (model->disabled.constraint || model->disabled.contact)
        return STX_OK;
    if (!n->is_large)
        TRY(list_pairs(planner));
    return n->is_large ? make_pair_templates(planner) : STX_OK;
}
