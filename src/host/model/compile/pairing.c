/* The properties of two geoms are mixed by priority, as in MuJoCo, and their types choose a
 * collider. */
#include "host/model/compile/pairing.h"

#include <stdlib.h>

#include "host/model/compile/softness.h"
#include "host/support/dense.h"
#include "kernels/model/constants.h"

static const struct {
    Collider collider;
    GeomType first, second;
} COLLIDER_TABLE[] = {
#define X(function, first, second, ...) {COLLIDER_##function, first, second},
    COLLIDERS(X)
#undef X
};

static Collider find_collider(GeomType first, GeomType second) {
    for (int i = 0; i < LENGTH(COLLIDER_TABLE); i++)
        if (COLLIDER_TABLE[i].first == first && COLLIDER_TABLE[i].second == second)
            return COLLIDER_TABLE[i].collider;
    bool is_sdf =
        (first == GEOM_SDF || second == GEOM_SDF) && first != GEOM_HFIELD && second != GEOM_HFIELD;
    return is_sdf ? COLLIDER_SDF : COLLIDER_CONVEX;
}

int first_of_links(const Plan *plan, int a, int b) {
    if (a == b || (!link_can_move(plan, a) && !link_can_move(plan, b)))
        return NONE;
    return !link_can_move(plan, a) || (link_can_move(plan, b) && b > a);
}

bool masks_match(const ModelGeom *a, const ModelGeom *b) {
    return (a->contype & b->conaffinity) | (b->contype & a->conaffinity);
}

/* Sets the surfaces that a pair's friction comes from, and its margin, which includes the gap if
 * adhesion acts. Returns its condim. */
static int mix_surfaces(const stx_model *model, int named, Pairing *c) {
    int *surface = c->pair.surface;
    const ModelGeom *own = &model->geoms[c->pair.geom], *other = &model->geoms[c->pair.other.geom];
    bool adheres = own->is_adhesive || other->is_adhesive;
    if (named != NONE) {
        surface[0] = surface[1] = model->count.objects[STX_GEOM] + named;
        c->gap = adheres || model->pairs[named].adhesion > 0 ? model->pairs[named].gap : 0;
        c->margin = model->pairs[named].margin + c->gap;
        return model->pairs[named].condim;
    }
    surface[0] = own->priority >= other->priority ? c->pair.geom : c->pair.other.geom;
    surface[1] = own->priority > other->priority ? c->pair.geom : c->pair.other.geom;
    c->gap = adheres ? own->gap + other->gap : 0;
    c->margin = own->margin + other->margin + c->gap;
    return (int)fmax(model->geoms[surface[0]].condim, model->geoms[surface[1]].condim);
}

Pairing pair_geoms(const stx_model *model, int own, GeomOrBvh other, int named) {
    GeomType first = model->geoms[own].type, second = model->geoms[other.geom].type;
    Pairing c = {.pair = {.geom = own, .other = other}};
    int condim = mix_surfaces(model, named, &c);
    bool has_node = model->geoms[own].flex != NONE || model->geoms[other.geom].flex != NONE;
    condim = has_node && condim > 3 ? 3 : condim; /* A node cannot rotate. */
    c.pair.kind = condim == 1   ? CONTACT_FRICTIONLESS
                  : condim == 3 ? CONTACT_FRICTIONAL
                                : CONTACT_TORSIONAL;
    c.pair.has_rolling_friction = condim == 6;
    c.pair.swapped = first != second && has_closed_form(find_collider(second, first));
    c.pair.collider = c.pair.swapped ? find_collider(second, first) : find_collider(first, second);
    return c;
}

/* Sets the compliance of a contact. A spring and damper resist motion with h k + d, and those of
 * two soft geoms act in series. */
static void set_compliance(PairParams *pair, const Material *const soft[2], double h) {
    double softness = 0, mobility = 0;
    for (int i = 0; i < 2; i++) {
        if (soft[i]->stiffness > 0) {
            softness += 1 / soft[i]->stiffness;
            mobility += 1 / (h * soft[i]->stiffness + soft[i]->damping);
        }
    }
    pair->compliance = mobility / h;
    pair->depenetration_rate = softness > 0 ? mobility / softness : BAUMGARTE / h;
    pair->depenetration_speed = softness > 0 ? UNBOUNDED : MAX_DEPENETRATION_SPEED;
}

/* Gives a pair the softness of its <pair>, or else of its geoms. A soft body gives way by itself.
 */
