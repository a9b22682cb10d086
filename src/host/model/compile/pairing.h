/* These functions derive the contact properties of two geoms, for the pair list of a packed world
 * and the pair templates of a large one. */
#pragma once

#include "host/model/compile/plan_build.h"

typedef struct Pairing {
    Pair pair;
    double margin, gap;
} Pairing;

/* Returns which of two links is a constraint's first side, 0 or 1: the later of those that can
 * move. Returns NONE if they are one link, or if neither can move. */
int first_of_links(const Plan *plan, int a, int b);

bool masks_match(const ModelGeom *a, const ModelGeom *b);

/* Returns the pair of two geoms. `named` is the index of their pair element, or NONE. */
Pairing pair_geoms(const stx_model *model, int own, GeomOrBvh other, int named);

PairParams pair_params(const Planner *planner, const Pairing *pairing);

/* Returns the largest number of contacts that a pair can have. */
int64_t pair_max_contacts(const Pair *pair);

/* Makes every step compute the geom's pose, and widens its margin for a pair with that margin. */
void use_geom(Plan *plan, int geom, double margin);

/* The traits are all that pair_geoms(), pair_params() and masks_match() read of a geom. */
enum { PAIRING_TRAITS = 19 };
void list_pairing_traits(const ModelGeom *geom, double *traits);

/* A GeomKey is a geom with those traits and two more, for sorting. */
typedef struct GeomKey {
    double traits[PAIRING_TRAITS + 2];
    int geom;
} GeomKey;

/* Sorts geoms by their traits, and then by index. */
void sort_by_traits(GeomKey *geoms, int count);

bool have_same_traits(const GeomKey *a, const GeomKey *b);

/* Each of these fills the plan's `pairs`: the first for a packed world, the second for a large one.
 * If the first finds too many pairs, it only marks the world as large. */
stx_status list_pairs(Planner *planner);
stx_status make_pair_templates(Planner *planner);

/* Completes the groups of list_pairs() with their PairNodes. */
stx_status add_pair_hierarchies(Planner *planner);
