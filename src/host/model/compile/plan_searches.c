/* Estimates the work of the costly colliders, by which a GPU shares pairs and sizes its launches.
 */
#include <math.h>

#include "host/model/compile/plan_build.h"

/* A search counts as no longer than this. One over an SDF's facets is taken to be as long. */
enum { LONGEST_SEARCH = 1 << 12 };

/* Returns about how many of a height field's cells lie under a geom. */
static int count_cells(const Plan *plan, int geom, int ground) {
    const HeightField *field = &plan->height_fields[plan->geoms[ground].asset];
    const SizeParams *own = &PARAMS(plan, SizeParams)[geom],
                     *other = &PARAMS(plan, SizeParams)[ground];
    double width = plan->geoms[geom].type == GEOM_CAPSULE ? own->size.x : own->radius;
    double fraction = fmin(own->radius * width / (other->size.x * other->size.y), 1);
    return (int)fmin(fraction * field->rows * field->columns, LONGEST_SEARCH);
}

static int search_length(const Plan *plan, const Pair *pair) {
    GeomType own = plan->geoms[pair->geom].type, other = plan->geoms[pair->other.geom].type;
    if (pair->collider != COLLIDER_SDF)
        return other == GEOM_HFIELD ? count_cells(plan, pair->geom, pair->other.geom) : 0;
    /* Other shapes sample the field, or depend on the order of its facets. */
    GeomType shape = own == GEOM_SDF ? other : own;
    if (own == other && plan->sdfs[plan->geoms[pair->geom].asset].kind == SDF_DISH &&
        plan->sdfs[plan->geoms[pair->other.geom].asset].kind == SDF_DISH &&
        pair->other.nodes.end == pair->other.nodes.first)
        return 0;
    bool is_dealt =
        shape == GEOM_SDF || shape == GEOM_BOX || shape == GEOM_CYLINDER || shape == GEOM_ELLIPSOID;
    return is_dealt ? LONGEST_SEARCH : 0;
}

stx_status plan_searches(Planner *planner) {
    Plan *plan = planner->plan;
    plan->count.has_convex_pairs = plan->count.surface_triangles > 0;
    for (int index = 0; index < plan->count.pairs; index++) {
        Pair *pair = &plan->pairs[index];
        plan->count.has_convex_pairs |= pair->collider == COLLIDER_CONVEX;
        plan->count.has_sdf_pairs |= pair->collider == COLLIDER_SDF;
        pair->search_length = plan->count.is_large ? 0 : search_length(plan, pair);
        if (plan->count.longest_search < pair->search_length)
            plan->count.longest_search = pair->search_length;
    }
    return STX_OK;
}