static void set_softness(const Planner *planner, const Pair *pair, PairParams *params) {
    const stx_model *model = planner->model;
    const int geom[2] = {pair->geom, pair->other.geom},
              named = pair->surface[0] - planner->plan->count.geoms;
    const ModelGeom *a = &model->geoms[geom[0]], *b = &model->geoms[geom[1]];
    if (a->flex != NONE || b->flex != NONE || (named < 0 && !masks_match(a, b)))
        return;
    Softness softness = named >= 0 ? model->pairs[named].softness : mix_softness(model, a, b);
    params->softness = softness_params(planner, &softness, false);
    if (params->softness.weight == 0)
        return;
    int condim = pair->kind == CONTACT_FRICTIONAL ? 3 : pair->has_rolling_friction ? 6 : 4;
    params->is_pyramidal = !model->has_elliptic_cone && pair->kind != CONTACT_FRICTIONLESS;
    if (params->is_pyramidal > 0)
        params->softness.weight /= (condim - 1) * (model->impratio > 0 ? model->impratio : 1);
    if (named >= 0)
        note_soft(planner, "contacts of pair", &model->pairs[named].label);
    for (int k = 0; named < 0 && k < 2; k++) {
        if (model->geoms[geom[k]].softness.is_given && !planner->is_noted_soft[geom[k]])
            note_soft(planner, "contacts of geom", &model->geoms[geom[k]].label);
        planner->is_noted_soft[geom[k]] = true;
    }
}

PairParams pair_params(const Planner *planner, const Pairing *pairing) {
    const stx_model *model = planner->model;
    const Material *own[2] = {&model->geoms[pairing->pair.geom].material,
                              &model->geoms[pairing->pair.other.geom].material};
    double restitution = fmax(own[0]->restitution, own[1]->restitution);
    PairParams params = {.restitution = restitution < 0 ? model->material.restitution : restitution,
                         .margin = pairing->margin,
                         .gap = pairing->gap};
    if (own[0]->stiffness == 0 && own[1]->stiffness == 0)
        own[0] = &model->material;
    set_compliance(&params, own, planner->plan->timestep);
    planner->plan->has_restitution |= params.restitution > 0;
    if (params.compliance == 0 && params.restitution <= 0)
        set_softness(planner, &pairing->pair, &params);
    return params;
}

static int collider_max_contacts(Collider collider) {
    switch (collider) {
#define X(function, first, second, contacts, ...)                                                  \
    case COLLIDER_##function:                                                                      \
        return contacts;
        COLLIDERS(X) /* NOLINT(bugprone-branch-clone): several colliders have the same limit. */
#undef X
    case COLLIDER_CONVEX:
        return MAX_CONVEX_CONTACTS;
    case COLLIDER_SDF:
        break;
    }
    return MAX_SDF_CONTACTS;
}

int64_t pair_max_contacts(const Pair *pair) {
    int64_t geoms = (pair->other.nodes.end - pair->other.nodes.first) / 2 + 1;
    int contacts = collider_max_contacts(pair->collider);
    return geoms * contacts * (pair->kind == CONTACT_TORSIONAL ? 2 : 1);
}

void use_geom(Plan *plan, int geom, double margin) {
    Geom *entry = &plan->geoms[geom];
    GeomParams *params = &PARAMS(plan, GeomParams)[geom];
    params->margin = fmax(params->margin, margin / 2);
    if (entry->link == NONE || entry->pose != NONE)
        return;
    entry->pose = plan->count.geom_pose;
    /* A sphere needs only its centre, a capsule one axis as well, and any other shape two. */
    plan->count.geom_pose += entry->type == GEOM_SPHERE ? 1 : entry->type == GEOM_CAPSULE ? 2 : 3;
    entry->next = plan->links[entry->link].first_geom;
    plan->links[entry->link].first_geom = geom;
}

void list_pairing_traits(const ModelGeom *geom, double *traits) {
    const Material *m = &geom->material;
    const double *ref = geom->softness.solref, *imp = geom->softness.solimp;
    const double own[PAIRING_TRAITS] = {geom->type,
                                        geom->contype,
                                        geom->conaffinity,
                                        geom->priority,
                                        geom->condim,
                                        geom->margin,
                                        m->restitution,
                                        m->stiffness,
                                        m->damping,
                                        geom->flex != NONE,
                                        ref[0],
                                        ref[1],
                                        imp[0],
                                        imp[1],
                                        imp[2],
                                        imp[3],
                                        imp[4],
                                        geom->gap,
                                        geom->is_adhesive};
    dense_copy(traits, own, PAIRING_TRAITS);
}

static int compare_traits(const GeomKey *a, const GeomKey *b) {
    for (int k = 0; k < LENGTH(a->traits); k++)
        if (a->traits[k] != b->traits[k])
            return a->traits[k] < b->traits[k] ? -1 : 1;
    return 0;
}

static int compare_keys(const void *first, const void *second) {
    const GeomKey *a = first, *b = second;
    int order = compare_traits(a, b);
    return order ? order : a->geom - b->geom;
}

void sort_by_traits(GeomKey *geoms, int count) {
    qsort(geoms, (size_t)count, sizeof *geoms, compare_keys);
}

bool have_same_traits(const GeomKey *a, const GeomKey *b) {
    return compare_traits(a, b) == 0;
}
