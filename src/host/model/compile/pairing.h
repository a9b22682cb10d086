/* What becomes of two geoms that touch, for the lists of small worlds and the rules of large ones.
 */
#pragma once

#include "host/model/compile/plan_build.h"

enum { MAX_PAIRS = 1 << 22 };

typedef struct Pairing {
    Pair pair;
    double margin;
} Pairing;

/* Of two links, the later one that can move goes first: 0 or 1. NONE if there is nothing to solve.
 */
int first_of_links(const Plan *plan, int a, int b);

bool masks_meet(const ModelGeom *a, const ModelGeom *b);

/* `named` is the index of a pair element, or NONE. */
Pairing pair_geoms(const stx_model *model, int own, GeomOrBvh other, int named);

PairParams pair_params(const Planner *planner, const Pairing *pairing);

/* The most contacts that it can have. */
int64_t most_contacts_of(const Pair *pair);

/* Has a geom placed in each step, for a pair with that margin. */
void use_geom(Plan *plan, int geom, double margin);

/* All that pair_geoms(), pair_params() and masks_meet() read of a geom. */
enum { PAIRING_TRAITS = 10 };
void list_pairing_traits(const ModelGeom *geom, double *traits);

/* A geom with those traits and two more, for sorting. */
typedef struct TraitedGeom {
    double traits[PAIRING_TRAITS + 2];
    int geom;
} TraitedGeom;

/* By traits, and then by number. */
void sort_by_traits(TraitedGeom *geoms, int count);

bool have_same_traits(const TraitedGeom *a, const TraitedGeom *b);

/* The two ways to fill `pairs`. */
stx_status list_pairs(Planner *planner);
stx_status make_rules(Planner *planner);
