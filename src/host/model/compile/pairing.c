#include "host/model/compile/pairing.h"

#include <stdlib.h>

#include "host/support/dense.h"
#include "kernels/model/constants.h"

static const struct {
    GeomType first, second;
    int contacts;
} COLLIDER_TABLE[] = {
#define X(function, first, second, contacts, ...) {first, second, contacts},
    COLLIDERS(X)
#undef X
};

static Collider find_collider(GeomType first, GeomType second) {
    for (int i = 0; i < LENGTH(COLLIDER_TABLE); i++)
        if (COLLIDER_TABLE[i].first == first && COLLIDER_TABLE[i].second == second)
            return (Collider)i;
    bool is_sdf =
        (first == GEOM_SDF || second == GEOM_SDF) && first != GEOM_HFIELD && second != GEOM_HFIELD;
    return is_sdf ? COLLIDER_SDF : COLLIDER_CONVEX;
}

int first_of_links(const Plan *plan, int a, int b) {
    if (a == b || (!link_can_move(plan, a) && !link_can_move(plan, b)))
        return NONE;
    return !link_can_move(plan, a) || (link_can_move(plan, b) && b > a);
}

bool masks_meet(const ModelGeom *a, const ModelGeom *b) {
    return (a->contype & b->conaffinity) | (b->contype & a->conaffinity);
}

/* Returns the contact's condim. */
static int mix_surfaces(const stx_model *model, int named, Pairing *c) {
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

Pairing pair_geoms(const stx_model *model, int own, GeomOrBvh other, int named) {
    GeomType first = model->geoms[own].type, second = model->geoms[other.geom].type;
    Pairing c = {.pair = {.geom = own, .other = other}};
    int condim = mix_surfaces(model, named, &c);
    bool has_node = model->geoms[own].flex != NONE || model->geoms[other.geom].flex != NONE;
    condim = has_node && condim > 3 ? 3 : condim; /* which cannot turn */
    c.pair.kind = condim == 1   ? CONTACT_FRICTIONLESS
                  : condim == 3 ? CONTACT_FRICTIONAL
                                : CONTACT_TORSIONAL;
    c.pair.rolls = condim == 6;
    c.pair.swapped = first != second && has_closed_form(find_collider(second, first));
    c.pair.collider = c.pair.swapped ? find_collider(second, first) : find_collider(first, second);
    return c;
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
    pair->depenetration_rate = softness > 0 ? mobility / softness : BAUMGARTE / h;
    pair->depenetration_speed = softness > 0 ? UNBOUNDED : MAX_DEPENETRATION_SPEED;
}

PairParams pair_params(const Planner *planner, const Pairing *pairing) {
    const stx_model *model = planner->model;
    const Material *own[2] = {&model->geoms[pairing->pair.geom].material,
                              &model->geoms[pairing->pair.other.geom].material};
    double restitution = fmax(own[0]->restitution, own[1]->restitution);
    PairParams params = {.restitution = restitution < 0 ? model->material.restitution : restitution,
                         .margin = pairing->margin};
    if (own[0]->stiffness == 0 && own[1]->stiffness == 0)
        own[0] = &model->material;
    set_compliance(&params, own, planner->plan->timestep);
    return params;
}

int64_t most_contacts_of(const Pair *pair) {
    int64_t members = (pair->other.nodes.end - pair->other.nodes.first) / 2 + 1;
    int contacts = pair->collider == COLLIDER_SDF      ? MAX_SDF_CONTACTS
                   : pair->collider == COLLIDER_CONVEX ? MAX_CONVEX_CONTACTS
                                                       : COLLIDER_TABLE[pair->collider].contacts;
    return members * contacts * (pair->kind == CONTACT_TORSIONAL ? 2 : 1);
}

void use_geom(Plan *plan, int geom, double margin) {
    Geom *entry = &plan->geoms[geom];
    GeomParams *params = &PARAMS(plan, GeomParams)[geom];
    params->margin = fmax(params->margin, margin / 2);
    if (entry->link == NONE || entry->pose != NONE)
        return;
    entry->pose = plan->count.geom_pose;
    plan->count.geom_pose += entry->type == GEOM_SPHERE ? 1 : entry->type == GEOM_CAPSULE ? 2 : 3;
    entry->next = plan->links[entry->link].first_geom;
    plan->links[entry->link].first_geom = geom;
}

void list_pairing_traits(const ModelGeom *geom, double *traits) {
    const Material *m = &geom->material;
    const double own[PAIRING_TRAITS] = {
        geom->type,   geom->contype,  geom->conaffinity, geom->priority, geom->condim,
        geom->margin, m->restitution, m->stiffness,      m->damping,     geom->flex != NONE};
    dense_copy(traits, own, PAIRING_TRAITS);
}

static int compare_traits(const TraitedGeom *a, const TraitedGeom *b) {
    for (int k = 0; k < LENGTH(a->traits); k++)
        if (a->traits[k] != b->traits[k])
            return a->traits[k] < b->traits[k] ? -1 : 1;
    return 0;
}

static int compare_traited(const void *first, const void *second) {
    const TraitedGeom *a = first, *b = second;
    int order = compare_traits(a, b);
    return order ? order : a->geom - b->geom;
}

void sort_by_traits(TraitedGeom *geoms, int count) {
    qsort(geoms, (size_t)count, sizeof *geoms, compare_traited);
}

bool have_same_traits(const TraitedGeom *a, const TraitedGeom *b) {
    return compare_traits(a, b) == 0;
}
